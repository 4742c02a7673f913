"""What the probes from before an edit are still good for."""

from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.light.doors import CONDITIONS, FIELD, FIELD_BITS, OPEN
from greylight.light.sight import EVERYWHERE
from greylight.light.stage import Scenery, Stage
from greylight.scene.edits import changed_boxes

MOST_SPOILED = 32  # boxes; more count as one round them all
SMALL_M = 3.0  # a change no wider than this leaves a ghost in the probes beside it


class Lit(NamedTuple):
    """All that decides a level's probes."""

    scenery: Scenery
    stage: Stage
    seed: int


class Legacy(NamedTuple):
    exact: bool  # they are the new level's probes. Otherwise they can only stand in
    spoiled: list[Array]  # (2, 3) boxes where they cannot even do that
    sources: Array  # each old source's new number, or -1 if it has changed or gone
    doors: Array  # each old door's new number, or -1

    def renumbered(self, channels: Array) -> tuple[Array, Array]:
        """Old channels as the new level numbers them, and which of them give no light any more."""
        sources = self.sources[channels & FIELD]
        result, lost = np.maximum(sources, 0), sources < 0
        codes = np.arange(2 * len(self.doors) + 1)
        door, state = np.append(-1, self.doors.repeat(2)), (codes - 1) % 2 + 1
        new_codes = np.where(door >= 0, 2 * door + state, 0)
        ends = (codes > 0) & (door < 0) & (state != OPEN)  # a door that has gone is open for good
        for place in range(1, CONDITIONS + 1):
            code = channels >> FIELD_BITS * place & FIELD
            result |= new_codes[code] << FIELD_BITS * place
            lost |= ends[code]
        return result, lost


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, tuple):
        return all(_equal(*pair) for pair in zip(one, other, strict=True))
    return bool(np.array_equal(one, other))


def _renumbering(old: list[Any], new: list[Any]) -> Array:
    numbers = {key: number for number, key in enumerate(new)}
    return np.array([numbers.get(key, -1) for key in old], np.int64)


def legacy(old: Lit, new: Lit) -> Legacy:
    """Light from a lamp that has gone is dropped at once. Where a new one shines, all is."""
    skies = [
        (lit.stage.to_sun, lit.stage.sun_lux, lit.stage.zenith, lit.stage.horizon)
        for lit in (old, new)
    ]
    before, after = ([line.tobytes() for line in lit.stage.lamps] for lit in (old, new))
    sources = _renumbering([skies[0], *before], [skies[1], *after])
    edited = changed_boxes(old.scenery.roster, new.scenery.roster)
    small = edited[np.ptp(edited, axis=1).max(1) < SMALL_M]
    spoiled = np.concatenate([new.scenery.reach.bounds[_renumbering(after, before) < 0], small])
    if skies[0] != skies[1]:
        spoiled = EVERYWHERE
    elif len(spoiled) > MOST_SPOILED:
        spoiled = np.array([[spoiled[:, 0].min(0), spoiled[:, 1].max(0)]])
    scenes = [lit.scenery.remains.without(frozenset()).scene for lit in (old, new)]
    exact = old.seed == new.seed and scenes[0] is scenes[1] and _equal(old.stage, new.stage)
    return Legacy(
        exact, list(spoiled), sources, _renumbering(old.scenery.door_names, new.scenery.door_names)
    )
