"""A splat program: night falls on a scan, and each player carries a lantern.

greylight play scan.spz --splat-program examples/splat_lantern.py
"""

import numpy as np

NIGHT, FLAME, REACH_M = np.float32([0.14, 0.18, 0.3]), np.float32([1.3, 1.05, 0.7]), 2.0


def program(splats, world):
    light = np.zeros_like(splats.opacity)
    for player in world.players:
        away = np.square(splats.position - np.float32(player.position)).sum(axis=1)
        light += np.exp(-away / REACH_M**2)
    flicker = 1 + 0.04 * np.sin(9 * world.seconds)
    splats.color[:] *= NIGHT + FLAME * (flicker * np.minimum(light, 1))[:, None]
