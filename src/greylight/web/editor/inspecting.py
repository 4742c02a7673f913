"""What a level file may say, but a designer seldom means: found at every edit, from the plan."""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from greylight.geometry.bvh import Bvh
from greylight.level.building.plan import Cell, Room
from greylight.level.drafting.trial import Trial
from greylight.level.outlines import PlanPoint, edges_of, from_rings
from greylight.level.value import Entity
from greylight.web.editor.protocol import Problem
from greylight.world.movement import JUMP_M
from greylight.world.sliding import STEP_M
from greylight.world.state import BODY

_SLACK_M = 0.05  # a switch or a lamp may sit this far into its wall
_FREE = ("prop", "trigger")  # these may be sunk in a wall or stand outside
_HELD = ("spawn", "key", "health", "ammo", "goal")  # a player must stand where these are
_LIGHT_ROOMS = 2  # that light is taken to pass into: a doorway, and the room behind it
_CUPBOARD_M2 = 4.0
_AROUND = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0), (0, -1, 0)], float)


def inspect(trial: Trial, source: Bvh | None) -> list[Problem]:
    plan = Plan(trial.built.cells)
    problems = [*_rooms(trial, plan)]
    is_whole = not any(table == "room" for table, _ in trial.faults.left_out)
    if source is None and not trial.faults.found:
        problems += _dark(trial, plan)
    for index, entity in trial.built.own.items():
        if entity.kind in _FREE:
            continue
        x, y, z = entity.light.position if entity.light else entity.at
        if cells := plan.near((x, z), _SLACK_M):
            why = _among_rooms(entity, y, cells, plan, source is None)
        elif source is not None:
            why = _in_model(entity, source)
        else:
            why = "is outside all rooms" if is_whole and plan.cells else None
        if why:
            text = f"The {entity.kind} {entity.name!r} {why}."
            problems.append(Problem("warning", text, "entity", index, "at", (x, z)))
    return problems


class Plan:
    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        self.shapes = dict(zip(cells, from_rings([cell.rings for cell in cells]), strict=True))
        owners = {edge: cell for cell in cells for ring in cell.rings for edge in edges_of(ring)}
        self.openings = [
            (cell, other, ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2))
            for (a, b), cell in owners.items()
            if (other := owners.get((b, a))) and not (cell.is_solid or other.is_solid)
        ]
        """Each edge between two cells, from both sides, with its middle."""
        self._tree = shapely.STRtree(list(self.shapes.values()))

    def near(self, point: PlanPoint, reach_m: float) -> list[Cell]:
        found = self._tree.query(shapely.Point(point), "dwithin", reach_m)
        return [self.cells[index] for index in sorted(found.tolist())]

    def middle(self, cell: Cell) -> PlanPoint:
        spot = self.shapes[cell].representative_point()
        return spot.x, spot.y


def _headroom(floor: float, *rooms: Room) -> float:
    return np.inf if all(room.sky for room in rooms) else min(r.ceiling for r in rooms) - floor


def _among_rooms(
    entity: Entity, y: float, cells: list[Cell], plan: Plan, is_all: bool
) -> str | None:
    """With a source as well, the thing may be on another storey."""
    open_ = [cell for cell in cells if not cell.is_solid]
    if not open_:
        lids = [c.room.parent.ceiling for c in cells if c.room.parent and c.room.parent.sky]
        return None if lids and y > max(lids) - _SLACK_M else "is inside a pillar"
    half = 0 if entity.light else entity.size[1] / 2
    if y + half < min(cell.floor for cell in open_) - _SLACK_M:
        return "is under the floor" if is_all else None
    if max(_headroom(y - half, cell.room) for cell in open_) < -_SLACK_M:
        around = [room for cell in open_ for room in cell.room.lineage]
        return "is above the ceiling" if is_all and not any(r.sky for r in around) else None
    if entity.kind != "spawn":
        return None
    if max(_headroom(y, cell.room) for cell in open_) < BODY.height:
        return f"has too little headroom: a player is {BODY.height:g} m tall"
    body = shapely.Point(entity.at[::2]).buffer(BODY.radius - _SLACK_M)
    cells = plan.near(entity.at[::2], BODY.radius)
    floors = [plan.shapes[c] for c in cells if not c.is_solid and c.floor <= y + STEP_M]
    if is_all and body.difference(shapely.union_all(floors)).area > _SLACK_M**3:
        return f"is in a wall: a player needs {BODY.radius:g} m all round"
    return None


