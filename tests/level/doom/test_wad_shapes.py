"""Where a map's floors, walls and textures end up."""

import numpy as np
import pytest
import shapely
from wadfiles import FORMATS, RISE, UNIT, Sketch, art, at, box, corridor

import greylight as gl
from greylight.geometry.bvh import Bvh
from greylight.level.dice import Dice
from greylight.level.value import merged
from greylight.scene.classes.finished import is_finished


def area(level, shape):
    points, triangles = merged([n for n in level.nodes if n.name.startswith(f"{shape}/")])
    a, b, c = (points[triangles[:, corner]] for corner in range(3))
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def seen(level, origin, ways):
    return Bvh(level.vertices, level.triangles).cast(origin, ways)


def is_closed(level, origin):
    ways = np.random.default_rng(0).normal(size=(2000, 3))
    hits = seen(level, origin, ways)
    return np.isfinite(hits.distance).all() and ((hits.normal * ways).sum(axis=1) < 0).all()


def node(level, name):
    return next(each for each in level.nodes if each.name.startswith(name))


def hall():
    sketch = Sketch()
    sketch.room(box(0, 0, 512, 256))
    sketch.thing(1, 64, 32, angle=90)
    return sketch


@pytest.mark.parametrize("format", FORMATS)
def test_a_room_arrives_in_metres_and_unmirrored(tmp_path, format):
    level = gl.load_level(hall().save(tmp_path, format))
    world = gl.World(level)
    player = world.join("ada") or world.player("ada")
    assert (player.position, player.yaw) == (pytest.approx((2, 0, -1), abs=0.01), 0)
    # Facing north in Doom, the far wall is ahead, and the long way east is to the right.
    right, up, ahead = gl.Camera.facing(player.eye, player.yaw, 0).axes
    distances = seen(level, at(64, 32, 40), [ahead, right, -right, up, -up]).distance
    assert distances == pytest.approx([7, 14, 2, 88 * RISE, 40 * RISE])
    assert is_closed(level, at(64, 32, 40))
    assert not level.warnings


def test_scale_is_the_metres_in_a_unit(tmp_path):
    level = gl.load_level(hall().save(tmp_path), scale=0.05)
    assert np.ptp(level.vertices, axis=0) == pytest.approx([25.6, 128 * 0.06, 12.8])


def test_the_three_formats_give_one_level(tmp_path):
    sketch = corridor((128, {}), (64, {"floor": 16, "ceiling": 96}), (128, {"above": "F_SKY1"}))
    sketch.thing(2012, 256, 0)
    first, *others = (gl.load_level(sketch.save(tmp_path, format)) for format in FORMATS)
    for other in others:
        assert np.array_equal(first.vertices, other.vertices) and first.entities == other.entities


def test_holes_islands_and_pillars(tmp_path):
    sketch = hall()
    sketch.room(box(128, 64, 256, 192), floor=32, inside=0)
    sketch.room(box(160, 96, 192, 128), floor=-16, inside=1)
    pillar = box(384, 64, 448, 128)[::-1]
    for start, end in zip(pillar, pillar[1:] + pillar[:1], strict=True):
        sketch.line(start, end, front=0)
    level = gl.load_level(sketch.save(tmp_path))
    assert area(level, "floor") == pytest.approx((512 * 256 - 64 * 64) * UNIT**2)
    drops = seen(level, [at(x, 112, 64) for x in (100, 140, 176, 400)], (0, -1, 0)).distance
    assert drops == pytest.approx([64 * RISE, 32 * RISE, 80 * RISE, np.inf])
    assert is_closed(level, at(176, 112, 40))


def test_an_unclosed_sector_is_closed(tmp_path):
    sketch = hall()
    del sketch.lines[(512, 256), (512, 0)]
    level = gl.load_level(sketch.save(tmp_path))
    assert area(level, "floor") == pytest.approx(128) and is_closed(level, at(64, 32, 40))
    assert any("Closed 1 gap" in note.text for note in level.notes)


def test_a_side_that_names_the_wrong_sector_is_outvoted(tmp_path):
    sketch = corridor((256, {}), (256, {"floor": 32}))
    right = gl.load_level(sketch.save(tmp_path))
    sketch.line((0, -64), (0, 64), front=1)
    wrong = gl.load_level(sketch.save(tmp_path))
    assert [area(wrong, s) for s in ("floor", "wall")] == [
        area(right, s) for s in ("floor", "wall")
    ]


