"""Photographs that each have a 3×4 projection matrix beside them: `07.jpg` and `07_P.txt`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.linalg import rq

from greylight.errors import GreylightError
from greylight.files import in_any_case, read_bytes
from greylight.limits import MAX_TEXT_BYTES
from greylight.train.splats.photos.lenses import Lens
from greylight.train.splats.photos.pictures import size_of
from greylight.train.splats.photos.shots import Poses, Shot, checked_shot

ENDING = "_P.txt"
_SUFFIXES = (".jpg", ".jpeg", ".png", "._c.png", ".webp", ".tif", ".tiff")
_OFF_CENTRE = 0.1  # the most that a principal point strays, as a share of its distance from an edge


def read_matrices(folder: Path, warn: Callable[[str], None]) -> Poses:
    files = sorted(folder.glob(f"*{ENDING}"))
    shots, factors = zip(*map(_shot, files), strict=True)
    if max(factors) > 1:
        warn(
            f"{folder}: by their principal points, the matrices are for pictures {max(factors)} "
            "times as large, so they were scaled to fit."
        )
    return Poses(folder, list(shots), files)


def _shot(path: Path) -> tuple[Shot, int]:
    """Also how many times its photograph has been reduced since."""
    names = (path.name.removesuffix(ENDING) + suffix for suffix in _SUFFIXES)
    photo = next(filter(None, (in_any_case(path.parent, name) for name in names)), None)
    if photo is None:
        raise GreylightError(f"{path}: no photograph has its name. Add that, or take this away.")
    try:
        words = read_bytes(path, MAX_TEXT_BYTES).decode("utf-8-sig").replace(",", " ").split()
        matrix = np.asarray_chkfinite(words, float).reshape(3, 4)
        eye = -np.linalg.solve(matrix[:, :3], matrix[:, 3])
        inner, rotation = rq(matrix[:, :3] * np.sign(np.linalg.det(matrix[:, :3])))
    except ValueError:
        raise GreylightError(
            f"{path}: this is not a projection matrix. Give three rows of four numbers."
        ) from None
    signs = np.sign(np.diag(inner))
    (fx, _, cx), (_, fy, cy), _ = (inner * signs / abs(inner[2, 2])).tolist()
    width, height = size_of(photo)
    ratios = np.array([2 * cx / width, 2 * cy / height])
    factor = max(round(ratios.mean()), 1)
    factor = factor if np.abs(ratios / factor - 1).max() < _OFF_CENTRE else 1
    lens = Lens((width * factor, height * factor), (fx, fy), (cx + 0.5, cy + 0.5))
    return checked_shot(photo, eye, rotation * signs[:, None], lens, str(path)), factor
