"""Baked and folded light, read from the files as an engine would read it."""

import numpy as np
import pytest
import shapely
from exports import export, sampled
from modelfiles import write_obj
from scenes import hall_and_vault

import greylight as gl
from greylight.export.atlas import unwrap
from greylight.export.dressing import dressed_level
from greylight.export.lightmaps import Lightmapper
from greylight.level.levelfile import level_from_text
from greylight.scene.mesh import scene_mesh
from greylight.srgb import to_linear, to_srgb

HALL_FLOOR = [(5, 0, 3), (2, 0, 1.2), (7, 0, 5), (0.5, 0, 5.5)]
BLACK_ROOM = """
room = [{ outline = [[0, 0], [6, 0], [6, 6], [0, 6]], color = [0, 0, 0] }]
entity = [
  { kind = "lamp", name = "Bulb / 1", at = [3, 2, 3], intensity = 20 },
  { kind = "prop", at = [4, 1, 3], size = [0.5, 0.05, 0.5], color = [0, 0, 0] },
  { kind = "key", at = [2, 1, 3], color = [0, 0, 0] },
]
"""
BALL = """
room = [{ outline = [[0, 0], [4, 0], [4, 4], [0, 4]] }]
entity = [
  { kind = "lamp", at = [0.5, 2.5, 0.5] },
  { kind = "prop", shape = "sphere", at = [2, 1.2, 2], size = 2 },
]
"""


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    path = tmp_path_factory.mktemp("hall") / "hall.glb"
    return export(hall_and_vault(), path, lighting="baked", lightmap_size=160)


def test_direct_light_follows_the_inverse_square_and_casts_shadows(tmp_path):
    level = level_from_text(BLACK_ROOM, "black")
    made = export(level, tmp_path / "room.glb", lighting="baked", lightmap_size=192)
    layer = made.manifest["lightmaps"]["lamps"]["Bulb / 1"]
    assert layer == "room.lightmaps/lamp-001-bulb---1.exr"
    lit = np.array([(3, 0, 3), (3, 0, 5), (0.5, 0, 0.5), (1, 0, 3)])  # the last is behind the key
    expected = 20 / np.pi * 2 / np.linalg.norm(lit - (3, 2, 3), axis=1) ** 3
    np.testing.assert_allclose(made.light_at(layer, lit)[:, 1], expected, rtol=0.02)
    assert made.light_at(layer, [(5, 0, 3)]).max() < 1e-3


def test_each_lamp_has_a_layer_and_the_layers_add_up(hall):
    maps = hall.manifest["lightmaps"]
    sign, bulb = (hall.lightmap(maps["lamps"][name]) for name in ("sign", "bulb"))
    assert sign.shape == (maps["height"], maps["width"], 3)
    assert not sign[..., 1:].any() and not bulb[..., ::2].any()  # one is red, and the other green
    total = hall.lightmap(maps["base"]) + sign + bulb
    np.testing.assert_allclose(hall.lightmap(maps["all"]), total, rtol=2e-3, atol=1e-5)
    assert hall.light_at(maps["base"], HALL_FLOOR).max() < 0.01  # with both broken it is dark
    assert hall.light_at(maps["all"], HALL_FLOOR)[:, :2].min() > 0.05


def test_no_light_leaks_past_a_shut_door(hall):
    vault = [(8.32, 0, 3), (8.32, 0, 1.95), (8.3, 1.5, 1.98), (10, 3, 3), (13, 1, 3)]
    assert hall.light_at(hall.manifest["lightmaps"]["all"], vault).max() < 0.002


def test_the_copy_in_the_file_gives_lux(hall):
    for point in HALL_FLOOR:
        material, values = hall.at(point)
        use = material["extensions"]["MOZ_lightmap"]
        stored = to_linear(hall.image(use) / 255) * use["intensity"]
        lux = np.pi * hall.light_at(hall.manifest["lightmaps"]["all"], [point])
        read = sampled(stored, [values[f"TEXCOORD_{use['texCoord']}"]])
        np.testing.assert_allclose(read, lux, rtol=0.05, atol=0.01)


def test_charts_are_padded_and_never_overlap():
    atlas = unwrap(scene_mesh(level_from_text(BALL, "ball")), 128)
    mapped = ~np.isnan(atlas.uvs[:, 0, 0])
    places, owners = atlas.uvs[mapped] * (atlas.width, atlas.height), atlas.charts[mapped]
    assert atlas.uvs[mapped].min() > 0 and atlas.uvs[mapped].max() < 1
    triangles = shapely.polygons(places)
    assert shapely.union_all(triangles).area == pytest.approx(shapely.area(triangles).sum(), 1e-4)
    one, other = shapely.STRtree(triangles).query(triangles, "dwithin", distance=3)
    assert (owners[one] == owners[other]).all()


def test_a_smooth_surface_shows_no_seams():
    mapper = Lightmapper(dressed_level(level_from_text(BALL, "ball"), "plain", None), 128, 16)
    one, other = mapper.seams.readings(mapper.atlas, phase=0.2)  # not where they were stitched
    assert one.shape[0] > 100

    def step(light):
        return np.quantile(np.abs((one - other) @ light) / ((one + other) @ light / 2), 0.99)

    assert step(mapper.layer(1)) < 0.02 < step(mapper.baker.layer(1))


def test_a_floor_that_faces_down_is_lit_from_above(tmp_path):
    write_obj(tmp_path / "floor.obj", [[(-5, 0, -5), (5, 0, -5), (5, 0, 5), (-5, 0, 5)]])
    (path := tmp_path / "level.toml").write_text(
        'source = "floor.obj"\nentity = [{ kind = "lamp", at = [0, 2, 0], intensity = 8 }]'
    )
    made = export(gl.load_level(path), tmp_path / "out.glb", lighting="baked")
    (layer,) = made.manifest["lightmaps"]["lamps"].values()
    np.testing.assert_allclose(made.light_at(layer, [(0, 0, 0)]), 2 / np.pi, rtol=0.02)


def test_unlit_shows_the_colours_that_greylight_draws(tmp_path):
    level, eye = (
        level_from_text(BALL.replace("0.5] }", "0.5], color = '#fc8' }"), "ball"),
        (1, 1, 1),
    )
    made = export(level, tmp_path / "ball.glb", lighting="unlit", style="clay", paths=64)
    assert all("KHR_materials_unlit" in one["extensions"] for one in made.json["materials"])
    with gl.Renderer(level, (64, 64), style="clay") as renderer:
        for point in ((0.8, 0, 0.7), (0, 1.5, 2), (0.3, 0, 3.5), (3.5, 0.4, 0), (1.2, 3, 2)):
            drawn = renderer.draw(gl.World(level), gl.Camera(eye, point, 40)).image[31:33, 31:33]
            shown = 255 * to_srgb(made.at(point)[1]["COLOR_0"][:3])
            np.testing.assert_allclose(shown, drawn.mean((0, 1)), atol=14, err_msg=str(point))
