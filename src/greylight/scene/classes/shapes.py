"""What each triangle is by its shape and place alone."""

import numpy as np

from greylight.arrays import Array
from greylight.level.value import SURFACE_CLASSES
from greylight.scene.classes.patches import STEEP, Faces, Patches, numbered
from greylight.scene.classes.stairs import stair_patches
from greylight.scene.joins import components

FLOOR, WALL, CEILING, STAIR, TRIM, PROP = (
    SURFACE_CLASSES.index(name) for name in ("floor", "wall", "ceiling", "stair", "trim", "prop")
)
TRIM_WIDTH_M = 0.35  # at most: a skirting, a kerb, the end of a wall
TRIM_LENGTH_M = 1.0  # at least, and
TRIM_ASPECT = 4.0  # this many widths
PROP_SPAN_M = 3.0  # at most, across
PROP_HEIGHT_M = 2.3  # at most: under any ceiling, so that a pillar is a wall
PAD_ASPECT = 5.0  # this many times wider than high, a thing is a piece of floor
OPEN_SHELL = 0.75  # of its area, the summed normals of a scrap of wall; a solid's cancel
OWN_SHARE = 0.75  # of a thing's area; a larger face is not the thing's alone
WALL_M2 = 6.0  # a few crates side by side show less than this
ROD_GIRTH_M = 1.5  # at most: a beam, a pipe, a rail
ROD_LENGTH_M = 2.5  # at least


def by_shape(faces: Faces, patches: Patches) -> Array:
    """(T,) indices into `SURFACE_CLASSES`."""
    classes = np.array([FLOOR, WALL, CEILING], np.int8)[patches.slope]
    strip = patches.length_m >= np.maximum(TRIM_LENGTH_M, TRIM_ASPECT * patches.width_m)
    classes[strip & (patches.width_m <= TRIM_WIDTH_M)] = TRIM
    classes[stair_patches(patches)] = STAIR
    return _with_things(classes[patches.of_triangle], faces, patches)


def _with_things(classes: Array, faces: Faces, patches: Patches) -> Array:
    """Give one class to all of each small thing that stands by itself."""
    count, thing = _things(faces, patches)

    def total(values: Array) -> Array:
        return np.bincount(thing, faces.areas * values, count)

    area = total(np.ones(1))
    size = _sizes(faces, thing, count)
    span, height = size[:, [0, 2]].max(1), size[:, 1]
    reach = np.linalg.norm(size, axis=1)
    lean = np.linalg.norm([total(faces.normals[:, axis]) for axis in range(3)], axis=0)
    # A piece of a modular wall is small too, but its faces carry on into its neighbours'.
    steep = patches.slope[patches.of_triangle] == STEEP
    carries_on = patches.area_m2[patches.of_triangle] > np.maximum(area * OWN_SHARE, WALL_M2)[thing]
    apart = (lean < OPEN_SHELL * area) & (total(steep & carries_on) <= total(steep) / 4)
    small = (span <= PROP_SPAN_M) & (height <= PROP_HEIGHT_M)
    is_pad = (span > PAD_ASPECT * height) & (size[:, [0, 2]].min(1) > TRIM_LENGTH_M)
    has_steps = total(classes == STAIR) > 0

    whole = np.zeros(count, np.int8)
    whole[apart & small & ~is_pad & ~has_steps] = PROP
    whole[apart & (reach >= ROD_LENGTH_M) & (area <= ROD_GIRTH_M * reach) & ~has_steps] = TRIM
    whole[apart & has_steps & (height <= TRIM_WIDTH_M)] = STAIR  # one plank of an open flight
    return np.where(whole[thing] > 0, whole[thing], classes)


def _things(faces: Faces, patches: Patches) -> tuple[int, Array]:
    """What hangs together in each object once its broad floors and ceilings are taken away."""
    broad = (patches.slope != STEEP) & (patches.width_m > PROP_SPAN_M)
    broad |= (patches.slope != STEEP) & (patches.area_m2 > PROP_SPAN_M**2)
    group = faces.owners.astype(np.int64) * 2 + broad[patches.of_triangle]
    keys = patches.corners + (group * (int(patches.corners.max()) + 1))[:, None]
    points = numbered(keys.ravel()).reshape(-1, 3)
    count, labels = components(int(points.max()) + 1, points[:, :2].ravel(), points[:, 1:].ravel())
    return count, labels[points[:, 0]]


def _sizes(faces: Faces, thing: Array, count: int) -> Array:
    """(count, 3): the extent of each thing's bounds."""
    size = np.zeros((count, 3))
    each = np.repeat(thing, 3)
    for axis in range(3):
        values = faces.positions[:, axis][faces.triangles.ravel()]
        low, high = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(low, each, values)
        np.maximum.at(high, each, values)
        size[:, axis] = high - low
    return size
