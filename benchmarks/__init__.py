"""Speed and memory. `python -m benchmarks` prints them as a Markdown table."""
