"""Neon lettering: a stroke font, bent from tubes."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import units
from greylight.level.shapes import joined, moved, tube
from greylight.level.value import Mesh

# A glyph is strokes, parted by "|". A point is two digits, x (0 to 6) then y (0 to 8, upwards).
# The tube passes through a plain point and curves round one marked "~".
_OVAL = "38 ~68 65 63 ~60 30 ~00 03 05 ~08 38"
_GLYPHS = {
    "A": "00 05 ~08 38 ~68 65 60|03 63",
    "B": "04 34 ~54 56 ~58 38 08 00 40 ~60 62 ~64 34",
    "C": "66 ~68 38 ~08 05 03 ~00 30 ~60 62",
    "D": "00 08 28 ~68 64 ~60 20 00",
    "E": "68 18 ~08 07 01 ~00 10 60|04 54",
    "F": "68 18 ~08 07 00|04 54",
    "G": "66 ~68 38 ~08 05 03 ~00 30 ~60 63 64 34",
    "H": "00 08|60 68|04 64",
    "I": "10 18|08 28|00 20",
    "J": "58 53 ~50 ~00 02",
    "K": "00 08|68 03|25 60",
    "L": "08 01 ~00 10 50",
    "M": "00 08 33 68 60",
    "N": "00 08 60 68",
    "O": _OVAL,
    "P": "00 08 38 ~68 ~63 33 03",
    "Q": _OVAL + "|33 60",
    "R": "00 08 38 ~68 66 ~64 34 04|34 60",
    "S": "67 ~58 38 ~08 06 ~04 34 ~64 62 ~60 30 ~10 01",
    "T": "08 68|38 30",
    "U": "08 03 ~00 30 ~60 63 68",
    "V": "08 30 68",
    "W": "08 10 35 50 68",
    "X": "00 68|08 60",
    "Y": "08 34 68|34 30",
    "Z": "08 68 00 60",
    "0": _OVAL + "|33 35",
    "1": "06 28 20",
    "2": "06 ~08 38 ~68 66 ~64 34 ~03 00 60",
    "3": "07 ~18 38 ~68 66 ~64 34|24 34 ~64 62 ~60 30 ~10 01",
    "4": "50 58 02 62",
    "5": "68 18 05 35 ~65 ~60 30 ~10 01",
    "6": "58 38 ~08 05 03 ~00 30 ~60 ~65 35 ~05 03",
    "7": "08 68 20",
    "8": "34 ~04 06 ~08 38 ~68 66 ~64 34 ~04 02 ~00 30 ~60 62 ~64 34",
    "9": "10 30 ~60 63 65 ~68 38 ~08 ~03 33 ~63 65",
    ".": "00 01",
    ",": "12 00",
    ":": "01 02|05 06",
    "'": "08 06",
    "!": "08 03|00 01",
    "?": "06 ~08 38 ~68 66 ~64 ~34 33|30 31",
    "-": "04 44",
    "+": "04 64|31 37",
    "=": "03 53|05 55",
    "/": "00 48",
    "&": "60 ~15 16 ~18 ~48 46 ~45 ~03 02 ~00 20 ~50 64",
    "$": "66 ~57 37 ~07 ~04 34 ~64 ~61 31 ~11 02|30 38",
    "<": "47 04 41",
    ">": "07 44 01",
    "←": "04 64|37 04 31",
    "→": "04 64|37 64 31",
    "↑": "30 38|05 38 65",
    "↓": "38 30|03 30 63",
    "♥": "30 ~04 06 ~08 ~38 35|30 ~64 66 ~68 ~38 35",
}
CHARACTERS = frozenset(_GLYPHS) | {" ", "\n"}

# All in letter heights.
_GRID = np.array([0.105, 0.125])  # a full letter is 0.63 wide
_WIDER = dict.fromkeys("MW←→♥", 1.3)  # these need more room between their strokes
_GAP = 0.26
_SPACE = 0.25
_LINE = 1.35
_TUBE = 0.085

_TUBE_SIDES = 4  # a glowing tube has no shading to give its sides away
_CURVE_LEGS = 3
_SHARP_COSINE = 0.6  # a tube pinches at a sharper bend, so there it is made of two


def lettering(text: str, height_m: float, *, vertical: bool = False) -> Mesh:
    """Centred text of `CHARACTERS`, upright in the plane z = 0, to be read from the -Z side."""
    letters = []
    for row, line in enumerate(list(text.replace("\n", " ")) if vertical else text.split("\n")):
        widths = [_SPACE if letter == " " else _width(letter) for letter in line]
        left = -(float(np.cumsum([0.0, *widths])[-1]) + _GAP * (len(line) - 1)) / 2
        for letter, width in zip(line, widths, strict=True):
            if letter != " ":
                letters.append(moved(_glyph(letter), (-left, -row * _LINE, 0.0)))
            left += width + _GAP
    mesh = joined(letters)
    centre = (mesh.positions.min(axis=0) + mesh.positions.max(axis=0)) / 2
    return Mesh((mesh.positions - centre) * height_m, mesh.triangles, normals=mesh.normals)


def _width(letter: str) -> float:
    return -float(_glyph(letter).positions[:, 0].min()) - _TUBE / 2


@cache
def _glyph(letter: str) -> Mesh:
    # Someone who looks along +Z has -X on their right.
    scale = _GRID * (-_WIDER.get(letter, 1.0), 1.0)
    tubes = []
    for stroke in _GLYPHS[letter].split("|"):
        flat = _flatten(stroke) * scale
        path = np.column_stack([flat, np.zeros(len(flat))])
        tubes += [tube(piece, _TUBE, _TUBE_SIDES) for piece in _smooth_pieces(path)]
    return joined(tubes)


def _flatten(stroke: str) -> Array:
    """(N, 2) points along a stroke. Two "~" in a row have a plain point midway between them."""
    words = stroke.split()
    marks = [np.array([float(word[-2]), float(word[-1])]) for word in words]
    points = [marks[0]]
    for at in range(1, len(words)):
        if words[at][0] == "~":
            start, bend, end = points[-1], marks[at], marks[at + 1]
            end = (bend + end) / 2 if words[at + 1][0] == "~" else end
            for t in np.arange(1, _CURVE_LEGS + 1) / _CURVE_LEGS:
                points.append(start * (1 - t) * (1 - t) + bend * 2 * t * (1 - t) + end * t * t)
        elif words[at - 1][0] != "~":
            points.append(marks[at])
    return np.array(points)


def _smooth_pieces(path: Array) -> Iterator[Array]:
    """The path cut at its corners, each piece a little overlong so that the corners fill."""
    legs = units(path[1:] - path[:-1])
    cosines = legs[1:, 0] * legs[:-1, 0] + legs[1:, 1] * legs[:-1, 1]
    cuts = [0, *(np.flatnonzero(cosines < _SHARP_COSINE) + 1), len(legs)]
    for first, last in pairwise(cuts):
        piece = path[first : last + 1].copy()
        piece[0] -= legs[first] * _TUBE / 3
        piece[-1] += legs[last - 1] * _TUBE / 3
        yield piece
