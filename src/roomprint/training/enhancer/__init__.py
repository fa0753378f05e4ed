"""Train the networks behind `enhance`."""
