"""Gaussian splats: the value, its files, and the arithmetic that drawing and training share."""
