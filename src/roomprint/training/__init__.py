"""Everything that fits a model. The only package that imports torch."""
