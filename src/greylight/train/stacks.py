"""The light network's examples as the arrays that training reads."""

import math
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.looks.features import FEATURES, describe, without_hints
from greylight.looks.neural import hints_alone
from greylight.metrics.psnr import GAMMA, exposure_for
from greylight.train.examples import VIEWS, Example, examples_path, load_examples
from greylight.train.truth import COLUMNS, LOBE_ALBEDO, MATTE

DARKEST = 0.01  # exposed radiance under which errors count no more steeply
ERROR_FLOOR = 1e-4  # 40 dB: about what direct light and edges cost, whatever the network does
FIREFLY = 4.0  # times the hints
HINTLESS_EVERY = 10  # one example in so many is shown without its hints
# Channels of a stacked example, after the features.
LIGHT, TRUTH = FEATURES, FEATURES + 9
SLOPE, CHANNELS = TRUTH + COLUMNS, TRUTH + COLUMNS + 3


def _coarse_error(error: Array) -> float:
    """The mean square of (3, H, W) errors over 4 × 4 blocks, which averages most noise away."""
    rows, columns = error.shape[1] // 4, error.shape[2] // 4
    blocks = error[:, : 4 * rows, : 4 * columns].reshape(3, rows, 4, columns, 4).mean((2, 4))
    return float(np.mean(blocks**2))


def _without_fireflies(target: Array, expected: Array, weight: Array) -> Array:
    """(3, H, W) light with its rare huge samples capped, and their energy spread over the view."""
    capped = np.minimum(target, FIREFLY * (expected.mean(0) + 0.2 * expected.mean()))
    kept, whole = ((part * weight).sum((1, 2), keepdims=True) + 1e-9 for part in (capped, target))
    return capped * np.minimum(whole / kept, 1.3)


def _stack(example: Example, hinted: bool) -> Array:
    samples, hints, camera, truth = example
    given = describe(samples, hints if hinted else without_hints(samples), camera)
    matte, lobe = truth[MATTE : MATTE + 3], truth[LOBE_ALBEDO:]
    direct = matte * np.moveaxis(samples.lux, -1, 0) / math.pi
    # The loss's weights come from the hints: from the noisy targets, they would bias it.
    bounce, reflection = (part.T.reshape(matte.shape) for part in (hints.bounce, hints.lobe))
    picture = direct + matte * bounce + lobe * reflection
    exposure = exposure_for(picture[:, samples.range > 0])
    picture = np.maximum(picture * exposure, DARKEST)
    slope = (picture / (1 + picture)) ** (1 / GAMMA - 1) / (GAMMA * (1 + picture) ** 2)
    rays = np.maximum(reflection, hints.mirror[:, :3].T.reshape(matte.shape))
    parts = (truth[:3], bounce, matte * slope), (truth[3:MATTE], 3 * rays, lobe * slope)
    target = np.concatenate([_without_fireflies(*part) for part in parts])
    # Each view counts by its own error, as in a mean of decibels, or the worst few would be all.
    guess = hints_alone(given)[:, : truth.shape[1], : truth.shape[2]]
    missed = (guess - target) * truth[MATTE:] * exposure
    slope /= math.sqrt(_coarse_error((missed[:3] + missed[3:]) * slope) + ERROR_FLOOR)
    known = np.concatenate([target * exposure, matte, lobe, slope])
    padding = [
        (0, 0),
        *((0, a - b) for a, b in zip(given.light.shape[1:], truth.shape[1:], strict=True)),
    ]
    stack = np.concatenate([given.features, given.light * exposure, np.pad(known, padding)])
    return np.moveaxis(np.minimum(stack, 1e4), 0, -1).astype(np.float16, order="C")


def level_stacks(folder: Path, paths: int, number: int) -> list[Array]:
    """A traced level's views that have any light, as (H, W, 56) float16."""
    path = examples_path(folder, paths, number)
    return [
        _stack(
            example,
            hinted=index % HINTLESS_EVERY != HINTLESS_EVERY - 1 or not example.samples.lux.any(),
        )
        for index, example in enumerate(load_examples(path), number * VIEWS)
        if example.hints.bounce.mean() > 1e-4
    ]
