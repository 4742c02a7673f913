"""Lamps as designers mount them: flush with a ceiling or a wall, or by mistake inside a solid."""

from dataclasses import replace

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.geometry.batches import dots, lengths
from greylight.geometry.bvh import Bvh
from greylight.level.survey.probes import UP, normals_near, ring
from greylight.level.value import Entity, Level, Note, merged
from greylight.wording import counted

FLUSH_M = 0.005  # a point light this near a surface is on neither side of it, and lights nothing
STAND_OFF_M = 0.1
SAME_SIDE_COSINE = 0.7
BURIED_M = 1.0  # further off, the backs of faces may be a carelessly wound room
_AROUND = np.concatenate([ring(6, 0.5), ring(6, -0.5, 30.0), [UP, -UP]])


def mount_lamps(level: Level) -> Level:
    """Move each flush lamp's light, not its body, off its surface. Warn of those shut in."""
    if not level.of_kind("lamp"):
        return level
    bvh = Bvh(*merged([node for node in level.nodes if node.opaque]))
    entities, moved, buried = [], [], []
    for entity in level.entities:
        if entity.light:
            point = np.array(entity.light.position)
            step = _step_off(bvh, point)
            if step.any():
                entity = replace(
                    entity, light=replace(entity.light, position=as_vec3(point + step))
                )
                moved.append(entity)
            if _is_buried(bvh, point + step):
                buried.append(entity)
        entities.append(entity)
    notes = []
    if moved:
        text = f"Moved the light of {_listed(moved)} off the surface that it lay on."
        notes.append(Note("guessed", text))
    if buried:
        text = f"A solid shuts in the light of {_listed(buried)}. Move it into the open."
        notes.append(Note("warning", text))
    return replace(level, entities=tuple(entities), notes=(*level.notes, *notes))


def _step_off(bvh: Bvh, point: Array) -> Array:
    """To the front of every surface that the point lies on, stopping well short of the next."""
    way = np.zeros(3)
    for normal in normals_near(bvh, point, FLUSH_M):
        if dots(way, normal) < SAME_SIDE_COSINE:
            way = way + normal
    length = float(lengths(way))
    if length < 0.5:  # it is on none, or on two that stand back to back
        return np.zeros(3)
    way = way / length
    clear_m = float(bvh.cast(point + way * (2 * FLUSH_M), way).distance[0])
    return way * min(STAND_OFF_M, FLUSH_M + clear_m / 2)


def _is_buried(bvh: Bvh, point: Array) -> bool:
    hits = bvh.cast(point, _AROUND, BURIED_M)
    return bool((dots(hits.normal, _AROUND) > 0).all())


def _listed(lamps: list[Entity]) -> str:
    first = f"lamp {lamps[0].name!r}"
    return first if len(lamps) == 1 else f"{first} and {counted(len(lamps) - 1, 'other')}"
