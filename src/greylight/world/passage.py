"""Takes a world's state over to an edited level. It gives the same bits on every machine."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from greylight.arrays import Array, as_vec3
from greylight.geometry.batches import dots
from greylight.geometry.bvh import Bvh
from greylight.geometry.trig import wrap_degrees
from greylight.geometry.vectors import ZERO, length, sub
from greylight.level.value import Entity, Level, Node, merged
from greylight.world import marks, sanity
from greylight.world.catalog import catalog_of
from greylight.world.collision import collision_of, solid_nodes
from greylight.world.kinship import SURFACE, Thing, kin_of, things_of
from greylight.world.live import Live
from greylight.world.mind import Mind
from greylight.world.rescue import Surround, rescued, surround_of
from greylight.world.state import Door, Player, State

_FLUSH_M = 0.002  # a mark further than this from every surface has lost its own
_ALIGNED = 0.999  # the cosine between a mark's normal and its surface's
_MARKS_AT_ONCE = 512  # casting holds Python's lock, for about half a millisecond


class Passage:
    """The way from a level of the `old` things to `level`.

    Making one and calling `carry_marks` do all that is slow, and may be done ahead on any thread.
    """

    def __init__(self, old: Sequence[Thing], level: Level) -> None:
        self.level = level
        self._catalog = catalog_of(level)
        self._kin = kin_of(old, things_of(level))
        self._entities = {thing.id for thing in old if thing.kind != SURFACE}
        self._bodies: dict[int, list[Node]] = {}
        self._fixed = collision_of(level)
        for node in solid_nodes(level):
            if node.id in self._catalog.by_id:
                self._bodies.setdefault(node.id, []).append(node)
        for id in self._bodies:
            self._fixed.place(id, ZERO, present=False)
        self._shapes: dict[int, Bvh] = {}
        self._seen: tuple[bytes, ...] = ()
        self._marks = marks.Marks()

    def carry_marks(self, pages: tuple[bytes, ...]) -> None:
        """A later call has only the marks that were added since to do."""
        if not marks.begins(pages, self._seen):
            self._seen, self._marks = (), marks.Marks()
        fresh, self._seen = marks.records(pages, marks.count(self._seen)), pages
        for start in range(0, len(fresh), _MARKS_AT_ONCE):
            for mark in marks.listed(self._carried(fresh[start : start + _MARKS_AT_ONCE].copy())):
                self._marks.add(mark)

    def live(self, state: State, surrounds: Mapping[str, Surround]) -> Live:
        """The state on the new level. `surrounds` are the players', on the old one."""
        self.carry_marks(state.marks)
        doors = {door.id: door for door in state.doors}
        damage, taken, fits = dict(state.damage), dict(state.taken), sanity.FITS
        hurt = self._kept(damage, fits["damage"])

        def ids(field: str) -> tuple[int, ...]:
            return tuple(sorted(e.id for _, e in self._kept(getattr(state, field), fits[field])))

        carried = replace(
            state,
            players=tuple(map(self._player, state.players)),
            away=tuple(map(self._player, state.away)),
            broken=ids("broken"), dark=ids("dark"), unlocked=ids("unlocked"), spent=ids("spent"),
            damage=tuple((e.id, min(damage[id], e.health - 1)) for id, e in hurt),
            taken=tuple((e.id, taken[id]) for id, e in self._kept(taken, fits["taken"])),
            doors=tuple(self._door(doors[id]) for id, _ in self._kept(doors, fits["doors"])),
            marks=(),
        )  # fmt: skip
        live = Live(self.level, carried)
        live.marks, self._marks, self._seen = self._marks, marks.Marks(), ()
        for group in (live.players, live.away):
            for name, player in group.items():
                group[name] = rescued(live, player, surrounds.get(name, Surround()))
        return live

    def _kept(
        self, ids: Iterable[int], fits: Callable[[Entity], object]
    ) -> list[tuple[int, Entity]]:
        """Each old id whose entity is still there and still `fits`, with that entity."""
        by_id = self._catalog.by_id
        pairs = [(id, by_id.get(self._kin[id].new.id)) for id in ids if id in self._kin]
        return [(id, entity) for id, entity in pairs if entity and fits(entity)]

    def _door(self, door: Door) -> Door:
        """As far along its way as it was."""
        kin = self._kin[door.id]
        was, now = max(kin.old.travel_ticks, 1), kin.new.travel_ticks
        return replace(door, id=kin.new.id, travel=min(door.travel * now // was, now))

    def _player(self, player: Player) -> Player:
        game, ammo = self.level.game, self._catalog.ammo
        if ammo is not None and player.ammo is not None:
            ammo = min(player.ammo, max(game.max_ammo, ammo))
        player = replace(
            player,
            health=min(player.health, game.health),
            ammo=ammo,
            keys=tuple(e.id for _, e in self._kept(player.keys, sanity.FITS["keys"])),
            inside=tuple(e.id for _, e in self._kept(player.inside, sanity.FITS["inside"])),
            mind=Mind() if player.bot else None,
        )
        spawns, home = self._catalog.spawns, player.home
        if spawn := min(spawns, key=lambda spawn: length(sub(spawn.at, home)), default=None):
            return replace(player, home=as_vec3(spawn.at), home_yaw=wrap_degrees(float(spawn.yaw)))
        return player

    def _carried(self, batch: Array) -> Array:
        """Those of the marks that still lie on a surface, with its new id."""
        old_ids = batch["id"].copy()
        is_fixed, is_kept = np.zeros(len(batch), bool), np.zeros(len(batch), bool)
        for id in np.unique(old_ids).tolist():
            own, kin = old_ids == id, self._kin.get(id)
            if kin and kin.shift != ZERO:
                batch["position"][own] += kin.shift
            if id not in self._entities:
                is_fixed |= own
            elif kin and kin.new.id in self._bodies:
                batch["id"][own] = kin.new.id
                is_kept[own] = _parts_under(self._shape(kin.new.id), batch[own]) >= 0
        if self._fixed.ids:
            parts = _parts_under(self._fixed.bvh, batch[is_fixed])
            batch["id"][is_fixed] = [self._fixed.ids[part] for part in parts.tolist()]
            is_kept[is_fixed] = parts >= 0
        return batch[is_kept]

    def _shape(self, id: int) -> Bvh:
        """An entity alone, since a door may lie flush with a wall."""
        if id not in self._shapes:
            self._shapes[id] = Bvh(*merged(self._bodies[id]))
        return self._shapes[id]


def surrounds_of(live: Live) -> dict[str, Surround]:
    return {p.name: surround_of(live.collision.bvh, p.position) for p in live.everyone}


def _parts_under(solids: Bvh, batch: Array) -> Array:
    """The part that each mark lies on, or -1."""
    normals = batch["normal"]
    hits = solids.cast(batch["position"] + _FLUSH_M * normals, -normals, 2 * _FLUSH_M)
    is_aligned = abs(dots(hits.normal, normals)) >= _ALIGNED
    return np.where(is_aligned, hits.part, -1)
