"""A level summed up, as plain data and as text."""

import textwrap
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from greylight.arrays import Vec3, as_vec3
from greylight.geometry.batches import lengths
from greylight.level.value import Entity, Level, Sky, Sun
from greylight.wording import counted, encodable, printable

LISTED_NAMES = 8  # in the text; the JSON has them all
MAPS_WIDTH = 66  # characters; they are all listed, as one must be named to open it
_NOUNS = {"health": "health pickup", "ammo": "ammo pickup"}


class Bounds(Struct, frozen=True):
    min: Vec3
    max: Vec3


class CutOff(Struct, frozen=True):
    """Floor that no player can get to."""

    at: Vec3  # a point on it
    area_m2: float
    reason: str


class OutOfReach(Struct, frozen=True):
    name: str
    kind: str
    at: Vec3
    reason: str


class Walking(Struct, frozen=True):
    """Where players can go. The world works it out, as that takes the game's movement and rules."""

    area_m2: float  # that can be reached from the spawns
    polygons: int  # of the navigation mesh
    complete: bool  # else the search met a limit, and nothing is said to be out of reach
    unreachable_areas: list[CutOff]
    unreachable_entities: list[OutOfReach]


class Report(Struct, frozen=True):
    """What `greylight info --json` prints. Geometry counts leave out lamps' bodies."""

    name: str
    files: list[str]
    maps: list[str]  # of a file that holds several
    triangles: int
    vertices: int
    splats: int
    area_m2: float
    classes: dict[str, float]  # square metres of each
    bounds: Bounds
    nodes: int
    meshes: int
    colliders: int  # nodes that are solid and not drawn
    materials: list[str]
    textures: int
    entities: list[Entity]
    lamps: int
    sun: Sun | None
    sky: Sky
    spawn: Entity | None
    style: str | None
    read: list[str]
    guessed: list[str]
    skipped: list[str]
    warnings: list[str]
    walking: Walking | None


def make_report(
    level: Level,
    classes: dict[str, float],
    walking: Walking | None = None,
    maps: Sequence[str] = (),
) -> Report:
    shown = [node for node in level.nodes if node.visible and not node.fixture]
    materials = dict.fromkeys(node.mesh.material for node in shown)
    textures = [t for m in materials for t in (m.color_texture, m.emissive_texture) if t]
    a, b, c = (level.vertices[level.triangles[:, corner]] for corner in range(3))
    points = np.concatenate([level.vertices, *(cloud.splats.bounds for cloud in level.clouds)])
    points = points if len(points) else np.zeros((1, 3))

    def notes(kind: str) -> list[str]:
        return [note.text for note in level.notes if note.kind == kind]

    return Report(
        name=encodable(level.name),
        files=[encodable(str(file)) for file in level.files],
        maps=list(maps),
        triangles=len(level.triangles),
        vertices=len(level.vertices),
        splats=sum(len(cloud.splats) for cloud in level.clouds),
        area_m2=float(lengths(np.cross(b - a, c - a)).sum() / 2),
        classes=classes,
        bounds=Bounds(as_vec3(points.min(axis=0)), as_vec3(points.max(axis=0))),
        nodes=len(shown),
        meshes=len({node.mesh for node in shown}),
        colliders=sum(node.solid and not node.visible for node in level.nodes),
        materials=[material.name for material in materials],
        textures=len({id(texture.pixels) for texture in textures}),
        entities=list(level.entities),
        lamps=len(level.of_kind("lamp")),
        sun=level.sun,
        sky=level.sky,
        spawn=next(iter(level.of_kind("spawn")), None),
        style=level.style and encodable(level.style),
        read=notes("read"),
        guessed=notes("guessed"),
        skipped=notes("skipped"),
        warnings=[encodable(text) for text in level.warnings],
        walking=walking,
    )


def as_text(report: Report) -> str:
    """Two columns, with nothing in them that a terminal would act on."""
    low, high = report.bounds.min, report.bounds.max
    size = " × ".join(f"{end - start:,.1f}" for start, end in zip(low, high, strict=True))
    kinds = Counter(_NOUNS.get(entity.kind, entity.kind) for entity in report.entities)
    placed = sum(entity.placed for entity in report.entities if entity.kind == "lamp")
    lights = [counted(report.lamps, "lamp") + (f" ({placed} placed)" if placed else "")]
    lights += [f"sun of {report.sun.intensity:g} lux"] if report.sun else []
    spawn = report.spawn
    rows = {
        "Level": [report.name],
        "Files": report.files,
        "Maps": textwrap.wrap(" ".join(report.maps), MAPS_WIDTH),
        "Triangles": [f"{report.triangles:,}, covering {report.area_m2:,.1f} m²"],
        "Splats": [f"{report.splats:,}"] if report.splats else [],
        "Classes": [", ".join(f"{name} {area:,.1f} m²" for name, area in report.classes.items())],
        "Bounds": [f"{size} m, from {_point(low)} to {_point(high)}"],
        "Nodes": [f"{report.nodes:,} (distinct meshes: {report.meshes:,})"],
        "Colliders": [f"{report.colliders:,} unseen"] if report.colliders else [],
        "Materials": [f"{len(report.materials):,}: {_some(report.materials)}"],
        "Textures": [f"{report.textures:,}"],
        "Entities": [", ".join(counted(count, noun) for noun, count in kinds.items())],
        "Wiring": _first([line for entity in report.entities for line in _wiring(entity)]),
        "Lights": [", ".join(lights)],
        "Spawn": [f"{_point(spawn.at)}, yaw {spawn.yaw:g}°"] if spawn else [],
        "Style": [report.style] if report.style else [],
        **(_walking_rows(report.walking) if report.walking else {}),
        "Read": report.read,
        "Guessed": report.guessed,
        "Skipped": report.skipped,
        "Warning": report.warnings,
    }
    if report.splats and not report.triangles:
        rows |= {key: [] for key in ("Triangles", "Classes", "Nodes", "Materials", "Textures")}
    lines = [
        f"{'' if number else label:<11}{value}"
        for label, values in rows.items()
        for number, value in enumerate(values)
    ]
    return "\n".join(map(printable, lines))


def _wiring(entity: Entity) -> list[str]:
    who, targets = f"{entity.kind} {entity.name!r}", [repr(name) for name in entity.targets]
    lines = [f"{who} needs {entity.key!r}"] if entity.key else []
    return lines + ([f"{who} sets off {_some(targets)}"] if targets else [])


def _walking_rows(walking: Walking) -> dict[str, list[str]]:
    walkable = f"{walking.area_m2:,.0f} m² can be reached from the spawns"
    if not walking.complete:
        walkable += ", and more: the level is too large or too detailed to check in full"
    things = [
        f"{thing.kind} {thing.name!r} at {_point(thing.at)}: {thing.reason}"
        for thing in walking.unreachable_entities
    ]
    areas = [
        f"{area.area_m2:,.0f} m² of floor at {_point(area.at)}: {area.reason}"
        for area in walking.unreachable_areas
    ]
    return {"Walkable": [walkable], "Cut off": _first(things) + _first(areas)}


def _first(lines: list[str]) -> list[str]:
    rest = len(lines) - LISTED_NAMES
    return lines[:LISTED_NAMES] + ([f"and {rest:,} more, which --json lists"] if rest > 0 else [])


def _point(point: Vec3) -> str:
    return "({:z.2f}, {:z.2f}, {:z.2f})".format(*point)


def _some(names: list[str]) -> str:
    return ", ".join(names[:LISTED_NAMES]) + (", ..." if len(names) > LISTED_NAMES else "")
