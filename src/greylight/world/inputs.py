"""What a player asks for in one tick."""

from dataclasses import dataclass
from math import isfinite

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.limits import MAX_COORDINATE_M
from greylight.world.state import MAX_LAG_TICKS

_LIMITS = {"forward": 1.0, "strafe": 1.0, "turn": 360.0, "pitch": 180.0}


@dataclass(frozen=True, slots=True)
class Input:
    """Numbers are clamped to their range; NaN and infinity are refused."""

    forward: float = 0.0  # -1 to 1
    strafe: float = 0.0  # -1 to 1, to the right
    turn: float = 0.0  # degrees to the right this tick, up to 360 either way
    pitch: float = 0.0  # degrees up this tick, up to 180 either way
    jump: bool = False
    fire: bool = False
    use: bool = False
    lag: int = 0  # a shot meets other players where they were this many ticks ago, up to 32

    def __post_init__(self) -> None:
        if not self._is_clean():
            self._clean()

    def _is_clean(self) -> bool:
        """The usual case, kept quick because every bot makes an input every tick."""
        forward, strafe, turn, pitch = self.forward, self.strafe, self.turn, self.pitch
        return (
            type(forward) is type(strafe) is type(turn) is type(pitch) is float
            and type(self.jump) is type(self.fire) is type(self.use) is bool
            and type(self.lag) is int
            and -1.0 <= forward <= 1.0
            and -1.0 <= strafe <= 1.0
            and -360.0 <= turn <= 360.0
            and -180.0 <= pitch <= 180.0
            and 0 <= self.lag <= MAX_LAG_TICKS
        )

    def _clean(self) -> None:
        if (lag := _finite(self.lag)) is None:
            raise GreylightError(f"The input's lag is {self.lag!r}. Give a number of ticks.")
        object.__setattr__(self, "lag", int(min(max(lag, 0), MAX_LAG_TICKS)))
        for name, limit in _LIMITS.items():
            value = getattr(self, name)
            number = _finite(value)
            if number is None:
                raise GreylightError(f"The input's {name} is {value!r}. Give a finite number.")
            object.__setattr__(self, name, min(max(number, -limit), limit))
        for name in ("jump", "fire", "use"):
            value = getattr(self, name)
            if _finite(value) is None:
                raise GreylightError(f"The input's {name} is {value!r}. Give True or False.")
            object.__setattr__(self, name, bool(value))


def checked_point(name: str, value: Vec3) -> Vec3:
    """A point that a caller gave, as three plain floats."""
    try:
        x, y, z = (_finite(part) for part in value)
    except (TypeError, ValueError):
        raise GreylightError(f"`{name}` is {value!r}. Give (x, y, z).") from None
    if x is None or y is None or z is None or max(abs(x), abs(y), abs(z)) > 2 * MAX_COORDINATE_M:
        raise GreylightError(f"`{name}` is {value!r}. Give finite metres, near the level.")
    return x, y, z


def _finite(value: float) -> float | None:
    try:
        return float(value) if isfinite(value) else None
    except (TypeError, OverflowError):
        return None
