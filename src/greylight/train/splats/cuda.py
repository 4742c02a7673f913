"""The same step as `raster/` takes, with gsplat's rasteriser and autograd."""

import gsplat
import numpy as np
import torch
from torch import Tensor

from greylight.arrays import Array
from greylight.splats.harmonics import basis
from greylight.splats.value import BLUR_PX2
from greylight.train.splats import cloud as c
from greylight.train.splats.cloud import Cloud, Lesson
from greylight.train.splats.views import Pinhole, View


class GsplatFitter:
    name = "cuda"

    def __init__(self, cloud: Cloud, device: str = "cuda") -> None:
        self._tensors = [torch.tensor(array, device=device) for array in cloud]

    @property
    def cloud(self) -> Cloud:
        return Cloud(*(tensor.cpu().numpy() for tensor in self._tensors))

    def picture(self, camera: Pinhole) -> Array:
        values = self._tensors[0]
        colors, alpha, _ = self._render(values, camera, values.new_zeros(len(values), 2))
        return torch.cat([colors[..., :3], alpha], 2).cpu().numpy()

    def step(self, view: View, lesson: Lesson) -> None:
        """Two more channels, which are zero, have the tallies as their gradients."""
        values = self._tensors[0].detach().requires_grad_()
        counters = values.new_zeros(len(values), 2, requires_grad=True)
        colors, alpha, weights = self._render(values, view.camera, counters)
        wanted = torch.tensor(view.pixels, device=values.device) / 255
        behind = (alpha - wanted[..., 3:]) * values.new_tensor(lesson.background)
        off = (colors[..., :3] - wanted[..., :3] - behind).detach()
        pull = off / (1 + (off / c.ROBUST_ABOVE) ** 2).sqrt()
        counted = colors[..., 3 + c.SHOWN] + colors[..., 3 + c.BLAMED] * pull.square().sum(2)
        loss = ((colors[..., :3] - behind) * pull).sum() + counted.sum()
        if loss.requires_grad:  # else nothing is in view
            gradient, tallies = torch.autograd.grad(loss, (values, counters))
            self._descend(gradient, tallies, weights.detach(), view.camera, lesson.rates)

    def _render(
        self, values: Tensor, camera: Pinhole, more: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The colours and `more`, blended; the alpha; and each splat's weights of its harmonics."""
        positions, scales, rotations, opacities, colors = values[:, : c.UNIT].tensor_split(
            [c.SCALE, c.ROTATION, c.OPACITY, c.COLOR], dim=1
        )
        ways = torch.nn.functional.normalize(positions - values.new_tensor(camera.eye), dim=1)
        weights = torch.stack([*basis(*ways.T), values.new_zeros(len(values))], 1)
        colors = (colors + (self._tensors[1] * weights[:, None]).sum(2)).clamp(min=0)
        to_view = np.eye(4)
        to_view[:3] = np.column_stack([camera.rotation, -camera.rotation @ camera.eye])
        (fx, fy), (cx, cy) = camera.focal, camera.centre
        blended, alpha, _ = gsplat.rasterization(
            means=positions, quats=rotations, scales=scales, opacities=opacities[:, 0],
            colors=torch.cat([colors, more], 1), viewmats=values.new_tensor(to_view[None]),
            Ks=values.new_tensor([[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]]),
            width=camera.size[0], height=camera.size[1], near_plane=camera.near, eps2d=BLUR_PX2,
        )  # fmt: skip
        return blended[0], alpha[0], weights

    def _descend(
        self, gradient: Tensor, counted: Tensor, weights: Tensor, camera: Pinhole, rates: Array
    ) -> None:
        """As `raster/descent.py`."""
        values, harmonics, moments, tallies, leashes = self._tensors
        shown = counted[:, c.SHOWN].nonzero()[:, 0]
        own, gradient, counted = values[shown], gradient[shown], counted[shown]
        scales, rotations = own[:, c.SCALE : c.ROTATION], own[:, c.ROTATION : c.OPACITY]
        size, opacities = (scales.sum(1) - scales.amin(1)) / 2, own[:, c.OPACITY]
        pace = torch.ones_like(own)
        pace[:, : c.SCALE], pace[:, c.SCALE : c.ROTATION] = size[:, None], scales
        pace[:, c.OPACITY] = opacities * (1 - opacities)
        gradient = gradient * pace
        gradient[:, c.UNIT] = 1
        mean = moments[shown, 0].lerp(gradient, 1 - c.MEAN_DECAY)
        square = moments[shown, 1].lerp(gradient**2 + c.EPSILON**2, 1 - c.SQUARE_DECAY)
        moments[shown] = torch.stack([mean, square], 1)
        gain, rate = (square[:, c.UNIT, None] / square).sqrt(), own.new_tensor(rates)
        own -= mean / mean[:, c.UNIT, None] * gain * pace * rate[0]
        places, reach = leashes[shown].split([3, 1], dim=1)
        off, reach = own[:, : c.SCALE] - places, reach.where(reach > 0, torch.inf)
        own[:, : c.SCALE] -= off * (1 - reach / off.norm(dim=1, keepdim=True)).clamp(min=0)
        scales.clamp_(max=reach)
        rotations /= rotations.norm(dim=1, keepdim=True)
        scales.clamp_(min=c.LEAST_SCALE * scales.amax(1, keepdim=True))
        opacities.clamp_(*c.OPACITY_LIMITS)
        values[shown] = own
        by_color = (gradient * gain)[:, c.COLOR : c.UNIT, None]
        harmonics[shown] -= by_color * (weights[shown] * rate[1])[:, None]
        depths = (own[:, : c.SCALE] - own.new_tensor(camera.eye)) @ own.new_tensor(camera.forward)
        variance = (size * camera.focal[0] / depths) ** 2  # about: as if it faced the camera
        counted[:, c.BLAMED] *= variance / (variance + c.FINEST_PX2)
        tallies[shown] += counted
