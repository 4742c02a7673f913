"""`survey`: give a level the spawn and the lights that it lacks, and say what was guessed."""

from dataclasses import replace

import numpy as np

from greylight import limits
from greylight.level.clouds.scans import hangs_under, shown_bounds
from greylight.level.fixtures import lamp_nodes
from greylight.level.importing.builder import BULB_SIZE_M, Names
from greylight.level.survey.drawn import Drawn, is_drawn
from greylight.level.survey.lamps import MAX_PLACED_LAMPS, Lighting
from greylight.level.survey.modelled import Modelled
from greylight.level.survey.mounts import mount_lamps
from greylight.level.survey.spawn import Pose, onlooker
from greylight.level.value import Entity, Level, Mesh, Node, Note, Sky, Sun
from greylight.wording import counted

# High, warm, and off both axes so that walls differ.
DAY_SUN = Sun((-0.48, -0.8, -0.36), (1.0, 0.88, 0.7), 7.0)
DAY_SKY = Sky(zenith=(0.3, 0.52, 1.0), horizon=(0.72, 0.82, 0.95))
NOTICED_BLACK_SHARE = 0.1  # less than this is nooks and the shadows of pillars
STAGE_SIZES = 4  # a model with no floor can be walked around to this many times its size


def survey(level: Level) -> Level:
    level = mount_lamps(level)
    lamps = level.of_kind("lamp")
    needs_spawn, needs_light = not level.of_kind("spawn"), not lamps and level.sun is None
    if not needs_spawn and not needs_light:
        return level
    if needs_light:
        sky = DAY_SKY if level.sky == Sky() else level.sky
        level = replace(level, sun=DAY_SUN, sky=sky)
        level = _noted(level, Note("guessed", "It has no lights, so it gets sun and daylight."))
    if not any(n.solid and not n.fixture and len(n.mesh.triangles) for n in level.nodes):
        return _with_stage(level) if needs_spawn else level

    site = Drawn(level) if is_drawn(level) else Modelled(level)
    if needs_spawn:
        lit_by = np.reshape([lamp.at for lamp in lamps if level.sun is None], (-1, 3))
        pose = site.pose(lit_by)
        if pose is None and level.entities:  # the only floor may be a prop's
            site = Modelled(level, with_bodies=True)
            pose = site.pose(lit_by)
        if pose is None:
            return _with_stage(level)
        level = _with_spawn(level, pose)
        if hangs_under(level, pose.feet[1]):
            text = "It all hangs under its floor. If it is upside down, try --up y or --up -y."
            level = _noted(level, Note("warning", text))
    if not needs_light or not any(node.opaque for node in level.nodes):  # splats have their own
        return level
    spawns = level.of_kind("spawn")
    return _with_lamps(level, site.lighting() if isinstance(site, Drawn) else site.lighting(spawns))


def _with_spawn(level: Level, pose: Pose) -> Level:
    name = _taken(level).unique("spawn")
    spawn = Entity(name, "spawn", level.next_id, pose.feet, yaw=pose.yaw, placed=True)
    text = "It has no spawn, so players start at ({:.1f}, {:.1f}, {:.1f}).".format(*pose.feet)
    return _noted(replace(level, entities=(*level.entities, spawn)), Note("guessed", text))


def _with_stage(level: Level) -> Level:
    """A spawn that looks at the model, on an invisible floor: players would fall for ever."""
    shown = np.zeros((1, 3)) if (bounds := shown_bounds(level)) is None else bounds
    pose = onlooker(shown)
    reach_m = min(STAGE_SIZES * (np.ptp(shown, axis=0).max() + 1), limits.MAX_COORDINATE_M)
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * reach_m + pose.feet
    mesh = Mesh(corners, np.array([(0, 1, 2), (0, 2, 3)], np.int32))
    stage = Node(_taken(level).unique("invisible floor"), level.next_id, mesh, visible=False)
    mend = "another --scale, --up y or --up -y" if level.clouds else "--scale 100 or --up z"
    text = (
        "It has no floor with room to stand on, so players look at it from an invisible one. "
        f"If it is meant to have one, try {mend}."
    )
    level = _noted(replace(level, nodes=(*level.nodes, stage)), Note("warning", text))
    return _with_spawn(level, pose)


def _with_lamps(level: Level, lighting: Lighting) -> Level:
    if lighting.black_share > NOTICED_BLACK_SHARE:
        full = len(lighting.lights) == MAX_PLACED_LAMPS
        cause = f"at most {MAX_PLACED_LAMPS} lamps are placed" if full else "no lamp fits there"
        text = f"{lighting.black_share:.0%} of the indoor floor stays dark, as {cause}."
        level = _noted(level, Note("warning", f"{text} Give the level its own lights."))
    if not lighting.lights:
        return level
    names, first_id = _taken(level), level.next_id
    lamps = [
        Entity(
            names.unique(f"lamp{number + 1}"),
            "lamp",
            first_id + number,
            light.position,
            BULB_SIZE_M,
            light=light,
            placed=True,
        )
        for number, light in enumerate(lighting.lights)
    ]
    bulbs = [node for lamp in lamps for node in lamp_nodes(lamp)]
    level = replace(level, entities=(*level.entities, *lamps), nodes=(*level.nodes, *bulbs))
    text = f"Placed {counted(len(lamps), 'lamp')} where daylight does not reach."
    return _noted(level, Note("guessed", text))


def _noted(level: Level, note: Note) -> Level:
    return replace(level, notes=(*level.notes, note))


def _taken(level: Level) -> Names:
    return Names([*(node.name for node in level.nodes), *(each.name for each in level.entities)])
