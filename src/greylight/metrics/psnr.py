"""Peak signal-to-noise ratio, of display images and of linear radiance."""

import math

import numpy as np

from greylight.arrays import Array

EXPOSED_MEAN = 0.4  # puts a typical picture's mid-tones near display grey
GAMMA = 2.2
PERFECT_DB = 100.0  # what equal pictures count as, where a score must be finite


def psnr(image: Array, reference: Array, peak: float | None = None) -> float:
    """In decibels; infinite for equal images. The peak is 255 for uint8 images, and otherwise 1."""
    if image.shape != reference.shape:
        raise ValueError(f"cannot compare shapes {image.shape} and {reference.shape}")
    if peak is None:
        peak = 255.0 if reference.dtype == np.uint8 else 1.0
    error = float(np.mean(np.square(image.astype(np.float64) - reference)))
    return 10 * math.log10(peak * peak / error) if error else math.inf


def tone_mapped_psnr(radiance: Array, reference: Array) -> float:
    """The PSNR of two linear pictures as they would be seen, both exposed for the reference."""
    exposure = exposure_for(reference)
    return psnr(tone_mapped(radiance, exposure), tone_mapped(reference, exposure))


def exposure_for(reference: Array) -> float:
    """The factor that brings the mean to `EXPOSED_MEAN`. A black picture is left as it is."""
    mean = float(np.mean(reference, dtype=np.float64))
    return EXPOSED_MEAN / mean if mean > 0 else 1.0


def tone_mapped(radiance: Array, exposure: float) -> Array:
    """Display values from 0 to 1: x / (1 + x), then gamma. Negative radiance counts as none."""
    exposed = np.maximum(radiance.astype(np.float64), 0) * exposure
    return (exposed / (1 + exposed)) ** (1 / GAMMA)
