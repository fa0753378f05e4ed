"""Train the learned mask against a priori masks."""
