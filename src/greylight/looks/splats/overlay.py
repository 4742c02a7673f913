"""A level's splats, laid over a drawn sheet and into the buffers that are read from it."""

import os
from functools import cached_property, partial

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.value import SURFACE_CLASSES, Level
from greylight.looks.splats.clouds import Shown
from greylight.looks.splats.programs import Guarded
from greylight.render import device
from greylight.render.sheet import Sheet
from greylight.render.software.device import BACKEND
from greylight.render.splats import tiles
from greylight.render.splats.blots import Blots, blots_of
from greylight.render.splats.quads import Quads
from greylight.render.texels import GBuffer
from greylight.render.view import View
from greylight.scene.splat_effects import Now
from greylight.srgb import to_linear

_PROP = SURFACE_CLASSES.index("prop")
_BRIGHTEST = 16  # sRGB: a file may hold any number, and its radiance must stay finite


class Splatter:
    def __init__(self, level: Level) -> None:
        self._level, self._clouds = level, [Shown(cloud) for cloud in level.clouds]
        self._has_meshes = any(node.visible for node in level.nodes)
        self._quads = Quads() if _on_device() else None

    def draw(self, sheet: Sheet, view: View, exposure: float, program: Guarded | None) -> "Overlay":
        now, batches = Now(self._level, view.snapshot), []
        own = partial(program.run, now) if program and program.is_on else None
        for cloud in self._clouds:
            batches += [cloud.batch(view, now, own), cloud.marks(view)]
            if own and program and not program.is_on:  # it has left these splats half done
                return self.draw(sheet, view, exposure, None)
        blots = blots_of(batches, view.camera, view.size)
        if self._quads:
            self._quads.paint(blots, sheet)
        hides = self._has_meshes or bool(view.poses.figures)
        return Overlay(blots, sheet if hides else None, view, exposure, bool(self._quads))


def _on_device() -> bool:
    """Quads cost a software driver several times what the tiles do."""
    wanted = os.environ.get("GREYLIGHT_SPLATS", "")
    if wanted not in ("", "wgpu", "numba"):
        raise GreylightError(f"GREYLIGHT_SPLATS is {wanted!r}. Set it to wgpu or numba.")
    adapter = device.device().adapter.info
    if wanted == "wgpu" and adapter["backend_type"] == BACKEND:
        raise GreylightError(
            "GREYLIGHT_SPLATS=wgpu needs a driver. Set GREYLIGHT_BACKEND=Vulkan too."
        )
    return wanted == "wgpu" if wanted else adapter["adapter_type"] != "CPU"


class Overlay:
    """One frame's. Where splats stop half of the light, they are the surface."""

    def __init__(
        self, blots: Blots, sheet: Sheet | None, view: View, exposure: float, is_painted: bool
    ) -> None:
        self._blots, self._sheet, self._view = blots, sheet, view
        self._exposure, self._is_painted = exposure, is_painted

    @cached_property
    def _mesh_depth(self) -> Array | None:
        """An id lies in its lowest bits, where it changes nothing that matters."""
        return self._sheet.read_gbuffer().view(np.float32)[..., 0] if self._sheet else None

    @cached_property
    def _layer(self) -> tiles.Layer:
        return tiles.layer_of(self._blots, self._mesh_depth)

    @property
    def covered(self) -> Array:
        return np.asarray(self._layer.ids > 0)

    def paint(self, image: Array) -> None:
        if not self._is_painted:
            tiles.paint(self._blots, self._mesh_depth, image)

    def radiance(self, under: Array) -> Array:
        """A scan holds no true radiance: its colours are taken to be the exposed light."""
        alpha = self._layer.alpha[..., None]
        return np.asarray(under + (self._linear() / self._exposure - under) * alpha, np.float32)

    def describe(self, gbuffer: GBuffer) -> None:
        where, layer, (width, height) = self.covered, self._layer, self._view.size
        rays = self._view.rays(np.arange(width), np.arange(height))
        gbuffer.depth[where], gbuffer.ids[where] = layer.depth[where], layer.ids[where]
        gbuffer.albedo[where], gbuffer.classes[where] = self._linear()[where].clip(0, 1), _PROP
        gbuffer.roughness[where], gbuffer.metallic[where] = 1.0, 0.0
        down, across = np.gradient(rays * np.minimum(gbuffer.depth, 1e4)[..., None], axis=(0, 1))
        normal = np.cross(down[where], across[where]) - 1e-12 * rays[where]
        normal *= -np.sign(np.einsum("ij,ij->i", normal, rays[where]))[:, None]
        gbuffer.normal[where] = normal / (np.linalg.norm(normal, axis=1, keepdims=True) + 1e-30)

    def _linear(self) -> Array:
        alpha = np.maximum(self._layer.alpha, 1e-6)[..., None]
        return to_linear(np.fmin(self._layer.color, _BRIGHTEST * alpha) / alpha)
