"""The figures of docs/enhance.md: `python -m experiments.enhancement CLIPS CORPUS`."""
