"""The dream's weights: one ONNX graph that holds the codes, the denoiser and the sampler."""

import os

import msgspec

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.looks.dream.inputs import NOTE, TRAINING_NOTE, Design, Inputs
from greylight.looks.dream.sheets import LAYOUT
from greylight.models.network import Network

PICTURES = 4  # the first so many of `Inputs` have a batch's axis
SHARED_INPUTS = 3  # that every conditioning has


class DreamModel:
    def __init__(self, folder: str | os.PathLike[str] | None, any_kind: bool = False) -> None:
        """Only a benchmark asks for `any_kind`: play needs the `world` conditioning."""
        self._network = network = Network("dream", None, folder)
        self.path, self.training = network.path, network.notes.get(TRAINING_NOTE, "")
        try:
            self.design = msgspec.json.decode(network.notes.get(NOTE, ""), type=Design)
        except msgspec.DecodeError:
            raise GreylightError(f"{self.path}: was not made by `greylight train dream`.") from None
        is_world = self.design.conditioning == "world"
        if not (is_world or any_kind):
            raise GreylightError(
                f"{self.path}: is conditioned on {self.design.conditioning}, which is only for "
                "comparison. Train with --conditioning world."
            )
        if self.design.layout != LAYOUT:
            raise GreylightError(f"{self.path}: is for another release's codes. Train it again.")
        self._count = len(Inputs._fields) if is_world else SHARED_INPUTS
        network.expect(Inputs._fields[: self._count])

    def paint(self, given: Inputs) -> Array:
        """(H, W, 4) float32: sRGB from 0 to 1, and how much of each pixel cards cover."""
        values = [*(part[None] for part in given[:PICTURES]), *given[PICTURES:]]
        picture = self._network.answer((1, *given.noise.shape[:2], 4), *values[: self._count])
        return picture[0].clip(0, 1)  # it goes into the history, where a wild value would stay
