"""Posed photographs as a source, turned so that +Y is up."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.splats.formats.axes import axis_named
from greylight.splats.value import Splats
from greylight.train.splats.config import Config
from greylight.train.splats.photos import colmap, matrices, nerfstudio
from greylight.train.splats.photos.bearings import subject_distance, turn_up, way_up
from greylight.train.splats.photos.pictures import view_of
from greylight.train.splats.photos.shots import Poses
from greylight.train.splats.photos.sweep import swept_points
from greylight.train.splats.source import Footage
from greylight.train.splats.views import Progress, View

LEAST_TAUGHT, LEAST_POINTS = 2, 50
HELD_OUT_EVERY = 8
NEAR_SHARE = 0.03  # of the subject's distance, as poses come in no particular unit
POINT_OPACITY, POINT_SPREAD = 0.5, 0.7  # the second is of the distance to its neighbours


def holds_poses(path: Path) -> bool:
    """Whether a source is meant as photographs, and not as a level."""
    return path.is_dir() or path.suffix.lower() in (".json", ".bin", ".txt")


def read_poses(path: Path, warn: Callable[[str], None]) -> Poses:
    """From a folder, or from one of the files of poses in it."""
    if not path.exists():
        raise GreylightError(f"{path}: no such file. Check the path.")
    folder = path if path.is_dir() else path.parent
    named = [folder / name for name in nerfstudio.NAMES] if path.is_dir() else [path]
    for file in named:
        if file.suffix.lower() == ".json" and file.is_file():
            return nerfstudio.read_transforms(file)
    if cameras := colmap.find_model(folder):
        return colmap.read_colmap(cameras)
    if any(folder.glob(f"*{matrices.ENDING}")):
        return matrices.read_matrices(folder, warn)
    raise GreylightError(
        f"{path}: there is no COLMAP model, transforms.json or *{matrices.ENDING} here.\n"
        "Pose the photographs first, with COLMAP or `ns-process-data`."
    )


@dataclass(frozen=True)
class PhotoSource:
    poses: Poses
    up: str | None = None  # the poses' own axis; by default it is found from the cameras
    scale: float = 1.0  # metres in their unit

    @property
    def files(self) -> list[Path]:
        return [*self.poses.files, *(shot.path for shot in self.poses.shots)]

    @property
    def settings(self) -> object:
        return self.up, self.scale

    def footage(self, config: Config, store: Path, progress: Progress) -> Footage:
        shots, where = sorted(self.poses.shots, key=lambda shot: shot.path), self.poses.path
        held = list(range(0, len(shots), HELD_OUT_EVERY))
        if config.held_out:
            held = [k * len(shots) // config.held_out for k in range(config.held_out)]
        if len(shots) - len(held) < LEAST_TAUGHT:
            raise GreylightError(
                f"{where}: of {len(shots)} posed photographs, {len(held)} would be held out. "
                f"Training needs {LEAST_TAUGHT} more than that."
            )
        turn, views = turn_up(self._way_up()), list[View]()
        for shot in shots:
            progress("Reading photographs", len(views) / len(shots))
            turned = replace(
                shot, eye=turn @ shot.eye * self.scale, rotation=shot.rotation @ turn.T
            )
            views.append(view_of(turned, config.size[0] * config.size[1]))
        distance = subject_distance([view.camera for view in views])
        if distance < 1e-9:
            raise GreylightError(f"{where}: all were taken from one place. Move between them.")
        views = [View(v.camera._replace(near=NEAR_SHARE * distance), v.pixels) for v in views]
        taught = [view for index, view in enumerate(views) if index not in held]

        def start(most: int) -> Splats:
            points = np.zeros((0, 6)) if self.poses.points is None else self.poses.points
            points = points[(np.abs(points) < 1e12).all(axis=1)]
            points[:, :3] = points[:, :3] @ turn.T * self.scale
            if len(points) < LEAST_POINTS:
                points = swept_points(taught, distance, progress)
            if len(points) < LEAST_POINTS:
                raise GreylightError(
                    f"{where}: the photographs are all but transparent. Check them."
                )
            return _balls(points, most, distance)

        return Footage(taught, [views[index] for index in held], start)

    def _way_up(self) -> Array:
        if self.up is None:
            return way_up(np.array([shot.rotation for shot in self.poses.shots]))
        name = axis_named(self.up, self.poses.path)
        return np.eye(3)["xyz".index(name[-1])] * (-1 if "-" in name else 1)


def _balls(points: Array, most: int, distance: float) -> Splats:
    points = points[np.sort(np.random.default_rng(0).permutation(len(points))[:most])]
    tree = KDTree(points[:, :3])
    apart = tree.query(points[:, :3], 4)[0][:, 1:].mean(axis=1)
    sizes = np.clip(POINT_SPREAD * apart, 1e-4 * distance, 0.1 * distance)
    count = len(points)
    return Splats(
        points[:, :3], sizes[:, None].repeat(3, axis=1), np.tile([1, 0, 0, 0], (count, 1)),
        np.full(count, POINT_OPACITY), points[:, 3:], np.zeros((count, 0, 3)),
    )[tree.indices]  # fmt: skip
