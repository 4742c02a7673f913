"""The dream look: a diffusion model paints the frame from a guide that is cast from the world."""
