"""`capture.json`: what a capture folder holds and how to read it."""

import codecs
from pathlib import Path
from typing import Annotated

import msgspec

from greylight.capture.identity import check_identity
from greylight.errors import GreylightError
from greylight.files import read_bytes, write_bytes
from greylight.limits import MAX_FRAME_SIDE, MAX_SAVE_BYTES
from greylight.scene.camera import Camera

NAME = "capture.json"
FORMAT = "greylight-capture"
VERSION = 1

CONVENTIONS = {
    "space": "metres, right-handed, +Y up",
    "pixels": "top row first, square, principal point at the picture's centre",
    "camera": "pinhole at position, looking at target, then rolled; fov is horizontal, in degrees",
    "color": "8-bit sRGB, after exposure, bloom and tone mapping",
    "radiance": "linear RGB with sRGB primaries, before exposure, bloom and tone mapping",
    "depth": "metres along the view axis; infinity for sky",
    "normal": "world space, unit length, on the camera's side; zero for sky",
    "albedo": "linear base colour",
    "motion": "pixels, right and down, to where the point was in the previous frame",
    "ids": "the entity, player or node shown; 0 for sky",
    "classes": "the surface's material class",
    "protected": "1 where an object keeps its classic pixels",
    "hud": "1 where the HUD covers the picture",
}

FileName = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]{0,200}\Z")]  # never out of the folder
Side = Annotated[int, msgspec.Meta(ge=1, le=MAX_FRAME_SIDE)]


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One frame. `render` gives all but `roll`; another engine gives what it has."""

    camera: Camera | None = None
    look: str = ""  # the one really used
    color: FileName | None = None
    buffers: FileName | None = None
    classic: FileName | None = None  # the same view in the classic look, or before `enhance`
    roll: Annotated[float, msgspec.Meta(ge=-360, le=360)] = 0.0  # degrees, clockwise from behind


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: str
    version: int
    size: tuple[Side, Side]  # width, height
    fps: Annotated[float, msgspec.Meta(gt=0, le=1e6)]
    conventions: dict[str, str] = {}  # for people; they are the same in every capture
    frames: list[Entry]

    @property
    def file_names(self) -> set[str]:
        names = {name for f in self.frames for name in (f.color, f.buffers, f.classic) if name}
        return names | {NAME}


def write_manifest(folder: Path, size: tuple[int, int], fps: float, frames: list[Entry]) -> None:
    manifest = Manifest(
        format=FORMAT, version=VERSION, size=size, fps=fps, conventions=CONVENTIONS, frames=frames
    )
    write_bytes(folder / NAME, msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    text = read_bytes(path, MAX_SAVE_BYTES).removeprefix(codecs.BOM_UTF8)  # as .NET writes it
    try:
        check_identity(text, FORMAT, VERSION)
        return msgspec.json.decode(text, type=Manifest)
    except GreylightError as error:
        raise GreylightError(f"{path}: {error}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise GreylightError(f"{path}: {error}. Render the capture again.") from None
