"""A splat file as a part of a level. The last few are kept, since each edit builds a level anew."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.clouds.colliders import collider_of
from greylight.level.clouds.skin import core_bounds, skin_of
from greylight.level.gltf.scene import read_gltf
from greylight.level.importing import ImportOptions
from greylight.level.value import Cloud, Level, Mesh, Node, Note
from greylight.limits import MAX_COORDINATE_M
from greylight.splats.files import read_splats
from greylight.splats.formats.sog import META
from greylight.splats.value import Splats

COLLIDER_SUFFIX = ".collider.glb"
ASTRAY_M = 1.0  # a typical splat so far from its collider shows that they do not belong together
Stamp = tuple[Path, int, int]


@dataclass(frozen=True, eq=False)
class Scan:
    path: Path
    splats: Splats
    notes: tuple[Note, ...]
    _placed: dict[bytes, Splats] = field(default_factory=dict)

    @cached_property
    def skin(self) -> Mesh | None:
        return skin_of(self.splats)

    def placed(self, turn: Array, at: Array) -> Splats:
        if np.abs(self.splats.bounds).max() + np.abs(at).max() > MAX_COORDINATE_M:
            raise GreylightError(
                f"{self.path}: it reaches over {MAX_COORDINATE_M / 1000:g} km from the origin. "
                "Give a smaller scale."
            )
        if not at.any() and (turn == np.eye(3)).all():
            return self.splats
        key = turn.tobytes() + at.tobytes()
        if key not in self._placed:
            if len(self._placed) * len(self.splats) > 4_000_000:
                self._placed.clear()
            self._placed[key] = self.splats.placed(turn, 1.0, at)
        return self._placed[key]


def collider_beside(path: Path) -> Path:
    """Where a splat file's collider is looked for."""
    path = path.absolute()
    path = path.parent if path.name == META else path
    return path.with_name(path.stem + COLLIDER_SUFFIX)


def scan_of(path: Path, up: str | None, scale: float | None) -> Scan:
    return _scan(_stamp(path), up, scale)


def as_level(
    scan: Scan, name: str, id: int, turn: Array, at: Array, solid: bool, collider: Path | None
) -> Level:
    """One cloud, with its collider if it is `solid`."""
    cloud = Cloud(name, id, scan.placed(turn, at))
    file = scan.path / META if scan.path.is_dir() else scan.path
    level = Level(name, (), notes=scan.notes, files=(file.absolute(),), clouds=(cloud,))
    if not solid:
        return level
    given = collider or collider_beside(scan.path)
    if collider or os.path.isfile(given):  # noqa: PTH113 (never raises)
        mesh, notes = _given(_stamp(given), scan)
        level = replace(level, files=(*level.files, given.absolute()))
    elif skin := scan.skin:
        mesh, notes = skin, (Note("guessed", f"Collision for {name} is built from its splats."),)
    else:
        text = f"The splats of {name} cover too little to be solid. Try --scale, or a collider."
        return replace(level, notes=(*level.notes, Note("warning", text)))
    node = Node(f"splats:{name}", id, mesh, np.column_stack([turn, at]), visible=False)
    return replace(level, nodes=(node,), notes=(*level.notes, *notes))


def read_scan(path: Path, up: str | None, scale: float | None) -> Level:
    """A splat file as a whole level."""
    name = collider_beside(path).name.removesuffix(COLLIDER_SUFFIX)
    return as_level(scan_of(path, up, scale), name, 1, np.eye(3), np.zeros(3), True, None)


def shown_bounds(level: Level) -> Array | None:
    """(2, 3): of the level's triangles and the bulk of its splats."""
    cores = [core_bounds(c.splats.positions[:: len(c.splats) // 50_000 + 1]) for c in level.clouds]
    points = np.concatenate([level.vertices, *cores])
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else None


def _stamp(path: Path) -> Stamp:
    try:
        found = [file.stat() for file in (path.iterdir() if path.is_dir() else [path])]
    except OSError:
        found = []  # its reader says why
    changed = max((status.st_mtime_ns for status in found), default=0)
    return path, changed, sum(status.st_size + status.st_ino for status in found)


@lru_cache(maxsize=8)
def _scan(stamp: Stamp, up: str | None, scale: float | None) -> Scan:
    reading = read_splats(stamp[0], up=up, scale=scale)
    return Scan(stamp[0], reading.splats, tuple(Note(*note) for note in reading.notes))


@lru_cache(maxsize=8)
def _given(stamp: Stamp, scan: Scan) -> tuple[Mesh, tuple[Note, ...]]:
    path = stamp[0]
    mesh, apart_m, is_turned = collider_of(read_gltf(path, ImportOptions()), scan.splats.positions)
    notes = [Note("read", f"Collision is from {path.name}.")]
    if is_turned:
        notes.append(Note("guessed", f"{path.name} has Y down, so it is turned to fit its splats."))
    if apart_m > ASTRAY_M:
        text = f"{path.name} lies about {apart_m:.1f} m from its splats."
        notes.append(Note("warning", f"{text} Make it again, with the same scale and up axis."))
    return mesh, tuple(notes)
