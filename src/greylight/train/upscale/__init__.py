"""Training the super-resolution network."""
