"""A line of a shard's `moments.jsonl`: one frame's state, with entities known by name."""

from typing import Annotated

from msgspec import Meta, Struct

from greylight.errors import GreylightError, suggest
from greylight.level.value import Level
from greylight.limits import MAX_COORDINATE_M, MAX_PLAYERS
from greylight.scene.moment import Moment
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world.inputs import Input
from greylight.world.state import EYE_HEIGHT_M, NEVER

Number = Annotated[float, Meta(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Point = tuple[Number, Number, Number]
Tick = Annotated[int, Meta(ge=-(2**40), le=2**40)]


class _Part(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Action(_Part, frozen=True):
    forward: Number = 0.0
    strafe: Number = 0.0
    turn: Number = 0.0
    pitch: Number = 0.0
    jump: bool = False
    fire: bool = False
    use: bool = False


class Figure(_Part, frozen=True):
    position: Point
    yaw: Number = 0.0
    color: Annotated[int, Meta(ge=0, le=MAX_PLAYERS)] = 0
    velocity: Point = (0.0, 0.0, 0.0)
    stride: Annotated[float, Meta(ge=0, le=1)] = 0.0
    alive: bool = True
    shot_at: Tick = NEVER
    hurt_at: Tick = NEVER
    died_at: Tick = NEVER


class Line(_Part, frozen=True):
    tick: Tick
    eye: Point
    yaw: Number
    pitch: Annotated[float, Meta(ge=-90, le=90)] = 0.0
    action: Action = Action()
    shot_at: Tick | None = None
    open: dict[str, Annotated[float, Meta(ge=0, le=2)]] = {}
    broken: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    players: Annotated[tuple[Figure, ...], Meta(max_length=MAX_PLAYERS)] = ()


class Names:
    """Turns moments of one level into lines, and back."""

    def __init__(self, level: Level) -> None:
        self._names = {entity.id: entity.name for entity in level.entities}
        self._ids = {entity.name: entity.id for entity in level.entities}
        self._sliders = {entity.name: entity.id for entity in level.entities if entity.slides}

    def line(self, moment: Moment) -> Line:
        state, names = moment.snapshot, self._names
        action = Action(*(getattr(moment.action, key) for key in Action.__struct_fields__))
        figures = [
            Figure(*(getattr(p, k) for k in Figure.__struct_fields__)) for p in state.players
        ]
        return Line(
            state.tick, moment.eye, moment.yaw, moment.pitch, action, moment.shot_at,
            {names[id_]: share for id_, share in state.openness},
            tuple(names[id_] for id_ in sorted(state.broken)),
            tuple(names[id_] for id_ in sorted(state.gone)),
            tuple(figures),
        )  # fmt: skip

    def moment(self, line: Line) -> Moment:
        snapshot = Snapshot(
            line.tick,
            frozenset(_id(name, self._ids, "entity") for name in line.broken),
            tuple((_id(name, self._sliders, "door or lift"), s) for name, s in line.open.items()),
            tuple(_pose(number, figure) for number, figure in enumerate(line.players, 1)),
            gone=frozenset(_id(name, self._ids, "entity") for name in line.gone),
        )
        action = Input(*(getattr(line.action, key) for key in Action.__struct_fields__))
        return Moment(snapshot, line.eye, line.yaw, line.pitch, action, line.shot_at)


def _id(name: str, ids: dict[str, int], kind: str) -> int:
    if name not in ids:
        raise GreylightError(f"its level has no {kind} called {name!r}. {suggest(name, ids)}")
    return ids[name]


def _pose(number: int, figure: Figure) -> PlayerPose:
    x, y, z = figure.position
    given = {key: getattr(figure, key) for key in Figure.__struct_fields__}
    return PlayerPose(str(number), -number, eye=(x, y + EYE_HEIGHT_M, z), pitch=0.0, **given)
