"""A trial's faults and warnings as problems on the map, and the entities that the file lacks."""

from typing import Any

from greylight.level.building.amending import amendable
from greylight.level.drafting import adopting
from greylight.level.drafting.following import tables_of
from greylight.level.drafting.text import Data
from greylight.level.drafting.trial import Trial
from greylight.level.value import Level
from greylight.limits import MAX_COORDINATE_M
from greylight.web.editor.protocol import Other, Problem, Severity
from greylight.wording import encodable

MOST_PROBLEMS = 500  # more than anyone reads, and errors come first


def problems_of(trial: Trial, data: Data) -> list[Problem]:
    warnings = (trial.level or trial.built.level).warnings
    said: list[tuple[Severity, str, tuple[float, float] | None]] = [
        *(("error", fault.text, fault.at) for fault in trial.faults.found),
        *(("warning", text, None) for text in warnings),
    ]
    tables = {key: tables_of(data, key) for key in ("room", "entity")}
    imported = {entity.name: entity.at[::2] for entity in trial.source.entities}
    problems = []
    for severity, text, at in said[:MOST_PROBLEMS]:
        table, which, key = [*trial.places.keys_of(text), None, None, None][:3]
        index, name = which if isinstance(which, int) else None, None
        if table in tables and index is not None:
            at = at or _spot(tables[str(table)][index])
        elif table in ("material", "amend") and which is not None:
            name = str(which)
            at = imported.get(name) if table == "amend" else None
        elif table in ("sun", "sky", "game"):
            key = which
        elif table != "dress":
            table, key = None, table
        text = encodable(text[:1].upper() + text[1:] if table or key else text)
        table, key = (None if part is None else str(part) for part in (table, key))
        problems.append(Problem(severity, text, table, index, key, at, name))
    return problems


def out_of_reach(trial: Trial) -> list[Problem]:
    """Slow: it lays a navigation mesh over the whole level."""
    from greylight.world.navigation.reach import survey

    if trial.level is None:
        return []
    walking = survey(trial.level)
    own = {entity.name: index for index, entity in trial.built.own.items()}
    problems = []
    for thing in walking.unreachable_entities:
        text = f"The {thing.kind} {thing.name!r} cannot be reached: {thing.reason}."
        if thing.kind == "spawn":
            text = f"The spawn {thing.name!r}: {thing.reason}."
        index, at = own.get(thing.name), thing.at[::2]
        table, name = (None, thing.name) if index is None else ("entity", None)
        problems.append(Problem("warning", text, table, index, None, at, name))
    for area in walking.unreachable_areas:
        text = f"{area.area_m2:.0f} m² of floor cannot be reached: {area.reason}."
        problems.append(Problem("warning", text, at=area.at[::2]))
    return problems


def others_of(trial: Trial, playing: Level | None) -> tuple[Other, ...]:
    return tuple(map(_other, adopting.others_of(trial, playing)))


def _other(other: adopting.Other) -> Other:
    entity = other.entity
    values = vars(entity) | {"target": entity.targets, "key": entity.key or "", "offset": None}
    color = entity.light.color if entity.light else entity.color
    return Other(
        name=entity.name,
        kind=entity.kind,
        origin="placed" if entity.placed else "imported",
        at=entity.at,
        size=entity.size,
        yaw=entity.yaw,
        adoptable=other.is_adoptable,
        amend={} if entity.placed else {key: values[key] for key in amendable(entity.kind)},
        key=entity.key,
        targets=entity.targets,
        workable=entity.can_be_set_off,
        color=adopting.hex_color(color) if color else None,
    )


def _spot(table: Data) -> tuple[float, float] | None:
    """Where a table is, as far as one that has faults says."""
    outline = table.get("outline")
    listed: list[Any] = (
        outline if isinstance(outline, list) else [table.get("at") or table.get("from")]
    )
    points = [point for point in listed if _is_point(point)]
    if not points:
        return None
    return sum(p[0] for p in points) / len(points), sum(p[-1] for p in points) / len(points)


def _is_point(value: Any) -> bool:
    is_list = isinstance(value, list) and len(value) in (2, 3)
    return is_list and all(isinstance(v, int | float) and abs(v) <= MAX_COORDINATE_M for v in value)
