"""What the laws mean for a pair of pictures, wherever they were drawn."""

import numpy as np
from scipy.ndimage import maximum_filter

from greylight.arrays import Array
from greylight.level.value import SURFACE_CLASSES
from greylight.metrics import oklab
from greylight.metrics.psnr import PERFECT_DB, psnr
from greylight.scene.frame import Frame
from greylight.scene.style import Limits
from greylight.verify.findings import Findings, Map
from greylight.verify.pictures import BAD, DOUBT, GOOD, difference, heat, marked

DREAM_DB = 35.0  # the second law's allowance for the one look that has a history
MOST_TRACE = 1.0  # per cent. The real looks leave under 0.01
FAINTEST = 1e-4  # of white, on average. A smaller effect is lost in 8 bits
MAP_TOPS = 8, 16, 32, 64, 128, 255  # a map takes the first that holds nearly all of it
FAULT_PX = 5  # as a map draws one faulty pixel, or nobody would find it


def differing(first: Array, second: Array) -> int:
    return int((first != second).any(-1).sum())


def difference_map(title: str, first: Array, second: Array) -> Map:
    levels = difference(first, second)
    top = next(top for top in MAP_TOPS if top >= np.quantile(levels, 0.99))
    return Map(heat(levels, top), title, f"{top} levels")


def change_maps(first: Array, second: Array) -> tuple[Map, Map]:
    changed = difference(first, second) > 0
    where = Map(
        marked(second, {DOUBT: changed}, tint=changed.mean() > 0.05),
        f"{changed.sum():,} pixels differ",
    )
    return difference_map("Difference", first, second), where


def judge_same(findings: Findings, name: str, look: str, first: Array, second: Array) -> None:
    """The second law: to the bit, except for the dream."""
    if look == "dream":
        findings.judge(name, min(psnr(first, second), PERFECT_DB), DREAM_DB, decibels=True)
    else:
        findings.judge(name, differing(first, second), 0)


def judge_no_trace(
    findings: Findings, name: str, title: str, labels: tuple[str, str],
    present: tuple[Array, Array], absent: tuple[Array, Array],
) -> None:  # fmt: skip
    """The third law. Each pair is one view of twin levels, which differ in one thing alone.

    Whatever the style, twins differ only where that thing shows, or its light, bounce or
    reflection. So once it is out of play, they must not differ.
    """
    effect, trace = apart(*present), apart(*absent)
    if effect < FAINTEST:
        findings.skip(name, "it does not show in this view and style even when it should")
        return
    findings.judge(name, 100 * trace / effect, MOST_TRACE)
    pair = dict(zip(labels, (present[0], absent[0]), strict=True))
    maps = (
        difference_map(f"Its effect, {label}", *twins)
        for label, twins in zip(labels, (present, absent), strict=True)
    )
    findings.show("law3", title, pair, *maps)


def apart(first: Array, second: Array) -> float:
    """The mean difference in linear light."""
    return float(np.abs(oklab.decoded(first) - oklab.decoded(second)).mean())


def protected_in(frame: Frame, classic: Frame, limits: Limits) -> Array:
    """(H, W) bool. A look may claim more than classic and the style say, but never less."""
    by_class = [SURFACE_CLASSES.index(name) for name in limits.protected_classes]
    owed = classic.protected | np.isin(classic.classes, by_class)
    if frame.look == "dream":
        owed &= classic.classes != SURFACE_CLASSES.index("player")
    return owed | frame.protected


def judge_kept(
    findings: Findings, frame: Frame, classic: Frame, limits: Limits, where: str
) -> None:
    """The fourth law's masks, if they are in view. The first frame to fail is shown."""
    masks = {"law4.protected": protected_in(frame, classic, limits), "law4.hud": classic.hud}
    for name, mask in masks.items():
        if not mask.any():
            continue
        changed = differing(frame.image[mask], classic.image[mask])
        if changed and not findings.has_failed(name):
            pair = {"classic": classic.image, f"{frame.look} look": frame.image}
            findings.show("law4", f"{name} fails {where}", pair, kept_map(frame, classic, limits))
        findings.judge(name, changed, 0)


def kept_map(frame: Frame, classic: Frame, limits: Limits) -> Map:
    kept = protected_in(frame, classic, limits) | classic.hud
    changed = difference(frame.image, classic.image) > 0
    picture = marked(frame.image, {GOOD: kept, BAD: maximum_filter(kept & changed, FAULT_PX)})
    return Map(picture, "Kept in green, changed in red")


def over_map(frame: Frame, over: Array) -> Map:
    return Map(marked(frame.image, {BAD: maximum_filter(over, FAULT_PX)}), "Over a limit, in red")


def over_limits(frame: Frame, classic: Frame, limits: Limits) -> Array | None:
    """(H, W) bool: what has moved too far from classic. None if nothing in view has a limit."""
    bounds = []
    for key in ("lightness", "chroma"):
        own = (getattr(limits.by_class.get(name), key, None) for name in SURFACE_CLASSES)
        given = (getattr(limits, key) if bound is None else bound for bound in own)
        table = np.array([np.inf if bound is None else bound for bound in given])
        bounds.append(table[classic.classes])
    if not np.isfinite(bounds).any():
        return None
    lightness, chroma = oklab.moves(frame.image, classic.image)
    return (lightness > bounds[0]) | (chroma > bounds[1])
