"""Turns imported and placed entities into a level file's own tables, or leaves them out."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.drafting import following
from greylight.level.drafting.text import Data, Text
from greylight.level.drafting.trial import Trial
from greylight.level.fixtures import BULB_M
from greylight.level.value import Entity, Level, Light, Node
from greylight.srgb import to_srgb
from greylight.tomlcheck import Keys
from greylight.wording import counted

_TOKENS = ("key", "health", "ammo", "switch", "goal")
_DECIMALS = 3  # a millimetre


@dataclass(frozen=True)
class Other:
    """An entity that is not in the file."""

    entity: Entity
    node: Node | None  # the first of its body

    @property
    def is_adoptable(self) -> bool:
        """Whether a table can say it. A body that was modelled in the source would be lost."""
        kind, node = self.entity.kind, self.node
        if kind in _TOKENS:
            return node is not None and node.mesh.material.name == kind and not node.mesh.name
        return kind == "lamp" or (kind in ("spawn", "trigger") and node is None)


@dataclass(frozen=True)
class _Append:
    path: Keys
    value: str
    op: str = "insert"


def others_of(trial: Trial, playing: Level | None) -> list[Other]:
    """The imported, then those placed in the last level that could be played."""
    level = trial.built.level
    others = _with_nodes(level.entities[len(trial.built.own) :], level)
    if playing is not None:
        others += _with_nodes([entity for entity in playing.entities if entity.placed], playing)
    return others


def adopt(text: Text, names: Collection[str], trial: Trial, playing: Level | None) -> list[str]:
    """Returns a sentence on anything else that had to be done."""
    chosen = _chosen(names, others_of(trial, playing))
    for other in chosen:
        if not other.is_adoptable:
            raise GreylightError(f"{other.entity.name!r} has a shape of its own in the source.")
    for other in chosen:
        if not (other.entity.placed and other.entity.light):
            _append(text, other)
    _omit(text, chosen, trial)
    is_lit = any(other.entity.placed and other.entity.light for other in chosen)
    return keep_lights(text, playing) if is_lit else []


def drop(text: Text, names: Collection[str], trial: Trial, playing: Level | None) -> list[str]:
    chosen = _chosen(names, others_of(trial, playing))
    if any(other.entity.placed and other.entity.kind == "spawn" for other in chosen):
        raise GreylightError("A level needs a spawn. Move this one, or add another.")
    said = _omit(text, chosen, trial)
    if any(other.entity.placed for other in chosen):
        said += keep_lights(text, playing, but=names)
    return said


def has_own(data: Data, kind: str) -> bool:
    return any(table.get("kind") == kind for table in following.tables_of(data, "entity"))


def has_lights(data: Data) -> bool:
    return "sun" in data or has_own(data, "lamp")


def keep_lights(text: Text, level: Level | None, but: Collection[str] = ()) -> list[str]:
    """Write down the light that a level was given, which it loses once it has any of its own."""
    if level is None or level.sun is None:
        return []
    lamps = [e for e in level.of_kind("lamp") if e.placed and e.name not in but]
    for other in _with_nodes(lamps, level):
        _append(text, other)
    sun, sky = level.sun, level.sky
    parts = [counted(len(lamps), "placed lamp")] if lamps else []
    if "sun" not in text.data:
        table = {"direction": sun.direction, "color": sun.color, "intensity": sun.intensity}
        text.set(("sun",), table)
        parts.append("the daylight")
    if "sky" not in text.data:
        text.set(("sky",), {"zenith": sky.zenith, "horizon": sky.horizon})
    if not parts:
        return []
    return [f"A level with lights gets no others, so the file now holds {' and '.join(parts)}."]


def hex_color(linear: Sequence[float]) -> str:
    srgb = to_srgb(np.array(linear))
    return "#" + bytes(round(value * 255) for value in srgb.tolist()).hex()


def _with_nodes(entities: Sequence[Entity], level: Level) -> list[Other]:
    first = {node.id: node for node in reversed(level.nodes)} if entities else {}
    return [Other(entity, first.get(entity.id)) for entity in entities]


def _chosen(names: Collection[str], others: list[Other]) -> list[Other]:
    by_name = {other.entity.name: other for other in others}
    for name in names:
        if name not in by_name:
            raise GreylightError(f"There is no imported or placed entity named {name[:200]!r}.")
    return [by_name[name] for name in dict.fromkeys(names)]


def _omit(text: Text, others: list[Other], trial: Trial) -> list[str]:
    names = [other.entity.name for other in others if not other.entity.placed]
    for name in names:
        text.unset(("amend", name))
    count = len(following.tables_of(text.data, "omit"))
    changes = [_Append(("omit", at), name) for at, name in enumerate(names, count)]
    return following.apply(text, changes, trial.source.entities)


def _append(text: Text, other: Other) -> None:
    tables, table = following.tables_of(text.data, "entity"), _table(other)
    if any(each.get("name") == table["name"] for each in tables):
        del table["name"]
    text.insert(("entity", len(tables)), table)


def _table(other: Other) -> Data:
    entity, node = other.entity, other.node
    table: Data = {"name": entity.name, "kind": entity.kind, "at": _rounded(entity.at)}
    if entity.light:
        return table | _lamp(entity, entity.light, node)
    if node is not None:
        table["at"] = _rounded(node.transform[:, 3])
    if entity.kind in ("key", "switch", "goal") and node is not None:
        table["color"] = hex_color(node.mesh.material.color)
    if entity.kind in ("trigger", "goal"):
        table["size"] = _rounded(entity.size)
    rest = {
        "yaw": round(entity.yaw, _DECIMALS),
        "damage" if entity.kind == "trigger" else "amount": entity.amount,
        "key": entity.key,
        "target": entity.targets[0] if len(entity.targets) == 1 else entity.targets,
        "message": entity.message,
        "once": entity.once,
    }
    return table | {key: value for key, value in rest.items() if value}


def _lamp(entity: Entity, light: Light, node: Node | None) -> Data:
    most = max(*light.color, 1.0)
    table: Data = {
        "color": hex_color([part / most for part in light.color]),
        "intensity": float(f"{light.intensity * most:.4g}"),
    }
    if any(offset := _rounded(np.subtract(light.position, entity.at))):
        table["offset"] = offset
    if light.direction:
        table["direction"] = _rounded(light.direction)
        table["cone"] = min(max(round(2 * math.degrees(math.acos(light.cos_outer)), 1), 1), 180)
    if node is None:
        table["shape"] = "none"
    elif not np.allclose(entity.size, BULB_M, atol=0.01):
        table |= {"shape": "box", "size": _rounded(np.maximum(entity.size, 0.01))}
    return table


def _rounded(values: Sequence[float] | Array) -> list[float]:
    return [round(float(value), _DECIMALS) for value in values]
