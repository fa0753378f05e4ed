"""The model folder format, and the shipped weights."""
