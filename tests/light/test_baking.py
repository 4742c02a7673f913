"""The baker against light that can be worked out by hand."""

import numpy as np
import pytest

from greylight.export.dressing import dressed_level
from greylight.export.lightmaps import Lightmapper
from greylight.level.levelfile import level_from_text

SPHERE = """
material.inside = {{ color = [0.5, 0.25, 0], {more} }}
entity = [
  {{ kind = "prop", shape = "sphere", at = [0, 0, 0], size = 4, material = "inside" }},
  {{ kind = "spawn", at = [0, -1.5, 0] }},
  {{ kind = "lamp", at = {lamp}, intensity = 10, shape = "none" }},
]
room = [{{ outline = [[-2.2, -2.2], [2.2, -2.2], [2.2, 2.2], [-2.2, 2.2]], floor = -2.2, ceiling = 2.2 }}]
"""  # noqa: E501
ALBEDO = np.array([0.5, 0.25, 0])


def baked(text, paths=64):
    return Lightmapper(dressed_level(level_from_text(text, "test"), "plain", None), 128, paths)


def inside(mapper):
    return np.linalg.norm(mapper.spots.points, axis=1) < 2.01


@pytest.mark.parametrize("lamp", [(0, 0, 0), (0, 1.7, 0)])
def test_bounce_in_a_sphere_is_even_wherever_the_lamp_is(lamp):
    """Beside the wall, a lamp makes the bright patch that would leave blotches."""
    mapper = baked(SPHERE.format(more="bump = 0", lamp=list(lamp)))
    light = mapper.baker.layer(1)[inside(mapper)]
    bounce = light[:, :2] - light[:, 2:]  # no blue bounces, so blue is the direct light
    expected = 10 / 2**2 / np.pi * (ALBEDO / (1 - ALBEDO))[:2]
    np.testing.assert_allclose(bounce.mean(0), expected, rtol=0.05)
    assert (bounce.std(0) < 0.05 * expected).all()
    assert mapper.baker.layer(1)[~inside(mapper)].max() < 1e-6


def test_what_glows_is_in_the_base_layer():
    mapper = baked(SPHERE.format(more="emissive = [1, 1, 1], glow = 2", lamp=[0, 0, 0]))
    light = mapper.baker.layer(0)[inside(mapper)]
    np.testing.assert_allclose(light.mean(0), 2 / (1 - ALBEDO), rtol=0.03)


def test_open_ground_gets_the_sun_and_the_whole_sky():
    mapper = baked(
        "room = [{ outline = [[0, 0], [30, 0], [30, 30], [0, 30]], ceiling = 0.1, sky = true }]\n"
        "sun = { direction = [0.6, -0.8, 0], color = [1, 0, 0], intensity = 5 }\n"
        "sky = { zenith = [0, 0.9, 0.4], horizon = [0, 0.3, 0.4] }"
    )
    middle = np.abs(mapper.spots.points - (15, 0, 15)).max(1) < 8
    expected = 5 * 0.8 / np.pi, 0.3 + 0.6 * 2 / 3, 0.4
    np.testing.assert_allclose(mapper.baker.layer(0)[middle] / expected, 1, atol=0.02)


def test_the_dark_under_a_crate_does_not_seep_out():
    mapper = baked(
        "room = [{ outline = [[0, 0], [8, 0], [8, 8], [0, 8]] }]\n"
        "entity = [{ kind = 'lamp', at = [1, 2, 4] }, { kind = 'prop', at = [4, 0.45, 4] }]"
    )
    atlas, mesh = mapper.atlas, mapper.dressed.mesh
    x, y, z = atlas.mixed(mesh.positions[mesh.triangles]).T
    beside = (np.abs(y) < 1e-4) & (mapper.spots.planes[:, 1] > 0.9) & (np.abs(z - 4) < 0.3)
    under = beside & (x > 3.5) & (x < 3.5 + mapper.spots.texels_m)  # filtering reads these
    assert under.any()
    assert mapper.layer(1)[under].min() > 20 / np.pi * 2 / np.hypot(2.5, 2) ** 3
