"""All that can be done to a world from outside. Done again in order, they rebuild it."""

from collections.abc import Mapping
from dataclasses import dataclass

from greylight.arrays import Vec3
from greylight.level.value import Level
from greylight.world.inputs import Input


@dataclass(frozen=True, slots=True)
class Joined:
    name: str
    at: Vec3 | None = None
    toward: Vec3 | None = None
    bot: bool = False


@dataclass(frozen=True, slots=True)
class Left:
    name: str
    park: bool = False


@dataclass(frozen=True, slots=True)
class Stepped:
    inputs: Mapping[str, Input]  # as given to `step`
    bot_inputs: Mapping[str, Input]  # what the other bots chose


@dataclass(frozen=True, slots=True)
class Moved:
    name: str
    at: Vec3
    yaw: float


@dataclass(frozen=True, slots=True)
class Edited:
    level: Level


Change = Joined | Left | Stepped | Moved | Edited
