"""What the dream's model is told, against answers known from geometry."""

import numpy as np
import pytest
from scenes import IN_HALL, IN_VAULT, draw, hall_and_vault, pose

import greylight as gl
from greylight.looks.dream import casting, sheets
from greylight.looks.dream.cards import figure_card
from greylight.looks.dream.guide import guider_of, lens_of
from greylight.looks.dream.history import past_of, reprojected
from greylight.looks.dream.look import painted_size
from greylight.scene.snapshot import Snapshot

SIZE, LEVEL = (160, 120), hall_and_vault()
IDS = {entity.name: entity.id for entity in LEVEL.entities}
AT_GATE = gl.Camera((6, 1.5, 3), (8, 1.5, 3))


@pytest.fixture(scope="module")
def cast():
    guider = guider_of(LEVEL, "brick")
    return lambda camera, state=None, seed=0: guider.cast(
        state or Snapshot(), lens_of(camera, SIZE), SIZE, None, seed
    )


def sheet_of(cell):
    sizes = (sheets.SIDES[:, None] >> np.arange(sheets.LEVELS)) ** 2
    ((sheet, _),) = np.argwhere((cell >= sheets.STARTS) & (cell < sheets.STARTS + sizes))
    return sheets.NAMES[sheet]


def test_its_depth_is_the_rasterisers(cast):
    classic = draw(LEVEL, IN_VAULT, size=SIZE)
    assert np.mean(np.abs(cast(IN_VAULT).canvas.depth / classic.depth - 1) < 1e-3) > 0.995


def test_each_surface_has_its_sheet(cast):
    cells = cast(IN_HALL).canvas.cells[..., 0]
    found = [sheet_of(cells[y, x]) for y, x in ((119, 80), (0, 80), (60, 2), (57, 76))]
    assert [name.split()[1] for name in found] == ["floor", "ceiling", "wall", "door"]


def test_a_door_carries_its_cells_and_its_noise(cast):
    shut = cast(AT_GATE).canvas
    raised = cast(gl.Camera((6, 2.25, 3), (8, 2.25, 3)), Snapshot(openness=((IDS["gate"], 0.25),)))
    on_door = np.s_[50:80, 60:100]
    assert np.mean(raised.canvas.cells[on_door] == shut.cells[on_door]) > 0.98
    assert np.mean(raised.canvas.noise[on_door] == shut.noise[on_door]) > 0.98


def test_noise_is_standard_and_belongs_to_the_surface_and_the_seed(cast):
    here, wall = gl.Camera((4, 1.5, 4), (4, 1.5, 6)), np.s_[20:100, 20:140]
    noise = cast(here).canvas.noise
    assert abs(noise.mean()) < 0.05 and noise.std() == pytest.approx(1, abs=0.05)
    beside = cast(gl.Camera((3.75, 1.5, 4), (3.75, 1.5, 6))).canvas.noise  # ten pixels to the right
    assert np.mean(np.roll(beside, 10, 1)[wall] == noise[wall]) > 0.95
    assert np.mean(cast(here, seed=1).canvas.noise == noise) < 0.05


def test_light_stops_at_a_shut_door_and_ends_with_its_lamp(cast):
    def light(camera, **state):
        return cast(camera, Snapshot(**state)).canvas.features[..., casting.DIRECT : casting.GLOW]

    assert np.mean(light(IN_VAULT) > 0) < 0.002
    assert np.mean(light(IN_VAULT, openness=((IDS["gate"], 1.0),))[..., 0] > 0) > 0.02
    assert light(IN_HALL)[..., 0].mean() > 0.1
    assert light(IN_HALL, broken=frozenset([IDS["sign"]]))[..., 0].max() == 0


def test_history_lands_on_the_same_points_and_not_on_what_has_moved(cast):
    def places(guide):
        lens, (rows, columns) = guide.lens, np.mgrid[:120, :160, :1][:2] + 0.5
        rays = lens.corner + columns * lens.across + rows * lens.down
        return lens.eye + rays * guide.canvas.depth[..., None]

    then = cast(gl.Camera((5.6, 1.6, 2.7), (8, 1.5, 3.2)))
    past = past_of(then, np.pad(places(then), ((0, 0), (0, 0), (0, 1))).astype(np.float32))
    now = cast(AT_GATE, Snapshot(openness=((IDS["gate"], 0.3),)))
    history = reprojected(now, [past], 2)
    known = history[..., 3] > 0
    assert 0.3 < known.mean() < 0.7 and not known[40, 80] and not history[..., 4:].any()
    assert np.quantile(np.abs(history[..., :3] - places(now))[known], 0.95) < 0.005


@pytest.mark.parametrize(
    ("state", "name"),
    [
        ({}, "aim 0"),
        ({"yaw": 180.0}, "aim 4"),
        ({"yaw": 90.0, "velocity": (5, 0, 0), "stride": 0.6}, "step 2 6"),
        ({"shot_at": 99, "hurt_at": 99}, "fire 0"),
        ({"shot_at": 90, "hurt_at": 99}, "hurt 0"),
        ({"alive": False, "died_at": 100}, "fall 0"),
        ({"alive": False, "died_at": 0}, "fall 6"),
    ],
)
def test_a_figures_card_follows_her_state(state, name):
    assert sheets.NAMES[figure_card(pose(**state), 100, (0, 1.6, -4)).sheet] == name


def test_a_wall_hides_a_card(cast):
    state = Snapshot(players=(pose(1, (7.0, 0.0, 3.0)),))
    assert len(cast(IN_HALL, state).laid.pixels) > 400 and not len(
        cast(IN_VAULT, state).laid.pixels
    )


@pytest.mark.parametrize("size", [(640, 360), (16, 16), (4096, 16), (16, 4096), (321, 777)])
def test_it_always_paints_at_least_160_by_120(size):
    width, height = painted_size(size)
    assert 160 <= width <= 480 and 120 <= height <= 640 and width % 8 == height % 8 == 0
