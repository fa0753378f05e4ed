"""Scores of estimates against references. `reference` always comes first, and nothing here knows a model."""
