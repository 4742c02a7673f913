"""Turning a file's axes so that +Y is up."""

from dataclasses import replace

import numpy as np

from greylight.errors import GreylightError, suggest
from greylight.splats.formats.numbers import ROOT_HALF
from greylight.splats.value import Splats

# By the axis that points up: a rotation that takes it to +Y, and the same as a quaternion.
_TURNS = {
    "y": ([[1, 0, 0], [0, 1, 0], [0, 0, 1]], (1, 0, 0, 0)),
    "-y": ([[1, 0, 0], [0, -1, 0], [0, 0, -1]], (0, 1, 0, 0)),
    "z": ([[1, 0, 0], [0, 0, 1], [0, -1, 0]], (ROOT_HALF, -ROOT_HALF, 0, 0)),
    "-z": ([[1, 0, 0], [0, 0, -1], [0, 1, 0]], (ROOT_HALF, ROOT_HALF, 0, 0)),
    "x": ([[0, -1, 0], [1, 0, 0], [0, 0, 1]], (ROOT_HALF, 0, 0, ROOT_HALF)),
    "-x": ([[0, 1, 0], [-1, 0, 0], [0, 0, 1]], (ROOT_HALF, 0, 0, -ROOT_HALF)),
}


def axis_named(up: str, where: object) -> str:
    name = up.strip().lower().removeprefix("+")
    if name not in _TURNS:
        raise GreylightError(f"{where}: {up!r} is not an axis for up. {suggest('', _TURNS)}")
    return name


def upright(splats: Splats, up: str, scale: float = 1.0) -> Splats:
    """With its axis `up` turned to +Y. For -y this is a half turn, which undoes itself."""
    if up == "y" and scale == 1:
        return splats
    turn, (w, x, y, z) = _TURNS[up]
    # A matrix product would round differently on each kind of CPU.
    a, b, c, d = splats.rotations.T
    product = (
        w * a - x * b - y * c - z * d,
        w * b + x * a + y * d - z * c,
        w * c - x * d + y * a + z * b,
        w * d + x * c - y * b + z * a,
    )
    return replace(splats.placed(np.array(turn), scale), rotations=np.stack(product, axis=1))
