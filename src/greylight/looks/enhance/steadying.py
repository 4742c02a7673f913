"""Keeps a shot's broad light from wandering as the view changes.

While a surface's direct light stays the same, so does its true bounce: a change in the estimate is
only a change of mind, and may come slowly. So each new estimate is scaled, smoothly along surfaces,
towards the last. What comes into view takes the scale of its neighbours, and shows no seam.
"""

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.looks.enhance.bounce import Lighting
from greylight.looks.enhance.spreading import looked_up

KEPT = 0.985  # of the difference, at each frame
ANCHORS = np.s_[2::4, 2::4]  # the points at which the two estimates are compared
REACH = 0.06  # of a point's depth: an anchor so far from it counts a quarter
DOUBT = 0.005  # the weight of anchors under which a point goes back to its own estimate
LARGEST_RATIO = 3.0  # beyond which the old estimate is too wrong to keep
SWITCHED = 1.15  # a step in the direct light, beyond which a lamp has changed
UNSURE = 0.002  # a smaller change in it is taken to be an error of sampling
FEWEST = 12


@kernel
def _smoothed(position: Array, normal: Array, anchors: Array, out: Array) -> None:
    """`anchors` has rows of position, normal and three values. Float32, so it is vectorised."""
    zero, one, sideways = np.float32(0), np.float32(1), np.float32(0.02)
    for index in range(len(position)):
        px, py, pz = position[index, 0], position[index, 1], position[index, 2]
        nx, ny, nz = normal[index, 0], normal[index, 1], normal[index, 2]
        inverse, total = np.float32(1 / ((REACH * pz) ** 2 + 1e-30)), np.float32(DOUBT)
        r = g = b = zero
        for at in range(anchors.shape[1] if pz > 0 else 0):
            x, y, z = anchors[0, at] - px, anchors[1, at] - py, anchors[2, at] - pz
            facing = max(anchors[3, at] * nx + anchors[4, at] * ny + anchors[5, at] * nz, zero)
            near = one / (one + (x * x + y * y + z * z) * inverse)
            weight = near * near * (facing * facing + sideways)
            r, g = r + weight * anchors[6, at], g + weight * anchors[7, at]
            b, total = b + weight * anchors[8, at], total + weight
        out[index, 0], out[index, 1], out[index, 2] = r / total, g / total, b / total


def _log_ratio(these: Array, those: Array, floor_share: float) -> Array:
    over, under = (light + (floor_share * float(light.mean()) + 1e-12) for light in (these, those))
    return np.log(over / under)


def steadied(new: Lighting, old: Lighting, frames: int) -> tuple[Lighting, Array] | None:
    """With the factors by which red, green and blue light have faded since `old`, which is so many
    frames older. None if a lamp has changed, so that no history is of use."""
    position, normal = (part[ANCHORS].reshape(-1, 3) for part in (new.position, new.normal))
    # Both are read through one filter: any bias between them would be added up frame by frame.
    now, inside = looked_up(position, normal, new.pose, new)
    before, known = looked_up(position, normal, new.pose, old)
    known &= inside
    if known.sum() < FEWEST:
        return new, np.ones(3, np.float32)
    (indirect, shown), (was_indirect, was_shown) = now[:, known], before[:, known]
    change = _log_ratio(shown, was_shown, 0.05)
    if np.abs(change.mean(axis=0)).max() > np.log(SWITCHED):
        return None
    fading = np.median(change, axis=0)
    fading = np.exp(fading - fading.clip(-UNSURE, UNSURE))
    carried = np.maximum((was_indirect - old.ambient) * fading + new.ambient, 0)
    ratio = _log_ratio(carried, indirect, 0.02) * KEPT**frames
    ratio = ratio.clip(-np.log(LARGEST_RATIO), np.log(LARGEST_RATIO))
    anchors = np.concatenate([position[known].T, normal[known].T, ratio.T], dtype=np.float32)
    gain = np.empty_like(new.indirect)
    parts = new.position.reshape(-1, 3), new.normal.reshape(-1, 3)
    _smoothed(*parts, np.ascontiguousarray(anchors), gain.reshape(-1, 3))
    return new._replace(indirect=new.indirect * np.exp(gain)), fading
