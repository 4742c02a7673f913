"""A glTF's nodes as a checked tree: their names, parents and places in the world."""

import numpy as np

from greylight import limits
from greylight.arrays import Array
from greylight.geometry.batches import lengths
from greylight.level import affine
from greylight.level.gltf.document import Document
from greylight.level.gltf.suffixes import Suffix
from greylight.wording import counted, excerpt

_ROUNDING = 1e-4  # of a scale that went through float32 rotations


class Tree:
    def __init__(self, document: Document, root: Array) -> None:
        self._document, self._builder, self._gltf = document, document.builder, document.gltf
        self._builder.check_limit(len(self._gltf.nodes), limits.MAX_NODES, "nodes")
        self.names = [self._name(index) for index in range(len(self._gltf.nodes))]
        self.suffixes = [Suffix.of(name) for name in self.names]
        self.parents = self._find_parents()
        self._roots = [i for i in range(len(self._gltf.nodes)) if i not in self.parents]
        self._left_out = 0
        self.to_world = self._place_nodes(root)
        self.as_written = np.array_equal(root, affine.IDENTITY)

    def is_scaled(self, index: int) -> bool:
        node = self._gltf.nodes[index]
        scale = np.abs(node.scale)
        if node.matrix is not None:
            scale = lengths(np.reshape(node.matrix, (4, 4))[:3])
        return bool((np.abs(scale - 1) > _ROUNDING).any())

    def _name(self, index: int) -> str:
        node, meshes = self._gltf.nodes[index], self._gltf.meshes
        has_mesh = node.mesh is not None and node.mesh < len(meshes)
        mesh_name = meshes[node.mesh or 0].name if has_mesh else ""
        return excerpt(node.name or mesh_name) or f"node{index}"

    def _find_parents(self) -> dict[int, int]:
        parents: dict[int, int] = {}
        for index, node in enumerate(self._gltf.nodes):
            for child in node.children:
                self._document.item(self._gltf.nodes, child, "node", f"node {index}")
                if parents.setdefault(child, index) != index:
                    cause = "it has two parents, or is in a cycle, and nodes must form a tree"
                    raise self._document.error(f"node {self.names[child]!r}", cause)
        return parents

    def _descend(self, tops: list[int], hidden_too: bool) -> list[int]:
        """Each node at or under `tops` once, parents first. A loop, as chains can be long."""
        found: dict[int, None] = {}
        pending = tops[::-1]
        while pending:
            index = pending.pop()
            node = self._gltf.nodes[index]
            if self.suffixes[index].word == "noimp" and not hidden_too:
                self._left_out += 1
            elif index not in found and (hidden_too or node.extensions.KHR_node_visibility.visible):
                found[index] = None
                pending += node.children[::-1]
        return list(found)

    def _place_nodes(self, root: Array) -> Array:
        """(N, 3, 4): every node's transform to the world."""
        nodes, order = self._gltf.nodes, self._descend(self._roots, hidden_too=True)
        if len(order) < len(nodes):
            name = self.names[min(set(range(len(nodes))) - set(order))]
            raise self._document.error(f"node {name!r}", "its parents form a cycle")
        transforms = affine.from_parts(
            np.array([node.translation for node in nodes]).reshape(-1, 3),
            np.array([node.rotation for node in nodes]).reshape(-1, 4),
            np.array([node.scale for node in nodes]).reshape(-1, 3),
        )
        for index in order:
            matrix = nodes[index].matrix
            local = transforms[index] if matrix is None else affine.from_columns(np.array(matrix))
            outer = transforms[self.parents[index]] if index in self.parents else root
            transforms[index] = affine.compose(outer, local)
        return transforms

    def shown(self) -> list[int]:
        """The default scene's nodes, parents first, less the hidden and the `-noimp` ones."""
        gltf, tops = self._gltf, self._roots
        if gltf.scenes:
            tops = self._document.item(gltf.scenes, gltf.scene, "scene", "scene").nodes
            for index in tops:
                self._document.item(gltf.nodes, index, "node", f"scene {gltf.scene}")
        if len(gltf.scenes) > 1:
            others = counted(len(gltf.scenes) - 1, "scene")
            self._builder.note("skipped", f"{others} other than the default one.")
        shown = self._descend(tops, hidden_too=False)
        if self._left_out:
            self._builder.note("skipped", f"{counted(self._left_out, 'object')} named -noimp.")
        return shown
