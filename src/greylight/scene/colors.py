"""The colour that each player wears."""

import colorsys
from functools import lru_cache

import numpy as np

from greylight.arrays import Vec3, as_vec3
from greylight.srgb import to_linear

# sRGB. The first few differ most, in lightness as well as hue, since most games have few players.
_CHOSEN = (
    0xFF7A14, 0x1E8CFF, 0x3CD23C, 0xF032C8, 0xFFE01E, 0x19DCDC, 0xE6192D, 0x8C46F0,
    0xF0F0F0, 0x0A8264, 0xFFA0B4, 0x96591E, 0x2837C8, 0xB4FFA0, 0xB4AAFF, 0x8C961E,
)  # fmt: skip
GOLDEN_TURN = 0.6180339887  # hues this far apart never bunch up
_TONES = ((0.85, 0.95), (0.5, 1.0), (0.8, 0.65))  # saturation and value, taken in turn


@lru_cache(maxsize=256)
def player_color(index: int) -> Vec3:
    """Linear RGB for `PlayerPose.color`. Past the sixteenth, colours come ever nearer to others."""
    if 0 <= index < len(_CHOSEN):
        red, green, blue = (byte / 255 for byte in _CHOSEN[index].to_bytes(3))
    else:
        red, green, blue = colorsys.hsv_to_rgb(index * GOLDEN_TURN % 1, *_TONES[index % 3])
    return as_vec3(to_linear(np.array([red, green, blue])))
