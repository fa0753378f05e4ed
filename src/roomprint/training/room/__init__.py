"""The three stages of the blind room estimator, and the data that they learn from."""
