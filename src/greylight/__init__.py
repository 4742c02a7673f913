"""Greylight: play a greybox level looking finished. The engine holds the truth; models paint."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from greylight.errors import GreylightError
    from greylight.level.load import load_level
    from greylight.level.value import Level
    from greylight.looks.enhance.live import Enhancer
    from greylight.looks.renderer import Renderer
    from greylight.scene.camera import Camera
    from greylight.scene.frame import Frame
    from greylight.world.inputs import Input
    from greylight.world.world import World

__all__ = [
    "Camera",
    "Enhancer",
    "Frame",
    "GreylightError",
    "Input",
    "Level",
    "Renderer",
    "World",
    "load_level",
]

# Names load on first use, so that a headless world or `--help` does not pay for wgpu.
_HOMES = {
    "Camera": "scene.camera",
    "Enhancer": "looks.enhance.live",
    "Frame": "scene.frame",
    "GreylightError": "errors",
    "Input": "world.inputs",
    "Level": "level.value",
    "Renderer": "looks.renderer",
    "World": "world.world",
    "load_level": "level.load",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'greylight' has no attribute {name!r}")
    return getattr(import_module(f"greylight.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
