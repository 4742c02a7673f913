"""A glTF's node tree, flattened into a `Level`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from greylight import limits
from greylight.arrays import Array
from greylight.level import affine
from greylight.level.gltf import schema
from greylight.level.gltf.accessors import Accessors
from greylight.level.gltf.document import Document
from greylight.level.gltf.entities import OWN_MESH_ONLY, Thing, add_things, check_things
from greylight.level.gltf.exported import restored
from greylight.level.gltf.extras import Extras
from greylight.level.gltf.lights import as_authored, read_light
from greylight.level.gltf.meshes import Meshes
from greylight.level.gltf.placing import Space
from greylight.level.gltf.sightings import Sightings
from greylight.level.gltf.suffixes import Colliders
from greylight.level.gltf.tree import Tree
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.options import ImportOptions
from greylight.level.value import Level, Light, Node
from greylight.wording import counted, excerpt

_INSTANCE_PARTS = {"TRANSLATION": (0.0,) * 3, "ROTATION": (0.0, 0.0, 0.0, 1.0), "SCALE": (1.0,) * 3}


def read_gltf(path: Path, options: ImportOptions) -> Level:
    """The default scene of a .gltf or .glb file. The content says which it is, not the name."""
    level, sightings = read_with_sightings(path, options)
    return restored(level, sightings)


def read_with_sightings(path: Path, options: ImportOptions) -> tuple[Level, Sightings]:
    builder = LevelBuilder(path)
    with np.errstate(all="ignore"):  # NaN and overflow are found in the results, and reported
        sightings = _Scene(Document(builder), options).add_all()
        return builder.finish(), sightings


class _Scene:
    def __init__(self, document: Document, options: ImportOptions) -> None:
        self._document, self._builder, self._gltf = document, document.builder, document.gltf
        self._accessors = Accessors(document)
        self._meshes = Meshes(document, self._accessors)
        self._options, self._tree = options, Tree(document, options.to_world)
        self._to_world, self._colliders = self._tree.to_world, Colliders()

    def add_all(self) -> Sightings:
        builder, tree, shown = self._builder, self._tree, self._tree.shown()
        self._check_counts(shown)
        extras = Extras(builder)
        things = self._things(shown, extras)
        lights = as_authored(builder, self._gltf)
        stood_in_for = {tree.suffixes[i].rest for i in shown if self._is_collider(i)}
        owners: dict[int | None, Thing | None] = {}
        scenery: list[list[Node] | tuple[int, str, Light]] = []
        seen = Sightings(self._gltf, tree, shown)
        for index in shown:
            node, name = self._gltf.nodes[index], tree.names[index]
            use = node.extensions.KHR_lights_punctual
            owner = owners[index] = things.get(index) or owners.get(tree.parents.get(index))
            is_used = use or node.mesh is not None or index in things
            if is_used and not np.isfinite(self._to_world[index]).all():
                cause = "its transform, or a parent's, is NaN or infinite"
                raise self._document.error(f"node {name!r}", cause, "Reset it and export again.")
            for parts in self._objects(index, name):
                seen.copies.setdefault(index, []).extend(part.transform for part in parts[:1])
                if name in stood_in_for:
                    parts = [replace(part, solid=False) for part in parts]
                if owner and (index in things or owner.kind not in OWN_MESH_ONLY):
                    start = "" if index in things else f"/{name}"
                    owner.parts += [replace(p, name=start + p.name[len(name) :]) for p in parts]
                elif parts:
                    scenery.append(parts)
            if use:
                source = self._document.item(lights, use.light, "light", f"node {name!r}")
                own = excerpt(node.name or source.name) or name
                light = read_light(builder, source, own, self._to_world[index])
                if owner and owner.kind == "lamp" and not owner.light:
                    owner.light = light
                elif light:
                    scenery.append((index, own, light))
        entities = add_things(builder, list(things.values()), self._space())
        seen.entities.update(zip(things, (entity.name for entity in entities), strict=True))
        for item in scenery:
            if isinstance(item, list):
                builder.add_nodes(item)
            else:
                builder.add_lamp(*item[1:])
                seen.lamps[item[0]] = builder.entities[-1].name
        check_things(builder, list(things.values()), entities, extras.doubts)
        extras.finish()
        self._document.check_buffers()
        if self._gltf.animations:
            builder.note("skipped", f"{counted(len(self._gltf.animations), 'animation')}.")
        return seen

    def _is_collider(self, index: int) -> bool:
        return self._tree.suffixes[index].hidden and self._gltf.nodes[index].mesh is not None

    def _things(self, shown: list[int], extras: Extras) -> dict[int, Thing]:
        things = {}
        for index in shown:
            node, name = self._gltf.nodes[index], self._tree.names[index]
            if table := extras.table(node.extras, name):
                plain, scaled = self._tree.suffixes[index].rest or name, self._tree.is_scaled(index)
                things[index] = Thing(name, plain, table, self._to_world[index], scaled)
        self._builder.check_limit(len(things), limits.MAX_ENTITIES, "entities")
        return things

    def _space(self) -> Space:
        """Blender turns what it exports to +Y up, but not the vectors in custom properties."""
        up = "z" if "Blender" in self._gltf.asset.generator else self._options.up or "y"
        origins = dict(zip(self._tree.names[::-1], self._to_world[::-1, :, 3], strict=True))
        return Space(self._options, up, origins)

    def _check_counts(self, shown: list[int]) -> None:
        """Refuse an oversized scene from what it claims, before any of it is decoded."""
        triangles, nodes, claims = 0, 0, {}
        for index in shown:
            node, place = self._gltf.nodes[index], f"node {index}"
            if node.mesh is not None:
                if node.mesh not in claims:
                    claims[node.mesh] = self._meshes.triangle_count(node.mesh, place)
                copies = self._instance_count(node, place)
                triangles += copies * claims[node.mesh]
                nodes += copies * max(len(self._gltf.meshes[node.mesh].primitives), 1)
        self._builder.check_limit(triangles, limits.MAX_TRIANGLES, "triangles")
        self._builder.check_limit(nodes, limits.MAX_NODES, "nodes")

    def _instance_count(self, node: schema.Node, place: str) -> int:
        attributes = node.extensions.EXT_mesh_gpu_instancing.attributes
        counts = {self._accessors.describe(index, place).count for index in attributes.values()}
        if len(counts) > 1:
            raise self._document.error(place, "its instance attributes differ in length")
        return counts.pop() if counts else 1

    def _objects(self, index: int, name: str) -> Iterator[list[Node]]:
        """The nodes of what a glTF node shows: of its mesh, or of each instance of that."""
        mesh, suffix = self._gltf.nodes[index].mesh, self._tree.suffixes[index]
        if mesh is not None:
            for each, parts in self._copies(index, mesh, name):
                yield self._colliders.applied(suffix, each, parts)
        elif suffix.hidden:
            self._builder.note("skipped", f"-{suffix.word} on an empty: it needs a mesh.")

    def _copies(self, index: int, mesh: int, name: str) -> Iterator[tuple[str, list[Node]]]:
        node, place = self._gltf.nodes[index], f"node {name!r}"
        joints = None if node.skin is None else self._joints(node.skin, place)
        meshes = self._meshes.convert(mesh, node.weights, joints)
        # A skin's joints place its vertices, and glTF says to ignore the node's own transform.
        transform = self._to_world[index] if joints is None else affine.IDENTITY.copy()
        attributes = node.extensions.EXT_mesh_gpu_instancing.attributes
        if not attributes:
            yield name, self._builder.parts(name, meshes, transform, skinned=joints is not None)
            return
        count, parts = self._instance_count(node, place), []
        for part, default in _INSTANCE_PARTS.items():
            values = np.tile(default, (count, 1))
            if part in attributes:
                values[:] = self._accessors.read(attributes[part], place, f"VEC{len(default)}")
            parts.append(values)
        transforms = affine.compose(transform, affine.from_parts(*parts))
        if not np.isfinite(transforms).all():
            raise self._document.error(place, "an instance's transform is NaN or infinite")
        for number, each in enumerate(transforms):
            yield f"{name}[{number}]", self._builder.parts(f"{name}[{number}]", meshes, each)

    def _joints(self, index: int, place: str) -> Array:
        """(J, 3, 4): from the mesh's bind pose to the world, for each joint."""
        skin = self._document.item(self._gltf.skins, index, "skin", place)
        place = f"skin {index}"
        self._document.item(self._gltf.nodes, max(skin.joints), "node", place)
        posed = self._to_world[skin.joints]
        if skin.inverse_bind_matrices is None:
            return posed
        unbind = self._accessors.read(skin.inverse_bind_matrices, place, "MAT4")
        if len(unbind) < len(posed):
            raise self._document.error(place, "it has fewer bind matrices than joints")
        return affine.compose(posed, affine.from_columns(unbind[: len(posed)]))
