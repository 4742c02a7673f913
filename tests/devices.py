"""Changing the process's device for a while. What was made on one must not be used on another."""

import sys
from contextlib import contextmanager
from functools import cache

import pytest

from greylight.errors import GreylightError
from greylight.looks import renderer  # noqa: F401, so that all who hold `device` are loaded
from greylight.render import device as gpu


def _forget():
    for name, module in list(sys.modules.items()):
        if name.startswith("greylight.render.") and ".software" not in name:
            for value in vars(module).values():
                if hasattr(value, "cache_clear") and value.__module__ == name:
                    value.cache_clear()


@cache
def _device(backend, opener=gpu.device.__wrapped__):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GREYLIGHT_BACKEND", backend)
        return opener()


@contextmanager
def on_backend(backend):
    device, usual = _device(backend), gpu.device
    chosen = lambda: device  # noqa: E731, one for all who hold it, so that these may be nested
    users = [m for n, m in sys.modules.items() if n.startswith("greylight.render")]
    try:
        with pytest.MonkeyPatch.context() as patch:
            for module in users:
                if getattr(module, "device", None) is usual:
                    patch.setattr(module, "device", chosen)
            _forget()
            yield device
    finally:
        _forget()


def on_driver():
    for backend in ("Vulkan", "Metal", "D3D12", "OpenGL"):
        try:
            _device(backend)
        except GreylightError:
            continue
        return on_backend(backend)
    pytest.skip("needs a graphics driver, such as Mesa's Vulkan")
