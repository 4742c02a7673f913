"""A level as the light kernels see it: flat tables, and the rays that index them."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.level.value import Level, Sky
from greylight.light.boxes import Boxes
from greylight.light.embree import Rays
from greylight.light.reach import Sights, find_reach, survey_lamps
from greylight.light.remains import Remains
from greylight.light.sight import Obstacles
from greylight.scene.edits import Roster, changed_boxes, roster_of
from greylight.scene.lamps import LampGrid, lamp_table, lamps_of
from greylight.scene.mesh import SceneMesh, Surface
from greylight.scene.paint import Paint, own_paints, triangle_colors
from greylight.scene.snapshot import Snapshot

NORMAL, COLOR, EMITTED, ROUGHNESS, METALLIC, FACE_COLUMNS = 0, 3, 6, 9, 10, 12
MOST_ALBEDO = 0.95  # pure white would bounce for ever


class Stage(NamedTuple):
    """What does not change in play, until a prop breaks."""

    rays: Rays
    faces: Array  # (T, 12) float32, a row for each triangle of `rays`
    doors: Array  # the table of `doors.py`, all shut
    lamps: Array  # (L, 12) float32
    sight: Array
    grid: LampGrid
    to_sun: Vec3
    sun_lux: Vec3
    zenith: Vec3
    horizon: Vec3


class Switches(NamedTuple):
    """What does."""

    lit: Array  # (1 + L,) float64: the sky's 1, then 0 or 1 for each lamp
    openness: Array  # (D,) float64
    doors: Array  # the table, with the doors where they are now


def _is_traced(surface: Surface, boxes: Boxes) -> bool:
    """Tokens are not: they are too small to trace again for, and their glow would be blotchy."""
    token = surface.entity and surface.entity.kind in ("key", "health", "ammo", "goal")
    return not (surface.mover or token or surface.node.fixture or surface.node.id in boxes.ids)


def _as_rays_see(surface: Surface) -> Hashable:
    """All but its shape that decides which of a surface's triangles stop rays."""
    return bool(surface.vanisher), surface.holes


class Scenery:
    """The part of a stage that no style changes."""

    def __init__(self, level: Level, mesh: SceneMesh, earlier: "Scenery | None" = None) -> None:
        """`earlier` is the level's before an edit. It saves work, and changes no result."""
        self.mesh = mesh
        self.lamps = lamps_of(level)
        self.lamp_table = lamp_table(self.lamps)
        self.breakables = frozenset(entity.id for entity in level.entities if entity.health)
        self._boxes = Boxes(mesh)
        still = [s.blocks_light and _is_traced(s, self._boxes) for s in mesh.surfaces]
        cut_out = mesh.per_triangle([s.material.alpha_mode == "mask" for s in mesh.surfaces])
        self._traced = mesh.per_triangle(still)
        if cut_out.any():  # rays see a cut-out triangle as all there, or all gone
            self._traced &= ~cut_out | (triangle_colors(mesh, own_paints(mesh))[0][:, 3] >= 0.5)
        self.remains = Remains(mesh, self._traced)
        self.rays = self.remains.lasting.scene.rays
        """Without all that can move or break, for what is worked out once."""
        self.door_names = self._boxes.names
        facts = (
            _as_rays_see(s) if traced else None
            for s, traced in zip(mesh.surfaces, still, strict=True)
        )
        self.roster: Roster = roster_of(mesh, facts) | self._boxes.roster
        changed = changed_boxes(self.roster, earlier.roster if earlier else {})
        things = Obstacles(
            self.rays, self.remains.without(frozenset()).scene.rays, self._boxes.table
        )
        before = earlier._sights if earlier else {}
        self._sights: Sights = survey_lamps(things, self.lamp_table, before, changed)
        self.reach = find_reach(self._sights, self.lamp_table, mesh)

    @cached_property
    def shelter(self) -> Remains:
        """All that stops rain: glass too."""
        mesh = self.mesh
        glass = [
            s.material.alpha_mode == "blend" and _is_traced(s, self._boxes) for s in mesh.surfaces
        ]
        return (
            Remains(mesh, self._traced | mesh.per_triangle(glass)) if any(glass) else self.remains
        )

    def stage(
        self, paints: list[Paint], to_sun: Vec3, sun_lux: Vec3, sky: Sky, palette: Sequence[Vec3]
    ) -> Stage:
        """With a face for all that may stand. A `ProbeCache` fits it to what does."""
        mesh = self.mesh
        base, emitted = triangle_colors(mesh, paints)
        colors = np.minimum(base[:, :3], MOST_ALBEDO)
        finish = np.array([(paint.roughness, paint.metallic) for paint in paints]).reshape(-1, 2)
        faces = np.zeros((len(base), FACE_COLUMNS), np.float32)
        faces[:, NORMAL : NORMAL + 3] = mesh.faces[0]
        faces[:, COLOR : COLOR + 3] = colors
        faces[:, EMITTED : EMITTED + 3] = emitted
        faces[:, ROUGHNESS : METALLIC + 1] = finish[mesh.triangle_surface]
        doors = self._boxes.colored(colors)
        daylight = (as_vec3(values) for values in (to_sun, sun_lux, sky.zenith, sky.horizon))
        lamps = lamp_table(self.lamps, palette), self.reach.sight, self.reach.grid
        return Stage(self.rays, faces.compress(self._traced, 0), doors, *lamps, *daylight)

    def switches(self, stage: Stage, snapshot: Snapshot) -> Switches:
        lit = np.array([1.0, *(float(lamp.id not in snapshot.broken) for lamp in self.lamps)])
        return Switches(lit, *self._boxes.placed(stage.doors, snapshot))
