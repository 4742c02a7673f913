"""COLMAP's sparse models, as text or binary."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.spatial.transform import Rotation

from greylight.errors import GreylightError
from greylight.files import beside, read_bytes
from greylight.limits import MAX_MESH_BYTES
from greylight.train.splats.photos.lenses import Lens, lens_of, parameters_of
from greylight.train.splats.photos.shots import Poses, checked_shot

Record = TypeVar("Record")
Image = tuple[list[float], int, str]  # a quaternion and a translation, its camera, and its name

_FOLDERS = (".", "sparse/0", "sparse", "colmap/sparse/0", "0")
_BY_NUMBER = (
    "SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "OPENCV_FISHEYE",
    "FULL_OPENCV", "FOV", "SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE", "THIN_PRISM_FISHEYE",
)  # fmt: skip


def find_model(folder: Path) -> Path | None:
    """Its file of cameras."""
    paths = (folder / inner / f"cameras.{end}" for inner in _FOLDERS for end in ("bin", "txt"))
    return next((path for path in paths if path.is_file()), None)


def read_colmap(cameras: Path) -> Poses:
    images, points = cameras.with_stem("images"), cameras.with_stem("points3D")
    lenses = dict(_records(cameras, _text_camera, _binary_camera))
    records, shots = _records(images, _text_image, _binary_image, 2), []
    folder = _folder_of(cameras.parent.resolve(), [name for *_, name in records], images)
    for pose, camera, name in records:
        if camera not in lenses or not 0.5 < np.linalg.norm(pose[:4]) < 2:
            raise GreylightError(
                f"{images}: {name} has no rotation, or a camera that {cameras.name} lacks. "
                "Export the model again."
            )
        rotation = Rotation.from_quat(np.roll(pose[:4], -1)).as_matrix()
        path, eye = beside(folder, name, str(images)), -rotation.T @ pose[4:]
        shots.append(checked_shot(path, eye, rotation, lenses[camera], str(images)))
    if not (points.is_file() and points.stat().st_size):
        return Poses(images, shots, [cameras, images])
    cloud = np.reshape(_records(points, _text_point, _binary_point), (-1, 6))
    return Poses(images, shots, [cameras, images, points], cloud / (1, 1, 1, 255, 255, 255))


def _folder_of(model: Path, names: list[str], where: Path) -> Path:
    """Where the photographs are: in or beside a folder that holds the model."""
    for parent in (model, *model.parents[:3]):
        for folder in (parent / "images", parent / "input", parent):
            if not names or any(beside(folder, name, str(where)).is_file() for name in names[:20]):
                return folder
    raise GreylightError(
        f"{where}: its photographs, such as {names[0]}, are not found. "
        "Put them in a folder named `images`, beside `sparse`."
    )


class _Bytes:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self._data, self._at)
        self._at += struct.calcsize(f"<{layout}")
        return values

    def name(self) -> str:
        end = self._data.index(0, self._at)
        return self.take(f"{end - self._at}sx")[0].decode()

    def skip_list(self, item_bytes: int) -> None:
        self.take(f"{self.take('Q')[0] * item_bytes}x")


def _records(
    path: Path, text: Callable[[str, str], Record], binary: Callable[[_Bytes, str], Record],
    lines_each: int = 1,
) -> list[Record]:  # fmt: skip
    data, where = read_bytes(path, MAX_MESH_BYTES), str(path)
    try:
        if path.suffix == ".bin":
            stream = _Bytes(data)
            return [binary(stream, where) for _ in range(stream.take("Q")[0])]
        records = []
        for number, line in _first_lines(data.decode("utf-8-sig"), lines_each):
            where = f"{path}:{number}"
            records.append(text(line, where))
        return records
    except (ValueError, IndexError, struct.error):
        raise GreylightError(
            f"{where}: this is cut short, or is not as COLMAP writes it. Export the model again."
        ) from None


def _first_lines(text: str, lines_each: int) -> Iterator[tuple[int, str]]:
    """Of each record. An image's second line, of its keypoints, may be empty."""
    lines = enumerate(map(str.strip, text.splitlines()), 1)
    for number, line in lines:
        if line and not line.startswith("#"):
            yield number, line
            if lines_each == 2 and len(next(lines, (0, ""))[1].split()) % 3:
                raise ValueError


def _text_camera(line: str, where: str) -> tuple[int, Lens]:
    number, model, width, height, *values = line.split()
    return int(number), lens_of(model, (int(width), int(height)), list(map(float, values)), where)


def _binary_camera(stream: _Bytes, where: str) -> tuple[int, Lens]:
    number, kind, width, height = stream.take("IIQQ")
    model = _BY_NUMBER[kind] if kind < len(_BY_NUMBER) else f"number {kind}"
    values = stream.take(f"{len(parameters_of(model, where))}d")
    return number, lens_of(model, (width, height), values, where)


def _text_image(line: str, _: str) -> Image:
    words = line.split(maxsplit=9)
    return list(map(float, words[1:8])), int(words[8]), words[9]


def _binary_image(stream: _Bytes, _: str) -> Image:
    (*pose, camera), name = stream.take("4x7dI"), stream.name()
    stream.skip_list(24)
    return pose, camera, name


def _text_point(line: str, _: str) -> tuple[float, ...]:
    _, x, y, z, red, green, blue, *_track = line.split(maxsplit=7)
    return tuple(map(float, (x, y, z, red, green, blue)))


def _binary_point(stream: _Bytes, _: str) -> tuple[float, ...]:
    point = stream.take("8x3d3B8x")
    stream.skip_list(8)
    return point
