"""The lamps' shadow map: six tiles a lamp, each drawn when it is out of date."""

import math

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.render import device as gpu
from greylight.render.casting import Casters, Patch, Rectangle, Tile, touching
from greylight.render.occlusion import Screen, box_shows
from greylight.scene.edits import overlapping
from greylight.scene.lamps import Reach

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
MOST_MEASURED = 2  # changes in one tile: a thing before and after. More count as one box
AT_ONCE = 24  # tiles; with more out of date, a frame that does not wait draws those that it needs
SPARE_TILES = 6  # and others, up to this many in all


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
        self, casters: Casters, lamps: Array, reach: Reach, earlier: "LampShadows | None"
    ) -> None:
        """`lamps` are (L, 3) positions."""
        self._casters, self._lamps, self._grid = casters, lamps, reach.grid
        lit_boxes = reach.bounds + np.array([[-1], [1]]) * reach.grid.cell_m  # of whole cells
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
        self._stale = {n: tile.whole for n, tile in enumerate(self._tiles)}  # areas, by tile
        self._faint: set[int] = set()  # those of them where the change is unlikely to show
        self._areas: dict[int, list[tuple[int, Rectangle, bool]]] = {}  # see `_areas_of`
        self._patches: dict[tuple[int, Rectangle], Patch | None] = {}  # for those areas
        self._gone: frozenset[int] = frozenset()
        self.map: wgpu.GPUTextureView
        if earlier and earlier.atlas == self.atlas:
            self.map = earlier.map
            self._inherit(earlier)
        else:
            self.map = gpu.texture((columns * side, rows * side), gpu.DEPTH).create_view()

    @property
    def settled(self) -> bool:
        return not self._stale

    def _inherit(self, earlier: "LampShadows") -> None:
        count = min(len(self._lamps), len(earlier._lamps))
        new, old = self._boxes[:count], earlier._boxes[:count]
        same = (self._lamps[:count] == earlier._lamps[:count]) & (new[:, 0] >= old[:, 0])
        same &= new[:, 1] <= old[:, 1]
        for index in np.flatnonzero(same.all(1).repeat(6)).tolist():
            del self._stale[index]
            if index in earlier._stale:
                self._stale[index] = earlier._stale[index]
        self._spoil(self._casters.since(earlier._casters))

    def _spoil(self, boxes: Array) -> None:
        """Mark all that (N, 2, 3) boxes can cover as out of date."""
        touched = overlapping(self._faces, boxes)
        for index in np.flatnonzero(touched.any(1)).tolist():
            tile, near = self._tiles[index], boxes[touched[index]]
            if len(near) > MOST_MEASURED:
                near = np.array([[near[:, 0].min(0), near[:, 1].max(0)]])
            for area in filter(None, map(tile.covering, near)):
                self._mark(index, area, faint=False)

    def _mark(self, tile: int, area: Rectangle, faint: bool) -> None:
        if not faint:
            self._faint.discard(tile)
        elif tile not in self._stale:
            self._faint.add(tile)
        lefts, tops, rights, bottoms = zip(area, self._stale.get(tile, area), strict=True)
        self._stale[tile] = min(lefts), min(tops), max(rights), max(bottoms)

    def update(
        self, changed: list[int], gone: frozenset[int], sight: tuple[Array, Screen] | None
    ) -> None:
        """With a view's planes and screen for `sight`, tiles that it does not need may be left."""
        if gone != self._gone:
            self._gone, self._patches = gone, dict.fromkeys(self._patches)
        for id_ in changed:
            for tile, area, faint in self._areas_of(id_):
                self._mark(tile, area, faint)
        stale = sorted(self._stale)
        if sight and len(stale) > AT_ONCE:
            plain = np.array([tile for tile in stale if tile not in self._faint], int)
            needed = plain[self._seen(plain, *sight)].tolist()
            stale = list(dict.fromkeys(needed + stale))[: max(len(needed), SPARE_TILES)]
        self._faint.difference_update(stale)
        self._casters.draw(self.map, (self._patch(tile, self._stale.pop(tile)) for tile in stale))

    def _patch(self, tile: int, area: Rectangle) -> Patch:
        patch = self._patches.get((tile, area))
        patch = patch or self._casters.patch(self._tiles[tile], area, self._boxes[tile // 6])
        if (tile, area) in self._patches:
            self._patches[tile, area] = patch
        return patch

    def _seen(self, tiles: Array, planes: Array, screen: Screen) -> Array:
        boxes = self._faces[tiles]
        seen = touching(planes, boxes)
        for index in np.flatnonzero(seen):
            least, most = boxes[index]
            seen[index] = box_shows(screen, (least + most) / 2, (most - least) / 2)
        return seen

    def _areas_of(self, id_: int) -> list[tuple[int, Rectangle, bool]]:
        """Each tile that a thing can cover, where, and whether its lamp is unlisted beside it."""
        if id_ not in self._areas:
            box = self._casters.sweeps[id_]
            listed = set(self._grid.lamps_in(box).tolist())
            self._areas[id_] = [
                (tile, area, tile // 6 not in listed)
                for tile in np.flatnonzero(overlapping(self._faces, box[None])).tolist()
                if (area := self._tiles[tile].covering(box))
            ]
            for tile, area, _ in self._areas[id_]:
                self._patches.setdefault((tile, area), None)
        return self._areas[id_]
