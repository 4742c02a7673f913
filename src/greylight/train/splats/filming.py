"""A level as a source: views in the neural look, and samples of their exact depth."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.capture.easel import Easel
from greylight.cluster.pool import Pool
from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.light.rain import FALL_TICKS
from greylight.scene.camera import Camera
from greylight.scene.snapshot import Snapshot
from greylight.train.splats.config import Config
from greylight.train.splats.source import Footage
from greylight.train.splats.standpoints import standpoints
from greylight.train.splats.surfels import Samples, surfels
from greylight.train.splats.views import Pinhole, Progress, View
from greylight.train.stored import read_arrays, write_arrays
from greylight.world.navigation.zones import obstacles

HELD_OUT = 32
DRAWING_SHARE = 0.2  # of the time, when the number of views is left open
LEAST_VIEWS, USUAL_VIEWS = 24, 600  # the usual serve a run that counts steps
MOST_VIEWS, MOST_PIXELS = 3_000, 600_000_000  # all are held in memory
SAMPLES_A_VIEW = 6_400
SKY_AT = 8.0  # times the reach of the level: far enough to move little as one walks
_PARTS = ("pixels", "places", "depths", "normals")
_DONE = "complete.npz"


@dataclass(frozen=True)
class LevelSource:
    level: Level
    style: str | None
    warn: Callable[[str], None]
    options: object = None  # with which the level was loaded
    pool: Pool = field(default_factory=Pool)

    @property
    def files(self) -> list[Path]:
        styles = [Path(name) for name in (self.style, self.level.style) if name]
        return [*self.level.files, *(path for path in styles if path.is_file())]

    @property
    def settings(self) -> object:
        return self.style, self.options

    def footage(self, config: Config, store: Path, progress: Progress) -> Footage:
        level, size = self.level, config.size
        held_rng, rng = (np.random.default_rng([config.seed, stream]) for stream in (0, 1))
        cameras = list(islice(standpoints(level, held_rng), config.held_out or HELD_OUT))
        first, further = len(cameras), standpoints(level, rng, cameras.copy())
        # Doors are open, as the navigation mesh has them.
        doors = tuple((e.id, 1.0) for e in obstacles(level) if e.kind == "door")
        gone = frozenset(entity.id for entity in level.entities if entity.vanishes)

        def orders() -> Iterator[tuple[Path, tuple[Snapshot, Camera]]]:
            for number in view_numbers(config, first, store, progress):
                if number >= first:
                    cameras.append(next(further))
                if not (path := store / f"{number}.npz").exists():
                    tick = number % FALL_TICKS  # rain falls on, so no drop is learned
                    yield path, (Snapshot(tick, openness=doors, gone=gone), cameras[number])

        easel = Easel(level, size, style=self.style)
        with closing(easel), self.pool.write(partial(_shoot, easel, level.name), orders()) as told:
            for warning in dict.fromkeys(text for news in told for text in news):
                self.warn(warning)
        write_arrays(store / _DONE)
        shots = [
            (Pinhole.of(camera, size), read_arrays(store / f"{number}.npz", _PARTS))
            for number, camera in enumerate(cameras)
        ]
        views = [View(camera, parts[0]) for camera, parts in shots]
        return Footage(
            views[first:], views[:first], lambda n: surfels(_samples(shots[first:]), n), True
        )


def view_numbers(config: Config, held_out: int, store: Path, progress: Progress) -> Iterator[int]:
    """Of the views: as many as were asked for, or as there is time for."""
    most = min(MOST_VIEWS, MOST_PIXELS // (config.size[0] * config.size[1]))
    wanted = config.views or (min(USUAL_VIEWS, most) if config.steps else None)
    begun = time.monotonic()
    for number in count():
        taught, share = number - held_out, (time.monotonic() - begun) / config.seconds
        share = min(max(share / DRAWING_SHARE, taught / most), taught / LEAST_VIEWS)
        share = number / (held_out + wanted) if wanted else max(share, 0.0)
        progress("Drawing views", min(share, 1.0))
        is_enough = share >= 1 or ((store / _DONE).exists() and taught >= LEAST_VIEWS)
        if is_enough and not (store / f"{number}.npz").exists():
            return
        yield number


def _shoot(easel: Easel, name: str, path: Path, view: tuple[Snapshot, Camera]) -> list[str]:
    """Writes one view, and returns any warnings."""
    frame = easel.renderer().draw(*view)
    if frame.look != "neural":
        raise GreylightError(f"{name}: {easel.renderer().warnings[-1]}")
    height, width = frame.depth.shape
    stride = max(round((height * width / SAMPLES_A_VIEW) ** 0.5), 1)
    rows, columns = np.mgrid[stride // 2 : height : stride, stride // 2 : width : stride]
    rows, columns = rows.ravel(), columns.ravel()
    pixels = np.dstack([frame.image, np.full((height, width), 255, np.uint8)])
    places = np.array([columns, rows], np.int16)
    parts = pixels, places, frame.depth[rows, columns], frame.normal[rows, columns]
    write_arrays(path, **dict(zip(_PARTS, parts, strict=True)))
    return easel.news()


def _samples(shots: list[tuple[Pinhole, list[Array]]]) -> Samples:
    """The sky becomes a sphere far outside the level."""
    eyes = np.array([camera.eye for camera, _ in shots])
    furthest = max(depths[np.isfinite(depths)].max(initial=1.0) for _, (*_, depths, _) in shots)
    sky_m = SKY_AT * max(furthest, np.linalg.norm(np.ptp(eyes, axis=0)))
    parts = []
    for camera, (pixels, (columns, rows), depths, normals) in shots:
        rays, is_sky = camera.rays(columns, rows), ~np.isfinite(depths)[:, None]
        ways = rays / np.linalg.norm(rays, axis=1, keepdims=True)
        solid = camera.eye + rays * np.where(is_sky, 0, depths[:, None])
        positions = np.where(is_sky, eyes.mean(axis=0) + ways * sky_m, solid)
        colors = pixels[rows, columns, :3] / 255
        parts.append(np.hstack([positions, np.where(is_sky, -ways, normals), colors], dtype="f4"))
    return Samples(*np.hsplit(np.vstack(parts), 3))
