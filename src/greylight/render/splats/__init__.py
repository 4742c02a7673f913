"""Drawing Gaussian splats: what to draw, where it lands, and two ways to fill the pixels."""
