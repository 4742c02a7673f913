"""Fitting Gaussian splats to views of a level, or to photographs. The CPU needs no torch."""
