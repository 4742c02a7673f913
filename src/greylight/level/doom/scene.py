"""`read_wad`: one map of a Doom WAD as a level."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from greylight import limits
from greylight.errors import GreylightError
from greylight.geometry.bvh import Bvh
from greylight.level import texture_names
from greylight.level.doom import wad
from greylight.level.doom.barriers import add_barriers
from greylight.level.doom.binary import read_binary
from greylight.level.doom.bodies import Bodies, find_bodies
from greylight.level.doom.controls import controls, exits
from greylight.level.doom.daylight import daylight
from greylight.level.doom.finishes import Finishes
from greylight.level.doom.hazards import hazards
from greylight.level.doom.lamps import add_lamps
from greylight.level.doom.lighting import place_lamps
from greylight.level.doom.movers import Movers
from greylight.level.doom.notes import add_notes, note_other_maps
from greylight.level.doom.pictures import Pictures
from greylight.level.doom.plan import make_plan
from greylight.level.doom.sheets import FIXED, UNSEEN, Part, Sheets
from greylight.level.doom.shell import Shell
from greylight.level.doom.site import UNIT_M, PlaceNames, Site
from greylight.level.doom.things import read_things
from greylight.level.doom.udmf import read_udmf
from greylight.level.importing.builder import LevelBuilder, boxed
from greylight.level.importing.options import ImportOptions
from greylight.level.value import Level, Mesh, Node, merged


def read_wad(path: Path, options: ImportOptions) -> Level:
    if options.up == "y":
        raise GreylightError(f"{path}: a Doom map's heights are always its Z. Leave --up out.")
    lumps = wad.read_lumps(path)
    maps = wad.find_maps(path, lumps)
    source = wad.choose_map(path, maps, options.map)
    doom = read_udmf(source) if "TEXTMAP" in source.lumps else read_binary(source)
    site = Site(doom, make_plan(doom), Movers(doom), options.scale or UNIT_M)
    builder, names, pictures = LevelBuilder(path), PlaceNames(), Pictures(lumps)

    things, finishes, sheets = read_things(site, names), Finishes(pictures), Sheets(site)
    bodies = find_bodies(site, things, names)
    Shell(site, bodies, finishes, sheets).build()
    add_barriers(site, bodies, sheets)
    meshes = sheets.meshes()
    _add_meshes(builder, meshes, bodies)
    specs = [*things.specs, *controls(site, bodies, names), *exits(site, names)]
    specs += hazards(site, names)
    count = len(specs) + len(bodies.entities) + len(things.lamps)
    source.check_limit(count, limits.MAX_ENTITIES, "entities")
    for spec in specs:
        builder.add_thing(spec)
    builder.sun, builder.sky = daylight(site, pictures)
    walls = [
        Node("", 0, mesh)
        for part, mesh in meshes.items()
        if part.owner == FIXED and part.material is not UNSEEN and part.shape != "screen"
    ]
    lamps = place_lamps(site, things, finishes, Bvh(*merged(walls))) if walls else []
    add_lamps(builder, site, lamps, things.lamps, names)

    if options.map is None:
        note_other_maps(builder, list(maps))
    add_notes(builder, site, things, finishes, pictures)
    return replace(builder.finish(), name=f"{path.stem} {source.name}")


def _add_meshes(builder: LevelBuilder, meshes: dict[Part, Mesh], bodies: Bodies) -> None:
    owned: dict[str, list[Node]] = {}
    doors = set(bodies.of_ceiling.values())
    for (owner, shape, material), mesh in meshes.items():
        is_seen, is_screen = material is not UNSEEN, shape == "screen"
        name = f"{shape}/{texture_names.label(material.name)}" if is_seen else f"unseen {shape}"
        said = texture_names.hint(material.name).class_on("trim" if is_screen else shape)
        said = "none" if not is_seen else "door" if owner in doors else said
        if owner == FIXED:
            builder.add_surface(name, mesh, said, visible=is_seen, solid=not is_screen)
        else:
            node = Node(f"{owner}/{name}", 1, mesh, surface_class=said, visible=is_seen)
            owned.setdefault(owner, []).append(node)
    for name, entity in bodies.entities.items():
        corners = np.concatenate([node.mesh.positions for node in owned[name]])
        builder.add_entity(boxed(entity, corners), owned[name])
