"""The comparison and the figures of Brown, Palomäki and Barker's slides, with this project's additions."""
