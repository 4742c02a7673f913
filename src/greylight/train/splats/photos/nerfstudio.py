"""`transforms.json`, as nerfstudio, Instant NGP and the first NeRF scenes write it."""

import codecs
import math
from pathlib import Path

import msgspec
import numpy as np

from greylight.errors import GreylightError
from greylight.files import beside, read_bytes
from greylight.limits import MAX_TEXT_BYTES
from greylight.splats.files import read_splats
from greylight.train.splats.photos.lenses import TERMS, Lens, parameters_of
from greylight.train.splats.photos.pictures import size_of
from greylight.train.splats.photos.shots import Poses, Shot, checked_shot

NAMES = ("transforms.json", "transforms_train.json")
Row = tuple[float, float, float, float]


class _Camera(msgspec.Struct, kw_only=True):
    """At the top of the file, or in a frame, which then wins."""

    camera_model: str | None = None
    is_fisheye: bool | None = None
    camera_angle_x: float | None = None
    fl_x: float | None = None
    fl_y: float | None = None
    cx: float | None = None
    cy: float | None = None
    w: float | None = None
    h: float | None = None
    k1: float | None = None
    k2: float | None = None
    k3: float | None = None
    k4: float | None = None
    p1: float | None = None
    p2: float | None = None


class _Frame(_Camera):
    file_path: str
    transform_matrix: list[Row]  # to the world, of a camera that looks along -Z with +Y up


class _File(_Camera):
    frames: list[_Frame]
    ply_file_path: str | None = None


def read_transforms(path: Path) -> Poses:
    data = read_bytes(path, MAX_TEXT_BYTES).removeprefix(codecs.BOM_UTF8)
    try:
        file = msgspec.json.decode(data, type=_File, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise GreylightError(f"{path}: {error}. Give nerfstudio's transforms.json.") from None
    shots = [_shot(path, file, frame) for frame in file.frames]
    ply = beside(path.parent, file.ply_file_path or "", str(path))
    if not ply.is_file():
        return Poses(path, shots, [path])
    points = read_splats(ply, up="y").splats
    return Poses(path, shots, [path, ply], np.hstack([points.positions, points.colors]))


def _shot(path: Path, file: _File, frame: _Frame) -> Shot:
    photo = beside(path.parent, frame.file_path, str(path))
    if not photo.is_file() and Path(f"{photo}.png").is_file():
        photo = Path(f"{photo}.png")
    pairs = (
        (name, getattr(part, name)) for part in (file, frame) for name in _Camera.__struct_fields__
    )
    given = {name: value for name, value in pairs if value is not None}
    model, angle = given.get("camera_model", "OPENCV"), given.get("camera_angle_x", 0)
    parameters_of(model, str(path))
    if len(frame.transform_matrix) not in (3, 4) or not ("fl_x" in given or 0 < angle < math.pi):
        raise GreylightError(
            f"{path}: {frame.file_path} needs a 4×4 `transform_matrix`, and `fl_x` or "
            "`camera_angle_x`. Export the poses again."
        )
    width, height = (given["w"], given["h"]) if {"w", "h"} <= set(given) else size_of(photo)
    focal = given["fl_x"] if "fl_x" in given else width / 2 / math.tan(angle / 2)
    is_fisheye = "FISHEYE" in model or given.get("is_fisheye", False)
    if given.get("k4") and not is_fisheye:
        raise GreylightError(f"{path}: `k4` is read only for OPENCV_FISHEYE. Set `camera_model`.")
    lens = Lens(
        (width, height), (focal, given.get("fl_y", focal)),
        (given.get("cx", width / 2), given.get("cy", height / 2)),
        tuple(given.get(name, 0.0) for name in TERMS), is_fisheye,
    )  # fmt: skip
    matrix = np.array(frame.transform_matrix)
    return checked_shot(photo, matrix[:3, 3], (matrix[:3, :3] * (1, -1, -1)).T, lens, str(path))
