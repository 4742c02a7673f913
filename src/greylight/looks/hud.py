"""The HUD: a layer of its own, which every look copies over its picture unchanged."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from greylight.arrays import Array
from greylight.scene.snapshot import PlayerPose

INK = (244, 244, 240, 255)
SHADE = (14, 15, 18, 255)  # outlines and plates, so the ink reads on a bright wall too
UNIT_ROWS = 540  # strokes gain a pixel for each this many rows of picture
PROMPT_MIN_SIZE = (96, 64)  # a smaller picture would be mostly prompt


def hud_layer(size: tuple[int, int], pose: PlayerPose) -> Array:
    """(H, W, 4) uint8 sRGB, read-only. Alpha is 0 or 255, so the HUD is an exact mask."""
    width, height = size
    return _layer(int(width), int(height), bool(pose.prompt))


@lru_cache(maxsize=8)
def _layer(width: int, height: int, can_use: bool) -> Array:
    image = Image.new("RGBA", (width, height))
    _draw_crosshair(image)
    if can_use and width >= PROMPT_MIN_SIZE[0] and height >= PROMPT_MIN_SIZE[1]:
        _draw_prompt(image, "E", "open")
    layer = np.array(image)
    layer.setflags(write=False)
    return layer


def _draw_crosshair(image: Image.Image) -> None:
    """Four ticks around an open centre, so that what is aimed at stays visible."""
    unit = max(1, round(image.height / UNIT_ROWS))
    gap, length = 3 * unit, 3 * unit
    left, top = (image.width - unit) // 2, (image.height - unit) // 2
    right, bottom = left + unit - 1, top + unit - 1
    ticks = [
        (left - gap - length, top, left - gap - 1, bottom),
        (right + gap + 1, top, right + gap + length, bottom),
        (left, top - gap - length, right, top - gap - 1),
        (left, bottom + gap + 1, right, bottom + gap + length),
    ]
    draw = ImageDraw.Draw(image)
    for x0, y0, x1, y1 in ticks:
        draw.rectangle((x0 - 1, y0 - 1, x1 + 1, y1 + 1), fill=SHADE)
        draw.rectangle((x0, y0, x1, y1), fill=INK)


def _draw_prompt(image: Image.Image, key: str, verb: str) -> None:
    """A key cap and a verb below the crosshair. The plate is opaque, so the text can be smooth."""
    em = max(9, round(image.height / 34))
    font = ImageFont.load_default(em)
    pad, cap = em // 3, em + em // 3
    width, height = 4 * pad + cap + round(font.getlength(verb)) + pad, cap + 2 * pad
    left, top = (image.width - width) // 2, image.height // 2 + max(12, image.height // 9)
    middle = top + height / 2
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((left, top, left + width - 1, top + height - 1), pad + 1, fill=SHADE)
    cap_box = (left + pad, top + pad, left + pad + cap - 1, top + pad + cap - 1)
    draw.rounded_rectangle(cap_box, pad // 2 + 1, fill=INK)
    draw.text((left + pad + cap / 2, middle), key, fill=SHADE, font=font, anchor="mm")
    draw.text((left + 3 * pad + cap, middle - 1), verb, fill=INK, font=font, anchor="lm")
