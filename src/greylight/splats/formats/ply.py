"""PLY files: INRIA's layout, its variants in the wild, and plain point clouds."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from greylight.errors import GreylightError
from greylight.splats.formats import ply_compressed, ply_values
from greylight.splats.formats.axes import upright
from greylight.splats.formats.ply_tables import read_header, read_tables
from greylight.splats.formats.raw import LEAST_SCALE, Note, Raw, damaged
from greylight.splats.harmonics import CONSTANT
from greylight.splats.value import Splats

UP = "-y"  # COLMAP's cameras have Y down, and trainers keep their axes
SIGNATURE = "comment Written by Greylight"  # such a file needs no guesses
_SURE = 1e-7  # opacities of 0 and 1 have no logit
_ROWS_AT_ONCE = 65_536


def read(path: Path, data: bytes) -> Raw:
    header = read_header(path, data)
    vertex = header.elements.get("vertex")
    if not vertex or not vertex.count:
        raise GreylightError(f"{path}: it holds no splats. Export it again.")
    is_packed = "packed_position" in vertex.types
    others = [name for name, element in header.elements.items() if element.count]
    is_splats = is_packed or "scale_0" in vertex.types
    if not is_splats and {"face", "tristrips"} & set(others):
        raise GreylightError(f"{path}: this is a mesh, not splats. Export it as glTF or OBJ.")
    tables = read_tables(path, data, header)
    if "vertex" not in tables:
        raise damaged(path, "its vertices hold lists, or follow lists, as no splat file's do")
    used = ("vertex", "chunk", "sh") if is_packed else ("vertex",)
    notes: list[Note] = [("skipped", f"the element {o!r}") for o in others if o not in used]
    if is_packed:
        return Raw("compressed PLY", UP, ply_compressed.unpacked(path, tables, notes), notes)
    splats = ply_values.splats_of(path, tables["vertex"], SIGNATURE in header.comments, notes)
    return Raw("ASCII PLY" if header.encoding == "ascii" else "PLY", UP, splats, notes)


def write(splats: Splats, file: BinaryIO) -> None:
    """INRIA's properties in INRIA's order, with the unused normals that some readers count on."""
    names = ["x", "y", "z", "nx", "ny", "nz", "f_dc_0", "f_dc_1", "f_dc_2"]
    names += [f"f_rest_{at}" for at in range(3 * splats.harmonics.shape[1])]
    names += ["opacity", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"]
    lines = ["ply", "format binary_little_endian 1.0", SIGNATURE, f"element vertex {len(splats)}"]
    lines += [*(f"property float {name}" for name in names), "end_header", ""]
    file.write("\n".join(lines).encode())
    for start in range(0, len(splats), _ROWS_AT_ONCE):
        part = upright(splats[start : start + _ROWS_AT_ONCE], UP)
        opacities = np.clip(part.opacities.astype(np.float64), _SURE, 1 - _SURE)
        rows = (
            part.positions,
            np.zeros_like(part.positions),
            (part.colors - 0.5) / CONSTANT,
            part.harmonics.transpose(0, 2, 1).reshape(len(part), -1),
            np.log(opacities / (1 - opacities))[:, None],
            np.log(np.maximum(part.scales, LEAST_SCALE)),
            -part.rotations,  # two half turns negate a quaternion
        )
        file.write(np.concatenate(rows, axis=1, dtype="<f4").tobytes())
