"""Points for photographs that came with none: a plane sweep, kept where the views agree."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

from greylight.arrays import Array
from greylight.train.splats.views import Progress, View
from greylight.workers import run_all

MOST_VIEWS, NEIGHBOURS, PIXELS = 24, 4, 20_000
PLANES, NEAREST, FURTHEST = 128, 0.3, 6.0  # times the subject's distance
WINDOW, SMOOTHING_PX = 5, 1.5
FLAT = 1e-4  # a window with about this variance is noise, and matches nothing
AGREE_WITHIN = 0.015  # of a depth
LEAST_BASELINE = 0.04  # of the subject's distance


def swept_points(views: list[View], distance: float, progress: Progress) -> Array:
    """(N, 6): positions and colours. Where no two views agree, depth is filled in from around."""
    chosen = np.linspace(0, len(views) - 1, min(MOST_VIEWS, len(views))).round().astype(int)
    small = [_reduced(views[index]) for index in chosen]
    depths: list[Array] = []
    for view in small:
        progress("Finding depth", len(depths) / len(small))
        depths.append(_swept(view, _neighbours(view, small, distance), distance))
    parts = []
    for view, depth in zip(small, depths, strict=True):
        points = _points(view, depth)
        others = (
            (other, own) for other, own in zip(small, depths, strict=True) if other is not view
        )
        votes = sum(_agrees(points, *other) for other in others)
        is_sure = ndimage.binary_opening(np.asarray(votes) > 0)
        points = _points(view, _filled(depth, is_sure, distance))
        is_kept = view.pixels[..., 3] > 127
        is_kept &= is_sure | (np.indices(depth.shape) % 3 == 0).all(axis=0)
        parts.append(np.hstack([points[is_kept], view.pixels[is_kept, :3] / 255]))
    return np.vstack(parts)


def _reduced(view: View) -> View:
    shrink = min(math.sqrt(PIXELS / math.prod(view.camera.size)), 1.0)
    width, height = (max(round(side * shrink), 1) for side in view.camera.size)
    bands = (Image.fromarray(view.pixels[..., k]).resize((width, height)) for k in range(4))
    return View(view.camera.resized((width, height)), np.dstack(list(map(np.asarray, bands))))


def _neighbours(view: View, views: list[View], distance: float) -> list[View]:
    def unlikeness(other: View) -> float:
        apart = math.dist(view.camera.eye, other.camera.eye) / distance
        return (
            apart + math.dist(view.camera.forward, other.camera.forward) + (apart < LEAST_BASELINE)
        )

    return sorted((other for other in views if other is not view), key=unlikeness)[:NEIGHBOURS]


def _points(view: View, depth: Array | float) -> Array:
    rows, columns = np.mgrid[: view.camera.size[1], : view.camera.size[0]]
    return view.camera.eye + view.camera.rays(columns, rows) * np.asarray(depth)[..., None]


def _swept(view: View, others: list[View], distance: float) -> Array:
    """The depth at which each pixel's window best correlates with two of the other views."""
    own, *greys = (v.pixels[..., :3].mean(axis=2, dtype="f4") / 255 for v in (view, *others))
    mean = ndimage.uniform_filter(own, WINDOW)
    variance = ndimage.uniform_filter(own * own, WINDOW) - mean * mean + FLAT

    def likeness(depth: float) -> Array:
        points, scores = _points(view, depth), []
        for other, grey in zip(others, greys, strict=True):
            columns, rows, ahead = other.camera.project(points)
            seen = ndimage.map_coordinates(grey, [rows, columns], order=1, cval=-1)
            moments = np.array([seen, seen * seen, seen * own, (seen < 0) | (ahead <= 0)])
            first, second, both, missed = ndimage.uniform_filter(moments, (1, WINDOW, WINDOW))
            score = (both - first * mean) / np.sqrt(variance * (second - first * first + FLAT))
            scores.append(ndimage.gaussian_filter(score * (missed < 0.01), SMOOTHING_PX))
        return np.sort(scores, axis=0)[-2:].sum(axis=0)

    depths = distance / np.linspace(1 / NEAREST, 1 / FURTHEST, PLANES)
    return depths[np.argmax(run_all(likeness, depths), axis=0)]


def _agrees(points: Array, other: View, depth: Array) -> Array:
    columns, rows, ahead = other.camera.project(points)
    return (
        np.abs(ndimage.map_coordinates(depth, [rows, columns], order=0) - ahead)
        < AGREE_WITHIN * ahead
    )


def _filled(depth: Array, is_sure: Array, otherwise: float) -> Array:
    """From the nearest sure pixels, and rather the further ones: blank areas tend to lie behind."""
    if not is_sure.any():
        return np.full_like(depth, otherwise)
    nearest = ndimage.distance_transform_edt(~is_sure, return_distances=False, return_indices=True)
    behind = ndimage.maximum_filter(depth[tuple(nearest)], max(depth.shape) // 8)
    return np.where(is_sure, depth, ndimage.uniform_filter(behind, max(depth.shape) // 8))
