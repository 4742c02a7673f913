"""The TOML level file: rooms, entities, materials, light and an optional imported source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path

from greylight.errors import GreylightError
from greylight.level.choices import beside, read_direction, unmatched
from greylight.level.palette import Palette, parse_tint
from greylight.level.plan import plan_cells
from greylight.level.rooms import room_nodes
from greylight.level.schema import FORMAT, LevelSpec, SkySpec
from greylight.level.things import FIXED, Site, build_entity, direction_of
from greylight.level.value import Entity, Level, Node, Note, Sky, Sun
from greylight.level.wiring import check_wiring, game_of
from greylight.limits import MAX_LAMPS, MAX_TRIANGLES
from greylight.tomlfile import Document, parse_color

ImportSource = Callable[..., Level]
"""Called as `import_source(path, map=, scale=, up=)` to read the model that a level file names."""

_NOTHING = Level("", ())


def read_level_file(path: Path, import_source: ImportSource) -> Level:
    """The level as the file gives it. A missing spawn or light is not made up here."""
    document = Document.read(path)
    spec = document.decode(LevelSpec, FORMAT)
    source = _NOTHING
    if spec.source is not None:
        file = beside(path.parent, spec.source, document.place("source"))
        source = import_source(file, map=spec.map, scale=spec.scale, up=spec.up)
    level = _build(spec, document, source, path.parent)
    return replace(level, name=path.stem, files=(path, *source.files))


def level_from_text(text: str, name: str) -> Level:
    """The level in a level file's text. It has no folder, so it cannot name a `source`."""
    document = Document(text, name)
    spec = document.decode(LevelSpec, FORMAT)
    if spec.source is not None:
        raise GreylightError(f"{document.place('source')}: save the level to a file first.")
    return replace(_build(spec, document, _NOTHING, Path()), name=name)


def _build(spec: LevelSpec, document: Document, source: Level, folder: Path) -> Level:
    for key in ("scale", "up", "map"):
        if spec.source is None and getattr(spec, key) is not None:
            raise GreylightError(
                f"{document.place(key)}: this applies only to a `source`. Add one, or remove it."
            )
    palette = Palette(spec.material, document)
    first_id = 1 + max([0, *(n.id for n in source.nodes), *(e.id for e in source.entities)])
    entities, bodies = _entities(spec, palette, document, source, first_id)
    names = _names("room", [(room.name, "room") for room in spec.room], (), document)
    rooms = room_nodes(plan_cells(spec.room, names, palette, document), first_id + len(entities))
    spare_ids = count(1 + max([first_id + len(entities), *(room.id for room in rooms)]))
    fixed_ids: defaultdict[str, int] = defaultdict(lambda: next(spare_ids))
    bodies = [
        replace(node, id=fixed_ids[node.name.rpartition("/")[0]]) if node.id == FIXED else node
        for node in bodies
    ]
    check_wiring(entities, source.entities, document)
    nodes = (*source.nodes, *rooms, *bodies)
    if all(node.fixture for node in nodes):
        raise GreylightError(
            f"{document.source}: there is nothing to stand on. "
            'Add a [[room]] with an outline, or source = "model.glb".'
        )
    sun, sky = _daylight(spec, document, source)
    direction = read_direction(spec, document, folder)
    read = Note("read", f"Level file: rooms {len(spec.room)}, entities {len(spec.entity)}.")
    return Level(
        name=source.name,
        nodes=nodes,
        entities=(*entities, *source.entities),  # the file's own spawn comes first
        sun=sun,
        sky=sky,
        style=direction.style,
        seed=spec.seed,
        strength=direction.strength,
        choices=direction.choices,
        notes=(read, *source.notes, *unmatched(direction.choices, nodes, document)),
        game=game_of(spec.game, document),
    )


def _entities(
    spec: LevelSpec, palette: Palette, document: Document, source: Level, first_id: int
) -> tuple[list[Entity], list[Node]]:
    lamps = sum(thing.kind == "lamp" for thing in spec.entity) + len(source.of_kind("lamp"))
    if lamps > MAX_LAMPS:
        raise GreylightError(
            f"{document.source}: {lamps:,} lamps is over the limit of {MAX_LAMPS}. "
            "Remove some, or make them props of a material with `glow`."
        )
    wanted = [(thing.name, thing.kind) for thing in spec.entity]
    names = _names("entity", wanted, (entity.name for entity in source.entities), document)
    entities, nodes, triangles = [], [], 0
    for index, (thing, name) in enumerate(zip(spec.entity, names, strict=True)):
        entity, own = build_entity(thing, Site(name, first_id + index, index, palette, document))
        entities.append(entity)
        nodes += own
        triangles += sum(len(node.mesh.triangles) for node in own)
        if triangles > MAX_TRIANGLES:
            raise GreylightError(
                f"{document.place('entity', index)}: the entities are over the limit of "
                f"{MAX_TRIANGLES:,} triangles. Lower `repeat`, or remove some."
            )
    return entities, nodes


def _names(
    table: str, wanted: list[tuple[str | None, str]], imported: Iterable[str], document: Document
) -> list[str]:
    """A unique name for each (given name, kind). The third unnamed lamp is "lamp-3"."""
    owners = dict.fromkeys(imported, "an entity in the source")
    for index, (name, _) in enumerate(wanted):
        if name in owners:
            raise GreylightError(
                f"{document.place(table, index, 'name')}: {name!r} is already the name of "
                f"{owners[str(name)]}. Rename one."
            )
        if name is not None:
            owners[name] = f"{table} {index + 1}"
    counts: Counter[str] = Counter()
    names = []
    for name, kind in wanted:
        while name is None:
            counts[kind] += 1
            if f"{kind}-{counts[kind]}" not in owners:
                name = f"{kind}-{counts[kind]}"
        names.append(name)
    return names


def _daylight(spec: LevelSpec, document: Document, source: Level) -> tuple[Sun | None, Sky]:
    sun, sky = source.sun, source.sky
    if spec.sun is not None:
        sun = Sun(
            direction_of(spec.sun.direction, document.place("sun", "direction")),
            parse_tint(spec.sun.color, document.place("sun", "color")),
            spec.sun.intensity,
        )
    # A sun in a black sky is never what was meant.
    table = spec.sky or (SkySpec() if spec.sun is not None and sky == Sky() else None)
    if table is not None:
        sky = Sky(
            parse_color(table.zenith, document.place("sky", "zenith")),
            parse_color(table.horizon, document.place("sky", "horizon")),
        )
    return sun, sky
