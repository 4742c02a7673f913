"""Players that the world steers."""
