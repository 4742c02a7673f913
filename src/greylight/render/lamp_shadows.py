"""The lamps' shadow map: six tiles a lamp, each drawn when it is out of date."""

import math

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.render import device as gpu
from greylight.render.casting import Casters, Patch, Tile, touching
from greylight.render.occlusion import Screen, box_shows
from greylight.scene.edits import overlapping

LAMP_NEAR_M = 0.03
LAMP_TEXELS = 40_000_000  # about, in all; 4 bytes each
LARGEST_TILE = 520  # larger ones miss the CPU's caches; and a power of two would crowd their sets
FEW_LAMPS, ROOM_STEP = (
    8,
    4,
)  # with more, the map has spare room, so that adding one seldom moves all
MARGIN_TEXELS = (
    6  # round the box that a lamp lights: a point is tested off its surface, and filtered
)
MOST_PATCHED = 12  # things moved, gone or back at once; with more, whole tiles are quicker
SPARE_TILES = 6  # out of view, drawn with each frame that does not wait


def _lamp_matrix(position: Array, face: int, side: int) -> Array:
    """Faces go +X, -X, +Y, -Y, +Z, -Z, each seeing the next two axes in turn."""
    axis, widen = face // 2, 1 - 4 / side
    matrix = np.zeros((4, 4))
    matrix[0, (axis + 1) % 3], matrix[1, (axis + 2) % 3] = widen, -widen
    matrix[3, axis] = -1 if face % 2 else 1
    matrix[:, 3] = -matrix[:, :3] @ position
    matrix[2, 3] = LAMP_NEAR_M
    return matrix


def _layout(lamps: int) -> tuple[int, int, int]:
    """A tile's side, and the map's columns and rows."""
    least = most = lamps
    if lamps > FEW_LAMPS:
        most = -(-lamps // ROOM_STEP) * ROOM_STEP
        least = most - ROOM_STEP + 1
    side = min(math.isqrt(LAMP_TEXELS // (6 * least)) // 16 * 16 - 8, LARGEST_TILE) if lamps else 4
    columns = math.isqrt(max(6 * most, 1) - 1) + 1
    return side, columns, math.ceil(max(6 * most, 1) / columns)


def _face_boxes(lamps: Array, boxes: Array, widen: float) -> Array:
    """(6L, 2, 3): the part of its lamp's box that each tile is read from."""
    faces = np.repeat(boxes[:, None], 6, axis=1)
    for face in range(6):
        axis, far = face // 2, 1 - face % 2
        reach = widen * np.abs(boxes[:, far, axis] - lamps[:, axis])[:, None]
        faces[:, face] = np.clip(boxes, (lamps - reach)[:, None], (lamps + reach)[:, None])
        faces[:, face, 1 - far, axis] = lamps[:, axis]
    return faces.reshape(-1, 2, 3)


class LampShadows:
    def __init__(
        self, casters: Casters, lamps: Array, lit_boxes: Array, earlier: "LampShadows | None"
    ) -> None:
        """`lamps` are (L, 3) positions, and `lit_boxes` the (L, 2, 3) boxes that they reach."""
        self._casters, self._lamps = casters, lamps
        side, columns, rows = _layout(len(lamps))
        self.atlas = (1 / columns, 1 / rows, side, columns)
        ends = np.concatenate([lit_boxes, lamps[:, None]], 1)
        margin = np.abs(ends - lamps[:, None]).max((1, 2))[:, None] * 2 * MARGIN_TEXELS / side
        self._boxes = np.stack([ends.min(1) - margin, ends.max(1) + margin], 1)
        self._faces = _face_boxes(lamps, self._boxes, 1 + 4 * MARGIN_TEXELS / side)
        self._tiles = [
            Tile(
                _lamp_matrix(lamps[n // 6], n % 6, side),
                n % columns * side,
                n // columns * side,
                side,
            )
            for n in range(6 * len(lamps))
        ]
        self._stale = np.ones(len(self._tiles), bool)
        self._patches: dict[int, list[Patch]] = {}
        self._gone: frozenset[int] = frozenset()
        self.map: wgpu.GPUTextureView
        if earlier and earlier.atlas == self.atlas:
            self.map = earlier.map
            self._inherit(earlier)
        else:
            self.map = gpu.texture((columns * side, rows * side), gpu.DEPTH).create_view()

    @property
    def settled(self) -> bool:
        return not self._stale.any()

    def _inherit(self, earlier: "LampShadows") -> None:
        count = min(len(self._lamps), len(earlier._lamps))
        new, old = self._boxes[:count], earlier._boxes[:count]
        same = (self._lamps[:count] == earlier._lamps[:count]) & (new[:, 0] >= old[:, 0])
        same &= new[:, 1] <= old[:, 1]
        self._stale[: 6 * count] = earlier._stale[: 6 * count] | ~same.all(1).repeat(6)
        self._spoil(self._casters.since(earlier._casters))

    def _spoil(self, boxes: Array) -> None:
        for index in np.flatnonzero(~self._stale) if len(boxes) else ():
            near, tile = (
                boxes[overlapping(boxes, self._faces[index, None])[:, 0]],
                self._tiles[index],
            )
            self._stale[index] = len(near) and touching(tile.planes(tile.whole), near).any()

    def update(
        self, changed: list[int], gone: frozenset[int], sight: tuple[Array, Screen] | None
    ) -> None:
        """With a view's planes and screen for `sight`, most tiles that it cannot read are left."""
        casters = self._casters
        if gone != self._gone:
            self._gone, self._patches = gone, {}
        if len(changed) > MOST_PATCHED or (changed and self._stale.all()):
            self._spoil(np.array([casters.sweeps[id_] for id_ in changed]))
        else:
            casters.draw(self.map, [patch for id_ in changed for patch in self._patches_of(id_)])
        stale = np.flatnonzero(self._stale)
        if sight and len(stale):
            seen = self._seen(stale, *sight)
            stale = stale[seen] if seen.any() else stale[:SPARE_TILES]
        tiles = ((self._tiles[n], self._boxes[n // 6]) for n in stale)
        casters.draw(self.map, (casters.patch(tile, tile.whole, box) for tile, box in tiles))
        self._stale[stale] = False

    def _seen(self, tiles: Array, planes: Array, screen: Screen) -> Array:
        boxes = self._faces[tiles]
        seen = touching(planes, boxes)
        for index in np.flatnonzero(seen):
            least, most = boxes[index]
            seen[index] = box_shows(screen, (least + most) / 2, (most - least) / 2)
        return seen

    def _patches_of(self, id_: int) -> list[Patch]:
        """The parts of the map that a thing can cover."""
        if id_ not in self._patches:
            box = self._casters.sweeps[id_]
            near = np.flatnonzero(overlapping(self._faces, box[None]))
            self._patches[id_] = [
                self._casters.patch(self._tiles[n], area, self._boxes[n // 6])
                for n in near
                if (area := self._tiles[n].covering(box))
            ]
        return self._patches[id_]
