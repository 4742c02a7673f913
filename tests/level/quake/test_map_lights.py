import numpy as np
import pytest
from mapfiles import box, entity, metres, room, start

import greylight as gl
from greylight import limits

CUBE = room((-128, -128, -128), (128, 128, 128))


def light(origin=(0, 0, 0), classname="light", **keys):
    return entity(classname, origin=origin, **keys)


def lit(level):
    (lamp,) = level.of_kind("lamp")
    return lamp.light


@pytest.mark.parametrize(
    ("keys", "level_at"),
    [
        ({}, lambda d: 300 - d),
        ({"light": 500, "wait": 2}, lambda d: 500 - 2 * d),
        ({"light": 200, "delay": 1}, lambda d: 200 * 128 / d),
        ({"light": 200, "delay": 2}, lambda d: 200 * (128 / d) ** 2),
        ({"light": 200, "delay": 3}, lambda d: 200 + 0 * d),
        ({"delay": 5}, lambda d: 300 * (128 / (d + 128)) ** 2),
    ],
)
def test_a_lamp_puts_as_much_light_on_its_room_as_quake_would(built, keys, level_at):
    u, v = np.meshgrid(*[np.arange(-127.5, 128)] * 2)
    distance = np.sqrt(u * u + v * v + 128**2)
    cosine = 128 / distance
    ours = lit(built(CUBE, light(**keys))).intensity * cosine / (distance / 31) ** 2
    assert ours.mean() == pytest.approx((level_at(distance) * cosine).mean() / 100, rel=0.03)


def test_colours_and_spots(built):
    assert lit(built(CUBE, light(_color="255 0 255"))).color == (1, 0, 1)
    assert lit(built(CUBE, light(_color="1 0.25 0"))).color == (1, 0.125, 0)
    assert lit(built(CUBE, light())).direction is None
    assert lit(built(CUBE, light(mangle="90 0 0"))).direction == pytest.approx((0, 0, -1))
    mark = entity("info_null", origin=(30, 0, -40), targetname="mark")
    spot = lit(built(CUBE, light(target="mark", angle=60), mark))
    assert spot.direction == pytest.approx((0.6, -0.8, 0))
    assert spot.cos_outer < np.cos(np.radians(30)) < spot.cos_inner


def test_only_a_fixture_has_a_bulb_and_a_fill_light_stands_off_the_wall(built):
    torch, fill = (built(CUBE, light((124, 0, 0), c)) for c in ("light_torch_small", "light"))
    assert [any(node.fixture for node in level.nodes) for level in (torch, fill)] == [True, False]
    assert lit(torch).position == pytest.approx(metres(124, 0, 0))
    assert lit(fill).position == pytest.approx(metres(104, 0, 0), abs=0.1)


def test_a_surface_light_shines_from_the_faces_of_its_texture(built):
    panels = [box((x, -16, 120), (x + 32, 16, 128), "panel") for x in (-99, 60)]
    lamps = built(CUBE + panels, light((0, 0, -99), _surface="PANEL")).of_kind("lamp")
    assert [np.sign(lamp.at[0]) for lamp in lamps] == [-1, 1]
    assert all(lamp.at[1] > 0 for lamp in lamps)


def test_lights_that_give_nothing_are_skipped_with_their_lines(built):
    level = built([*CUBE, box((32, 32, 32), (64, 64, 64))], light((48, 48, 48)), light(light=-50))
    assert not level.entities
    assert sum(note.text.startswith("Lights") and "line" in note.text for note in level.notes) == 2


def test_too_many_lights_are_merged_and_keep_their_light(built, monkeypatch):
    lights = [
        light((x, y, 99), light=150) for x in range(-200, 200, 40) for y in range(-99, 99, 40)
    ]
    every = built(room(), *lights).of_kind("lamp")
    monkeypatch.setattr(limits, "MAX_LAMPS", 12)
    level = built(room(), *lights)
    total, merged = (sum(e.light.intensity for e in each) for each in (every, level.entities))
    assert len(level.entities) == 12 and merged == pytest.approx(total)
    assert np.ptp([lamp.at[0] for lamp in level.entities]) > 8
    assert any("thinned 50 lights" in note.text for note in level.notes)


def test_a_sky_brush_lets_the_sun_in_and_shows_the_sky(built):
    keys = {"_sunlight": 200, "_sun_mangle": "90 -60 0", "_sunlight_color": "255 255 0"}
    floors = []
    for roof in ("sky1", "wall"):
        level = built(room(roof=roof), start(), **keys)
        assert level.sun.direction == pytest.approx((0, -(3**0.5) / 2, -0.5))
        assert (level.sun.color, level.sun.intensity) == ((1, 1, 0), 2)
        with gl.Renderer(level, size=(32, 32), look="classic") as renderer:
            camera = gl.Camera(position=(0, 1.6, 0), target=(1, 1.6, 0), fov=120)
            frame = renderer.draw(gl.World(level), camera)
            assert np.isinf(frame.depth[0, 16]) == (roof == "sky1")
            floors.append(frame.radiance[-1, 16])
    assert floors[0][0] > 2 * floors[1][0]
