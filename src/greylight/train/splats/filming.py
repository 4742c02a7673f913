"""A level as a source: views in the neural look, and samples of their exact depth."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.light.rain import FALL_TICKS
from greylight.looks.renderer import Renderer
from greylight.scene.camera import Camera
from greylight.scene.snapshot import Snapshot
from greylight.train.splats.config import Config
from greylight.train.splats.source import Footage
from greylight.train.splats.standpoints import standpoints
from greylight.train.splats.stored import read_arrays, write_arrays
from greylight.train.splats.surfels import Samples, surfels
from greylight.train.splats.views import Pinhole, Progress, View
from greylight.world.navigation.zones import obstacles

HELD_OUT = 32
DRAWING_SHARE = 0.2  # of the time, when the number of views is left open
LEAST_VIEWS, USUAL_VIEWS = 24, 600  # the usual serve a run that counts steps
MOST_VIEWS, MOST_PIXELS = 3_000, 600_000_000  # all are held in memory
SAMPLES_A_VIEW = 6_400
SKY_AT = 8.0  # times the reach of the level: far enough to move little as one walks
_PARTS = ("pixels", "places", "depths", "normals")


@dataclass(frozen=True)
class LevelSource:
    level: Level
    style: str | None
    warn: Callable[[str], None]
    options: object = None  # with which the level was loaded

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
        held_out = list(islice(standpoints(level, held_rng), config.held_out or HELD_OUT))
        wanted = config.views or (USUAL_VIEWS if config.steps else None)
        done, shots, begun, spent = store / "complete.npz", [], time.monotonic(), 0.0
        most = min(MOST_VIEWS, MOST_PIXELS // (size[0] * size[1]))
        cameras = standpoints(level, rng, held_out)
        with Renderer(level, size, style=self.style) as renderer:
            for number in count():
                taught, path = number - len(held_out), store / f"{number}.npz"
                share = spent / (DRAWING_SHARE * config.seconds)
                share = min(max(share, taught / most), taught / LEAST_VIEWS)
                share = number / (len(held_out) + wanted) if wanted else max(share, 0.0)
                progress("Drawing views", min(share, 1.0))
                if not path.exists() and (share >= 1 or (done.exists() and taught >= LEAST_VIEWS)):
                    break
                camera = held_out[number] if taught < 0 else next(cameras)
                if not path.exists():
                    write_arrays(path, **self._shot(renderer, camera, number))
                shots.append((Pinhole.of(camera, size), read_arrays(path, _PARTS)))
                spent = time.monotonic() - begun
            for warning in renderer.warnings:
                self.warn(warning)
        write_arrays(done)
        views = [View(camera, parts[0]) for camera, parts in shots]
        first = len(held_out)
        return Footage(
            views[first:], views[:first], lambda n: surfels(_samples(shots[first:]), n), True
        )

    def _shot(self, renderer: Renderer, camera: Camera, number: int) -> dict[str, Array]:
        """Doors are open, as the navigation mesh has them. Rain falls on, so no drop is learned."""
        doors = tuple((e.id, 1.0) for e in obstacles(self.level) if e.kind == "door")
        gone = frozenset(entity.id for entity in self.level.entities if entity.vanishes)
        frame = renderer.draw(Snapshot(number % FALL_TICKS, openness=doors, gone=gone), camera)
        if frame.look != "neural":
            raise GreylightError(f"{self.level.name}: {renderer.warnings[-1]}")
        height, width = frame.depth.shape
        stride = max(round((height * width / SAMPLES_A_VIEW) ** 0.5), 1)
        rows, columns = np.mgrid[stride // 2 : height : stride, stride // 2 : width : stride]
        rows, columns = rows.ravel(), columns.ravel()
        pixels = np.dstack([frame.image, np.full((height, width), 255, np.uint8)])
        places = np.array([columns, rows], np.int16)
        parts = pixels, places, frame.depth[rows, columns], frame.normal[rows, columns]
        return dict(zip(_PARTS, parts, strict=True))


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
