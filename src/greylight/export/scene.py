"""Objects, their meshes and their lights, written into a glTF."""

from collections.abc import Callable

import msgspec
import numpy as np

from greylight.arrays import Array
from greylight.export.corners import Corners
from greylight.export.dressing import Dressed
from greylight.export.entities import faces, light_holder, punctual, table_of
from greylight.export.glb import Json
from greylight.export.materials import Materials, Outfit
from greylight.export.objects import Object
from greylight.export.poses import Pose
from greylight.export.primitives import (
    bare_primitive,
    collider_corners,
    own_positions,
    shown_primitive,
)
from greylight.level.gltf.exported import EntityNotes, NodeNotes, PartNotes, SceneNotes
from greylight.level.gltf.extras import OWN_KEY
from greylight.level.gltf.suffixes import Suffix
from greylight.level.importing.builder import Names
from greylight.level.schema import GameSpec
from greylight.level.value import Node
from greylight.scene.lamps import POWER, lamp_table

SCALE_STEP = 1.5  # copies of a mesh share tiles that are stretched by less than this
ALIKE = 1e-4  # of a mesh's size: what is left of a copy's float32 trip to the world and back
PUNCTUAL = "KHR_lights_punctual"


class SceneWriter:
    def __init__(
        self, dressed: Dressed, corners: Corners, outfits: list[Outfit], materials: Materials,
        lighting: str,
    ) -> None:  # fmt: skip
        self._dressed, self._corners, self._outfits = dressed, corners, outfits
        self._materials, self._glb, self._lighting = materials, materials.glb, lighting
        self._surfaces: dict[Node, list[int]] = {}
        for index, surface in enumerate(dressed.mesh.surfaces):
            self._surfaces.setdefault(surface.node, []).append(index)
        self._shared: dict[object, tuple[int, Array]] = {}
        self._names = Names(node.name for node in dressed.level.nodes)

    def write(self, scene: Object, advance: Callable[[], None]) -> None:
        """`advance` is called for each of the objects that the scene has at first."""
        first, lights = set(scene.below()), self._lights(scene)
        numbers = {one: number for number, one in enumerate(scene.below())}
        for one in numbers:
            item: Json = {"name": one.name, **one.pose.json}
            if one.children:
                item["children"] = [numbers[child] for child in one.children]
            if one in lights:
                self._glb.extend(item, PUNCTUAL, {"light": list(lights).index(one)})
            notes, extras = NodeNotes(), dict(one.extras)
            if one.nodes:
                item["mesh"], notes.parts = self._mesh(one), self._part_notes(one)
            if entity := one.entity:
                extras |= table_of(one, entity)
                notes.entity = EntityNotes(entity.at, entity.size, entity.yaw, entity.slide)
            if one.nodes or entity:
                extras[OWN_KEY] = _plain(notes)
            self._glb.add("nodes", item | ({"extras": extras} if extras else {}))
            if one in first:
                advance()
        if lights:
            self._glb.extend(self._glb.json, PUNCTUAL, {"lights": list(lights.values())})
        roots = [numbers[one] for one in scene.children]
        item = {"name": scene.name, "nodes": roots, "extras": {OWN_KEY: self._scene_notes()}}
        self._glb.json["scene"] = self._glb.add("scenes", item)
        self._glb.json["asset"] |= scene.extras

    def _scene_notes(self) -> Json:
        air, game = self._dressed.air, GameSpec(**vars(self._dressed.level.game))
        fog = {"fog_color": air.fog_color, "fog_density": air.fog_density}
        notes = _plain(SceneNotes(air.sky.zenith, air.sky.horizon, game))
        return notes | fog | {"exposure": air.exposure, "lighting": self._lighting}

    def _lights(self, scene: Object) -> dict[Object, Json]:
        air, lamps = self._dressed.air, self._dressed.scenery.lamps
        powers = lamp_table(lamps, air.lamps)[:, POWER : POWER + 3].astype(float)
        by_id = {lamp.id: power for lamp, power in zip(lamps, powers, strict=True) if power.any()}
        lights = {}
        for one in list(scene.below()):
            if (lamp := one.entity) and lamp.light and lamp.id in by_id:
                holder = light_holder(one, lamp.light)
                lights[holder] = punctual(lamp.name, by_id[lamp.id], lamp.light)
        if any(air.sun_lux):
            way = np.negative(air.to_sun) / np.linalg.norm(air.to_sun)
            spare = (one for one in scene.below() if one.had_light and one not in lights)
            sun = next((one for one in spare if not one.nodes and faces(one, way)), None)
            sun = sun or scene.add("sun", Pose.aimed(scene.world, np.zeros(3), way))
            lights[sun] = punctual(sun.name, np.array(air.sun_lux), None)
        return lights

    def _parts(self, one: Object) -> list[tuple[Node, int | None]]:
        """For each primitive: its node, and its surface unless it is a collider."""
        return [(node, own) for node in one.nodes for own in self._surfaces.get(node, (None,))]

    def _part_notes(self, one: Object) -> list[PartNotes]:
        """A node that wears several materials leaves its name to the first."""
        notes = []
        for node, index in self._parts(one):
            name, kind = node.name, "none"
            if index is not None:
                kind = self._dressed.mesh.surfaces[index].surface_class
                if index != self._surfaces[node][0]:
                    name = self._names.unique(f"{name}/{kind}")
            notes.append(PartNotes(name, kind, node.visible, node.solid, node.fixture))
        return notes

    def _mesh(self, one: Object) -> int:
        parts = self._parts(one)
        shown = [None if index is None else self._corners.of(index) for _, index in parts]
        points = [
            own_positions(collider_corners(node) if own is None else own.positions, one.world)
            for (node, _), own in zip(parts, shown, strict=True)
        ]
        outfits = [None if index is None else self._outfits[index] for _, index in parts]
        key, shape = self._likeness(one, outfits, points), np.concatenate(points)
        known = self._shared.get(key)
        if known and np.abs(known[1] - shape).max() <= ALIKE * np.ptp(shape, axis=(0, 1)).max():
            return known[0]
        primitives = []
        for own, positions, outfit in zip(shown, points, outfits, strict=True):
            if own is None:
                primitive = bare_primitive(self._glb, positions)
            else:
                primitive = shown_primitive(self._glb, own, one.world, self._lighting != "unlit")
            primitives.append(primitive | {"material": self._materials.index(outfit)})
        # Godot would give a suffix on a mesh's name to every node that shares the mesh.
        name = (one.imported and one.nodes[0].mesh.name) or Suffix.of(one.name).rest
        index = self._glb.add("meshes", {"name": name, "primitives": primitives})
        self._shared.setdefault(key, (index, shape))
        return index

    def _likeness(self, one: Object, outfits: list[Outfit | None], points: list[Array]) -> object:
        """Equal for objects that may share a mesh. Baked light is each one's own."""
        if self._lighting != "dynamic" and any(own and not own.fixture for own in outfits):
            return one
        scale = np.linalg.norm(one.world[:, :3], axis=0).clip(1e-9)
        is_tiled = any(outfit and outfit.cut for outfit in outfits)
        steps = np.round(np.log(scale) / np.log(SCALE_STEP)).tolist() if is_tiled else []
        return *(node.mesh for node in one.nodes), *outfits, *map(len, points), *steps


def _plain(notes: msgspec.Struct) -> Json:
    plain: Json = msgspec.to_builtins(notes, enc_hook=float)
    return plain
