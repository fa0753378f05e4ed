"""The local page of `roomprint serve`."""
