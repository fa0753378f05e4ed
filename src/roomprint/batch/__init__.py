"""Many inputs at once: folders and manifests in, rows out, on all cores or on a cluster."""
