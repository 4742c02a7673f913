"""The play-time rasterisers against the slow one, and culling and merging against neither."""

from dataclasses import replace

import numpy as np
import pytest
from clouds import random_splats, sheet
from slow_splats import slow_picture

import greylight as gl
from greylight.metrics.psnr import psnr
from greylight.render.splats.blots import Batch, blots_of
from greylight.render.splats.still import still_of
from greylight.render.splats.stock import stock_of
from greylight.render.splats.tiles import layer_of
from greylight.render.view import View
from greylight.splats.files import read_splats
from greylight.splats.value import joined

SIZE = (90, 52)  # no multiple of a tile
OUTSIDE, INSIDE = gl.Camera((2, 1, 2.5), (0, 0, 0), 60), gl.Camera((0.2, 0, 0), (1, 0.3, -1), 110)


def rgba(layer):
    return np.dstack([layer.color, layer.alpha])


def selected(splats, camera, size):
    stock, view = stock_of(splats), View(camera, size, None, None)
    spans = stock.select(view.eye, view.planes, view.focal)
    layer = layer_of(blots_of([Batch(1, stock.rows, stock.harmonics, spans)], camera, size), None)
    return layer, np.diff(spans).sum()


@pytest.mark.parametrize("camera", [OUTSIDE, INSIDE])
@pytest.mark.parametrize("degree", [0, 1, 3])
def test_the_tiles_match_the_slow_rasteriser(camera, degree):
    splats = random_splats(600, degree)
    slow = slow_picture(splats, camera.position, camera.axes, camera.half_extent(*SIZE), SIZE)
    fast = rgba(still_of(splats, camera, SIZE))
    assert slow[..., 3].max() > 0.99
    assert np.abs(fast - slow).max() < 1.5 / 255 and np.abs(fast - slow).mean() < 2e-4


def test_harmonics_turn_with_their_object():
    splats, turn = random_splats(300, 3), np.array([[0.6, 0, 0.8], [0, 1, 0], [-0.8, 0, 0.6]])
    splats = replace(splats, harmonics=5 * splats.harmonics)
    camera = gl.Camera(tuple(turn @ OUTSIDE.position), (0, 0, 0), OUTSIDE.fov)
    before, turned = still_of(splats, OUTSIDE, SIZE).color, splats.placed(turn)
    assert psnr(still_of(turned, camera, SIZE).color, before) > 60
    assert (
        psnr(still_of(replace(turned, harmonics=splats.harmonics), camera, SIZE).color, before) < 30
    )


def test_depth_follows_a_slanted_sheet():
    camera, floor = (
        gl.Camera((0, 1, 0), (0, 0, -2)),
        sheet((-9, 0, 1), (18, 0, 0), (0, 0, -9), (1, 1, 1), 0.3),
    )
    depth = still_of(floor, camera, SIZE).depth[26:]
    rays = View(camera, SIZE, None, None).rays(np.arange(SIZE[0]), np.arange(26, SIZE[1]))
    np.testing.assert_allclose(depth, -1 / rays[..., 1], rtol=0.02)


def test_what_is_out_of_sight_is_culled_and_nothing_else():
    clouds = [
        random_splats(2000, 1, n).placed(np.eye(3), 1, np.array([4.0 * n, 0, 0])) for n in range(8)
    ]
    splats, camera = joined(clouds), gl.Camera((8, 0, 3), (8, 0, 0))
    layer, count = selected(splats, camera, (320, 180))
    assert count < 0.6 * len(splats)
    assert psnr(rgba(layer), rgba(still_of(splats, camera, (320, 180)))) > 55


def test_far_splats_are_merged_and_no_further_from_a_supersampled_picture(corpus):
    splats = read_splats(corpus / "splats" / "biker.spz").splats
    camera, size = gl.Camera((30, 1.6, 0), (0, 1.6, 0), 14), (112, 64)
    layer, count = selected(splats, camera, size)
    truth = rgba(still_of(splats, camera, (8 * 112, 8 * 64))).reshape(64, 8, 112, 8, 4).mean((1, 3))
    assert count < 0.1 * len(splats)
    assert psnr(rgba(layer), truth) > psnr(rgba(still_of(splats, camera, size)), truth) > 20
