"""Where to start: well clear of walls and drops, among the level's things, with a long view."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.bvh import Bvh
from greylight.geometry.trig import wrap_degrees
from greylight.level.body import EYE_HEIGHT_M, PLAYER_HEIGHT_M, PLAYER_RADIUS_M
from greylight.level.survey.floors import MIN_FLOOR_NORMAL_Y, STEP_M, WAIST_M, Floors
from greylight.level.survey.probes import UP, cast_fan, centred, has_room, ring, sees_any

CANDIDATES = 400
SHORTLIST = 40  # of those, the ones whose way ahead is tested too
STRIDES_M = (1.5, 3.0, 4.5, 6.0, 8.0, 10.0)  # where it is tested: the first two seconds of a run
HEADINGS = 32  # a multiple of 4, so that a corridor along an axis is faced squarely
LONG_VIEW_M = 40.0  # a longer view is no better
ELBOW_ROOM_M = 1.5  # nor is more room around the player
EDGE_STEPS = 2  # nor more grid steps from a drop
OPEN_VIEW_WORTH = 0.5  # a view that ends in the sky shows less than one that ends at something
STRIDE_RISE_M = 0.7  # from one to the next, as on stairs
FLAT_NORMAL_Y = 0.99
POOR_WORTH = 0.25  # of a spot that is sloping, unlit, or away from the level's detail
SKIN_M = 0.02  # kept around the capsule, which also covers the gaps between its test spheres


@dataclass(frozen=True)
class Pose:
    feet: Vec3
    yaw: float


def find_spawn(bvh: Bvh, floors: Floors, region: int, lamps: Array) -> Pose | None:
    """The best pose in a region, if a player fits anywhere. It is lit by (L, 3) `lamps` if any."""
    spots = np.flatnonzero(floors.region == region)
    among = _among_detail(floors, floors.feet[spots], margin_m=4 * ELBOW_ROOM_M)
    spots, _, _ = floors.thinned(spots[among] if among.any() else spots, CANDIDATES)
    feet, slope = _off_walls(bvh, floors.feet[spots], np.abs(floors.normal_y[spots]))
    eyes, headings = feet + EYE_HEIGHT_M * UP, ring(HEADINGS)
    distances = cast_fan(bvh, eyes, headings).distance
    views = _views(distances, _reach_inside(floors.grid.detail, eyes, headings))

    worth = np.minimum(distances.min(axis=1), ELBOW_ROOM_M)
    worth *= 0.5 + np.minimum(floors.depth[spots], EDGE_STEPS)
    worth *= 0.5 + np.count_nonzero(distances < LONG_VIEW_M, axis=1) / HEADINGS
    worth *= _share_at_height(floors, region, feet[:, 1])
    for good in (slope >= FLAT_NORMAL_Y, _among_detail(floors, feet), sees_any(bvh, eyes, lamps)):
        worth *= np.where(good, 1.0, POOR_WORTH)

    feet[:, 1] += PLAYER_RADIUS_M * (1 / slope - 1)  # a round foot rests higher on a slope
    ranked = np.argsort(-worth * (views.max(axis=1) + 1), kind="stable")
    for group in np.split(ranked, range(SHORTLIST, len(ranked), SHORTLIST)):
        ways = views[group] * _walkable_share(bvh, eyes[group], headings, distances[group])
        for best in np.argsort(-worth[group] * (ways.max(axis=1) + 1), kind="stable"):
            if _fits(bvh, feet[group[best]]):
                yaw = wrap_degrees(360 * int(ways[best].argmax()) / HEADINGS)
                return Pose(as_vec3(feet[group[best]]), yaw)
    return None


def onlooker(positions: Array) -> Pose:
    """For a model with no floor: level with it, and far enough off to see its broad side whole."""
    low, high = positions.min(axis=0), positions.max(axis=0)
    size, feet = high - low, (low + high) / 2
    axis, yaw = (2, 0.0) if size[0] >= size[2] else (0, -90.0)
    feet[1] -= EYE_HEIGHT_M
    feet[axis] = high[axis] + max(1.2 * size.max(), 2 * PLAYER_RADIUS_M)
    return Pose(as_vec3(feet), yaw)


def _off_walls(bvh: Bvh, feet: Array, slope: Array) -> tuple[Array, Array]:
    """Spots and their normals' y, moved off the grid towards the open where the floor allows."""
    waists = centred(bvh, feet + WAIST_M * UP, ELBOW_ROOM_M)
    below = bvh.cast(waists, -UP)
    new_slope = np.abs(below.normal[:, 1])
    moves = (np.abs(below.distance - WAIST_M) < STEP_M) & (new_slope >= MIN_FLOOR_NORMAL_Y)
    waists[:, 1] -= below.distance
    return np.where(moves[:, None], waists, feet), np.where(moves, new_slope, slope)