def test_a_self_referencing_sector_has_its_own_floor(tmp_path):
    sketch = hall()
    sketch.room(box(128, 64, 256, 192), floor=-20, inside=1)
    level = gl.load_level(sketch.save(tmp_path))
    drops = seen(level, [at(100, 100, 0.0 + 40), at(200, 100, 40)], (0, -1, 0)).distance
    assert drops == pytest.approx([40 * RISE, 60 * RISE]) and is_closed(level, at(200, 100, -10))


def test_a_wall_that_stands_free_is_there(tmp_path):
    sketch = hall()
    sketch.line((256, 200), (256, 100), front=0)
    level = gl.load_level(sketch.save(tmp_path))
    assert seen(level, at(64, 150, 40), (1, 0, 0)).distance == pytest.approx([6])


def test_between_two_skies_there_is_no_upper_wall(tmp_path):
    sky = {"above": "F_SKY1"}
    sketch = corridor((128, sky | {"ceiling": 256}), (128, sky), (128, {"ceiling": 72}))
    level = gl.load_level(sketch.save(tmp_path))
    ahead = seen(level, [at(64, 0, 200), at(64, 0, 100), at(64, 0, 50)], (1, 0, 0)).distance
    assert ahead == pytest.approx([np.inf, 6, 10])
    assert area(level, "ceiling") == pytest.approx(16) and level.sun and max(level.sky.zenith) > 0


@pytest.mark.parametrize("seed", range(12))
def test_any_tiling_is_watertight_and_covered_once(tmp_path, seed):
    dice, sketch, side = Dice(seed), Sketch(), 5
    corner = {
        (i, j): (128 * i + dice.whole(-40, 40), 128 * j + dice.whole(-40, 40))
        for i in range(side + 1)
        for j in range(side + 1)
    }
    cells = [(i, j) for i in range(side) for j in range(side) if i + j == 0 or dice.chance(0.8)]
    outlines = [[corner[each] for each in box(i, j, i + 1, j + 1)] for i, j in cells]
    for outline in outlines:
        sketch.room(outline, floor=dice.whole(-64, 32), ceiling=dice.whole(64, 160))
    sketch.thing(1, 64, 64)
    level = gl.load_level(sketch.save(tmp_path, FORMATS[seed % 3]))
    whole = sum(shapely.Polygon(outline).area for outline in outlines) * UNIT**2
    assert [area(level, "floor"), area(level, "ceiling")] == pytest.approx([whole, whole])
    assert all(is_closed(level, at(128 * i + 64, 128 * j + 64, 48)) for i, j in cells[::4])


def red_at(level, name, point):
    """Of the texel at a point on a node."""
    mesh = node(level, name).mesh
    for corners in mesh.triangles:
        rows = np.vstack([mesh.positions[corners].T, np.ones(3)])
        weights = np.linalg.lstsq(rows, [*point, 1])[0]
        if weights.min() >= 0 and np.allclose(rows @ weights, [*point, 1], atol=0.01):
            pixels = mesh.material.color_texture.pixels
            u, v = weights @ mesh.uvs[corners] % 1
            return int(pixels[int(v * pixels.shape[0]), int(u * pixels.shape[1]), 0]) // 8
    raise AssertionError("the point is not on it")


def test_textures_lie_as_in_doom(tmp_path):
    sketch = Sketch()
    sketch.room(box(0, 0, 64, 64), ceiling=96, wall="halves", below="RAMP")
    sketch.line((64, 64), (64, 0), flags=16)  # pegged to the floor
    sketch.line((64, 0), (0, 0), offsets=(32, 0))
    sketch.thing(1, 32, 32)
    level = gl.load_level(sketch.save(tmp_path, extra=art()))
    top_left, top_right, low_left, low_right = (
        red_at(level, "wall/HALVES", at(x, 64, z)) for z in (80, 48) for x in (16, 48)
    )
    assert low_left < top_left < low_right < top_right
    assert red_at(level, "wall/HALVES", at(64, 48, 48)) == top_left
    assert red_at(level, "wall/HALVES", at(48, 0, 80)) == top_right
    assert red_at(level, "floor/RAMP", at(9, 8)) > red_at(level, "floor/RAMP", at(9, 56))
    assert is_finished(node(level, "wall/HALVES").mesh)  # though it is four flat colours
    assert any("does not hold 1 of its 3 textures" in note.text for note in level.notes)


