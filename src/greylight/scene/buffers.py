"""False-colour pictures of a frame's control buffers. Each colour means the same in every frame."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError, suggest
from greylight.scene.colors import GOLDEN_TURN
from greylight.scene.frame import Frame
from greylight.srgb import to_srgb

DEPTH_MIDDLE_M = 6.0  # the ramp's midpoint: about the far wall of a room
MOTION_MIDDLE_PX = 4.0  # motion at half brightness
INDIRECT_MIDDLE = 0.7  # maps to half of white: shows a lamp's bounce and a sunny street's alike
DEPTH_RAMP = np.array(
    [(255, 244, 214), (250, 168, 92), (206, 78, 104), (96, 42, 130), (24, 22, 66), (0, 0, 0)]
)
PROTECTED_COLOR = (1.0, 0.77, 0.25)
CONTEXT_SHARE = 0.2  # of the picture, behind a buffer that is often zero all over


@dataclass(frozen=True)
class Buffer:
    title: str
    legend: str
    paint: Callable[[Frame], Array]  # to (H, W, 3) from 0 to 1, sRGB


def buffer_picture(frame: Frame, name: str) -> Array:
    """(H, W, 3) uint8 sRGB: one of `BUFFERS`, for a person to look at."""
    if name not in BUFFERS:
        raise GreylightError(f"There is no buffer {name!r}. {suggest(name, BUFFERS)}")
    colors = np.nan_to_num(BUFFERS[name].paint(frame))
    return (np.clip(colors, 0, 1) * 255 + 0.5).astype(np.uint8)


def _depth(frame: Frame) -> Array:
    far = 1 - DEPTH_MIDDLE_M / (frame.depth + DEPTH_MIDDLE_M)
    stops = np.linspace(0, 1, len(DEPTH_RAMP))
    return np.stack([np.interp(far, stops, channel) for channel in DEPTH_RAMP.T / 255], axis=-1)


def _normal(frame: Frame) -> Array:
    return (frame.normal * 0.5 + 0.5) * np.isfinite(frame.depth)[..., None]


def _motion(frame: Frame) -> Array:
    right, down = frame.motion[..., 0], frame.motion[..., 1]
    speed = np.hypot(right, down)
    hues = _hues(np.arctan2(down, right) / np.float32(2 * np.pi))
    return _over_context(frame, hues, speed / (speed + MOTION_MIDDLE_PX))


def _metallic(frame: Frame) -> Array:
    return _over_context(frame, np.ones(3, np.float32), frame.metallic)


def _protected(frame: Frame) -> Array:
    return _over_context(frame, np.array(PROTECTED_COLOR, np.float32), frame.protected)


def _indirect(frame: Frame) -> Array:
    return to_srgb(frame.indirect / (frame.indirect + INDIRECT_MIDDLE))


def _over_context(frame: Frame, colors: Array, share: Array) -> Array:
    """Colours laid over a dim grey picture, so that an empty buffer is not a black screen."""
    context = frame.image[..., 1:2] * np.float32(CONTEXT_SHARE / 255)
    return context + (colors - context) * share[..., None]


def _labels(values: Array) -> Array:
    """A colour for each number, and black for 0."""
    turns = (values * GOLDEN_TURN % 1).astype(np.float32)
    brightness = np.where(values == 0, 0, 0.95 - 0.15 * (values % 3)).astype(np.float32)
    return _hues(turns) * brightness[..., None]


def _hues(turns: Array) -> Array:
    """A soft colour wheel."""
    thirds = np.array([0, 1 / 3, 2 / 3], np.float32)
    return 0.62 + 0.38 * np.cos(np.float32(2 * np.pi) * (turns[..., None] - thirds))


def _grey(values: Array) -> Array:
    return np.repeat(values[..., None], 3, axis=-1)


BUFFERS = {
    "depth": Buffer("Depth", "near is bright, sky is black", _depth),
    "normal": Buffer("Normal", "world x, y, z as red, green, blue", _normal),
    "albedo": Buffer("Albedo", "base colour, unlit", lambda frame: to_srgb(frame.albedo)),
    "roughness": Buffer("Roughness", "black is a mirror", lambda frame: _grey(frame.roughness)),
    "metallic": Buffer("Metallic", "white is metal", _metallic),
    "classes": Buffer("Class", "a colour for each kind of surface", lambda f: _labels(f.classes)),
    "ids": Buffer("Object id", "a colour for each object", lambda frame: _labels(frame.ids)),
    "motion": Buffer("Motion", "hue is direction, brightness is speed", _motion),
    "protected": Buffer("Protected", "amber keeps its classic pixels", _protected),
    "indirect": Buffer("Bounce light", "as it shows on matte white", _indirect),
}
"""By the name of the `Frame` attribute that each shows."""
