"""Gaussian splats as parts of a level: reading them, placing them and making them solid."""
