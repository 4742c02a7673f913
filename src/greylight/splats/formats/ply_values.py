"""What the properties of a PLY's vertices mean, which exporters do not agree on."""

from pathlib import Path

import numpy as np
import scipy  # its parts load on first use, so a level with no splats does not wait for them

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.splats.formats.numbers import exp, sigmoid, squared_lengths
from greylight.splats.formats.ply_tables import columns
from greylight.splats.formats.raw import Note
from greylight.splats.harmonics import CONSTANT, COUNTS
from greylight.splats.value import Splats

MANY = 64  # splats: the range of fewer values says little about what they are
FLATNESS = 0.01  # a disc's thickness, over its lesser radius
POINT_SPREAD = 0.6  # a point's scale, over the way to its third neighbour: it closes a surface
LONE_POINT_M = 0.01
_RGB = [
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
]


def splats_of(path: Path, table: Array, is_standard: bool, notes: list[Note]) -> Splats:
    positions = columns(table, "x", "y", "z")
    if positions is None:
        raise GreylightError(f"{path}: its vertices have no x, y and z. Export it as 3DGS PLY.")
    positions = positions.astype(np.float32)
    opacities, is_plain = _opacities(table, is_standard, notes)
    sizes = columns(table, "scale_0", "scale_1", "scale_2")
    sizes = columns(table, "scale_0", "scale_1") if sizes is None else sizes
    sizes = columns(table, "scale_0", "scale_0", "scale_0") if sizes is None else sizes
    rotations = columns(table, "rot_0", "rot_1", "rot_2", "rot_3")
    if sizes is None:
        notes.append(("guessed", "a point cloud: each point is a ball that reaches its neighbours"))
        scales = np.repeat(_point_scales(positions)[:, None], 3, axis=1)
    elif not is_standard and _are_lengths(sizes, positions, is_plain):
        notes.append(("guessed", "scales are lengths, not logarithms: none is negative"))
        scales = sizes
    else:
        scales = np.where(sizes == np.inf, np.inf, exp(sizes))
    if scales.shape[1] == 2:
        notes.append(("guessed", "flat discs: there is no third scale"))
        scales = np.column_stack([scales, FLATNESS * scales.min(axis=1)])
    if rotations is None:
        if sizes is not None:
            notes.append(("guessed", "no rotation: there is no rot_0 to rot_3"))
        rotations = np.tile([1.0, 0, 0, 0], (len(table), 1))
    colors = _colors(table, is_standard, is_plain, notes)
    return Splats(positions, scales, rotations, opacities, colors, harmonics_of(table, notes))


def harmonics_of(table: Array, notes: list[Note]) -> Array:
    """(N, K, 3), from the `f_rest` properties, which run through one colour after another."""
    names, stored = set(table.dtype.names or ()), 0
    while f"f_rest_{stored}" in names:
        stored += 1
    each = stored // 3
    is_whole = stored % 3 == 0 and (each in COUNTS or each > COUNTS[-1])
    kept = min(each, COUNTS[-1]) if is_whole else 0
    if kept * 3 < stored:
        cause = "above degree 3" if is_whole else f"of no whole degree: {stored} weights"
        notes.append(("skipped", f"harmonics {cause}"))
    wanted = [f"f_rest_{color * each + at}" for at in range(kept) for color in range(3)]
    weights = columns(table, *wanted) if kept else None
    return np.zeros((len(table), 0, 3)) if weights is None else weights.reshape(-1, kept, 3)


def _range(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def _fractions(values: Array) -> Array:
    """From 0 to 1, whether they were stored so, as bytes or as 16 bits."""
    most = _range(values)[1]
    return values / (65535 if most > 256 else 255 if most > 2 or values.itemsize == 1 else 1)


def _opacities(table: Array, is_standard: bool, notes: list[Note]) -> tuple[Array, bool]:
    """Also whether they were floats from 0 to 1, a sign that the other values are plain too."""
    names = table.dtype.names or ()
    if "opacity" not in names:
        if "alpha" in names and _range(table["alpha"])[1] > 0:
            return _fractions(table["alpha"]), False
        notes.append(("guessed", "opaque splats: there is no opacity"))
        return np.ones(len(table)), False
    values = table["opacity"]
    if values.dtype.kind == "u":
        return _fractions(values), False
    if endless := np.isinf(values).sum():
        notes.append(("read", f"{endless:,} infinite opacities, as fully opaque or clear"))
    least, most = _range(values)
    if not (is_standard or endless) and least >= 0 and 0 < most <= 1:
        notes.append(("guessed", "opacities are fractions, not logits: all lie from 0 to 1"))
        return values, True
    return sigmoid(values), False


def _are_lengths(sizes: Array, positions: Array, is_plain: bool) -> bool:
    """As logarithms, values that are never negative would make every splat wider than 2 m."""
    least, most = _range(sizes)
    if least < 0 or most == 0 or (sizes == -np.inf).any():
        return False
    width = max(high - low for low, high in map(_range, positions.T))
    return is_plain or len(sizes) >= MANY or 0 < width < 4 * exp(np.array([least]))[0]


def _colors(table: Array, is_standard: bool, is_plain: bool, notes: list[Note]) -> Array:
    weights = columns(table, "f_dc_0", "f_dc_1", "f_dc_2")
    if weights is not None:
        least, most = _range(weights)
        fills_one = most <= 1 and (is_plain or (len(table) >= MANY and most - least > 0.9))
        if is_standard or least < 0 or not (fills_one or 32 < most <= 255):
            return 0.5 + CONSTANT * weights
        notes.append(("guessed", f"f_dc holds RGB: all lies from 0 to {1 if most <= 1 else 255}"))
        return _fractions(weights)
    for names in _RGB:
        if (rgb := columns(table, *names)) is not None:
            notes.append(("read", f"colours from {', '.join(names)}: there is no f_dc"))
            return _fractions(rgb)
    notes.append(("guessed", "grey splats: there is no colour"))
    return np.full((len(table), 3), 0.5)


def _point_scales(positions: Array) -> Array:
    scales = np.full(len(positions), LONE_POINT_M)
    finite = np.isfinite(positions).all(axis=1)
    points, places = np.unique(positions[finite], axis=0, return_inverse=True)
    if len(points) > 1:
        points = points.astype(np.float64)
        neighbours = scipy.spatial.KDTree(points).query(points, k=[min(4, len(points))])[1][:, 0]
        ways = np.sqrt(squared_lengths(points - points[neighbours]))
        ways = np.minimum(ways, 4 * np.median(ways))  # a stray point must not become a cloud
        scales[finite] = POINT_SPREAD * ways[places.ravel()]
    return scales
