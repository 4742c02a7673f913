"""What steps a cloud toward a view: our rasteriser on the CPU, or gsplat's on CUDA."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Protocol

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.train.splats.cloud import Cloud, Lesson
from greylight.train.splats.raster.fitter import CpuFitter
from greylight.train.splats.views import Pinhole, View


class Fitter(Protocol):
    name: str

    @property
    def cloud(self) -> Cloud: ...

    def picture(self, camera: Pinhole) -> Array:
        """(H, W, 4) float32, premultiplied."""

    def step(self, view: View, lesson: Lesson) -> None: ...


def fitter_for(device: str) -> Callable[[Cloud], Fitter]:
    """`device` is auto, cpu or cuda. Torch is imported only where gsplat is installed."""
    if device == "cpu":
        return CpuFitter
    lack = "gsplat is not installed. Run `pip install gsplat`"
    if find_spec("gsplat") and find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            from greylight.train.splats.cuda import GsplatFitter

            return GsplatFitter
        lack = "torch finds no CUDA device. Install a CUDA build of torch"
    if device == "cuda":
        raise GreylightError(f"--device cuda: {lack}, or give --device cpu.")
    return CpuFitter
