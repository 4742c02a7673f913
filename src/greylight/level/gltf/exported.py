"""What `greylight export` notes in `extras`, so that its file reads as the level that it was.

Another program may have renamed, moved or reordered things under those notes. So they count only
in a file that Greylight itself wrote, and the plain keys of `extras.py` stand in any other.
"""

from dataclasses import replace
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from greylight.errors import GreylightError
from greylight.level.gltf.extras import OWN_KEY
from greylight.level.gltf.sightings import Sightings
from greylight.level.importing.builder import Names
from greylight.level.schema import Brightness, Degrees, GameSpec, Point
from greylight.level.value import SURFACE_CLASSES, Game, Level, Node, Sky
from greylight.wording import excerpt

GENERATOR = "Greylight"
DRESSED_STYLE = "plain"  # an export wears its materials already

Radiance = tuple[Brightness, Brightness, Brightness]
Span = Annotated[float, Meta(ge=-1e6, le=1e6)]
Notes = TypeVar("Notes")


class PartNotes(Struct, omit_defaults=True):
    """Of one primitive."""

    name: str
    surface_class: str = field(default="none", name="class")
    visible: bool = True
    solid: bool = True
    fixture: bool = False


class EntityNotes(Struct):
    """In the world's metres."""

    at: Point
    size: tuple[Span, Span, Span]
    yaw: Degrees
    travel: tuple[Span, Span, Span]


class NodeNotes(Struct, omit_defaults=True):
    parts: list[PartNotes] = []
    entity: EntityNotes | None = None


class SceneNotes(Struct):
    zenith: Radiance
    horizon: Radiance
    game: GameSpec


def restored(level: Level, seen: Sightings) -> Level:
    gltf = seen.gltf
    if not gltf.asset.generator.startswith(GENERATOR) or not gltf.scenes:
        return level
    nodes: dict[Node, Node] = {}
    entities = {entity.name: entity for entity in level.entities}
    placed = seen.nodes(level)
    for index in seen.shown:
        place = f"{level.files[0]}: node {seen.tree.names[index]!r}"
        notes = _notes(gltf.nodes[index].extras, NodeNotes, place) or NodeNotes()
        for copy in placed.get(index, []):
            nodes |= {n: _noted(n, part) for n, part in zip(copy, notes.parts, strict=False)}
        # Under --scale or --up, the world is not the one that the notes speak of.
        if (name := seen.entities.get(index)) and (exact := notes.entity) and seen.tree.as_written:
            entities[name] = replace(
                entities[name], at=exact.at, size=exact.size, yaw=exact.yaw, slide=exact.travel
            )
    names, changed = Names(), (nodes.get(node, node) for node in level.nodes)
    level = replace(
        level,
        nodes=tuple(replace(node, name=names.unique(node.name)) for node in changed),
        entities=tuple(entities.values()),
    )
    scene = _notes(gltf.scenes[gltf.scene].extras, SceneNotes, f"{level.files[0]}: scene")
    if scene is None:
        return level
    game = Game(**msgspec.structs.asdict(scene.game))
    return replace(level, sky=Sky(scene.zenith, scene.horizon), game=game, style=DRESSED_STYLE)


def _notes(extras: object, kind: type[Notes], place: str) -> Notes | None:
    if not isinstance(extras, dict) or OWN_KEY not in extras:
        return None
    try:
        return msgspec.convert(extras[OWN_KEY], kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = excerpt(str(error))
        raise GreylightError(f"{place}: extras.{OWN_KEY}: {cause}. Export it again.") from None


def _noted(node: Node, part: PartNotes) -> Node:
    if part.visible and not node.visible:  # a hull, made afresh
        return node
    surface_class = part.surface_class if part.surface_class in SURFACE_CLASSES else "none"
    return replace(
        node, name=excerpt(part.name), surface_class=surface_class,
        visible=part.visible, solid=part.solid, fixture=part.fixture,
    )  # fmt: skip
