"""Splats alone, from a camera, with no device and no level."""

import numpy as np

from greylight.arrays import Array
from greylight.render.splats.blots import Batch, blots_of
from greylight.render.splats.stock import rows_of
from greylight.render.splats.tiles import Layer, layer_of
from greylight.scene.camera import Camera
from greylight.splats.value import Splats


def still_of(splats: Splats, camera: Camera, size: tuple[int, int]) -> Layer:
    """Every splat, with no merging."""
    spans: Array = np.array([[0, len(splats)]])
    batch = Batch(1, rows_of(splats), splats.harmonics, spans)
    return layer_of(blots_of([batch], camera, size), None)
