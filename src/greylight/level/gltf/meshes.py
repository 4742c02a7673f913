"""glTF's primitives as our meshes, in the pose that the file stores."""

from dataclasses import dataclass, replace

import numpy as np

from greylight.arrays import Array
from greylight.level import affine
from greylight.level.gltf import schema
from greylight.level.gltf.accessors import Accessors, DracoMesh
from greylight.level.gltf.document import Document
from greylight.level.gltf.materials import Materials
from greylight.level.value import Mesh
from greylight.wording import excerpt

TRIANGLES, STRIP = 4, 5  # primitive modes: those below are points and lines, and 6 is a fan


@dataclass(frozen=True)
class _Vertices:
    """One primitive's attributes by name, from accessors or from its Draco data."""

    document: Document
    accessors: Accessors
    primitive: schema.Primitive
    draco: DracoMesh | None
    place: str

    def get(self, name: str, *types: str, count: int | None = None) -> Array | None:
        if name not in self.primitive.attributes:
            return None
        place, unpacked = f"{self.place}, {name}", None
        packing = self.primitive.extensions.KHR_draco_mesh_compression
        if self.draco and packing and name in packing.attributes:
            unpacked = self.draco.attributes.get(packing.attributes[name])
            if unpacked is None:
                raise self.document.error(place, "it is missing from the Draco data")
        index = self.primitive.attributes[name]
        values = self.accessors.read(index, place, *types, unpacked=unpacked)
        if count is not None and len(values) != count:
            raise self.document.error(
                place, f"it has {len(values):,} values for {count:,} vertices"
            )
        return values


class Meshes:
    """Converts each glTF mesh once, so that the nodes which show it share it."""

    def __init__(self, document: Document, accessors: Accessors) -> None:
        self._document = document
        self._accessors = accessors
        self._materials = Materials(document)
        self._shared: dict[tuple[int, tuple[float, ...]], list[Mesh]] = {}

    def triangle_count(self, index: int, place: str) -> int:
        """What the mesh claims, with none of its data read."""
        total = 0
        mesh = self._document.item(self._document.gltf.meshes, index, "mesh", place)
        for primitive in mesh.primitives:
            counted = primitive.indices
            if counted is None:
                counted = primitive.attributes.get("POSITION")
            if counted is not None and primitive.mode >= TRIANGLES:
                corners = self._accessors.describe(counted, f"mesh {index}").count
                total += corners // 3 if primitive.mode == TRIANGLES else max(corners - 2, 0)
        return total

    def convert(self, index: int, weights: list[float], joints: Array | None) -> list[Mesh]:
        """A mesh for each primitive. With (J, 3, 4) `joints` they are posed in world space."""
        source = self._document.gltf.meshes[index]
        key = (index, tuple(weights or source.weights))
        if joints is None and key in self._shared:
            return self._shared[key]
        name, meshes = excerpt(source.name) or f"mesh{index}", []
        for number, primitive in enumerate(source.primitives):
            if primitive.mode < TRIANGLES or "POSITION" not in primitive.attributes:
                self._document.builder.note("skipped", "Points and lines: they have no surface.")
                continue
            mesh = self._primitive(primitive, f"mesh {name!r}, primitive {number}", key[1], joints)
            if cleaned := self._document.builder.cleaned(mesh, name):
                meshes.append(cleaned)
        if joints is None:
            self._shared[key] = meshes
        return meshes

    def _primitive(
        self,
        primitive: schema.Primitive,
        place: str,
        weights: tuple[float, ...],
        joints: Array | None,
    ) -> Mesh:
        packing = primitive.extensions.KHR_draco_mesh_compression
        draco = self._accessors.read_draco(packing, place) if packing else None
        vertices = _Vertices(self._document, self._accessors, primitive, draco, place)
        positions = vertices.get("POSITION", "VEC3")
        assert positions is not None
        count = len(positions)
        triangles = draco.triangles if draco else self._triangles(primitive, count, place)
        if triangles.size and not 0 <= triangles.min() <= triangles.max() < count:
            wrong = triangles.max() if triangles.min() >= 0 else triangles.min()
            raise self._document.error(place, f"index {wrong:,} is outside its {count:,} vertices")
        surface = self._materials.surface(primitive.material, place)
        uvs = vertices.get(f"TEXCOORD_{surface.uv_set}", "VEC2", count=count)
        if uvs is not None and surface.uv_transform != schema.TextureTransform():
            self._document.spend(count * 16)
            uvs = surface.transformed(uvs)
        mesh = Mesh(
            positions,
            triangles,
            surface.material,
            vertices.get("NORMAL", "VEC3", count=count),
            uvs,
            vertices.get("COLOR_0", "VEC3", "VEC4", count=count),
        )
        for target, weight in zip(primitive.targets, weights, strict=False):
            if weight != 0:
                mesh = self._morphed(mesh, target, weight, place)
        return mesh if joints is None else self._skinned(mesh, vertices, joints)

    def _triangles(self, primitive: schema.Primitive, count: int, place: str) -> Array:
        if primitive.indices is None:
            corners = np.arange(count)
        else:
            corners = self._accessors.read(primitive.indices, place, "SCALAR")[:, 0]
            if corners.dtype.kind == "f":
                raise self._document.error(place, "its indices are not integers")
        if primitive.mode == TRIANGLES:
            return corners[: len(corners) // 3 * 3].reshape(-1, 3)
        first = np.arange(max(len(corners) - 2, 0))
        if primitive.mode == STRIP:
            odd = first % 2
            return corners[np.stack([first, first + 1 + odd, first + 2 - odd], axis=1)]
        return corners[np.stack([first + 1, first + 2, first * 0], axis=1)]

    def _morphed(self, mesh: Mesh, target: dict[str, int], weight: float, place: str) -> Mesh:
        def moved(name: str, values: Array) -> Array:
            if name not in target:
                return values
            change = self._accessors.read(target[name], f"{place}, morph target", "VEC3")
            if len(change) != len(values):
                raise self._document.error(place, "a morph target has another number of vertices")
            self._document.spend(len(values) * 24)
            return values + weight * change.astype(np.float64)

        normals = None if mesh.normals is None else moved("NORMAL", mesh.normals)
        return replace(mesh, positions=moved("POSITION", mesh.positions), normals=normals)

    def _skinned(self, mesh: Mesh, vertices: _Vertices, joints: Array) -> Mesh:
        count = len(mesh.positions)
        self._document.spend(count * 200)
        blend, total, number = np.zeros((count, 3, 4)), np.zeros((count, 1, 1)), 0
        while (bones := vertices.get(f"JOINTS_{number}", "VEC4", count=count)) is not None:
            weights = vertices.get(f"WEIGHTS_{number}", "VEC4", count=count)
            if weights is None:
                raise self._document.error(vertices.place, "it has joints but no weights")
            bones = np.where(weights != 0, bones, 0).astype(np.int64)
            if ((bones < 0) | (bones >= len(joints))).any():
                cause = f"it names a joint outside the skin's {len(joints)}"
                raise self._document.error(vertices.place, cause)
            for slot in range(4):
                blend += weights[:, slot, None, None] * joints[bones[:, slot]]
                total += weights[:, slot, None, None]
            number += 1
        blend = np.where(total > 0, blend / total, joints[0])  # unweighted: follow the root bone
        normals = None if mesh.normals is None else affine.turned(blend, mesh.normals)
        positions = affine.turned(blend, mesh.positions) + blend[..., 3]
        return replace(mesh, positions=positions, normals=normals)
