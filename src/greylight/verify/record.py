"""`report.json`: what a run found, and all that a later run needs of it as a baseline."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.files import read_bytes

FORMAT = 1
FILE_NAME = "report.json"
MOST_BYTES = 64 * 2**20  # a real one is 2 or 3 MB, nearly all of it pictures
MOST_VIEWS = 64

Amount = Annotated[float, Meta(ge=0, le=1e12)]
Measure = Annotated[float, Meta(ge=-1e12, le=1e12)]  # a later run makes its limits from these


def amount(value: float | None, unit: str = "") -> str:
    """As people read it, to three figures."""
    if value is None:
        return "not finite"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"
    return f"{number}{'' if unit in ('', '%', '×') else ' '}{unit}"


class Check(Struct, frozen=True):
    name: str
    passed: bool
    value: Measure | None  # None if the measure was not finite, which fails
    limit: float
    unit: str = ""
    at_least: bool = False

    def bound(self) -> str:
        return f"{'at least' if self.at_least else 'at most'} {amount(self.limit)}"


class Unchecked(Struct, frozen=True):
    name: str
    why: str


class Setup(Struct, frozen=True):
    level: str
    look: str
    style: str
    size: tuple[int, int]
    frames: int
    path: str  # a digest of the cameras


class Costs(Struct, frozen=True):
    machine: str
    frame_ms: Amount  # medians
    cpu_ms: Amount  # of all threads
    stage_ms: dict[str, float]
    memory_mb: Amount  # the most that was resident
    has_gpu: bool = False


class View(Struct, frozen=True):
    """A stop on the path, with enough to draw it again."""

    frame: int
    position: Vec3
    target: Vec3
    tick: Annotated[int, Meta(ge=0, le=2**31)]
    openness: dict[str, Annotated[float, Meta(ge=0, le=1)]]  # by the entity's name
    broken: list[str]
    gone: list[str]
    png: bytes


class Record(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    greylight: str
    passed: bool
    setup: Setup
    checks: list[Check]
    unchecked: list[Unchecked] = []
    warnings: list[str] = []
    costs: Costs | None = None
    series: dict[str, list[Amount | None]] = {}  # a value for each frame, or None
    views: Annotated[list[View], Meta(max_length=MOST_VIEWS)] = []

    def value(self, name: str) -> float | None:
        return next((check.value for check in self.checks if check.name == name), None)

    def tally(self) -> str:
        passed = sum(check.passed for check in self.checks)
        failed = len(self.checks) - passed
        return f"{passed} passed, {failed} failed, {len(self.unchecked)} not checked"


class _Versioned(Struct):
    format: Annotated[int, Meta(ge=1)]


def encoded(record: Record) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"


def read_record(path: Path) -> Record:
    data = read_bytes(path, MOST_BYTES).removeprefix(b"\xef\xbb\xbf")
    try:
        if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
            raise GreylightError(
                f"{path}: is in format {version}, and this release reads up to {FORMAT}. "
                "Upgrade Greylight."
            )
        return msgspec.json.decode(data, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise GreylightError(
            f"{path}: is not a report: {error}. Give a {FILE_NAME} that `greylight verify` wrote."
        ) from None
