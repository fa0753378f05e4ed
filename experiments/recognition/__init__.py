"""The figures of docs/recognition.md: `python -m experiments.recognition CLIPS CORPUS`."""
