"""The look against Mitsuba's path trace. Both draw `clay`, since Mitsuba has no styles."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from scipy.ndimage import binary_dilation

from greylight.level.value import SURFACE_CLASSES
from greylight.metrics.psnr import PERFECT_DB, exposure_for, psnr, tone_mapped
from greylight.metrics.ssim import ssim
from greylight.reference import Reference
from greylight.reference.runtime import require
from greylight.scene.tour import TourStop
from greylight.verify.findings import Findings, Map
from greylight.verify.pictures import heat
from greylight.verify.subject import Subject

VIEWS = 3
NAMES = "reference.psnr", "reference.ssim", "reference.flip"
LEAST_WIDTH = 320  # in a smaller picture, anti-aliasing decides the scores and not the light
# Neural gave 27.6 to 37 dB, 0.94 or more and 0.14 or less; with no bounce, 19 dB and a FLIP of 0.5.
# Classic has no bounce to get right, so its limits catch only a wrong picture.
LIMITS = {"neural": (25.0, 0.85, 0.2), "classic": (12.0, 0.5, 0.7)}
FLIP_TOP, ERROR_TOP = 0.5, 0.2  # of the maps' scales


def require_extra() -> None:
    """Without loading any of it, which would count as the look's memory."""
    for module in ("flip_evaluator", "mitsuba", "pyoidn"):
        if not find_spec(module):
            require(module)


def check_reference(
    subject: Subject, stops: Sequence[TourStop], samples: int, findings: Findings,
    advance: Callable[[], None],
) -> None:  # fmt: skip
    if why := _obstacle(subject):
        for name in NAMES:
            findings.skip(name, why)
        return
    times = -(-LEAST_WIDTH // max(subject.size))
    size = subject.size[0] * times, subject.size[1] * times
    level, scores = replace(subject.level, choices=(), strength=None), []
    with replace(subject, level=level, size=size, style="clay").easel() as easel:
        for number, stop in enumerate(stops, 1):
            state, frame = stop.snapshot, easel.draw(stop.snapshot, stop.camera)
            tracer = Reference(
                level, matte=True, broken=state.broken, openness=state.openness, gone=state.gone
            )
            truth = tracer.denoised(stop.camera, size, samples, quality="high")
            # Mitsuba is given no lamps' bodies, and what is protected is not lit as the rest is.
            apart = binary_dilation(
                frame.protected | (frame.classes == SURFACE_CLASSES.index("lamp"))
            )
            radiance = np.where(apart[..., None], truth, np.nan_to_num(frame.radiance))
            ours, theirs = (
                tone_mapped(light, exposure_for(truth)).astype(np.float32)
                for light in (radiance, truth)
            )
            errors, flip, _ = require("flip_evaluator").evaluate(
                theirs, ours, "LDR", applyMagma=False
            )
            scores.append((min(psnr(ours, theirs), PERFECT_DB), ssim(ours, theirs), flip))
            pair = {"path trace": theirs, f"{subject.look} look": ours}
            findings.show(
                "reference",
                f"View {number}: {scores[-1][0]:.1f} dB",
                {label: np.rint(255 * shown).astype(np.uint8) for label, shown in pair.items()},
                Map(heat(errors.reshape(truth.shape[:2]), FLIP_TOP), "FLIP", f"{FLIP_TOP}"),
                Map(heat(np.abs(ours - theirs).max(-1), ERROR_TOP), "Error", f"{ERROR_TOP}"),
            )
            advance()
    for name, score, limit in zip(NAMES, np.mean(scores, 0), LIMITS[subject.look], strict=True):
        findings.judge(name, score, limit)


def _obstacle(subject: Subject) -> str:
    if subject.look == "dream":
        return "the dream paints its own materials and light, which no path trace has"
    if subject.level.clouds:
        return "the path tracer does not draw splats"
    return ""
