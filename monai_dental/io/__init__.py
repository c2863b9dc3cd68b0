"""Images and annotations: one module a format."""
