"""All that can change in a world, as immutable values. `State` is what is hashed and saved."""

from typing import Annotated

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from greylight.arrays import Array, Vec3
from greylight.geometry.capsule import Capsule
from greylight.geometry.trig import sin_cos
from greylight.level.body import EYE_HEIGHT_M, PLAYER_HEIGHT_M, PLAYER_RADIUS_M
from greylight.world.mind import Mind

SIMULATION = 2  # raise it with any change that gives the same inputs another digest
TICKS_PER_S = 64
TICK_S = 1 / TICKS_PER_S  # exact in binary
BODY = Capsule(radius=PLAYER_RADIUS_M, height=PLAYER_HEIGHT_M)
PLAYER_IDS = range(1_000_000, 2**20)  # above every node's, and within the G-buffer's 20 bits
MAX_LAG_TICKS = 32  # half a second: further back, a target is hit long after reaching cover
NEVER = -1_000_000  # the tick of something that has not happened
MAX_AMOUNT = 1_000_000_000  # of health, ammunition or score
BOWL_RISE = 0.25  # the slope of a hole's floor

Count = Annotated[int, Meta(ge=0, le=2**62)]
Tick = Annotated[int, Meta(ge=NEVER, le=2**62)]
Amount = Annotated[int, Meta(ge=0, le=MAX_AMOUNT)]


class Player(Struct, frozen=True, forbid_unknown_fields=True):
    """A player at one tick. Ask the world again after each step."""

    name: str
    id: Annotated[int, Meta(ge=PLAYER_IDS.start, lt=PLAYER_IDS.stop)]
    position: Vec3  # feet
    yaw: float  # degrees to the right of -Z, from -180 to 180
    pitch: float  # degrees up, from -90 to 90
    home: Vec3  # where a fall off the level ends
    home_yaw: float
    velocity: Vec3 = (0.0, 0.0, 0.0)  # metres a second
    ground_y: float | None = None  # the height of the point stood on; None in the air
    next_shot: Count = 0  # the first tick at which the weapon is ready
    color: Amount = 0  # the lowest number that no other player had on joining
    health: Amount = 100  # 0 is dead
    ammo: Amount | None = None  # None where it is not counted
    keys: tuple[int, ...] = ()  # entity ids, in the order taken
    score: Annotated[int, Meta(ge=-MAX_AMOUNT, le=MAX_AMOUNT)] = 0  # in this round
    deaths: Count = 0
    wins: Count = 0
    stride: float = 0.0  # how far through a pair of steps, from 0 to 1
    shot_at: Tick = NEVER
    hit_at: Tick = NEVER  # the last shot that hit a player
    hurt_at: Tick = NEVER
    died_at: Tick = NEVER
    safe_until: Count = 0  # shots do no harm before this tick
    using: bool = False  # `use` was held in the last tick
    inside: tuple[int, ...] = ()  # ids of the triggers and goals that the body is in
    notice: str = ""
    notice_until: Count = 0
    mind: Mind | None = None  # a bot's

    @property
    def eye(self) -> Vec3:
        x, y, z = self.position
        return x, y + EYE_HEIGHT_M, z

    @property
    def aim(self) -> Vec3:
        """The unit direction of view."""
        (sin_yaw, cos_yaw), (sin_pitch, cos_pitch) = sin_cos(self.yaw), sin_cos(self.pitch)
        return sin_yaw * cos_pitch, sin_pitch, -cos_yaw * cos_pitch

    @property
    def on_ground(self) -> bool:
        return self.ground_y is not None

    @property
    def alive(self) -> bool:
        return self.health > 0

    @property
    def bot(self) -> bool:
        return self.mind is not None


class Door(Struct, frozen=True, forbid_unknown_fields=True):
    """A door, lift or switch that is not at rest."""

    id: int
    travel: Count = 0  # ticks of sliding from rest
    hold: Count = 0  # ticks until it starts back
    latched: bool = False  # it stays out until it is set off again


class Mark(Struct, frozen=True, array_like=True):
    """A bullet mark."""

    id: int  # of the node or entity that it is on
    position: Vec3
    normal: Vec3  # unit, on the side that was shot


class Hole(Struct, frozen=True, array_like=True):
    """A sphere carved out of the splats."""

    centre: Vec3
    radius: float
    floor: float  # the height of the lowest point that is carved

    def depths(self, x: Array, y: Array, z: Array) -> Array:
        """How far inside it each point is. Its floor is a shallow bowl, which spares a slope."""
        dx, dy, dz = x - self.centre[0], y - self.centre[1], z - self.centre[2]
        level = dx * dx + dz * dz
        over = y - self.floor - BOWL_RISE * np.sqrt(level)
        return np.asarray(np.minimum(self.radius - np.sqrt(level + dy * dy), over))


class News(Struct, frozen=True, array_like=True):
    tick: Count
    text: str


Places = tuple[tuple[int, Vec3], ...]  # the id and feet of each living player


class State(Struct, frozen=True, forbid_unknown_fields=True):
    seed: int
    tick: Count = 0
    joins: Count = 0  # how many players have ever joined
    players: tuple[Player, ...] = ()  # in the order of joining
    away: tuple[Player, ...] = ()  # parked, oldest first
    trail: tuple[Places, ...] = ()  # before each of the last ticks, oldest first
    broken: tuple[int, ...] = ()  # ids of lamps, props and walls, ascending
    damage: tuple[tuple[int, Amount], ...] = ()  # (id, damage) of what is hit but whole, by id
    dark: tuple[int, ...] = ()  # ids of lamps that are switched off, ascending
    doors: tuple[Door, ...] = ()  # by id
    unlocked: tuple[int, ...] = ()  # ids of doors, ascending
    taken: tuple[tuple[int, Count], ...] = ()  # (a pickup's id, the tick of its return), by id
    spent: tuple[int, ...] = ()  # ids of what works once and has, ascending
    marks: tuple[bytes, ...] = ()  # pages of `marks.RECORD`, where they are with all at rest
    round: Count = 0
    winner: str | None = None  # between rounds
    won_at: Tick = NEVER
    news: tuple[News, ...] = ()
    draws: Count = 0  # random numbers used
    rules: str | None = None  # the name of the rules file that it is played with
    memory: bytes = b""  # those rules' own state, in MessagePack
    holes: tuple[Hole, ...] | UnsetType = UNSET  # oldest first. Unset adds nothing to a digest


class EntityState(Struct, frozen=True):
    """An entity of the level at one tick."""

    name: str
    kind: str
    id: int
    broken: bool
    open: bool  # from the use of a door, lift or switch until it starts back
    openness: float  # the share of its slide that it has moved
    health: int = 0  # what is left of a breakable prop's or wall's
    gone: bool = False  # broken away, or taken
    locked: bool = False
    lit: bool = False
