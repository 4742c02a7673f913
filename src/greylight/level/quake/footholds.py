"""Unseen footholds, by which a player goes where Quake's can.

At a scale where the player fits Quake's doorways, its stairs are a little too steep. And nobody
swims here, so without help a pool would be a pit with no way out.
"""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import face_normals, lengths, units
from greylight.geometry.bvh import Bvh
from greylight.level.importing.treads import STRIDE_M, flight, treads_needed
from greylight.level.quake.overlaps import overlaps
from greylight.level.survey.probes import UP
from greylight.level.value import Mesh

_STEP_UNITS = 18.25  # Quake's 18, and a little slack
_BANK_UNITS = 34.0  # above a liquid, the highest bank that a swimmer gets onto
_DEEPEST_M = 12.0
_DECK_M = 1.2  # a bank that is hollow this far down is a deck or a bridge
_NICHE_M = 1.0  # a hollow that goes farther in may lead somewhere
_TREAD_M = 0.2  # enough for the body's round foot to stand on
_FREE_M = 0.4  # between footholds and the middle of their pool, where a body still sinks
_SPACING_M = 0.25  # between probes along an edge
_MOST_PROBES = 64  # on one edge
_BESIDE_M = 0.03
_FLOOR_COSINE = 0.7


@dataclass(frozen=True)
class _Probes:
    """Points along the edges of floors, each in the middle of its own stretch."""

    edge: Array  # (N,)
    at: Array  # (N, 3)
    span: Array  # (N, 3), along the edge
    out: Array  # (N, 3), level and unit, away from the floor


def footholds(positions: Array, triangles: Array, pools: Array, unit_m: float) -> Mesh | None:
    """Narrow treads under the edges of a solid mesh's floors. `pools` are (P, 6) boxes."""
    probes, bvh = _probes(positions[triangles]), Bvh(positions, triangles)
    beside = probes.at + probes.out * _BESIDE_M
    hits = bvh.cast(beside + UP * _BESIDE_M, -UP, _DEEPEST_M)
    rise = np.where(hits.normal[:, 1] > _FLOOR_COSINE, hits.distance - _BESIDE_M, 0.0)
    treads = treads_needed(rise)

    high = np.flatnonzero((rise > _STEP_UNITS * unit_m) & (treads > 0))
    reach = np.minimum(rise[high], _BANK_UNITS * unit_m)[:, None]
    is_bank = np.zeros(len(high), bool)
    for probe, _ in overlaps(np.hstack([beside[high] - UP * reach, beside[high]]), pools, 0.0):
        is_bank[probe] = True
    foot = beside[high] - UP * (rise[high, None] - STRIDE_M)
    width = 2 * (treads[high] * _TREAD_M + _FREE_M)
    is_bank &= bvh.cast(foot, probes.out[high], width.max(initial=0.0)).distance > width
    lintel, inward = (
        beside[high] - UP * np.minimum(rise[high, None] / 2, _DECK_M),
        -probes.out[high],
    )
    walled = [bvh.cast(at, inward, _NICHE_M).distance < _NICHE_M for at in (lintel, foot)]
    is_bank &= ~walled[0] | walled[1]  # treads would bar the mouth of a sunken tunnel
    treads[high[~is_bank]] = 0
    return _treads(probes, treads, rise) if treads.any() else None


def _probes(corners: Array) -> _Probes:
    normals = face_normals(corners)
    floors = corners[normals[:, 1] > _FLOOR_COSINE * lengths(normals)]
    start, end = floors.reshape(-1, 3), np.roll(floors, -1, axis=1).reshape(-1, 3)
    edges = [tuple(edge) for edge in np.hstack([start, end]).tolist()]
    known = set(edges)
    rim = np.array([edge[3:] + edge[:3] not in known for edge in edges], bool)
    start, run = start[rim], (end - start)[rim]
    counts = np.minimum(lengths(run) // _SPACING_M + 1, _MOST_PROBES).astype(np.int64)
    edge = np.repeat(np.arange(len(start)), counts)
    place = np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    span = (run / counts[:, None])[edge]
    out = units(span[:, [2, 1, 0]] * (-1.0, 0.0, 1.0))
    return _Probes(edge, start[edge] + span * (place + 0.5)[:, None], span, out)


def _treads(probes: _Probes, treads: Array, rise: Array) -> Mesh:
    """One flight for each stretch of an edge that stands over about one level."""
    used = np.flatnonzero(treads)
    ends = (np.diff(used) > 1) | (np.diff(probes.edge[used]) > 0) | (np.diff(treads[used]) != 0)
    quads = []
    for first, last in zip(used[np.append(True, ends)], used[np.append(ends, True)], strict=True):
        left = probes.at[first] - probes.span[first] / 2
        right = probes.at[last] + probes.span[last] / 2
        out, most = probes.out[first], float(rise[first : last + 1].max())
        for tread in flight(most, int(treads[first]), _TREAD_M):
            near, far = (out * reach - UP * tread.drop for reach in (tread.near, tread.far))
            quads.append((right + near, left + near, left + far, right + far))
    triangles = np.arange(len(quads))[:, None, None] * 4 + np.array([(0, 1, 2), (0, 2, 3)])
    return Mesh(np.array(quads).reshape(-1, 3), triangles.reshape(-1, 3).astype(np.int32))
