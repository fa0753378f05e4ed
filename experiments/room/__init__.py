"""Score a room model on the benchmark: the tables and plots of docs/accuracy.md and docs/embedding.md."""
