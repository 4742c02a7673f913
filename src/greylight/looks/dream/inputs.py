"""What the model is given, under each of the three conditionings, and what it says of itself."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from greylight.arrays import Array
from greylight.looks.dream.guide import Guide
from greylight.looks.dream.history import Past, reprojected
from greylight.looks.dream.sheets import LAYOUT

Conditioning = Literal["world", "columns", "frames"]
STRIDE = 8  # a picture's sides are multiples of this
NOTE = "greylight.dream"  # the key of a `Design` in an ONNX file's metadata
TRAINING_NOTE = "greylight.training"  # and that of how long it was trained, in words


class Design(msgspec.Struct, frozen=True):
    """All that weights depend on."""

    conditioning: Conditioning = "world"
    context: Annotated[int, msgspec.Meta(ge=1, le=32)] = 4  # earlier frames
    widths: tuple[int, ...] = (32, 48, 64)
    blocks: int = 1  # in each level of the U-Net, on the way down
    themes: tuple[str, ...] = ()  # that it was trained on
    layout: int = LAYOUT


class Inputs(NamedTuple):
    """One frame's. Only the `world` conditioning has cells and cards."""

    features: Array  # (H, W, F)
    history: Array  # (H, W, 4 × context)
    noise: Array  # (H, W, 3)
    cells: Array = np.zeros(0, np.int32)
    card_pixels: Array = np.zeros(0, np.int64)
    card_cells: Array = np.zeros(0, np.int32)
    card_features: Array = np.zeros(0, np.float32)


def world_inputs(guide: Guide, pasts: Sequence[Past], context: int) -> Inputs:
    canvas, history = guide.canvas, reprojected(guide, pasts, context)
    return Inputs(canvas.features, history, canvas.noise, canvas.cells, *guide.laid)
