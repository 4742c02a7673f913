"""What a tick publishes for drawing: an immutable copy of all that shows."""

from dataclasses import dataclass

from greylight.arrays import Vec3
from greylight.world.state import NEVER, Hole


@dataclass(frozen=True, slots=True)
class PlayerPose:
    name: str
    id: int
    position: Vec3  # feet
    eye: Vec3
    yaw: float
    pitch: float

    # What others see.
    color: int = 0  # counts up from 0: the lowest that no other player has
    velocity: Vec3 = (0.0, 0.0, 0.0)
    on_ground: bool = True
    stride: float = 0.0  # how far through a pair of steps, from 0 to 1
    alive: bool = True
    shot_at: int = NEVER  # ticks of the last shot, wound and death
    hurt_at: int = NEVER
    died_at: int = NEVER
    score: int = 0
    deaths: int = 0

    # What only the player's own HUD shows.
    health: int = 100
    ammo: int | None = None  # None where it is not counted
    keys: tuple[Vec3, ...] = ()  # the linear colour of each key held
    hit_at: int = NEVER  # the tick of the last shot that hit a player
    prompt: str = ""  # what `use` would do now, such as "open"
    notice: str = ""  # a passing message for this player


@dataclass(frozen=True)
class Snapshot:
    tick: int = 0
    broken: frozenset[int] = frozenset()  # lamps that give no light: broken, or switched off
    openness: tuple[tuple[int, float], ...] = ()  # (id, share of its slide) for each not at rest
    players: tuple[PlayerPose, ...] = ()
    marks: tuple[bytes, ...] = ()  # pages that `world.marks.shown` reads; only the last one grows
    gone: frozenset[int] = frozenset()  # broken props and walls, taken pickups and keys
    news: tuple[str, ...] = ()  # what has just happened, oldest first
    winner: str | None = None  # between rounds
    goal: str = ""  # how to win, in a few words
    holes: tuple[Hole, ...] = ()  # carved in splats, oldest first
