"""The HUD's pieces, each drawn once and kept. `em` is the height of ordinary text, in pixels.

A sprite is read-only (H, W, 4) uint8 sRGB whose alpha is 0 or 255, so that the HUD is an exact
mask. Edges are smoothed toward the dark outline or plate that every piece has.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from math import ceil
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from greylight.arrays import Array

Ink = tuple[int, int, int]

WHITE: Ink = (244, 244, 240)
GREY: Ink = (168, 172, 178)
RED: Ink = (255, 84, 70)
GREEN: Ink = (96, 226, 130)
BRASS: Ink = (255, 196, 84)
SHADE: Ink = (14, 15, 18)  # outlines and plates, so the ink reads on a bright wall too
_TRACK: Ink = (58, 61, 68)
_FONT = Path(__file__).with_name("RobotoCondensed-Bold.ttf")
_WORD_GAP = 0.28  # of `em`, beyond an outline: the font's own space closes up at small sizes
_FINE = 4  # shapes are drawn this much larger and reduced, which smooths them

_kept = lru_cache(maxsize=256)


@_kept
def label(text: str, em: int, ink: Ink, max_width: int) -> Array:
    """One line of outlined text."""
    font, stroke = _font(em), max(1, round(em / 12))
    gap = round(_WORD_GAP * em) + stroke

    def lefts(line: str) -> list[int]:
        """Where each word begins, and where one more would."""
        return list(accumulate((ceil(font.getlength(w)) + gap for w in line.split()), initial=0))

    text = _fitted(text, lambda line: lefts(line)[-1] - gap, max_width - 2 * stroke)
    width = max(lefts(text)[-1] - gap, 0)
    image = _blank(width + 2 * stroke + 2, round(em * 1.25) + 2 * stroke)
    for word, left in zip(text.split(), lefts(text), strict=False):
        place = left + stroke + 1, image.height / 2
        ImageDraw.Draw(image).text(
            place, word, ink, font, "lm", stroke_width=stroke, stroke_fill=SHADE
        )
    return _sprite(image)


@_kept
def crosshair(unit: int, spread: int, ink: Ink) -> Array:
    """Four ticks around an open centre, so that what is aimed at stays visible."""
    length = 3 * unit
    side = 2 * (length + (3 + spread) * unit + 1) + unit
    image, near, far = _blank(side, side), (side - unit) // 2, side - 1 - length
    draw = ImageDraw.Draw(image)
    for x, y, width, height in (
        (1, near, length, unit), (far, near, length, unit),
        (near, 1, unit, length), (near, far, unit, length),
    ):  # fmt: skip
        draw.rectangle((x - 1, y - 1, x + width, y + height), SHADE)
        draw.rectangle((x, y, x + width - 1, y + height - 1), ink)
    return _sprite(image)


@_kept
def wound(em: int) -> Array:
    """Red brackets to each side of the crosshair."""
    side, pen = 7 * em * _FINE, max(2, em // 5) * _FINE
    image = _blank(side, side)
    for start in (-28, 152):
        ImageDraw.Draw(image).arc((0, 0, side - 1, side - 1), start, start + 56, RED, pen)
    return _sprite(image.reduce(_FINE))


@_kept
def prompt(key: str, verb: str, em: int) -> Array:
    """A key cap and what the key would do."""
    font, pad, cap = _font(em), em // 3, em + em // 3
    image = _plate(5 * pad + cap + round(font.getlength(verb)), cap + 2 * pad, em)
    draw, middle = ImageDraw.Draw(image), image.height / 2
    draw.rounded_rectangle((pad, pad, pad + cap - 1, pad + cap - 1), pad // 2 + 1, WHITE)
    draw.text((pad + cap / 2, middle), key, SHADE, font, "mm")
    draw.text((3 * pad + cap, middle), verb, WHITE, font, "lm")
    return _sprite(image)


@_kept
def gauge(icon: str, amount: int, em: int, ink: Ink) -> Array:
    """A "cross" or some "rounds", and a large number."""
    font, pad = _font(round(em * 1.6)), em // 2
    number_width = round(font.getlength(f"{amount:03}"))
    image = _plate(3 * pad + em + number_width, 2 * em + 2, em)
    draw, top, third = ImageDraw.Draw(image), (image.height - em) // 2, em // 3
    if icon == "cross":
        draw.rectangle((pad + third, top, pad + em - 1 - third, top + em - 1), ink)
        draw.rectangle((pad, top + third, pad + em - 1, top + em - 1 - third), ink)
    else:
        for left in range(pad, pad + 3 * third, third):
            draw.rounded_rectangle(
                (left, top, left + max(third - 2, 0), top + em - 1), em // 8, ink
            )
    draw.text(
        (image.width - pad, image.height / 2), str(amount), RED if ink == RED else WHITE, font, "rm"
    )
    return _sprite(image)


@_kept
def key(em: int, ink: Ink) -> Array:
    side = 2 * em + 2
    image, u = _plate(side * _FINE, side * _FINE, em * _FINE), side * _FINE / 24
    draw = ImageDraw.Draw(image)
    draw.ellipse((3 * u, 8 * u, 11 * u, 16 * u), outline=ink, width=round(2.2 * u))
    for left, right, bottom in ((10, 21, 13), (15, 17, 16), (19, 21, 16.5)):
        draw.rectangle((left * u, 11 * u, right * u, bottom * u), ink)
    return _sprite(image.reduce(_FINE))


@_kept
def board(title: str, ink: Ink, rows: tuple[tuple[Ink, str, int], ...], em: int) -> Array:
    """A heading over (colour, name, score) rows."""
    font, large, line, width = _font(em), _font(round(em * 1.7)), round(em * 1.5), 17 * em
    image = _plate(width, 4 * em + line * len(rows), em)
    draw = ImageDraw.Draw(image)
    draw.text(
        (width / 2, 1.6 * em), _fitted(title, large.getlength, width - 2 * em), ink, large, "mm"
    )
    draw.line((em, 3 * em, width - em, 3 * em), _TRACK, max(1, em // 12))
    for row, (color, name, score) in enumerate(rows):
        middle, dot = round(3.4 * em + (row + 0.5) * line), em // 3
        draw.rectangle((em, middle - dot, em + 2 * dot, middle + dot), color)
        draw.text((2.2 * em, middle), _fitted(name, font.getlength, 11 * em), WHITE, font, "lm")
        draw.text((width - em, middle), str(score), WHITE, font, "rm")
    return _sprite(image)


@lru_cache(maxsize=32)
def _font(em: int) -> ImageFont.FreeTypeFont:
    """With Pillow's own layout, since its other one is not on every machine."""
    return ImageFont.truetype(_FONT, em, layout_engine=ImageFont.Layout.BASIC)


def _fitted(text: str, length: Callable[[str], float], width: int) -> str:
    text = " ".join(text[:400].split())
    while len(text) > 1 and length(text) > width:
        text = text[: min(len(text) - 2, int(len(text) * width / length(text)))] + "…"
    return text


def _blank(width: int, height: int) -> Image.Image:
    return Image.new("RGBA", (width, height), (*SHADE, 0))


def _plate(width: int, height: int, em: int) -> Image.Image:
    image = _blank(width, height)
    ImageDraw.Draw(image).rounded_rectangle((0, 0, width - 1, height - 1), em // 3 + 1, SHADE)
    return image


def _sprite(image: Image.Image) -> Array:
    pixels = np.array(image)
    pixels[..., 3] = np.where(pixels[..., 3] > 127, 255, 0)
    pixels.setflags(write=False)
    return pixels
