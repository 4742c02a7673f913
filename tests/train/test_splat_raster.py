"""The Numba rasteriser against the slow one, and its gradients against autograd."""

from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from clouds import random_splats
from slow_splats import slow_loss, slow_picture, slow_render

import greylight as gl
from greylight.splats.harmonics import COUNTS
from greylight.splats.value import Splats
from greylight.train.splats import cloud as c
from greylight.train.splats.cloud import Cloud, Lesson
from greylight.train.splats.raster import fitter
from greylight.train.splats.raster.fitter import CpuFitter
from greylight.train.splats.views import Pinhole, View

SIZE = (75, 46)  # no whole number of tiles, or of blocks
OUTSIDE = gl.Camera((0.4, 0.7, 2.6), (0, 0, 0), fov=70)
INSIDE = gl.Camera((0.2, -0.1, 0.5), (-1, 0.3, -1), fov=80)  # splats are behind it, and far aside
BACKGROUND = (0.2, 0.5, 0.9)


def varied_splats(count, degree):
    """Some are needles, some quite opaque, and some darker than black."""
    splats = random_splats(count, degree)
    splats.scales[::3, 1:] *= 0.05
    splats.opacities[::5] = 0.998
    splats.colors[::7, 0] = -0.3
    return replace(splats, harmonics=splats.harmonics * 3)


def noisy_view(camera):
    pixels = np.random.default_rng(1).integers(0, 256, (*camera.size[::-1], 4), np.uint8)
    return View(camera, pixels)


@pytest.mark.parametrize("camera", [OUTSIDE, INSIDE])
@pytest.mark.parametrize("degree", [0, 3])
def test_the_picture_is_the_slow_one(camera, degree):
    splats, pinhole = varied_splats(400, degree), Pinhole.of(camera, SIZE)
    sight = camera.position, camera.axes, camera.half_extent(*SIZE)
    slow = slow_picture(splats, *sight, SIZE, pinhole.near)
    assert slow[..., 3].mean() > 0.3
    assert np.abs(CpuFitter(Cloud.of(splats)).picture(pinhole) - slow).max() < 1 / 255


def test_a_view_with_more_tiles_than_a_sort_key_holds_is_refused():
    wide = Pinhole.of(OUTSIDE, (4729, 3547))  # a photograph of the area of --size 4096x4096
    with pytest.raises(gl.GreylightError, match="4729×3547 is too large"):
        CpuFitter(Cloud.of(varied_splats(9, 0))).picture(wide)


@pytest.mark.parametrize("camera", [OUTSIDE, INSIDE])
def test_the_gradients_are_autograds(camera):
    """From rest, Adam's first mean is a share of the gradient."""
    splats = varied_splats(90, 3)
    pinhole = Pinhole.of(camera, SIZE)._replace(centre=(33.0, 26.5), focal=(52.0, 47.0))
    view, cloud = noisy_view(pinhole), Cloud.of(splats)
    rates = np.zeros((2, c.ROW), np.float32)
    rates[1] = 1
    CpuFitter(cloud).step(view, Lesson(rates, BACKGROUND))
    fast = cloud.moments[:, 0] / (1 - c.MEAN_DECAY)

    arrays = (getattr(splats, field.name) for field in fields(Splats))
    leaves = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays]
    lens = pinhole.eye, pinhole.rotation, pinhole.focal, pinhole.centre, SIZE, pinhole.near
    slow_loss(slow_render(*leaves, *lens), view.pixels, BACKGROUND).backward()
    position, scale, rotation, opacity, color, harmonics = (leaf.grad.numpy() for leaf in leaves)

    size = np.sort(splats.scales)[:, 1:].mean(axis=1, keepdims=True)
    moved = splats.harmonics - cloud.splats(3).harmonics
    compared = {
        "position": (fast[:, : c.SCALE], position * size),
        "scale": (fast[:, c.SCALE : c.ROTATION], scale * splats.scales),
        "rotation": (fast[:, c.ROTATION : c.OPACITY], rotation),
        "opacity": (fast[:, c.OPACITY], opacity * splats.opacities * (1 - splats.opacities)),
        "color": (fast[:, c.COLOR : c.UNIT], color),
        "harmonics": (moved * np.abs(color)[:, None], harmonics),
    }
    for name, (ours, theirs) in compared.items():
        assert np.linalg.norm(ours - theirs) < 2e-3 * np.linalg.norm(theirs), name


def test_a_splat_that_does_not_show_is_left_alone():
    splats = random_splats(3, 1)
    splats.positions[:] = (0, 0, 0), (0, 0, 9), (40, 0, 0)
    cloud, before = Cloud.of(splats), Cloud.of(splats)
    lesson = Lesson(np.full((2, c.ROW), 0.01, np.float32), BACKGROUND)
    CpuFitter(cloud).step(noisy_view(Pinhole.of(OUTSIDE, SIZE)), lesson)
    for now, was in zip(cloud[:4], before[:4], strict=True):
        assert not np.array_equal(now[0], was[0]) and np.array_equal(now[1:], was[1:])


@pytest.mark.parametrize("leashed", [True, False])
def test_a_leash_bounds_how_far_a_splat_goes_and_grows(leashed):
    splats, rates = random_splats(50), np.zeros((2, c.ROW), np.float32)
    rates[0, : c.ROTATION] = 0.4
    cpu = CpuFitter(Cloud.of(splats, leashed))
    for _ in range(30):
        cpu.step(noisy_view(Pinhole.of(OUTSIDE, SIZE)), Lesson(rates, BACKGROUND))
    now, reach = cpu.cloud.splats(0), 1.001 * c.LEASH * splats.scales.max(axis=1)
    assert (np.linalg.norm(now.positions - splats.positions, axis=1) < reach).all() == leashed
    assert (now.scales.max(axis=1) < reach).all() == leashed


def test_the_number_of_cores_changes_nothing(monkeypatch):
    clouds = []
    for jobs in (1, 7):
        monkeypatch.setattr(fitter, "JOBS", jobs)
        clouds.append(Cloud.of(varied_splats(300, 2)))
        rates = np.full((2, c.ROW), 0.01, np.float32)
        rates[1, COUNTS[2] :] = 0
        CpuFitter(clouds[-1]).step(noisy_view(Pinhole.of(INSIDE, SIZE)), Lesson(rates, BACKGROUND))
    assert all(map(np.array_equal, *clouds))


def test_an_empty_view_is_clear():
    away = Pinhole.of(gl.Camera((0, 0, 5), (0, 0, 9)), SIZE)
    assert not CpuFitter(Cloud.of(random_splats(20))).picture(away).any()
