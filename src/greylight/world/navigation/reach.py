"""What players can get to from the spawns, by any order of keys and switches, and why not."""

from collections import deque
from collections.abc import Callable

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.level.report import OutOfReach, Walking
from greylight.level.value import Entity, Level
from greylight.world.catalog import catalog_of
from greylight.world.collision import collision_of
from greylight.world.navigation.areas import cut_off_areas
from greylight.world.navigation.build import build
from greylight.world.navigation.floors import touchdown
from greylight.world.navigation.graph import islands
from greylight.world.navigation.mesh import LEAP, LINK_ZONE, SOURCE, TARGET, ZONE, NavMesh
from greylight.world.navigation.stances import Stances
from greylight.world.navigation.zones import is_deadly, is_harmful

_SOUGHT = ("key", "goal", "switch", "health", "ammo")
_NO_WAY = "no way leads there"
_NO_FLOOR = "there is no floor under it, so players fall for ever"


def survey(level: Level, on_found: Callable[[float], None] | None = None) -> Walking:
    mesh = build(level, everywhere=True, on_found=on_found)
    progress, stances = _Progress(level, mesh), Stances(level, mesh)
    linked = progress.polygons_in(progress.beyond(progress.reached, through_all=True))
    sought = [entity for entity in level.entities if entity.kind in _SOUGHT or entity.targets]
    places = {entity.id: stances.of(entity, among=linked).polygons for entity in sought}
    progress.play(sought, places)
    reached = progress.polygons_in(progress.reached)
    walkable_m2 = float(np.add.reduce(mesh.areas_m2[reached]))
    if not mesh.complete:  # then what is missing may well be reachable
        return Walking(walkable_m2, len(mesh.bounds), False, [], [])
    things = _bottomless(level)
    if not mesh.starts:
        return Walking(walkable_m2, len(mesh.bounds), True, [], things)

    for entity in sought:
        if entity.kind not in _SOUGHT:
            continue
        if entity.id in progress.had:
            if entity.kind != "goal" or progress.has_key(entity):
                continue
            reason = f"it needs the {entity.key}, which cannot be reached"
        elif len(places[entity.id]):
            reason = progress.why(places[entity.id], entity)
        else:
            reason = _NO_WAY if len(stances.of(entity).polygons) else "no floor is near enough"
        things.append(OutOfReach(entity.name, entity.kind, entity.at, reason))
    areas = cut_off_areas(level, mesh, reached, linked, progress.why)
    return Walking(walkable_m2, len(mesh.bounds), True, areas, things)


def _bottomless(level: Level) -> list[OutOfReach]:
    """The spawns from which a body meets nothing on its way down."""
    collision = collision_of(level)
    return [
        OutOfReach(spawn.name, spawn.kind, spawn.at, _NO_FLOOR)
        for spawn in level.of_kind("spawn")
        if touchdown(collision, as_vec3(spawn.at)) is None
    ]


class _Progress:
    """Works on islands: floor of one zone, within which everything leads to everything."""

    def __init__(self, level: Level, mesh: NavMesh) -> None:
        self._game, self._catalog = level.game, catalog_of(level)
        links, zones = mesh.links, mesh.polygons[:, ZONE]
        is_inner = (zones[links[:, SOURCE]] == zones[links[:, TARGET]]) & (links[:, LINK_ZONE] == 0)
        self._island = islands(mesh, is_inner)
        self._exits: dict[int, list[tuple[int, list[Entity]]]] = {}
        one, other = self._island[links[:, SOURCE]], self._island[links[:, TARGET]]
        lifts = np.array([*(leap.lift for leap in mesh.leaps), 0])[links[:, LEAP]]
        rows = np.column_stack([one, other, zones[links[:, TARGET]], links[:, LINK_ZONE], lifts])
        for source, target, zone, own_zone, lift in np.unique(rows[one != other], axis=0).tolist():
            gates = [e for e in mesh.zones[zone] + mesh.zones[own_zone] if e.kind != "lift"]
            gates += [self._catalog.by_id[lift]] if lift else []
            self._exits.setdefault(source, []).append((target, gates))
        self.reached = set(self._island[list(mesh.starts)].tolist())
        self.had: set[int] = set()
        """The ids of what has been reached, and of what that sets off."""
        self._is_armed = self._catalog.ammo != 0
        self._barrier: dict[int, Entity] = {}

    def play(self, sought: list[Entity], places: dict[int, Array]) -> None:
        """Go everywhere, take and press everything there, and go on until that opens no more."""
        left = [(entity, set(self._island[places[entity.id]].tolist())) for entity in sought]
        while True:
            self.reached = self.beyond(self.reached)
            found = [entity for entity, where in left if not where.isdisjoint(self.reached)]
            if not found:
                break
            for entity in found:
                self.had |= {entity.id, *(self._catalog.by_name[n].id for n in entity.targets)}
                self._is_armed |= entity.kind == "ammo"
            left = [(entity, where) for entity, where in left if entity.id not in self.had]
        self.beyond(self.reached, through_all=True)

    def beyond(self, start: set[int], through_all: bool = False) -> set[int]:
        """The islands that some lead to. Going through all, it notes the last bar before each."""
        seen, queue, barred = set(start), deque(sorted(start)), deque[tuple[int, Entity]]()
        self._barrier = {}
        while queue or (through_all and barred):
            if not queue:
                island, barrier = barred.popleft()
                if island not in seen:
                    seen.add(island)
                    self._barrier[island] = barrier
                    queue.append(island)
                continue
            here = queue.popleft()
            for target, gates in self._exits.get(here, ()):
                if target in seen:
                    continue
                if bar := next((gate for gate in gates if self._bars(gate)), None):
                    barred.append((target, bar))
                    continue
                seen.add(target)
                queue.append(target)
                if here in self._barrier:
                    self._barrier[target] = self._barrier[here]
        return seen

    def polygons_in(self, chosen: set[int]) -> Array:
        return np.isin(self._island, list(chosen))

    def has_key(self, entity: Entity) -> bool:
        return entity.key is None or self._catalog.by_name[entity.key].id in self.had

    def why(self, polygons: Array, thing: Entity | None = None) -> str:
        """What keeps players from some polygons, and so from a thing there."""
        bars = (self._barrier.get(island) for island in self._island[polygons].tolist())
        if (bar := next(filter(None, bars), None)) is None:
            return _NO_WAY
        if thing is not None and (bar.key == thing.name or bar.name in thing.targets):
            cause = "which it unlocks" if bar.key == thing.name else "which it works"
        elif bar.key is not None:
            cause = f"and the {bar.key} cannot be reached"
        elif bar.slides:
            cause = "and nothing that works that can be reached"
        else:
            cause = "which kills at once" if is_harmful(bar) else "and no shot can break that"
        return f"it is behind the {bar.name}, {cause}"

    def _bars(self, gate: Entity) -> bool:
        if gate.key is not None:
            return not self.has_key(gate)
        if is_harmful(gate):  # one that works once takes a life, and is then gone
            return not gate.once and is_deadly(gate, self._game)
        if gate.id in self.had:
            return False
        if gate.slides:
            return gate.id in self._catalog.remote
        return not (self._is_armed and self._game.damage)
