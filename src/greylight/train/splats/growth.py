"""Pruning the splats that do nothing, and splitting those under which the picture is most wrong."""

import numpy as np

from greylight.arrays import Array
from greylight.train.splats import cloud as c
from greylight.train.splats.cloud import Cloud

FAINTEST = 0.02  # of opacity
LEAST_SHOWN = 0.5  # pixels, over one sight of every view
MOST_SPLIT = 0.35  # of the splats, in one round
APART, NARROWED = 0.6, 0.75  # the halves, in deviations along the cut: together, about the whole


def useful(cloud: Cloud, has_seen_all: bool) -> Array:
    """The indices of the splats to keep. One can be called hidden only after every view."""
    keep = (cloud.values[:, c.OPACITY] >= FAINTEST) & np.isfinite(cloud.values).all(axis=1)
    if has_seen_all:
        keep &= cloud.tallies[:, c.SHOWN] >= LEAST_SHOWN
    return np.flatnonzero(keep) if keep.any() else np.arange(len(keep))


def regrown(cloud: Cloud, wanted: int, has_seen_all: bool) -> Cloud:
    """Of at most `wanted` splats. Halves stay side by side, so neighbours stay near in memory."""
    kept = useful(cloud, has_seen_all)
    blame = cloud.tallies[kept, c.BLAMED]
    more = min(max(wanted - len(kept), 0), int(MOST_SPLIT * len(kept)), int((blame > 0).sum()))
    copies = np.ones(len(kept), np.intp)
    copies[np.argsort(-blame, kind="stable")[:more]] = 2
    grown = cloud.taken(kept.repeat(copies))
    grown.tallies[:] = 0

    seconds = (np.cumsum(copies) - 1)[copies == 2]
    parents = grown.taken(seconds).splats(0)
    each, longest = np.arange(more), parents.scales.argmax(axis=1)
    shift = parents.axes[each, :, longest] * APART * parents.scales[each, longest, None]
    for half, side in ((seconds - 1, -1), (seconds, 1)):
        grown.values[half, c.POSITION : c.SCALE] += side * shift
        grown.values[half, c.SCALE + longest] *= NARROWED
        grown.values[half, c.OPACITY] = 1 - (1 - parents.opacities) ** NARROWED
        grown.moments[half] = 0
    return grown