@pytest.mark.parametrize("extra", [art(), []])
def test_a_middle_texture_is_see_through_and_hangs_once(tmp_path, extra):
    sketch = corridor((128, {"ceiling": 256}), (128, {"ceiling": 256}))
    sketch.line((128, 64), (128, -64), middle="GRILLE", flags=16)
    screen = node(gl.load_level(sketch.save(tmp_path, extra=extra)), "screen/GRILLE")
    material, heights = screen.mesh.material, screen.mesh.positions[:, 1]
    assert not screen.solid and material.alpha_mode == "mask"
    assert 0.2 < np.mean(material.color_texture.pixels[..., 3] > 0) < 0.6
    assert (heights.min(), heights.max()) == pytest.approx((0, (64 if extra else 128) * RISE))


def test_names_hint_at_classes(tmp_path):
    sketch = corridor((128, {"wall": "METAL2"}), (128, {"wall": "BRICK7", "above": "FLOOR4_8"}))
    level = gl.load_level(sketch.save(tmp_path))
    classes = {each.name: each.surface_class for each in level.nodes}
    assert classes["wall/METAL2 (metal)"] == "metal" and classes["wall/BRICK7 (brick)"] == "wall"
    assert classes["ceiling/FLOOR4_8"] == "ceiling"


def test_names_outlast_an_edit_elsewhere(tmp_path):
    def names(first):
        sketch = Sketch()
        if first:
            sketch.room(box(-900, 0, -700, 200), wall="WOOD1")
            sketch.thing(2011, -800, 100)
        for west, east, ceiling in ((0, 128, 128), (128, 144, 0), (144, 300, 128)):
            sketch.room(box(west, -64, east, 64), ceiling=ceiling)
        sketch.line((128, 64), (128, -64), special=1)
        sketch.thing(1, 64, 0)
        sketch.thing(2011, 200, 0)
        level = gl.load_level(sketch.save(tmp_path))
        return {(e.name, e.at) for e in level.entities} | {n.name for n in level.nodes}

    assert names(first=False) < names(first=True)


def test_light_levels_show_in_both_looks(tmp_path):
    sketch = Sketch()
    for number, light in enumerate((112, 160, 224)):
        sketch.room(box(1024 * number, 0, 1024 * number + 512, 512), light=light)
        sketch.thing(1 + number, 1024 * number + 64, 256)
    level = gl.load_level(sketch.save(tmp_path))
    cameras = [
        gl.Camera.facing(np.add(s.at, (0, 1.6, 0)), s.yaw, 0) for s in level.of_kind("spawn")
    ]
    with gl.Renderer(level, size=(64, 48), style="plain") as renderer:
        for renderer.look in ("classic", "neural"):
            dim, usual, bright = (renderer.draw(gl.World(level), c).image.mean() for c in cameras)
            assert 15 < dim < usual - 20 < bright - 40


def test_standing_lamps_are_lit_first_and_the_budget_holds(tmp_path):
    sketch = Sketch()
    for number in range(270):
        x, y = 256 * (number % 18), 256 * (number // 18)
        sketch.room(box(x, y, x + 128, y + 128))
        sketch.thing(11, x + 32, y + 32)
    sketch.thing(44, x + 64, y + 64)
    lamps = gl.load_level(sketch.save(tmp_path)).of_kind("lamp")
    (torch,) = (lamp for lamp in lamps if lamp.size[1] > 0)
    assert len(lamps) == 240 and np.argmax(torch.light.color) == 2


def test_a_narrow_arm_of_a_sector_is_lit(tmp_path):
    sketch = Sketch()
    head = [(64, 900), (0, 900), (0, 1056), (192, 1056), (192, 900), (128, 900)]
    sketch.room([(64, 0), *head, (128, 0)], ceiling=64)
    sketch.thing(1, 96, 32)
    lamps = gl.load_level(sketch.save(tmp_path)).of_kind("lamp")
    for north in range(32, 900, 64):
        assert min(abs(lamp.at[2] - at(96, north)[2]) for lamp in lamps) < 6


def test_a_start_on_the_edge_of_a_step_is_on_top(tmp_path):
    for floors in ((0, 16), (16, 0)):
        sketch = corridor(*((64, {"floor": floor}) for floor in floors))
        assert gl.load_level(sketch.save(tmp_path)).of_kind("spawn")[0].at == at(64, 0, 16)
