"""The experiments of Götz et al. on blind estimation. docs/reproduction.md describes them."""
