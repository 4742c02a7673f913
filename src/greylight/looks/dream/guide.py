"""The guide: all that the world tells the model about one view. Play and training share it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.level.value import Level
from greylight.light.embree import RayScene
from greylight.light.meter import read_light
from greylight.light.stage import Scenery, Switches
from greylight.looks.air import plain_air
from greylight.looks.dream import cards, casting, sheets
from greylight.looks.dream.cards import Card, Pile
from greylight.looks.dream.casting import FEATURES, TAPS, Canvas, Lens, Solids
from greylight.looks.dream.charts import charts_of
from greylight.looks.dream.lighting import light_at
from greylight.render.view import Air
from greylight.scene.camera import Camera
from greylight.scene.mesh import Surface, scene_mesh
from greylight.scene.paint import own_paints, triangle_colors
from greylight.scene.poses import Poses, poses_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.workers import CORES, run_all, spans

MOST_JOBS = 4  # each costs half a millisecond to start


class Laid(NamedTuple):
    """The P pixels that have any card over them."""

    pixels: Array  # (P,) int64, counted row by row
    cells: Array  # (P, LAYERS, TAPS) int32
    features: Array  # (P, LAYERS, FEATURES) float32


@dataclass(frozen=True, eq=False)
class Guide:
    lens: Lens
    canvas: Canvas
    laid: Laid


def lens_of(camera: Camera, size: tuple[int, int], shape: tuple[int, int] | None = None) -> Lens:
    """`shape` is the size at which the picture will be shown, if its pixels are not square."""
    right, up, forward = camera.axes
    half_width, half_height = camera.half_extent(*(shape or size))
    corner = forward - right * half_width + up * half_height
    steps = right * (2 * half_width / size[0]), up * (-2 * half_height / size[1])
    return Lens(camera.position, as_vec3(corner), as_vec3(steps[0]), as_vec3(steps[1]))


def to_screen(lens: Lens) -> Array:
    """(3, 3), from a point less the eye to its pixel's x and y times its depth, and that depth."""
    return np.linalg.inv(np.array([lens.across, lens.down, lens.corner]).T)


def _is_met(surface: Surface) -> bool:
    """A protected token is put in afterwards, and must leave no fringe."""
    is_token = surface.protected and surface.surface_class == "key"
    return not (surface.see_through or is_token or cards.is_card(surface.entity))


