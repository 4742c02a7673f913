"""What a designer asked for. All that it leaves open is left to the seed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wanted:
    """A room that was asked for by name."""

    role: str  # a key of `catalogue.ROLES`
    name: str
    scale: float = 1.0
    gate: str | None = None  # "locked" or "secret"
    headroom: float = 1.0


@dataclass(frozen=True)
class Coat:
    """Words for the material generator, and what they are for."""

    words: str
    on: str | None = None  # "wall", "floor", "ceiling" or "pillar"; None is all of them
    room: str | None = None  # a `Wanted.name`; None is every room
    has_kind: bool = False  # it names a material, and so replaces the theme's
    has_colour: bool = False


@dataclass(frozen=True)
class Brief:
    theme: str | None = None  # a key of `catalogue.THEMES`
    mood: str | None = None  # a key of `catalogue.MOODS`
    is_rainy: bool = False
    rooms: int | None = None
    extent: float = 1.0  # times the usual number of rooms, if none is given
    scale: float = 1.0  # of each room's plan
    headroom: float = 1.0
    wanted: tuple[Wanted, ...] = ()
    locks: int | None = None
    lifts: int | None = None
    spawns: int | None = None
    having: frozenset[str] = frozenset()  # features that must be there
    without: frozenset[str] = frozenset()  # features and roles that must not
    coats: tuple[Coat, ...] = ()
