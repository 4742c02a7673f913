"""What became of each of a glTF's nodes, which a flat `Level` no longer says."""

from dataclasses import dataclass, field

from greylight.arrays import Array
from greylight.level.gltf import schema
from greylight.level.gltf.tree import Tree
from greylight.level.value import Level, Node


@dataclass(frozen=True)
class Sightings:
    """The dictionaries are by the index of a glTF node."""

    gltf: schema.Gltf
    tree: Tree
    shown: list[int]
    copies: dict[int, list[Array]] = field(default_factory=dict)  # each instance's transform
    entities: dict[int, str] = field(default_factory=dict)  # the entity that it is
    lamps: dict[int, str] = field(default_factory=dict)  # the lamp that its plain light became

    def nodes(self, level: Level) -> dict[int, list[list[Node]]]:
        """The level's nodes for each instance. Whatever they have been renamed to, they still
        hold the very array that placed them."""
        placed: dict[int, list[Node]] = {}
        for node in level.nodes:
            placed.setdefault(id(node.transform), []).append(node)
        return {
            index: [placed.get(id(transform), []) for transform in transforms]
            for index, transforms in self.copies.items()
        }
