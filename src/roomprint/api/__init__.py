"""The public functions, which `roomprint` re-exports."""