def _in_model(entity: Entity, source: Bvh) -> str | None:
    if entity.kind not in _HELD:
        return None
    waist = np.add(entity.at, (0, BODY.height / 2 if entity.kind == "spawn" else _SLACK_M, 0))
    hits = source.cast(waist, _AROUND)
    if np.isinf(hits.distance[-1]):
        return "has no floor under it"
    if ((hits.normal * _AROUND).sum(axis=1)[:4] > 0).all() and hits.normal[4, 1] > 0:
        return "is inside a solid"
    if entity.kind == "spawn" and hits.distance[:4].min() < BODY.radius - _SLACK_M:
        return f"is in a wall: a player needs {BODY.radius:g} m all round"
    if entity.kind == "spawn" and hits.distance[4] + hits.distance[5] < BODY.height:
        return f"has too little headroom: a player is {BODY.height:g} m tall"
    return None


def _rooms(trial: Trial, plan: Plan) -> Iterator[Problem]:
    """A ledge or a low gap is reported only where no other way leads round it."""
    cells = [cell for cell in plan.cells if not cell.is_solid]
    ways, bars = DisjointSet(cells), []
    for cell, other, at in plan.openings:
        if other.floor < cell.floor:
            continue
        rise, gap = other.floor - cell.floor, _headroom(other.floor, cell.room, other.room)
        if rise <= STEP_M and gap >= BODY.height:
            ways.merge(cell, other)
        else:
            bars.append((cell, other, rise, gap, at))
    for lift in trial.built.level.of_kind("lift"):
        reach_m = max(lift.size[::2]) / 2 + BODY.radius
        ends = [lift.at[::2], (lift.at[0] + lift.slide[0], lift.at[2] + lift.slide[2])]
        served = [cell for end in ends for cell in plan.near(end, reach_m) if not cell.is_solid]
        for cell in served:
            ways.merge(served[0], cell)

    told: set[Room] = set()

    def problem(room: Room, text: str, key: str, at: PlanPoint) -> Problem:
        told.add(room)
        return Problem("warning", text, "room", room.index, key, at)

    tall = f"A player is {BODY.height:g} m tall."
    for cell in cells:
        room, gap = cell.room, _headroom(cell.floor, cell.room)
        if gap < BODY.height and room not in told and not _is_furniture(room):
            text = f"The room {room.name!r} has {gap:.3g} m of headroom. {tall}"
            yield problem(room, text, "ceiling", plan.middle(cell))
    bars.sort(key=lambda bar: bar[0].room is not bar[1].room)  # a flight's own steps first
    for cell, other, rise, gap, at in bars:
        rooms = cell.room, other.room
        if told.intersection(rooms) or any(map(_is_furniture, rooms)):
            continue
        if cell.room is not other.room and ways.connected(cell, other):
            continue
        between = f"between {cell.room.name!r} and {other.room.name!r}"
        means = "jump" if rise <= JUMP_M else "stair or a lift"
        if cell.room is other.room and rise > STEP_M:
            text = f"The steps of {cell.room.name!r} are {rise:.2f} m high, over {STEP_M:g} m."
            yield problem(cell.room, f"{text} Add more steps.", "steps", at)
        elif gap < BODY.height:
            text = f"The opening {between} is {max(gap, 0):.3g} m high. {tall}"
            yield problem(other.room, text, "floor", at)
        else:
            text = f"The step {between} is {rise:.3g} m high, over {STEP_M:g} m"
            yield problem(other.room, f"{text}, so it takes a {means}.", "floor", at)
        ways.merge(cell, other)


def _dark(trial: Trial, plan: Plan) -> Iterator[Problem]:
    """A level with lights of its own gets none in a room that is drawn later."""
    level = trial.built.level
    lamps = [lamp.light.position[::2] for lamp in level.entities if lamp.light]
    if not (lamps or level.sun):
        return
    lit = {cell.room.lineage[-1] for at in lamps for cell in plan.near(at, _SLACK_M)}
    lit |= {cell.room.lineage[-1] for cell in plan.cells if cell.room.sky}
    links = {(one.room.lineage[-1], other.room.lineage[-1]) for one, other, _ in plan.openings}
    for _ in range(_LIGHT_ROOMS):
        lit |= {other for one, other in links if one in lit}
    for cell in plan.cells:
        room = cell.room
        if room.parent is None and room not in lit and plan.shapes[cell].area > _CUPBOARD_M2:
            lit.add(room)
            text = f"The room {room.name!r} will be dark: a level with lights gets no others."
            yield Problem(
                "warning", f"{text} Add a lamp.", "room", room.index, at=plan.middle(cell)
            )


def _is_furniture(room: Room) -> bool:
    """A platform or a pit is meant to be a ledge."""
    return room.parent is not None and not room.is_stairs and room.floor != room.parent.floor