def _views(distances: Array, inside_m: Array) -> Array:
    """(N, HEADINGS) metres of view, blended over a cone so that a slit does not count."""
    open_view = OPEN_VIEW_WORTH * np.minimum(inside_m, LONG_VIEW_M)
    seen = np.where(np.isfinite(distances), np.minimum(distances, LONG_VIEW_M), open_view)
    views = 4 * seen
    for turn in (1, 2):
        views += np.roll(seen, turn, axis=1) + np.roll(seen, -turn, axis=1)
    return views / 8


def _walkable_share(bvh: Bvh, eyes: Array, headings: Array, distances: Array) -> Array:
    """(N, HEADINGS) 1 where the floor runs on, and less the sooner a pit or a barrier comes."""
    going, strides = np.ones(distances.shape, bool), np.ones(distances.shape)
    drop_m = np.full(distances.shape, EYE_HEIGHT_M)
    for ahead_m in STRIDES_M:
        points = (eyes[:, None] + ahead_m * headings).reshape(-1, 3)
        below = bvh.cast(points, -UP).distance.reshape(distances.shape).clip(0, LONG_VIEW_M)
        going &= (np.abs(below - drop_m) <= STRIDE_RISE_M) | (distances < ahead_m)
        strides += going
        drop_m = below
    return strides / (len(STRIDES_M) + 1)


def _reach_inside(box: Array, points: Array, headings: Array) -> Array:
    """(N, HEADINGS) how far each level ray runs over a (2, 3) box, seen from above."""
    steps = np.where(headings == 0, 1e-12, headings)[None, :, ::2]
    to_low, to_high = ((corner - points)[:, None, ::2] / steps for corner in box)
    enters, leaves = (
        np.minimum(to_low, to_high).max(axis=2),
        np.maximum(to_low, to_high).min(axis=2),
    )
    return np.maximum(leaves - np.maximum(enters, 0), 0)


def _among_detail(floors: Floors, feet: Array, margin_m: float = 0.0) -> Array:
    low, high = floors.grid.detail
    inside = (feet >= low - margin_m) & (feet <= high + margin_m)
    return inside[:, 0] & inside[:, 2]


def _share_at_height(floors: Floors, region: int, heights: Array) -> Array:
    """Near 1 at the height of the region's main floor, and less on a platform or in a pit."""
    all_heights = np.sort(floors.feet[floors.region == region, 1])
    alike = np.searchsorted(all_heights, heights + 0.5) - np.searchsorted(
        all_heights, heights - 0.5
    )
    return np.sqrt(alike / alike.max())


def _fits(bvh: Bvh, feet: Array) -> bool:
    """Whether the capsule touches nothing but the floor, and has floor under all of it."""
    heights = np.arange(
        PLAYER_RADIUS_M + 3 * SKIN_M, PLAYER_HEIGHT_M - PLAYER_RADIUS_M + 0.05, 0.095
    )
    rim = feet + PLAYER_RADIUS_M * (ring(8) + 2 * UP)
    supported = np.isfinite(bvh.cast(rim, -UP, 4 * PLAYER_RADIUS_M).distance).all()
    return bool(supported) and has_room(bvh, feet + heights[:, None] * UP, PLAYER_RADIUS_M + SKIN_M)
