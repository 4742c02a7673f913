"""A splat file as a part of a level. The last few are kept, since each edit builds a level anew."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import named
from greylight.level.clouds.colliders import collider_of
from greylight.level.clouds.skin import SOLID_SIZE_M, WIDEST_M, bulk_bounds, is_vast, skin_of
from greylight.level.importing.options import ImportOptions
from greylight.level.value import Cloud, Level, Mesh, Node, Note
from greylight.limits import MAX_COORDINATE_M
from greylight.splats.files import read_splats
from greylight.splats.formats.sog import META
from greylight.splats.value import Splats

COLLIDER_SUFFIX = ".collider.glb"
ASTRAY_M = 1.0  # a typical splat so far from its collider shows that they do not belong together
_MOST_KEPT = 4_000_000  # splats in the placed copies of one scan

Stamp = tuple[Path, int, int]


@dataclass(frozen=True, eq=False)
class Scan:
    path: Path
    splats: Splats
    notes: tuple[Note, ...]
    files: tuple[Path, ...]
    _placed: dict[bytes, Splats] = field(default_factory=dict)

    @cached_property
    def skin(self) -> Mesh | None:
        return skin_of(self.splats)

    @cached_property
    def beyond(self) -> float:
        """The share of its splats that lie well outside that skin."""
        assert self.skin
        low, high = self.skin.positions.min(axis=0) - 1, self.skin.positions.max(axis=0) + 1
        positions = self.splats.positions
        return float(((positions < low) | (positions > high)).any(axis=1).mean())

    @cached_property
    def doubt(self) -> str | None:
        """What is wrong with that skin, to follow "The splats of NAME"."""
        smaller = "If they are in centimetres, try --scale 0.01."
        if self.skin is not None:
            size = " × ".join(map(str, SOLID_SIZE_M))
            is_cut = is_vast(self.splats)
            return f"are solid only in their middle {size} m. {smaller}" if is_cut else None
        if np.median(self.splats.scales.max(axis=1)) >= WIDEST_M:
            return f"are too wide to be solid. {smaller}"
        return "cover too little to be solid. Try --scale, or a collider."

    @cached_property
    def _reach_m(self) -> float:
        return float(np.abs(self.splats.bounds).max())

    def placed(self, turn: Array, at: Array) -> Splats:
        if self._reach_m + np.abs(at).max() > MAX_COORDINATE_M:
            raise GreylightError(
                f"{self.path}: it reaches over {MAX_COORDINATE_M / 1000:g} km from the origin. "
                "Give a smaller scale."
            )
        if not at.any() and (turn == np.eye(3)).all():
            return self.splats
        key = turn.tobytes() + at.tobytes()
        if key not in self._placed:
            if len(self._placed) * len(self.splats) > _MOST_KEPT:
                self._placed.clear()
            self._placed[key] = self.splats.placed(turn, 1.0, at)
        return self._placed[key]


def collider_beside(path: Path) -> Path:
    """Where a splat file's collider is looked for."""
    path = named(path).absolute()
    path = path.parent if path.name == META else path
    return path.with_name(path.stem + COLLIDER_SUFFIX)


def scan_of(path: Path, up: str | None, scale: float | None) -> Scan:
    return _scan(_stamp(path), up, scale)


def as_level(
    scan: Scan, name: str, id: int, turn: Array, at: Array, solid: bool, collider: Path | None
) -> Level:
    """One cloud, with its collider if it is `solid`."""
    cloud = Cloud(name, id, scan.placed(turn, at))
    files = tuple(file.absolute() for file in scan.files)
    level = Level(name, (), notes=scan.notes, files=files, clouds=(cloud,))
    if not solid:
        return level
    given = collider or collider_beside(scan.path)
    if collider or os.path.isfile(given):  # noqa: PTH113 (never raises)
        mesh, notes = _given(_stamp(given), scan)
        level = replace(level, files=(*level.files, given.absolute()))
    else:
        notes = (Note("warning", f"The splats of {name} {scan.doubt}"),) if scan.doubt else ()
        if scan.skin is None:
            return replace(level, notes=(*level.notes, *notes))
        mesh = scan.skin
        far = f" {scan.beyond:.0%} lie beyond it, as a backdrop." if scan.beyond >= 0.01 else ""
        notes += (Note("guessed", f"Collision for {name} is built from its splats.{far}"),)
    node = Node(f"splats:{name}", id, mesh, np.column_stack([turn, at]), visible=False)
    return replace(level, nodes=(node,), notes=(*level.notes, *notes))


def read_scan(path: Path, up: str | None, scale: float | None) -> Level:
    """A splat file as a whole level."""
    name = collider_beside(path).name.removesuffix(COLLIDER_SUFFIX)
    return as_level(scan_of(path, up, scale), name, 1, np.eye(3), np.zeros(3), True, None)


def shown_bounds(level: Level) -> Array | None:
    """(2, 3): of the level's triangles and the bulk of its splats."""
    points = np.concatenate([level.vertices, *(bulk_bounds(c.splats) for c in level.clouds)])
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else None


def hangs_under(level: Level, floor_y: float) -> bool:
    """Whether it is all splats, many under that floor and none on it, as when it is upside down."""
    if not level.clouds or len(level.triangles):
        return False
    over_m = np.concatenate([c.splats.positions[:, 1] for c in level.clouds]) - floor_y
    return bool((over_m > 0.5).mean() < 0.01 and (over_m < -0.5).mean() > 0.1)


def _stamp(path: Path) -> Stamp:
    whole = path.parent if path.name == META else path
    try:
        found = [file.stat() for file in (whole.iterdir() if whole.is_dir() else [whole])]
    except OSError:
        found = []  # its reader says why
    changed = max((status.st_mtime_ns for status in found), default=0)
    return path, changed, sum(status.st_size + status.st_ino for status in found)


@lru_cache(maxsize=8)
def _scan(stamp: Stamp, up: str | None, scale: float | None) -> Scan:
    reading = read_splats(stamp[0], up=up, scale=scale)
    notes = tuple(Note(*note) for note in reading.notes)
    return Scan(stamp[0], reading.splats, notes, reading.files)


@lru_cache(maxsize=8)
def _given(stamp: Stamp, scan: Scan) -> tuple[Mesh, tuple[Note, ...]]:
    from greylight.level.gltf.scene import read_gltf  # every level file imports this module

    path = stamp[0]
    mesh, apart_m, is_turned = collider_of(read_gltf(path, ImportOptions()), scan.splats.positions)
    notes = [Note("read", f"Collision is from {path.name}.")]
    if is_turned:
        notes.append(Note("guessed", f"{path.name} has Y down, so it is turned to fit its splats."))
    if apart_m > ASTRAY_M:
        text = f"{path.name} lies about {apart_m:.1f} m from its splats."
        notes.append(Note("warning", f"{text} Make it again, with the same scale and up axis."))
    return mesh, tuple(notes)
