"""An entity's table in the level's metres and axes, completed from where its node stands."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError, suggest
from greylight.geometry.batches import lengths
from greylight.geometry.trig import atan2_degrees
from greylight.level.gltf.extras import Table
from greylight.level.importing.options import ImportOptions
from greylight.level.schema import EntitySpec, LevelSpec
from greylight.tomlcheck import Mismatch, check
from greylight.tomlfile import Document

_LENGTHS = ("at", "to", "from", "toward", "offset", "step", "size", "sag")
_VECTORS = ("at", "to", "from", "toward", "offset", "step", "slide", "direction")
_BOXES = ("door", "lift", "wall", "prop", "trigger", "goal")
_CUBE = 2.0  # the side of Blender's cube empty
_LEAST_M = 0.001  # as the level file asks of a size
_YAW_DIGITS = 3  # what is left of an angle after a float32 quaternion


class Place(Document):
    """Stands in for a level file's text, so that its checks name a node."""

    def __init__(self, source: str, nodes: list[str]) -> None:
        super().__init__("", source)
        self._nodes = nodes

    def place(self, *keys: str | int) -> str:
        node, *rest = keys[1:]
        return ", ".join([f"{self.source}: node {self._nodes[int(node)]!r}", *map(str, rest[:1])])


@dataclass(frozen=True)
class Stand:
    """Where a node is."""

    transform: Array  # (3, 4) to the world
    scaled: bool  # by itself, and not just by its parents
    points: Array | None  # (N, 3) in the world: of the meshes that are the entity's shape


@dataclass(frozen=True)
class Space:
    options: ImportOptions
    up: str  # of the vectors in tables that do not say
    origins: Mapping[str, Array]  # of the nodes, by name

    def spec(self, table: Table, stand: Stand, where: Place) -> EntitySpec:
        table = self._in_world(table, where)
        kind, points = table["kind"], stand.points
        axes = self._axes(stand.transform)
        if points is not None:
            low, high = points.min(axis=0), points.max(axis=0)
            table["at"] = ((low + high) / 2).tolist()
            if kind == "spawn":
                table["at"][1] = float(low[1])
            if kind in _BOXES:
                table.setdefault("size", np.maximum(high - low, _LEAST_M).tolist())
        elif "from" not in table:
            table.setdefault("at", stand.transform[:, 3].tolist())
            if kind == "wall" or (kind in _BOXES and stand.scaled):
                x, y, z = np.abs(axes.T)
                sides = x + y + z if kind == "trigger" else lengths(axes.T)
                table.setdefault("size", np.maximum(_CUBE * sides, _LEAST_M).tolist())
        is_turned = kind == "spawn" or (points is None and kind != "trigger")
        if is_turned and "toward" not in table and "from" not in table:
            table.setdefault("yaw", _yaw(axes))
        whole = {"entity": [table]}
        try:
            check(whole, LevelSpec)
        except Mismatch as error:
            raise GreylightError(f"{where.place(*error.keys)}: {error}") from None
        return msgspec.convert(whole, LevelSpec).entity[0]

    def _in_world(self, given: Table, where: Place) -> Table:
        table = dict(given)
        up = table.pop("up", self.up)
        if not isinstance(up, str) or up.lower() not in ("y", "z"):
            raise GreylightError(f'{where.place("entity", 0, "up")}: give "y" or "z".')
        for key, value in table.items():
            if key in ("to", "from", "toward") and isinstance(value, str):
                table[key] = self._origin(value, where.place("entity", 0, key))
                continue
            parts = value if isinstance(value, list) else [value]
            if not all(type(part) in (int, float) and abs(part) < 1e18 for part in parts):
                continue  # for `check` to explain
            if key in _LENGTHS:
                parts = [part * (self.options.scale or 1) for part in parts]
            if up.lower() == "z" and key == "size" and len(parts) == 3:
                parts = [parts[0], parts[2], parts[1]]
            elif up.lower() == "z" and key in _VECTORS and len(parts) > 1:
                parts = [parts[0], *parts[2:], 0 - parts[1]]
            table[key] = parts if isinstance(value, list) else parts[0]
        return table

    def _origin(self, name: str, place: str) -> list[float]:
        if name not in self.origins:
            mend = suggest(name, self.origins)
            raise GreylightError(f"{place}: no object is named {name[:120]!r}. {mend}")
        return list(self.origins[name].tolist())

    def _axes(self, transform: Array) -> Array:
        """(3, 3) columns: the node's right, up and back, each as long as its scale."""
        if self.options.up == "z":
            return np.column_stack([transform[:, 0], transform[:, 2], -transform[:, 1]])
        return transform[:, :3]


def _yaw(axes: Array) -> float:
    """Of the node's front; or of its top if that is tipped over, as an arrow empty is to aim it."""
    (_, up_x, back_x), (_, up_y, _), (_, up_z, back_z) = axes.tolist()
    x, z = (up_x, up_z) if up_y * up_y < up_x * up_x + up_z * up_z else (-back_x, -back_z)
    return round(atan2_degrees(x, -z), _YAW_DIGITS) + 0.0
