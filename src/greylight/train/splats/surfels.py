"""Discs that cover sampled surfaces: the leaves of an octree, finer where more was seen."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from greylight.arrays import Array
from greylight.splats.value import Splats

BITS = 20  # of a cell's place on each axis; with the side that it faces, that fills a key
LEAST_TO_SPLIT = 14  # samples in a cell: with fewer, a quarter of it would often be left empty
SPREAD = 2.0  # of a disc over its samples' deviation, at which neighbours just close up
THICKNESS, OPACITY = 0.06, 0.92
_ASIDE = 0.3719  # cells start at no round number, where floors and walls would lie between two


class Samples(NamedTuple):
    positions: Array  # each (N, 3)
    normals: Array
    colors: Array


def surfels(samples: Samples, most: int) -> Splats:
    low = samples.positions.min(axis=0) - _ASIDE
    finest = 1.001 * float((samples.positions.max(axis=0) - low).max()) / 2**BITS
    keys = _keys(((samples.positions - low) / finest).astype(np.int64), samples.normals)
    order = keys.argsort()
    starts, levels = _leaves(keys[order], most)
    counts = np.diff(starts, append=len(keys))

    def means(values: Array) -> Array:
        return np.add.reduceat(values, starts, dtype=np.float64) / counts[:, None]

    positions, normals, colors = (part[order] for part in samples)
    centres, facing = means(positions), means(normals)
    facing /= np.linalg.norm(facing, axis=1, keepdims=True) + 1e-12
    facing[~facing.any(axis=1), 1] = 1
    u = np.cross(facing, np.eye(3)[np.abs(facing).argmin(axis=1)])
    u /= np.linalg.norm(u, axis=1, keepdims=True)
    v = np.cross(facing, u)
    offsets = positions - centres.astype(np.float32).repeat(counts, axis=0)
    x, y = (np.einsum("ij,ij->i", offsets, a.astype("f4").repeat(counts, axis=0)) for a in (u, v))
    xx, xy, yy = SPREAD**2 * means(np.column_stack([x * x, x * y, y * y])).T
    unknown = (0.45 * finest * 2.0**levels) ** 2 / counts  # few samples understate their spread
    turn, gap = np.arctan2(2 * xy, xx - yy)[:, None] / 2, np.hypot((xx - yy) / 2, xy)
    long, short = (np.sqrt(np.maximum((xx + yy) / 2 + d, 0) + unknown) for d in (gap, -gap))
    first = u * np.cos(turn) + v * np.sin(turn)
    axes = np.stack([first, np.cross(facing, first), facing], axis=2)
    rotations = np.roll(Rotation.from_matrix(axes).as_quat(), 1, axis=1)
    scales, count = np.column_stack([long, short, THICKNESS * short]), len(starts)
    opacities = np.full(count, OPACITY)
    return Splats(centres, scales, rotations, opacities, means(colors), np.zeros((count, 0, 3)))


def _keys(cells: Array, normals: Array) -> Array:
    """Morton's order, within each of the six sides that a surface can face."""
    axis = np.abs(normals).argmax(axis=1)
    keys = (2 * axis + (normals[np.arange(len(axis)), axis] > 0)) << 3 * BITS
    half = BITS // 2
    spaced = sum((np.arange(1 << half) >> bit & 1) << 3 * bit for bit in range(half))
    for shift, along in enumerate(cells.T):
        keys |= (
            np.take(spaced, along >> half) << 3 * half | np.take(spaced, along % 2**half)
        ) << shift
    return keys


def _leaves(keys: Array, most: int) -> tuple[Array, Array]:
    """Where each begins among the sorted keys, and its level.

    A cell is split by its samples times its side, which lies between covering the surfaces evenly
    and covering the pictures evenly.
    """
    changes = keys[1:] ^ keys[:-1]
    starts = np.flatnonzero(np.append(True, changes >> 3 * BITS))
    cuts, worths, levels = [starts], [np.full(len(starts), np.inf)], []
    for level in range(BITS, 0, -1):
        counts = np.diff(starts, append=len(keys))
        worth = np.where(counts < LEAST_TO_SPLIT, 0, counts * 2.0**level)
        levels.append((starts, worth))
        if not worth.any():
            break
        finer = np.flatnonzero(np.append(True, changes >> 3 * (level - 1)))
        new = finer[(finer > 0) & (changes[finer - 1] >> 3 * level == 0)]
        cuts.append(new)
        worths.append(worth[starts.searchsorted(new) - 1])
        starts = finer
    ranked = np.sort(np.concatenate(worths))[::-1]
    bar = ranked[most] if most < len(ranked) else 0.0
    starts = np.sort(np.concatenate(cuts)[np.concatenate(worths) > bar])
    splits = sum(worth[cells.searchsorted(starts, "right") - 1] > bar for cells, worth in levels)
    return starts, BITS - np.asarray(splits)
