"""Which pixels of a plan are walls, whether it draws the walls or fills the floor."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from greylight.arrays import Array
from greylight.geometry.trig import sin_cos
from greylight.level.making.tracing.swings import without_swings

AROUND = np.ones((3, 3), bool)

_PAPER_WINDOW = 61  # pixels: wider than any wall, and narrower than a shadow
_STROKE_WINDOW = 21  # wider than most strokes, and narrower than a corridor
_FLAT_SHARE = 0.75  # of a drawing made on a screen is in its few commonest tones
_FLOOR_PX = 28  # strokes this wide are floors
_LEAST_CONTRAST = 0.07
_THICK_PX = 5.5  # beside walls this thick, hairlines are arcs, furniture and lettering
_HAIRLINE_PX = 4
_MARGIN_PX = 120  # of open ground round a drawing, so that a front door is a neck like any other


@dataclass(frozen=True)
class Ink:
    walls: Array  # (H, W) bool, turned so that most run along the axes
    thickness: float  # of a wall, in pixels
    is_filled: bool  # the floor was drawn, and all else is wall
    turned: float  # degrees, clockwise


def find_ink(greys: Array) -> Ink:
    counts = np.bincount(greys.ravel(), minlength=256)
    is_flat = np.sort(counts.reshape(64, 4).sum(1))[-6:].sum() >= _FLAT_SHARE * greys.size
    floor = _filled_floor(greys, greys > _otsu(greys)) if is_flat else None
    if floor is not None:
        walls, turned = _squared(~floor, outside=True)
        return Ink(_opened_at_edges(walls, _HAIRLINE_PX + 1), _FLOOR_PX, True, turned)
    lines, turned = _squared(_lines(greys, is_photo=not is_flat), outside=False)
    thickness = _thickness(lines)
    if thickness >= _THICK_PX:
        thick = _opened_at_edges(lines, min(_HAIRLINE_PX, int(thickness / 2)))
        lines = thick | _windows(lines, thick, thickness)
    return Ink(without_swings(lines, thickness), thickness, False, turned)


def opened(mask: Array, side: int) -> Array:
    """What a square of this side can cover inside the mask."""
    return ndimage.grey_opening(mask.view(np.uint8), side, mode="constant").view(bool)


def _opened_at_edges(mask: Array, side: int) -> Array:
    """As `opened`, but the square may hang over the picture's edges."""
    return ndimage.grey_opening(mask.view(np.uint8), side, mode="nearest").view(bool)


def _filled_floor(greys: Array, light: Array) -> Array | None:
    """In a map of flat tones, the broad areas that differ from its border."""
    border = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
    floor = ~light if 2 * border.sum() > border.size else light
    if 2 * opened(~floor, _FLOOR_PX).sum() < (~floor).sum():  # cropped to its outer wall
        return None
    whole = ~_opened_at_edges(~floor, _HAIRLINE_PX)  # without its grid
    if not floor.any() or 2 * (opened(whole, _FLOOR_PX) & floor).sum() < floor.sum():
        return None
    # A grey floor may have been taken together with its black outline.
    tones = greys[floor]
    return floor & (np.abs(greys.astype(np.int16) - int(np.median(tones))) < 70)


def _lines(greys: Array, is_photo: bool) -> Array:
    """Strokes that are darker than the paper round them, or else lighter."""
    smooth = ndimage.gaussian_filter(greys.astype(np.float32), 0.7)
    if _is_light_on_dark(smooth) if is_photo else np.median(greys) <= _otsu(greys):
        smooth = 255 - smooth
    paper = ndimage.uniform_filter(ndimage.grey_closing(smooth, _PAPER_WINDOW), 3)
    contrast = np.clip((paper - smooth) / np.maximum(paper, 40), 0, 1)
    levels = (contrast * 255).astype(np.uint8)
    if is_photo:
        levels[_table(levels)] = 0
    grain = float(np.median(levels))
    sure = max(_otsu(levels), grain + _LEAST_CONTRAST * 255)
    # A faint stretch counts if it carries on from a sure one.
    labels, count = ndimage.label(levels > grain + 0.75 * (sure - grain), AROUND)
    is_kept = np.bincount(labels[levels > sure], minlength=count + 1) > 0
    return is_kept[labels]


