"""From a level file's `[[splats]]` tables to clouds and their colliders."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from greylight.errors import GreylightError, suggest
from greylight.files import beside
from greylight.level import shapes
from greylight.level.clouds.scans import as_level, scan_of
from greylight.level.faults import Faults
from greylight.level.importing.builder import Names
from greylight.level.schema import EffectSpec, LevelSpec, SplatsSpec
from greylight.level.value import Effect, Entity, Level, Mesh
from greylight.limits import MAX_SPLATS
from greylight.tomlfile import Document, parse_color


def with_clouds(
    level: Level, spec: LevelSpec, document: Document, folder: Path, faults: Faults
) -> Level:
    """Their files are added to the level's."""
    names = Names(cloud.name for cloud in level.clouds)
    entities = {entity.name: entity for entity in level.entities}
    for index, table in enumerate(spec.splats):
        with faults.caught():
            effects = tuple(
                _effect(effect, entities, document, ("splats", index, "effect", number))
                for number, effect in enumerate(table.effect)
            )
            own = _placed(table, names, level.next_id, document, index, folder)
            cloud = replace(own.clouds[0], blast_m=table.blast, effects=effects)
            if (count := sum(len(c.splats) for c in (*level.clouds, cloud))) > MAX_SPLATS:
                raise GreylightError(
                    f"{document.place('splats', index)}: {count:,} splats in all are over the "
                    f"limit of {MAX_SPLATS:,}. Remove some."
                )
            level = replace(
                level, nodes=level.nodes + own.nodes, clouds=(*level.clouds, cloud),
                notes=tuple(dict.fromkeys(level.notes + own.notes)),
                files=tuple(dict.fromkeys(level.files + own.files)),
            )  # fmt: skip
    return level


def _placed(
    table: SplatsSpec, names: Names, id: int, document: Document, index: int, folder: Path
) -> Level:
    def place(key: str) -> str:
        return document.place("splats", index, key)

    for key in ("blast", "collider"):
        if getattr(table, key) and not table.solid:
            raise GreylightError(
                f"{place(key)}: these splats are not solid. Remove one of the two."
            )
    path = beside(folder, table.file, place("file"))
    collider = beside(folder, table.collider, place("collider")) if table.collider else None
    axes = Mesh(np.eye(3), np.zeros((0, 3), np.int32))
    turn = shapes.turned(axes, table.yaw, table.pitch, table.roll).positions.T
    scan, name = scan_of(path, table.up, table.scale), names.unique(table.name or path.stem)
    return as_level(scan, name, id, turn, np.array(table.at), table.solid, collider)


def _effect(
    spec: EffectSpec,
    entities: Mapping[str, Entity],
    document: Document,
    keys: tuple[str | int, ...],
) -> Effect:
    if (spec.at is None) != (spec.radius is None) or (spec.kind == "carve" and spec.at is None):
        raise GreylightError(f"{document.place(*keys)}: give both `at` and `radius`.")
    if spec.kind == "tint" and spec.color is None:
        raise GreylightError(f"{document.place(*keys)}: a tint needs a `color`.")
    changing = {name: e.id for name, e in entities.items() if e.changes}
    if spec.when is not None and spec.when not in changing:
        raise GreylightError(
            f"{document.place(*keys, 'when')}: nothing named {spec.when!r} can open, break or be "
            f"taken. {suggest(spec.when, changing)}"
        )
    color = None if spec.color is None else parse_color(spec.color, document.place(*keys, "color"))
    when = changing.get(spec.when or "", 0)
    radius_m, period_s = spec.radius or 0.0, spec.period or 0.0
    return Effect(spec.kind, spec.amount, spec.at, radius_m, color, period_s, when)