class Guider:
    """Casts guides of one level, in one theme."""

    def __init__(self, level: Level, scenery: Scenery, air: Air, theme: str) -> None:
        self.level, self.theme, self._scenery, self._air = level, theme, scenery, air
        mesh = self.mesh = scenery.mesh
        paints = own_paints(mesh)
        self.stage = scenery.stage(paints, air.to_sun, air.sun_lux, air.sky, ())
        self.charts = charts_of(mesh, theme)
        met = mesh.per_triangle([_is_met(surface) for surface in mesh.surfaces])
        cut_out = mesh.per_triangle([surface.holes is not None for surface in mesh.surfaces])
        if cut_out.any():
            met &= ~cut_out | (triangle_colors(mesh, paints)[0][:, 3] >= 0.5)
        changes = mesh.per_triangle([bool(s.mover or s.vanisher) for s in mesh.surfaces])
        self._changing = np.flatnonzero(met & changes)
        self._fixed = np.flatnonzero(met & ~changes)
        self._still = RayScene(mesh.positions, mesh.triangles[self._fixed])
        self._ids = np.array([surface.node.id for surface in mesh.surfaces], np.int64)
        self._pickups = [entity for entity in level.entities if cards.is_card(entity)]
        self._latest: tuple[object, RayScene, Solids] | None = None

    def solids(self, snapshot: Snapshot, poses: Poses) -> Solids:
        """It is good until the next call."""
        state = snapshot.openness, snapshot.gone, snapshot.broken
        if self._latest is None or self._latest[0] != state:
            mesh, shifts = self.mesh, np.zeros((len(self._ids), 3), np.float32)
            for id_, shift in poses.shifts().items():
                shifts[self._ids == id_] = shift
            owners = mesh.triangle_surface[self._changing]
            here = ~np.isin(self._ids[owners], list(snapshot.gone))
            chosen = self._changing[here]
            corners = mesh.positions[mesh.triangles[chosen]] + shifts[owners[here], None]
            moving = RayScene(corners.reshape(-1, 3), np.arange(3 * len(chosen)).reshape(-1, 3))
            solids = Solids(
                self._still.rays, self._fixed, moving.rays, chosen, self.charts, shifts,
                np.isin(self._ids, list(snapshot.broken)), sheets.STARTS, sheets.SIDES,
                sheets.sky_of(self.theme), float(self._air.exposure),
            )  # fmt: skip
            self._latest = state, moving, solids
        return self._latest[2]

    def switches(self, snapshot: Snapshot) -> Switches:
        return self._scenery.switches(self.stage, snapshot)

    def cast(
        self, snapshot: Snapshot, lens: Lens, size: tuple[int, int], viewer: PlayerPose | None,
        seed: int,
    ) -> Guide:  # fmt: skip
        """With a `viewer` who is alive, it holds her weapon. `seed` keys the noise."""
        poses = poses_of(self.level, snapshot, viewer.name if viewer else None, lens.eye)
        solids, now = self.solids(snapshot, poses), self.switches(snapshot)
        shelter = self._scenery.remains.without(snapshot.gone).scene
        stage, canvas = self.stage._replace(rays=shelter.rays), _blank(*size)
        bands, seed = spans(size[1], 2 * -(-size[1] // (2 * min(CORES, MOST_JOBS)))), seed % 2**31
        run_all(lambda rows: casting.cast_rows(solids, lens, canvas, rows.start, rows.stop), bands)
        given = solids, stage, now, lens, canvas, seed
        run_all(lambda rows: casting.describe_rows(*given, rows.start, rows.stop), bands)

        things = [cards.figure_card(pose, snapshot.tick, lens.eye) for pose in poses.figures]
        things += [cards.pickup_card(e) for e in self._pickups if e.id not in snapshot.gone]
        placed = _placed(things, lens, size)
        if viewer and viewer.alive:
            width, height = (side * size[1] for side in cards.WEAPON_SIZE)
            box = (size[0] - width) / 2, size[1] - height, width, height
            placed.insert(0, (0.0, box, cards.weapon_card(viewer, snapshot.tick)))
        pile, features = _empty_pile(*size), np.zeros((len(placed) + 1, FEATURES), np.float32)
        for number, (depth, box, card) in enumerate(placed, 1):
            table = sheets.STARTS, sheets.SIDES
            cards.lay(pile, canvas, lens, *table, number, card.sheet, box, card.centre, depth)
            direct, pool = light_at(stage, now, solids.exposure, card.centre, (0.0, 0.0, 0.0))
            nearness = casting.HALF_NEAR_M / (casting.HALF_NEAR_M + depth)
            features[number] = nearness, 0, 1, *direct, pool, card.glows, 0, *card.tint
        covered = pile.counts > 0
        laid = Laid(np.flatnonzero(covered), pile.cells[covered], features[pile.cards[covered]])
        return Guide(lens, canvas, laid)


def guider_of(level: Level, theme: str) -> Guider:
    """For a level that no `Renderer` has made ready. It needs no graphics device."""
    scenery = Scenery(level, scene_mesh(level))
    return Guider(level, scenery, plain_air(level, read_light(level, scenery)), theme)


def _placed(
    things: list[Card], lens: Lens, size: tuple[int, int]
) -> list[tuple[float, tuple[float, float, float, float], Card]]:
    """The depth and box of each card that is in the picture, nearest first."""
    matrix, placed = to_screen(lens), []
    steps = np.linalg.norm([lens.across, lens.down], axis=1)
    for card in things:
        x, y, depth = (matrix @ np.subtract(card.centre, lens.eye)).tolist()
        if depth > cards.NEAREST_M:
            width, height = (card.size_m / steps / depth).tolist()
            left, top = x / depth - width / 2, y / depth - height / 2
            if -width < left < size[0] and -height < top < size[1]:
                placed.append((depth, (left, top, width, height), card))
    return sorted(placed)


def _blank(width: int, height: int) -> Canvas:
    def plane(kind: type, *more: int) -> Array:
        return np.zeros((height, width, *more), kind)

    whole, real = np.int32, np.float32
    return Canvas(
        plane(whole), plane(real), plane(real, 3), plane(whole), plane(whole, TAPS),
        plane(real, FEATURES), plane(real, 3),
    )  # fmt: skip


def _empty_pile(width: int, height: int) -> Pile:
    cells = np.full((height, width, cards.LAYERS, TAPS), sheets.CLEAR, np.int32)
    return Pile(np.zeros(cells.shape[:2], np.int32), cells, np.zeros(cells.shape[:3], np.int32))