def _is_light_on_dark(greys: Array) -> bool:
    """By what is thin, since a shadow is dark and no stroke."""
    dark = (ndimage.grey_closing(greys, _STROKE_WINDOW) - greys).astype(np.int64)
    light = (greys - ndimage.grey_opening(greys, _STROKE_WINDOW)).astype(np.int64)
    return bool((light * light).sum() > (dark * dark).sum())


def _table(levels: Array) -> Array:
    """The dark slivers along a photo's edges, where the paper ends."""
    broad = _opened_at_edges(levels > 255 * 2 * _LEAST_CONTRAST, _HAIRLINE_PX + 3)
    labels, _ = ndimage.label(broad)
    edge = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    inner = labels[_PAPER_WINDOW:-_PAPER_WINDOW, _PAPER_WINDOW:-_PAPER_WINDOW]
    slivers = np.isin(labels, np.setdiff1d(edge[edge > 0], inner))
    return ndimage.maximum_filter(slivers, 7)


def _otsu(levels: Array) -> int:
    """The level that best parts uint8 values in two (Otsu, 1979)."""
    counts = np.bincount(levels.ravel(), minlength=256)
    below, sums = np.cumsum(counts).astype(float), np.cumsum(counts * np.arange(256)).astype(float)
    apart = sums[-1] * below - sums * below[-1]
    scores = apart * apart / np.maximum(below * (below[-1] - below), 1)
    best = np.flatnonzero(scores == scores.max())
    return int(best[len(best) // 2])


def _thickness(lines: Array) -> float:
    """The width of the strokes that hold most of the ink."""
    depth = ndimage.distance_transform_cdt(lines, "chessboard")
    depths = np.sort(depth[lines & (depth == ndimage.maximum_filter(depth, 3))])
    if not len(depths):
        return 1.0
    held = np.cumsum(depths)
    return 2.0 * float(depths[np.searchsorted(held, 0.6 * held[-1])]) - 0.5


def _windows(lines: Array, thick: Array, thickness: float) -> Array:
    """The hairlines that lie in the outer wall."""
    whole = ndimage.grey_closing(thick.view(np.uint8), 2 * _MARGIN_PX - 41, mode="constant")
    whole = ndimage.binary_fill_holes(whole)
    inside = ndimage.minimum_filter(whole, 2 * round(thickness) + 1)
    return lines & whole & ~inside


def _squared(mask: Array, outside: bool) -> tuple[Array, float]:
    """The mask in a margin, turned by the angle at which its edges line up best."""
    rows, columns = np.nonzero(mask[1:, 1:] ^ mask[:-1, :-1])
    every = 1 + len(rows) // 8000
    ys, xs = rows[::every] + 0.5, columns[::every] + 0.5

    def sharpness(degrees: float) -> float:
        sine, cosine = sin_cos(degrees)
        total = 0
        for along in (xs * cosine - ys * sine, xs * sine + ys * cosine):
            counts = np.bincount(((along + 2000) / 3).astype(int))
            total += int((counts * counts).sum())
        return total * (1.15 if degrees == 0 else 1.0)  # a straight drawing is left alone

    coarse = max(range(-30, 31), key=sharpness)
    degrees = (
        max((coarse + quarter / 4 for quarter in range(-3, 4)), key=sharpness) if len(rows) else 0
    )
    if degrees:
        image = Image.fromarray(mask.astype(np.uint8) * 255)
        image = image.rotate(-degrees, Image.Resampling.BILINEAR, True, fillcolor=255 * outside)
        mask = np.asarray(image) > 110
    drawn = ndimage.find_objects((mask != outside).view(np.uint8))
    margin = _FLOOR_PX if outside else _MARGIN_PX
    return np.pad(mask[drawn[0]] if drawn else mask, margin, constant_values=outside), degrees
