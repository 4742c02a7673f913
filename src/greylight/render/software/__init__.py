"""A graphics device for a machine with no GPU: the same WGSL, run sixteen pixels at a time."""
