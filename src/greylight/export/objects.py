"""The tree of an export: an imported glTF's own, and an object for each thing that it lacks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.export.glb import Json
from greylight.export.poses import Pose
from greylight.level import affine
from greylight.level.gltf.exported import restored
from greylight.level.gltf.extras import KEYS, OWN_KEY
from greylight.level.gltf.scene import read_with_sightings
from greylight.level.gltf.suffixes import Suffix
from greylight.level.importing.options import ImportOptions
from greylight.level.load import LEVEL_FILE_SUFFIX
from greylight.level.schema import FORMAT, LevelSpec
from greylight.level.value import Entity, Level, Node
from greylight.tomlfile import Document

COLLIDER = "-colonly"


@dataclass(eq=False)
class Object:
    """One glTF node."""

    name: str
    pose: Pose = field(default_factory=Pose)
    world: Array = field(default_factory=lambda: affine.IDENTITY)
    nodes: list[Node] = field(default_factory=list)  # the level's, which are its mesh
    entity: Entity | None = None
    imported: bool = False
    had_light: bool = False
    extras: Json = field(default_factory=dict)
    children: list["Object"] = field(default_factory=list)

    def add(self, name: str, pose: Pose) -> "Object":
        self.children.append(Object(name, pose, affine.compose(self.world, pose.transform)))
        return self.children[-1]

    def below(self) -> Iterator["Object"]:
        """Parents first. A loop, as chains can be long."""
        pending = self.children[::-1]
        while pending:
            yield (one := pending.pop())
            pending += one.children[::-1]


@dataclass(frozen=True)
class Origin:
    """The glTF that a level's geometry was read from."""

    path: Path
    options: ImportOptions


def origin_of(level: Level, scale: float | None, up: str | None) -> Origin | None:
    """`scale` and `up` are those that it was loaded with."""
    files = level.files
    if files[1:] and files[0].suffix.lower() == LEVEL_FILE_SUFFIX:
        spec = Document.read(files[0]).decode(LevelSpec, FORMAT)
        files, scale, up = files[1:], spec.scale, spec.up
    if not files or files[0].suffix.lower() not in (".glb", ".gltf"):
        return None
    return Origin(files[0], ImportOptions(None, scale, "z" if str(up).lower() == "z" else None))


def objects_of(level: Level, origin: Origin | None) -> Object:
    """The scene: its children are the roots, and its extras the source's copyright."""
    scene = Object(level.name)
    nodes = {node.name: node for node in level.nodes if len(node.mesh.triangles)}
    entities = {entity.name: entity for entity in level.entities}
    if origin:
        _add_imported(scene, origin, nodes, entities)
    owners = {one.entity.id: one for one in scene.below() if one.entity}
    for entity in entities.values():
        yaw = np.radians(entity.yaw if entity.kind == "spawn" else 0.0)
        facing = np.array([np.sin(yaw), 0.0, -np.cos(yaw)])
        pose = Pose.aimed(scene.world, np.array(entity.at), facing)
        owners[entity.id] = scene.add(Suffix.of(entity.name).rest or entity.kind, pose)
        owners[entity.id].entity = entity
    scenery: dict[tuple[int, bool], list[Node]] = {}
    for node in nodes.values():
        if node.id in owners:
            owners[node.id].nodes.append(node)
        else:
            scenery.setdefault((node.id, node.visible), []).append(node)
    for (_, visible), group in scenery.items():
        name = Suffix.of(_shared_name(group)).rest + ("" if visible else COLLIDER)
        scene.add(name, Pose()).nodes = group
    return scene


def _shared_name(nodes: list[Node]) -> str:
    """`hall` for `hall/floor` and `hall/walls`."""
    columns = zip(*(node.name.split("/") for node in nodes), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1, columns)
    return "/".join(words[0] for words in shared) or nodes[0].name


def _add_imported(
    scene: Object, origin: Origin, nodes: dict[str, Node], entities: dict[str, Entity]
) -> None:
    """Takes what it places out of `nodes` and `entities`."""
    source, seen = read_with_sightings(origin.path, origin.options)
    tree, copies = seen.tree, seen.nodes(restored(source, seen))
    if isinstance(seen.gltf.asset.copyright, str):
        scene.extras["copyright"] = seen.gltf.asset.copyright
    root = scene
    if not tree.as_written:
        root = scene.add(origin.path.stem, Pose.nearest(origin.options.to_world))
    made: dict[int | None, Object] = {}
    for index in seen.shown:
        node, suffix = seen.gltf.nodes[index], tree.suffixes[index]
        parent = made.get(tree.parents.get(index), root)
        one = made[index] = parent.add(node.name or tree.names[index], Pose.of_node(node))
        one.imported, one.had_light = True, node.extensions.KHR_lights_punctual is not None
        one.extras = _foreign(node.extras, index in seen.entities)
        one.entity = entities.pop(seen.entities.get(index, ""), None)
        is_instanced = bool(node.extensions.EXT_mesh_gpu_instancing.attributes)
        for number, copy in enumerate(copies.get(index, [])):
            own, holder = [nodes.pop(n.name) for n in copy if n.name in nodes], one
            if is_instanced:
                local = np.linalg.pinv(one.world[:, :3]) @ seen.copies[index][number]
                local[:, 3] -= np.linalg.pinv(one.world[:, :3]) @ one.world[:, 3]
                holder = one.add(f"{suffix.rest}[{number}]", Pose.nearest(local))
            elif suffix.convex and not suffix.hidden:  # the name asks for the hull again
                own = [part for part in own if part.visible]
            holder.nodes = own
        if lamp := entities.pop(seen.lamps.get(index, ""), None):
            is_free = node.mesh is None and not one.entity and not suffix.word
            (one if is_free else one.add(f"{suffix.rest}/lamp", Pose())).entity = lamp


def _foreign(extras: object, is_entity: bool) -> Json:
    """Other tools' properties, where JSON can hold them."""
    if not isinstance(extras, dict):
        return {}
    ours = {OWN_KEY, *({"kind"}.union(*KEYS.values()) if is_entity else ())}
    kept = {key: value for key, value in extras.items() if key.strip().lower() not in ours}
    plain: Json = json.loads(json.dumps(kept), parse_constant=lambda _: None)
    return plain
