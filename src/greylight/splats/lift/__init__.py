"""One picture and its depth become splats.

The work is done on nearness, which is 1 / depth: over any plane it is linear in the picture's
coordinates, and the sky is simply 0.
"""
