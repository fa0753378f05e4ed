"""Results for people: in words, in plots and as one HTML page."""
