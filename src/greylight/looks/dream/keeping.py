"""Where protected objects are in a view. They keep their classic pixels, which cost a draw."""

from itertools import product

import numpy as np

from greylight.looks.dream.guide import Guide, to_screen
from greylight.render.view import Window
from greylight.scene.mesh import SceneMesh
from greylight.scene.poses import Poses

MARGIN = 2  # of the guide's pixels
_CORNERS = np.array(list(product((0, 1), repeat=3)))


class Protected:
    def __init__(self, mesh: SceneMesh) -> None:
        own = [number for number, surface in enumerate(mesh.surfaces) if surface.protected]
        self._ids = np.array([mesh.surfaces[number].node.id for number in own], np.int64)
        self._corners = mesh.boxes[own][:, _CORNERS, np.arange(3)]

    def window(self, guide: Guide, poses: Poses, size: tuple[int, int]) -> Window | None:
        """Round all that may show, in a picture of `size`."""
        corners, depth = self._corners - guide.lens.eye, guide.canvas.depth
        for id_, shift in poses.shifts().items():
            corners[self._ids == id_] += shift
        seen = corners[~np.isin(self._ids, list(poses.gone))] @ to_screen(guide.lens).T
        small, nears = np.array(depth.shape[::-1]), seen[..., 2].min(1)
        # A box that reaches behind the eye has no bounds on the screen, unless it is off one side.
        is_off = (seen[..., :2] < 0).all(1) | (seen[..., :2] > seen[..., 2:] * small).all(1)
        places = seen[..., :2] / np.maximum(seen[..., 2:], 1e-4)
        is_ahead = nears[:, None] > 0
        lows = np.clip(np.where(is_ahead, places.min(1) - MARGIN, 0), 0, small).astype(int)
        highs = np.clip(np.where(is_ahead, places.max(1) + MARGIN, small), 1, small).astype(int)
        shown = [
            n
            for n in np.flatnonzero(~is_off.any(1) & (seen[..., 2].max(1) > 0))
            if depth[lows[n, 1] : highs[n, 1], lows[n, 0] : highs[n, 0]].max(initial=0) > nears[n]
        ]
        if not shown:
            return None
        left, top = (lows[shown].min(0) * size // small).tolist()
        right, bottom = (-(-highs[shown].max(0) * size // small)).tolist()
        return left, top, right - left, bottom - top
