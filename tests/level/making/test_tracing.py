import numpy as np
import pytest
import shapely
from drawn_plans import HANDS, house, lines, saved, score, width_of
from PIL import Image, ImageDraw

from greylight.errors import GreylightError
from greylight.level.levelfile import level_from_text
from greylight.level.making.brief import Brief
from greylight.level.making.design import design
from greylight.level.making.text import level_text
from greylight.level.making.tracing import picture
from greylight.level.making.tracing.trace import trace
from greylight.world.navigation.reach import survey


@pytest.fixture
def traced(tmp_path):
    def run(drawing, width_m=None):
        path = tmp_path / "plan.png"
        path.write_bytes(drawing if isinstance(drawing, bytes) else saved(drawing))
        return trace(path, width_m)

    return run


def boxes(*corners):
    image = Image.new("L", (900, 600), 255)
    pen = ImageDraw.Draw(image)
    for box in corners:
        pen.rectangle(box, outline=0, width=3)
    return image, pen


@pytest.mark.parametrize("hand", HANDS)
def test_a_trace_is_true_to_its_plan_and_unmirrored(traced, hand):
    plan, data = HANDS[hand](1)
    result = score(plan, traced(data, width_of(plan)).layout)
    assert result.rooms and result.links and result.pillars
    assert result.iou > 0.93 and result.corners < 1.2


def test_a_traced_level_is_in_metres_by_a_stated_guess_and_can_be_finished(traced):
    plan = house(2)
    result = traced(lines(plan).image)
    assert "usual doorway is 1.3 m" in result.notes[0]
    assert result.width_m == pytest.approx(width_of(plan) * 1.3 / 1.1, rel=0.08)
    level = level_from_text(level_text(design(Brief(), 0, result.layout)), "traced")
    walking = survey(level)
    assert walking.area_m2 > 100 and walking.unreachable_entities == walking.unreachable_areas == []
    assert all(level.of_kind(kind) for kind in ("key", "goal", "lamp", "prop"))


def test_a_swing_in_the_walls_own_pen_is_a_door_and_the_front_door_is_the_start(traced):
    image, pen = boxes((100, 100, 400, 500), (398, 100, 800, 500))
    pen.rectangle((390, 250, 410, 310), 255)
    pen.arc((340, 190, 460, 310), 0, 90, 0, 3)
    pen.line((400, 250, 460, 250), 0, 3)
    pen.rectangle((790, 380, 810, 440), 255)
    result = traced(image, 14)
    (way,) = result.layout.ways
    assert way.mouths[0] == pytest.approx((6, 3.6), abs=0.25) and result.notes == ()
    assert [len(room.outline) for room in result.layout.rooms] == [4, 4]
    assert shapely.Polygon(result.layout.rooms[0].outline).centroid.x > 7


def test_the_start_in_a_hallway_looks_along_it_and_its_middle_is_lit(traced):
    image, pen = boxes((50, 100, 850, 190), (300, 188, 600, 500))
    pen.rectangle((420, 180, 470, 200), 255)
    pen.rectangle((40, 120, 60, 170), 255)
    entities = design(Brief(), 0, traced(image, 26).layout).sections[0].entities
    assert abs(entities[0].toward[0] - entities[0].at[0]) > 15
    assert sum(entity.kind == "lamp" for entity in entities) >= 5


def test_rooms_drawn_without_doors_are_given_them(traced):
    result = traced(boxes((100, 100, 400, 500), (398, 100, 800, 300), (398, 298, 800, 500))[0])
    assert (result.layout.room_count, len(result.layout.ways)) == (3, 2)
    assert "Doorways added, to rooms that had none: 2." in result.notes


def test_a_sheets_border_and_a_stray_shape_are_no_part_of_the_plan_or_its_width(traced):
    image, pen = boxes((10, 10, 890, 590), (60, 80, 380, 500), (378, 80, 660, 500))
    pen.rectangle((370, 250, 390, 310), 255)
    pen.ellipse((720, 300, 860, 440), None, 0, 3)
    result = traced(image, 12)
    floor = shapely.union_all([shapely.Polygon(room.outline) for room in result.layout.rooms])
    assert len(result.layout.rooms) == 2 and floor.bounds[::2] == pytest.approx((0, 12), abs=0.15)


NOISE = np.random.default_rng(0).integers(0, 256, (60, 80), np.uint8)
GRID = np.full((900, 900), 255, np.uint8)
GRID[::45] = GRID[:, ::45] = 0


@pytest.mark.parametrize(
    ("drawing", "width_m", "cause"),
    [
        (Image.new("L", (90, 20), 255), None, "no rooms were found"),
        (Image.new("RGBA", (9, 2)), None, "no rooms were found"),
        (Image.fromarray(NOISE).resize((900, 200), 0).crop((0, 0, 900, 12)), None, "no rooms"),
        (Image.fromarray(GRID), None, "over 64 rooms"),
        (saved(Image.fromarray(NOISE))[:200], None, "damaged, or not a picture"),
        (b"format = 1", None, "damaged, or not a picture"),
        (lines(house(0)).image, 4, "too small for players. Give --width 1[0-9] or more"),
        (b"x", float("nan"), "from 1 to 500"),
    ],
    ids=["blank", "clear", "noise", "grid", "cut", "text", "narrow", "nan"],
)
def test_what_cannot_be_traced_is_refused(traced, drawing, width_m, cause):
    with pytest.raises(GreylightError, match=cause):
        traced(drawing, width_m)


def test_too_many_pixels_are_refused_before_they_are_decoded(traced, monkeypatch):
    monkeypatch.setattr(picture, "MAX_PLAN_PIXELS", 4000)
    with pytest.raises(GreylightError, match="megapixels"):
        traced(saved(Image.fromarray(NOISE))[:200])
