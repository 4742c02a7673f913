"""A clip from any engine, read and checked one frame at a time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.capture.foreign.layout import Place, find_layout
from greylight.capture.foreign.names import NONE
from greylight.capture.foreign.pictures import MAIN, Header, read_header, read_layers
from greylight.capture.foreign.presets import preset_named, unreal_camera
from greylight.errors import GreylightError
from greylight.looks.enhance.optics import Pose
from greylight.looks.enhance.passes import Passes, checked

MASKS = ("mask", "hud")


def _cover(values: Array) -> Array:
    """A mask's alpha if that varies, and else its brightness. A blank sheet covers nothing."""
    color = values[..., :3].max(axis=2)
    if values.shape[2] != 4:
        return color
    alpha = values[..., 3]
    is_blank = not alpha.any() and color.min() == color.max()
    return alpha if is_blank or alpha.min() != alpha.max() else color


class Clip:
    def __init__(
        self, source: str | Path, preset: str | None = None,
        chosen: Mapping[str, str] | None = None, mask: Path | None = None,
        protect: Sequence[int] = (),
    ) -> None:  # fmt: skip
        """`chosen` names passes. `mask` is one picture for all frames, and `protect` are ids."""
        told = None if preset is None else preset_named(preset)
        chosen = ({} if protect else {"ids": NONE}) | dict(chosen or {})
        self._layout = find_layout(Path(source), chosen)
        self.preset, self.manifest = told or self._layout.preset, self._layout.manifest
        self._mask, self._protect = mask, list(protect)
        if mask and not mask.is_file():
            raise GreylightError(f"{mask}: no such file. Give --mask one PNG or EXR picture.")
        places = self._layout.places(0)
        first = next(iter(places.values()), Place(Path(source), MAIN)).path
        mends = {"color": "Name it with --pass color=NAME.", "depth": self.preset.depth_mend}
        named = (role for role, name in chosen.items() if name != NONE)
        mends |= dict.fromkeys(named, "Check the name given to --pass.")
        mends |= {"ids": "--protect needs it."} if protect else {}
        for role, mend in mends.items():
            if role not in places:
                held = ", ".join(filter(None, read_header(first).layers)) if places else ""
                cause = f"the {role} pass is missing" + f" (it has {held[:200]})" * bool(held)
                raise GreylightError(f"{first}: {cause}. {mend}")
        self.passes = [role for role in self._places(0) if role != "image"]
        self._first = places["color"].path
        self.size = read_header(self._first).size
        self.has_cameras = self._camera(0, read_header(self._first)) is not None

    def __len__(self) -> int:
        return self._layout.count

    def __iter__(self) -> Iterator[Passes]:
        return (self[index] for index in range(len(self)))

    def files(self) -> Iterator[Path]:
        yield from self._layout.files()
        yield from [self._mask] if self._mask else []

    def check(self, index: int) -> dict[Path, Header]:
        """All that can be told of a frame without reading its pixels."""
        places = self._places(index)
        headers = {
            path: read_header(path) for path in dict.fromkeys(p.path for p in places.values())
        }
        for role, (path, layer) in places.items():
            if (size := headers[path].size) != self.size:
                raise GreylightError(
                    f"{path}: is {size[0]}×{size[1]}, but {self._first.name} is "
                    f"{self.size[0]}×{self.size[1]}. Render every pass of every frame at one size."
                )
            if layer not in headers[path].layers:
                raise GreylightError(
                    f"{path}: the {role} pass ({layer or 'R, G, B'}) is missing, which the first "
                    "frame has. Render the frame again."
                )
        return headers

    def __getitem__(self, index: int) -> Passes:
        places, headers = self._places(index), self.check(index)
        found: dict[str, Array] = {}
        for path, header in headers.items():
            here = {role: place.layer for role, place in places.items() if place.path == path}
            layers = read_layers(path, header, set(here.values()))
            try:
                found |= {role: self._pass(role, layers[layer]) for role, layer in here.items()}
            except GreylightError as error:
                raise GreylightError(f"{path}: {error}") from None
        masks = [found.pop(role) for role in (*MASKS, "ids", "still mask") if role in found]
        pose, fov = self._camera(index, headers[places["color"].path]) or (None, None)
        mask = np.logical_or.reduce(masks) if masks else None
        return Passes(**found, mask=mask, pose=pose, fov=fov)  # type: ignore[arg-type]

    def _places(self, index: int) -> dict[str, Place]:
        places = self._layout.places(index)
        if not self._protect:
            places.pop("ids", None)
        if self._mask:
            places["still mask"] = Place(self._mask, min(read_header(self._mask).layers))
        return places

    def _pass(self, role: str, values: Array) -> Array:
        if role == "ids":
            return np.isin(np.rint(values[..., 0]), self._protect)
        if role.endswith(MASKS):
            return checked("mask", _cover(values)) > 0
        if role == "motion" and values.dtype.kind != "f":
            raise GreylightError("motion needs floats. Save it as EXR, or give --pass motion=none.")
        if role in ("color", "albedo", "image") and values.shape[2] == 1:
            values = values.repeat(3, axis=2)
        return checked(role, values)

    def _camera(self, index: int, header: Header) -> tuple[Pose, float] | None:
        if not self.manifest:
            return unreal_camera(self._layout.places(index)["color"].path, header)
        entry = self.manifest.frames[index]
        return (Pose.of(entry.camera, entry.roll), entry.camera.fov) if entry.camera else None
