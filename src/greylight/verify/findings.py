"""What the checks have found so far, and the pictures that show it."""

import math
from dataclasses import dataclass, field

from greylight.arrays import Array
from greylight.verify.claims import CLAIMS
from greylight.verify.pictures import web_picture
from greylight.verify.record import Check, Unchecked


@dataclass(frozen=True)
class Map:
    picture: str  # as `web_picture` gives it
    title: str
    top: str = ""  # what the hot end of its scale means, if it is a heat map


@dataclass(frozen=True)
class Exhibit:
    """Two pictures for a slider, and maps of their errors."""

    group: str
    title: str
    labels: tuple[str, str]
    pictures: tuple[str, str]
    maps: tuple[Map, ...]


@dataclass
class Findings:
    checks: dict[str, Check] = field(default_factory=dict)
    unchecked: dict[str, Unchecked] = field(default_factory=dict)
    exhibits: list[Exhibit] = field(default_factory=list)
    series: dict[str, list[float | None]] = field(default_factory=dict)

    def judge(self, name: str, value: float, limit: float, decibels: bool = False) -> None:
        """Judging a name again keeps the worse value. `decibels` overrides the claim's unit."""
        _, unit, at_least = CLAIMS[name]
        unit, at_least = ("dB", True) if decibels else (unit, at_least)
        value, limit = _rounded(value), _rounded(limit)
        if earlier := self.checks.get(name):
            if earlier.value is None:
                return
            value = (min if at_least else max)(value, earlier.value)  # a NaN stays
        finite = math.isfinite(value)
        passed = finite and (value >= limit if at_least else value <= limit)
        self.checks[name] = Check(name, passed, value if finite else None, limit, unit, at_least)
        self.unchecked.pop(name, None)

    def has_failed(self, name: str) -> bool:
        return name in self.checks and not self.checks[name].passed

    def skip(self, name: str, why: str) -> None:
        if name not in self.checks:
            self.unchecked.setdefault(name, Unchecked(name, why))

    def show(self, group: str, title: str, pair: dict[str, Array], *maps: Map) -> None:
        """`pair` is the left picture and the right, by their labels."""
        (left, first), (right, second) = pair.items()
        pictures = web_picture(first), web_picture(second)
        self.exhibits.append(Exhibit(group, title, (left, right), pictures, maps))


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")
