"""`read_map`: a Quake or TrenchBroom `.map` as a level."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from greylight import limits
from greylight.geometry.bvh import Bvh
from greylight.geometry.vectors import add
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import read_model
from greylight.level.importing.options import ImportOptions
from greylight.level.quake import items, lights, movers
from greylight.level.quake.brushes import Brush, shaped
from greylight.level.quake.carving import Carver, Piece
from greylight.level.quake.daylight import add_daylight
from greylight.level.quake.footholds import footholds
from greylight.level.quake.groups import in_play
from greylight.level.quake.light_keys import is_light
from greylight.level.quake.outside import without_outside
from greylight.level.quake.site import Site, Thing, listed
from greylight.level.quake.source import MapEntity
from greylight.level.quake.surfaces import nodes_of
from greylight.level.quake.text import parse
from greylight.level.quake.wiring import Wiring, aimed_at
from greylight.level.value import Level, Node, merged
from greylight.wording import counted, excerpt

UNIT_M = 1 / 31  # the largest whole number to a metre at which 56 units clear a player's head
_SCENERY = (
    "worldspawn",
    "func_group",
    "func_wall",
    "func_static",
    "func_detail",
    "func_illusionary",
)
_UNSEEN = ("trigger_", "func_areaportal", "func_ladder", "func_monsterclip")
_WIRES = ("info_null", "info_notnull", "trigger_relay", "trigger_counter")  # read, if not added
_KINDS_NAMED = 12


def read_map(path: Path, options: ImportOptions) -> Level:
    builder = LevelBuilder(path)
    if options.up == "y":
        raise builder.error("", "a .map file always has +Z up", "Leave --up out.")
    site, carver = Site(builder, options.scale or UNIT_M), Carver(builder)
    played = in_play(parse(read_model(path, limits.MAX_MAP_BYTES), builder), builder)
    things = _shaped(played, builder)
    doomed = {thing.source.text("killtarget") for thing in things} - {""}
    roles = {thing: _role(thing, doomed) for thing in things}
    added = sum(role not in ("scenery", "light", "other") for role in roles.values())
    builder.check_limit(added, limits.MAX_ENTITIES, "doors, triggers, starts and items")
    scenery = [brush for thing in things if roles[thing] == "scenery" for brush in _as_built(thing)]
    things.sort(key=lambda thing: (thing.middle, thing.source.classname))

    pieces = _in_the_open(carver.carve(scenery), things, builder)
    nodes = nodes_of(pieces, site)
    if not any(node.visible for node in nodes) and "mover" not in roles.values():
        raise builder.error("", "it has no brushes to draw", "Build something, and save it again.")
    solid = [node for node in nodes if node.solid]
    pools = np.array([site.box_m(b.low, b.high) for b in scenery if b.liquid]).reshape(-1, 6)
    if treads := footholds(*merged(solid), pools, site.unit_m):
        nodes.append(Node("footholds", 0, treads, visible=False))
    for node in nodes:
        builder.add_nodes([node])

    wiring = Wiring(thing.source for thing in things)
    add_daylight([t.source for t in things], any(b.contents == "sky" for b in scenery), site)
    lights.add_lamps(things, pieces, Bvh(*merged([n for n in nodes if n.opaque])), site, wiring)
    cast = {role: [t for t in things if roles[t] == role] for role in dict.fromkeys(roles.values())}
    _add_game(cast, scenery, solid, site, carver, wiring)
    _note_the_rest(cast, builder)
    return builder.finish()


def _shaped(played: dict[MapEntity, str], builder: LevelBuilder) -> list[Thing]:
    things, faults = [], dict[str, list[int]]()
    for source, owner in played.items():
        brushes = []
        for block in source.blocks:
            brush = shaped(block, owner)
            if isinstance(brush, str):
                faults.setdefault(brush, []).append(block.line)
            else:
                brushes.append(brush)
        if brushes or not source.blocks or source.classname == "worldspawn":
            things.append(Thing.of(source, brushes))
    for fault, lines in faults.items():
        each = "each " if lines[1:] else "it "
        text = (
            f"Skipped {'brushes' if lines[1:] else 'the brush'} on {listed(lines)}: {each}{fault}."
        )
        builder.note("warning", text)
    count = sum(len(thing.brushes) for thing in things)
    builder.note("read", f"A Quake map of {counted(count, 'brush')}.")
    return things


def _role(thing: Thing, doomed: set[str]) -> str:
    classname = thing.source.classname
    if is_light(classname):
        return "light"
    if not thing.brushes:
        if classname in items.STARTS:
            return "start"
        if classname in items.KEYS:
            return "key"
        return "pickup" if items.is_pickup(classname) else "other"
    if classname in (*items.TRIGGERS, items.EXIT):
        return "trigger"
    if classname.startswith(_UNSEEN):
        return "other"
    if classname == "func_button" and not (aimed_at(thing.source) or thing.source.text("message")):
        return "scenery"
    is_doomed = classname == "func_wall" and thing.source.text("targetname") in doomed
    return "mover" if is_doomed or classname in movers.MOVERS else "scenery"


def _as_built(thing: Thing) -> list[Brush]:
    """Its brushes, with what its class and its `alpha` say of them."""
    source = thing.source
    if "illusionary" in source.classname:
        drawn = (b for b in thing.brushes if b.contents not in ("clip", "nothing"))
        return [
            replace(b, contents="mist") if b.contents in ("solid", "clear") else b for b in drawn
        ]
    if 0 < source.number("alpha") < 1:
        return [replace(b, contents="clear") if b.contents == "solid" else b for b in thing.brushes]
    return thing.brushes


def _in_the_open(
    pieces: list[Piece], things: Sequence[Thing], builder: LevelBuilder
) -> list[Piece]:
    points = [t.source for t in things if not t.brushes and t.source.vector("origin")]
    kept, leak = without_outside(pieces, [add(e.origin, (0.0, 0.0, 1.0)) for e in points])
    if leak is not None:
        where = f"the {excerpt(points[leak].classname)} on line {points[leak].line}"
        builder.note("read", f"The map is open to the void from {where}, so its outside is kept.")
    elif len(kept) < len(pieces):
        builder.note("skipped", "The outside of the sealed map, and any brushes out there.")
    return kept


def _add_game(
    cast: dict[str, list[Thing]], scenery: list[Brush], solid: list[Node], site: Site,
    carver: Carver, wiring: Wiring,
) -> None:  # fmt: skip
    """What can be set off comes before what sets it off, and floors before what stands on them."""
    keys = items.key_names(cast.get("key", []), site)
    locks = {key.source.classname: name for key, name in reversed(keys.items())}
    moving, bodies = movers.Movers(site, carver, wiring, locks), cast.get("mover", [])
    moving.add_doors([body for body in bodies if body.source.classname in movers.DOORS])
    for body in bodies:
        if body.source.classname == "func_plat":
            moving.add_plat(body)
        elif body.source.classname not in (*movers.DOORS, "func_button"):
            moving.add_wall(body)
    for body in bodies:
        if body.source.classname == "func_button":
            moving.add_button(body)
    placing = items.Items(site, Bvh(*merged(solid + moving.floors)), wiring)
    starts = [thing.source for thing in cast.get("start", [])]
    for start in sorted(starts, key=lambda start: items.STARTS.index(start.classname)):
        placing.add_start(start)
    for key, name in keys.items():
        placing.add_key(key.source, name)
    for pickup in cast.get("pickup", []):
        placing.add_pickup(pickup.source)
    for trigger in cast.get("trigger", []):
        placing.add_trigger(trigger)
    for brush in sorted((b for b in scenery if b.liquid), key=lambda b: (b.low, b.high)):
        placing.add_burn(brush)


def _note_the_rest(cast: dict[str, list[Thing]], builder: LevelBuilder) -> None:
    if kinds := _tally(cast.get("other", []), (*_SCENERY, *_WIRES)):
        builder.note("skipped", f"Entities that Greylight has no kind for: {kinds}.")
    if kinds := _tally(cast.get("scenery", []), _SCENERY):
        builder.note("guessed", f"Kept as scenery that stands still: {kinds}.")


def _tally(things: list[Thing], but: tuple[str, ...]) -> str:
    """How many there are of each class, the commonest first."""
    names = (thing.source.classname for thing in things)
    counts = Counter(sorted(name for name in names if not name.startswith(but)))
    parts = [f"{n:,} {excerpt(name) or 'unnamed'}" for name, n in counts.most_common(_KINDS_NAMED)]
    if more := len(counts) - len(parts):
        parts.append(f"and {counted(more, 'other kind')}")
    return ", ".join(parts)
