"""A drawn sheet as a `Frame`'s arrays, each read back only when it is asked for."""

from functools import cached_property

import numpy as np

from greylight.arrays import Array
from greylight.looks.hud.layout import hud_of
from greylight.looks.splats.overlay import Overlay
from greylight.render.sheet import Sheet
from greylight.render.texels import GBuffer, unpack_gbuffer, without_alpha
from greylight.render.view import View
from greylight.scene.snapshot import PlayerPose
from greylight.stopwatch import stage

BEHIND_M = 1e-3  # a point that was behind the camera is sent far off the picture


class Readout:
    def __init__(
        self, sheet: Sheet, view: View, before: View, viewer: PlayerPose | None,
        splats: Overlay | None = None,
    ) -> None:  # fmt: skip
        self._sheet, self._view, self._before, self._viewer = sheet, view, before, viewer
        self._splats = splats

    def __call__(self, name: str) -> Array:
        if name in GBuffer._fields:
            return getattr(self._gbuffer, name)
        return getattr(self, name)()

    @cached_property
    def _gbuffer(self) -> GBuffer:
        gbuffer = unpack_gbuffer(self._sheet.read_gbuffer())
        if self._splats:
            self._splats.describe(gbuffer)
        return gbuffer

    @cached_property
    def _developed(self) -> Array:
        """(H, W, 4): the picture, with protected pixels marked in alpha."""
        with stage("shading"):
            developed = self._sheet.image_readback.read()
        if self._splats:
            self._splats.paint(developed)
        return developed

    @stage("compose")
    def image(self) -> Array:
        if self._splats or "_developed" in vars(self):
            image = without_alpha(self._developed)
        else:
            with stage("shading"):
                image = self._sheet.image_readback.read(take=without_alpha)
        if self._viewer:
            hud_of(self._view.size, self._viewer, self._view.snapshot).paint(image)
        return image

    def hud(self) -> Array:
        if not self._viewer:
            return np.zeros(self._view.size[::-1], bool)
        return hud_of(self._view.size, self._viewer, self._view.snapshot).mask()

    def protected(self) -> Array:
        marked = self._developed[..., 3] > 127
        return marked & ~self._splats.covered if self._splats and marked.any() else marked

    def radiance(self) -> Array:
        radiance = self._sheet.read_radiance()
        return self._splats.radiance(radiance) if self._splats else radiance

    def indirect(self) -> Array:
        return self._sheet.read_radiance(bounce_only=True)

    def motion(self) -> Array:
        view, before, (width, height) = self._view, self._before, self._view.size
        depth, ids = self._gbuffer.depth, self._gbuffer.ids
        solid = np.isfinite(depth)[..., None]
        rays = view.rays(np.arange(width), np.arange(height)).astype(np.float64)
        # From the earlier eye. The sky is only a direction, which moving does not change.
        points = rays * np.where(solid, depth[..., None], 1.0) + solid * (view.eye - before.eye)
        now, then = view.poses.shifts(), before.poses.shifts()
        for id_ in now.keys() | then.keys():  # what is at rest has no shift
            points[ids == id_] += np.subtract(then.get(id_, (0, 0, 0)), now.get(id_, (0, 0, 0)))
        stood = {player.id: player.position for player in before.snapshot.players}
        for player in view.poses.figures:  # a newcomer has no past
            moved = np.subtract(stood.get(player.id, player.position), player.position)
            points[ids == player.id] += moved
        x, y, _, w = np.moveaxis(points @ before.matrix[:, :3].T, -1, 0)
        w = np.maximum(w, BEHIND_M)
        across = (1 + x / w) * width / 2 - (np.arange(width) + 0.5)
        down = (1 - y / w) * height / 2 - (np.arange(height) + 0.5)[:, None]
        return np.stack([across, down], -1).astype(np.float32)
