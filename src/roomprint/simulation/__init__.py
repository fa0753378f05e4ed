"""Made and altered responses, degradations, and the mixer that turns them into training clips."""
