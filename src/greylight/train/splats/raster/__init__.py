"""The differentiable tile rasteriser in Numba, with its optimiser."""
