"""Points for photographs that came with none: a plane sweep, kept where the views agree."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

from greylight.arrays import Array
from greylight.train.splats.views import Progress, View
from greylight.workers import run_all

MOST_VIEWS, NEIGHBOURS, PIXELS = 24, 4, 30_000
PLANES, NEAREST, FURTHEST = 160, 0.3, 4.0  # times the subject's distance
WINDOW, SMOOTHING_PX = 5, 1.5
FLAT = 1e-4  # a window with about this variance is noise, and matches nothing
LEAST_LIKENESS = 0.4  # a correlation
AGREE_WITHIN = 0.012  # of a depth
LEAST_PATCH = 0.002  # of a picture: smaller ones agree by chance
LEAST_BASELINE = 0.04  # of the subject's distance
BACKDROP_STRIDE = 3
GROUND_TRIES, GROUND_COS, GROUND_WITHIN = 2000, 0.9, 0.01  # the last is of the subject's distance


def swept_points(views: list[View], distance: float, progress: Progress) -> Array:
    """(N, 6): positions and colours. What matches nothing is put on the ground, or far away."""
    chosen = np.linspace(0, len(views) - 1, min(MOST_VIEWS, len(views))).round().astype(int)
    small = [_reduced(views[index]) for index in chosen]
    depths: list[Array] = []
    for view in small:
        progress("Finding depth", len(depths) / len(small))
        depths.append(_swept(view, _neighbours(view, small, distance), distance))
    maps = list(zip(small, depths, strict=True))
    sure = [_confirmed(view, depth, maps) for view, depth in maps]
    found = np.vstack([_colored(*pair, mask) for pair, mask in zip(maps, sure, strict=True)])
    ground, parts = _ground(found[:, :3], distance), [found]
    for view, is_sure in zip(small, sure, strict=True):
        is_blank = ~ndimage.binary_fill_holes(ndimage.binary_dilation(is_sure, iterations=2))
        is_blank &= (np.indices(is_sure.shape) % BACKDROP_STRIDE == 0).all(axis=0)
        parts.append(_colored(view, _backdrop(view, ground, FURTHEST * distance), is_blank))
    return np.vstack(parts)


def _reduced(view: View) -> View:
    shrink = min(math.sqrt(PIXELS / math.prod(view.camera.size)), 1.0)
    width, height = (max(round(side * shrink), 1) for side in view.camera.size)
    bands = (Image.fromarray(view.pixels[..., k]).resize((width, height)) for k in range(4))
    return View(view.camera.resized((width, height)), np.dstack(list(map(np.asarray, bands))))


def _neighbours(view: View, views: list[View], distance: float) -> list[View]:
    def unlikeness(other: View) -> float:
        apart = math.dist(view.camera.eye, other.camera.eye) / distance
        turned = math.dist(view.camera.forward, other.camera.forward)
        return apart + turned + (apart < LEAST_BASELINE)

    return sorted((other for other in views if other is not view), key=unlikeness)[:NEIGHBOURS]


def _rays(view: View) -> Array:
    rows, columns = np.mgrid[: view.camera.size[1], : view.camera.size[0]]
    return view.camera.rays(columns, rows)


def _colored(view: View, depth: Array, chosen: Array) -> Array:
    chosen = chosen & (view.pixels[..., 3] > 127)
    points = view.camera.eye + _rays(view)[chosen] * depth[chosen, None]
    return np.hstack([points, view.pixels[chosen, :3] / 255])


def _swept(view: View, others: list[View], distance: float) -> Array:
    """The depth at which each pixel's window best correlates with two other views; or else 0."""
    own, *greys = (v.pixels[..., :3].mean(axis=2, dtype="f4") / 255 for v in (view, *others))
    mean, rays = ndimage.uniform_filter(own, WINDOW), _rays(view)
    variance = ndimage.uniform_filter(own * own, WINDOW) - mean * mean + FLAT

    def likeness(depth: float) -> Array:
        points, scores = view.camera.eye + rays * depth, []
        for other, grey in zip(others, greys, strict=True):
            columns, rows, ahead = other.camera.project(points)
            seen = ndimage.map_coordinates(grey, [rows, columns], order=1, cval=-1)
            moments = np.array([seen, seen * seen, seen * own, (seen < 0) | (ahead <= 0)])
            first, second, both, missed = ndimage.uniform_filter(moments, (1, WINDOW, WINDOW))
            score = (both - first * mean) / np.sqrt(variance * (second - first * first + FLAT))
            scores.append(ndimage.gaussian_filter(score * (missed < 0.01), SMOOTHING_PX))
        return np.sort(scores, axis=0)[-2:].mean(axis=0)

    depths = distance / np.linspace(1 / NEAREST, 1 / FURTHEST, PLANES)
    scores = np.array(run_all(likeness, depths))
    return depths[scores.argmax(axis=0)] * (scores.max(axis=0) > LEAST_LIKENESS)


def _confirmed(view: View, depth: Array, maps: list[tuple[View, Array]]) -> Array:
    """The patches of pixels whose depth another view found too."""
    points, agreed = view.camera.eye + _rays(view) * depth[..., None], np.zeros(depth.shape, bool)
    for other, theirs in maps:
        if other is not view:
            columns, rows, ahead = other.camera.project(points)
            there = ndimage.map_coordinates(theirs, [rows, columns], order=0)
            agreed |= np.abs(there - ahead) < AGREE_WITHIN * ahead
    patches = ndimage.label(ndimage.binary_opening(agreed & (depth > 0)))[0]
    return (patches > 0) & (np.bincount(patches.ravel())[patches] > LEAST_PATCH * depth.size)


def _ground(points: Array, distance: float) -> tuple[Array, Array] | None:
    """A point and the normal of the level plane with most points on it and fewest under it."""
    if not len(points):
        return None
    rng = np.random.default_rng(0)
    a, b, c = rng.choice(points, (3, GROUND_TRIES * 10))
    normals = np.cross(b - a, c - a)
    normals *= np.sign(normals[:, 1:2]) / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30)
    tried = np.flatnonzero(normals[:, 1] > GROUND_COS)[:GROUND_TRIES]
    if not len(tried):
        return None
    heights = rng.choice(points, 2000) @ normals[tried].T - (a * normals).sum(axis=1)[tried]
    within = GROUND_WITHIN * distance
    support = (np.abs(heights) < within).sum(axis=0) - (heights < -4 * within).sum(axis=0)
    best = tried[support.argmax()]
    return (a[best], normals[best]) if support.max() > 0 else None


def _backdrop(view: View, ground: tuple[Array, Array] | None, furthest: float) -> Array:
    """Each pixel's depth to the ground, or else the furthest."""
    rays = _rays(view)
    height = 0.0 if ground is None else (view.camera.eye - ground[0]) @ ground[1]
    if ground is None or height <= 0:
        return np.full(rays.shape[:2], furthest)
    return 1 / np.maximum(-rays @ ground[1] / height, 1 / furthest)
