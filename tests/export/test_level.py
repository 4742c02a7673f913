"""An export is valid glTF, holds the dressed level, and loads back as the same game."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from exports import bounds, export, validator_errors
from modelfiles import Gltf
from scenes import hall_and_vault

import greylight as gl
from greylight.export.settings import LIGHTINGS
from greylight.level.levelfile import level_from_text
from greylight.srgb import to_linear

FIXTURES = Path(__file__).parents[1] / "fixtures"
LIGHTS = """
room = [{ outline = [[0, 0], [8, 0], [8, 6], [0, 6]], sky = true }]
entity = [
  { kind = "lamp", name = "bulb", at = [2, 2, 1], color = [1, 0.5, 0], intensity = 12 },
  { kind = "lamp", name = "spot", at = [5, 2, 3], direction = [1, -1, 0], cone = 60, offset = [0, 0, 1] },
]
sun = { direction = [0.6, -0.8, 0], color = [1, 1, 1], intensity = 5 }
"""  # noqa: E501
BRICKS = """
room = [{ outline = [[0, 0], [4, 0], [4, 4], [0, 4]] }]
entity = [{ kind = "prop", at = [2, 1, 2], shape = "sphere", yaw = 30 }]
"""


@pytest.fixture(scope="module")
def game():
    return gl.load_level(FIXTURES / "level-1-game.toml")


@pytest.fixture(scope="module")
def games(game, tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    return {
        how: export(game, folder / f"{how}.glb", lighting=how, navmesh=True) for how in LIGHTINGS
    }


@pytest.fixture(scope="module")
def dressed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dressed")
    (folder / "style.toml").write_text('surface.wall.prompt = "red brick"')
    level = level_from_text(BRICKS, "bricks")
    return export(level, folder / "bricks.glb", style=str(folder / "style.toml"), texture_size=128)


def test_khronos_finds_no_errors(games, dressed):
    navigation = games["dynamic"].path.with_suffix(".navmesh.glb")
    assert validator_errors(navigation, dressed.path, *(one.path for one in games.values())) == []


def test_the_validator_can_object(tmp_path):
    gltf = Gltf()
    gltf.show()  # its positions state no bounds
    assert "POSITION_ACCESSOR_WITHOUT_BOUNDS" in validator_errors(gltf.write(tmp_path / "a.glb"))[0]


@pytest.mark.parametrize("lighting", LIGHTINGS)
def test_it_loads_back_as_the_same_game(game, games, lighting):
    back = gl.load_level(games[lighting].path)
    np.testing.assert_allclose(bounds(back), bounds(game), atol=1e-5)
    assert back.game == game.game and not back.warnings

    def parts(level):
        return {node.name: (node.solid, node.visible, node.fixture) for node in level.nodes}

    def rules(level):
        return {e.name: replace(e, id=0, light=None, color=None) for e in level.entities}

    assert parts(back) == parts(game)
    assert rules(back) == rules(game)


def test_the_plain_keys_carry_the_game_through_another_program(game, games, tmp_path):
    data = games["dynamic"].path.read_bytes()
    (other := tmp_path / "other.glb").write_bytes(data.replace(b'"Greylight', b'"Some tool'))
    entities = {entity.name: entity for entity in gl.load_level(other).entities}
    for entity in game.entities:
        back = entities[entity.name]
        for key in ("kind", "key", "targets", "health", "amount", "speed", "once", "message"):
            assert getattr(back, key) == getattr(entity, key)
        np.testing.assert_allclose(back.slide, entity.slide, atol=1e-5)
    spawn = game.of_kind("spawn")[1]
    assert entities[spawn.name].yaw % 360 == pytest.approx(spawn.yaw % 360, abs=1e-3)


def test_lights_keep_their_units_places_and_ways(tmp_path):
    made = export(level_from_text(LIGHTS, "yard"), tmp_path / "yard.glb")
    table, found = made.json["extensions"]["KHR_lights_punctual"]["lights"], {}
    for name, node in made.nodes.items():
        if use := node.get("extensions", {}).get("KHR_lights_punctual"):
            found[table[use["light"]]["type"]] = table[use["light"]], made.world(name)
    (bulb, at), (spot, aimed), (sun, turned) = (found[k] for k in ("point", "spot", "directional"))
    np.testing.assert_allclose(np.multiply(bulb["color"], bulb["intensity"]), (12, 6, 0))
    np.testing.assert_allclose(at[:3, 3], (2, 2, 1))
    np.testing.assert_allclose(aimed[:3, 3], (5, 2, 4), atol=1e-6)
    np.testing.assert_allclose(-aimed[:3, 2], (0.5**0.5, -(0.5**0.5), 0), atol=1e-6)
    assert np.degrees(spot["spot"]["outerConeAngle"]) == pytest.approx(30)
    np.testing.assert_allclose(-turned[:3, 2], (0.6, -0.8, 0), atol=1e-6)
    assert sun["intensity"] == pytest.approx(5)


def test_a_dressed_wall_has_its_maps_at_the_recipes_scale(dressed):
    (material, low), (_, high) = dressed.at((1, 1, 0)), dressed.at((1, 2, 0))
    pbr = material["pbrMetallicRoughness"]
    red, green, blue = to_linear(dressed.image(pbr["baseColorTexture"]) / 255).mean((0, 1))
    assert red > 1.3 * green > blue
    normals = dressed.image(material["normalTexture"]) / 127.5 - 1
    assert np.linalg.norm(normals, axis=2).mean() == pytest.approx(1, abs=0.02)
    assert normals[..., :2].std() > 0.02 and normals[..., 2].min() > 0
    assert pbr["metallicFactor"] == 0
    assert dressed.image(pbr["metallicRoughnessTexture"])[..., 1].mean() > 128
    (cloth,) = dressed.manifest["cloths"]
    assert cloth["materials"] == [material["name"]]
    across, down = high["TEXCOORD_0"] - low["TEXCOORD_0"]  # a broad wall's tile holds two cloths
    assert (across, down) == pytest.approx((0, -0.5 / cloth["recipe"]["size_m"]), abs=1e-4)


def test_tangents_point_right_and_bitangents_up_the_texture(dressed):
    for _, _, values in dressed.primitives():
        edges, steps = (values[k][:, 1:] - values[k][:, :1] for k in ("POSITION", "TEXCOORD_0"))
        kept = np.abs(np.linalg.det(steps)) > 1e-6
        right, down = np.moveaxis(np.linalg.solve(steps[kept], edges[kept]), 1, 0)
        normal, tangent = values["NORMAL"][kept, 0], values["TANGENT"][kept, 0]
        assert ((tangent[:, :3] * right).sum(1) > 0).all()
        assert ((np.cross(normal, tangent[:, :3]) * tangent[:, 3:] * down).sum(1) < 0).all()


def test_the_same_level_gives_the_same_bytes(tmp_path):
    first, second = (
        export(hall_and_vault(), tmp_path / name / "hall.glb", lighting="baked") for name in "ab"
    )
    assert first.manifest == second.manifest and len(first.manifest["files"]) == 5


def test_damaged_notes_are_refused_by_their_place(games, tmp_path):
    data = games["dynamic"].path.read_bytes()
    (path := tmp_path / "bad.glb").write_bytes(data.replace(b'"travel":', b'"travle":', 1))
    with pytest.raises(gl.GreylightError, match=r"bad\.glb: node .*extras\.greylight.*travel"):
        gl.load_level(path)
