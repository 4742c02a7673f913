"""The TOML level file: rooms, entities, materials, light and an optional imported source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from greylight.errors import GreylightError
from greylight.files import beside
from greylight.level.building.amending import amended
from greylight.level.building.memory import Memory
from greylight.level.building.palette import parse_tint
from greylight.level.building.plan import Cell, plan_cells
from greylight.level.building.rooms import room_nodes
from greylight.level.building.things import FIXED, Site, direction_of
from greylight.level.building.wiring import game_of, wired
from greylight.level.choices import read_direction, unmatched
from greylight.level.clouds.tables import with_clouds
from greylight.level.faults import Faults
from greylight.level.schema import FORMAT, LevelSpec, SkySpec
from greylight.level.value import Entity, Game, Level, Node, Note, Sky, Sun
from greylight.limits import MAX_LAMPS, MAX_TRIANGLES
from greylight.tomlfile import Document, parse_color

ImportSource = Callable[..., Level]
"""Called as `import_source(path, map=, scale=, up=)` to read the model that a level file names."""

NO_SOURCE = Level("", ())


@dataclass(frozen=True)
class Built:
    """A level, with what an editor needs to point from it back into the file."""

    level: Level
    cells: list[Cell]
    own: dict[int, Entity]  # by index in the file

    @property
    def is_empty(self) -> bool:
        return not self.level.clouds and all(node.fixture for node in self.level.nodes)


def read_level_file(path: Path, import_source: ImportSource) -> Level:
    """The level as the file gives it. A missing spawn or light is not made up here."""
    document = Document.read(path)
    spec = document.decode(LevelSpec, FORMAT)
    source = source_of(spec, document, path.parent, import_source)
    level = _playable(build(spec, document, source, path.parent, Faults()), document)
    return replace(level, name=path.stem, files=(path, *source.files, *level.files))


def level_from_text(text: str, name: str) -> Level:
    """The level in a level file's text. It has no folder, so it cannot name a `source`."""
    document = Document(text, name)
    spec = document.decode(LevelSpec, FORMAT)
    for key in ("source", "splats"):
        if getattr(spec, key):
            raise GreylightError(f"{document.place(key)}: save the level to a file first.")
    level = _playable(build(spec, document, NO_SOURCE, Path(), Faults()), document)
    return replace(level, name=name)


def source_of(
    spec: LevelSpec, document: Document, folder: Path, import_source: ImportSource
) -> Level:
    if spec.source is None:
        return NO_SOURCE
    file = beside(folder, spec.source, document.place("source"))
    return import_source(file, map=spec.map, scale=spec.scale, up=spec.up)


def _playable(built: Built, document: Document) -> Level:
    if built.is_empty:
        raise GreylightError(
            f"{document.source}: there is nothing to stand on. "
            'Add a [[room]] with an outline, or source = "model.glb".'
        )
    return built.level


def build(
    spec: LevelSpec,
    document: Document,
    source: Level,
    folder: Path,
    faults: Faults,
    memory: Memory | None = None,
) -> Built:
    """Where `faults` gathers any, the level is only fit to be looked over for more."""
    for key in ("scale", "up", "map", "omit", "amend"):
        if spec.source is None and getattr(spec, key) not in (None, (), {}):
            faults.add(
                f"{document.place(key)}: this applies only to a `source`. Add one, or remove it."
            )
    memory = memory or Memory()
    palette = memory.begin(spec, document, faults)
    first_id = source.next_id
    source = amended(source, spec, document, faults)
    wanted = [(thing.name, thing.kind) for thing in spec.entity]
    names = _names("entity", wanted, [entity.name for entity in source.entities], document, faults)
    sites = [Site(name, first_id + at, at, palette, document) for at, name in enumerate(names)]
    _check_lamps(spec, source, document, faults)
    own, bodies = _entities(spec, sites, memory, faults)
    room_names = _names("room", [(room.name, "room") for room in spec.room], (), document, faults)
    cells = plan_cells(spec.room, room_names, palette, document, faults)
    rooms = room_nodes(cells, first_id + len(sites))
    spare_ids = count(1 + max([first_id + len(sites), *(room.id for room in rooms)]))
    fixed_ids: defaultdict[str, int] = defaultdict(lambda: next(spare_ids))
    bodies = [
        replace(node, id=fixed_ids[node.name.rpartition("/")[0]]) if node.id == FIXED else node
        for node in bodies
    ]
    unbuilt = [name for at, name in enumerate(names) if at not in own]
    imported = wired(own, source.entities, spec, document, faults, unbuilt)
    nodes = (*source.nodes, *rooms, *bodies)
    sun, sky, game = source.sun, source.sky, Game()
    with faults.caught():
        sun, sky = _daylight(spec, document, source)
    with faults.caught():
        game = game_of(spec.game, document)
    direction = read_direction(spec, document, folder, faults)
    read = Note("read", f"Level file: rooms {len(spec.room)}, entities {len(spec.entity)}.")
    unworn = [] if faults.found else unmatched(direction.choices, nodes, document)
    level = Level(
        name=source.name,
        nodes=nodes,
        entities=(*own.values(), *imported),  # the file's own spawn comes first
        sun=sun,
        sky=sky,
        style=direction.style,
        seed=spec.seed,
        strength=direction.strength,
        choices=direction.choices,
        notes=(read, *source.notes, *unworn),
        game=game,
        clouds=source.clouds,
    )
    return Built(with_clouds(level, spec, document, folder, faults), cells, own)


def _check_lamps(spec: LevelSpec, source: Level, document: Document, faults: Faults) -> None:
    lamps = sum(thing.kind == "lamp" for thing in spec.entity) + len(source.of_kind("lamp"))
    if lamps > MAX_LAMPS:
        faults.add(
            f"{document.source}: {lamps:,} lamps is over the limit of {MAX_LAMPS}. "
            "Remove some, or make them props of a material with `glow`."
        )


def _entities(
    spec: LevelSpec, sites: list[Site], memory: Memory, faults: Faults
) -> tuple[dict[int, Entity], list[Node]]:
    entities: dict[int, Entity] = {}
    nodes, triangles = [], 0
    for thing, site in zip(spec.entity, sites, strict=True):
        with faults.caught(("entity", site.index)):
            entities[site.index], own = memory.entity(thing, site)
            nodes += own
            triangles += sum(len(node.mesh.triangles) for node in own)
        if triangles > MAX_TRIANGLES:
            faults.add(
                f"{site.place()}: the entities are over the limit of "
                f"{MAX_TRIANGLES:,} triangles. Lower `repeat`, or remove some."
            )
            break
    return entities, nodes


def _names(
    table: str,
    wanted: list[tuple[str | None, str]],
    imported: Sequence[str],
    document: Document,
    faults: Faults,
) -> list[str]:
    owners = dict.fromkeys(imported, "an entity in the source")
    for index, (name, _) in enumerate(wanted):
        if name in owners:
            faults.add(
                f"{document.place(table, index, 'name')}: {name!r} is already the name of "
                f"{owners[str(name)]}. Rename one."
            )
        elif name is not None:
            owners[name] = f"{table} {index + 1}"
    return numbered(wanted, imported)


def numbered(wanted: Sequence[tuple[str | None, str]], imported: Iterable[str] = ()) -> list[str]:
    """A name for each (given name, kind). The third unnamed lamp is "lamp-3"."""
    taken = {*imported, *(name for name, _ in wanted)}
    counts: Counter[str] = Counter()
    names = []
    for name, kind in wanted:
        while name is None:
            counts[kind] += 1
            if f"{kind}-{counts[kind]}" not in taken:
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
