"""What each engine's files mean, and how to tell whose they are."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from greylight.capture.foreign.pictures import Header
from greylight.errors import GreylightError, suggest
from greylight.looks.enhance.optics import Pose
from greylight.looks.enhance.passes import Conventions
from greylight.scene.camera import Camera


@dataclass(frozen=True)
class Preset:
    name: str
    conventions: Conventions
    depth_mend: str  # how to have the engine save a depth pass


PRESETS = {
    preset.name: preset
    for preset in (
        Preset("generic", Conventions(), "Save it as depth.0001.exr, or name it with --pass."),
        Preset("greylight", Conventions(depth="linear", normals="world"), "Add the channel Z."),
        Preset(
            "blender",
            Conventions(motion="blender"),
            "Tick Z under View Layer, Passes, and save as OpenEXR MultiLayer.",
        ),
        Preset("unity", Conventions(motion="unity"), "Tick Depth in the AOV Recorder."),
        Preset(
            "unreal",
            Conventions(depth="linear", motion="unreal"),
            "Enable MovieRenderQueue_WorldDepth under Deferred Rendering, and save as EXR.",
        ),
    )
}
_SIGNS = {
    "unreal": ("unreal/", "finalimage", "movierenderqueue"),
    "blender": ("blender", "cycles.", "viewlayer", "diffcol"),
    "unity": ("beauty", "aov_"),
}
_UNREAL_CAMERA = [f"curPos/{axis}" for axis in "xyz"]
_UNREAL_CAMERA += [f"curRot/{angle}" for angle in ("yaw", "pitch", "roll")] + ["FinalImage/fov"]


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise GreylightError(f"--preset {name}: no such preset. {suggest(name, PRESETS)}")
    return PRESETS[name]


def guess_preset(names: Iterable[str]) -> Preset:
    """From the names of a frame's files, layers and attributes."""
    text = " ".join(names).lower()
    found = (name for name, signs in _SIGNS.items() if any(sign in text for sign in signs))
    return PRESETS[next(found, "generic")]


def unreal_camera(path: Path, header: Header) -> tuple[Pose, float] | None:
    """The pose, in centimetres as the depth is, and the field of view that Unreal has noted."""
    try:
        values = [float(header.notes[f"unreal/camera/{key}"]) for key in _UNREAL_CAMERA]
    except KeyError:
        return None
    except (TypeError, ValueError):
        values = [math.nan]
    if not (np.isfinite(values).all() and 1 <= values[-1] <= 170):
        raise GreylightError(f"{path}: its unreal/camera notes are no camera. Render it again.")
    forward, right, up, yaw, pitch, roll, fov = values
    turned = Pose.of(Camera.facing((0, 0, 0), yaw, pitch), roll)
    return Pose(turned.axes, np.array([right, up, -forward])), fov
