"""Learned dynamics only propose: the world decides, and a replay needs no network."""

import math

import pytest
from scenes import hall_and_vault
from world.recordings import played

import greylight as gl
from greylight.models.network import Network
from greylight.net.dynamics import QUANTA, LearnedDynamics
from greylight.net.table import Table
from greylight.world.replay.recorder import Recorder


def seated(steer=None):
    table = Table(gl.World(hall_and_vault()))
    table.steer = steer or table.steer
    table.sit("ada")
    table.tick({})
    return table


def run(table, ticks, **asked):
    for _ in range(ticks):
        table.tick({"ada": gl.Input(**asked)})
    return table.world.player("ada").position


def test_she_gathers_speed_and_glides_as_in_doom_and_then_rests():
    ours, doom = seated(), seated(LearnedDynamics(None, pytest.fail))
    assert run(doom, 64) == run(ours, 64)
    starts = [run(table, 48, forward=1)[0] for table in (ours, doom)]
    assert 2.5 < starts[1] < starts[0] - 0.4
    ends = [run(table, 128) for table in (ours, doom)]
    assert ends[1][0] - starts[1] > 1.5 * (ends[0][0] - starts[0])
    assert ends[1][2] == pytest.approx(3, abs=0.2) and run(doom, 64) == ends[1]


def test_walls_hold_and_the_replay_is_exact_without_the_network(tmp_path):
    dynamics, heard = LearnedDynamics(None, pytest.fail), []

    def steer(world, inputs):
        heard.extend((steered := dynamics(world, inputs)).values())
        return steered

    table = seated(steer)
    with Recorder(table.world, tmp_path / "a.replay", pytest.fail):
        assert run(table, 200, forward=1)[0] == pytest.approx(7.7, abs=0.06)  # at the shut door
        run(table, 100, strafe=-1, turn=1.5, fire=True)
    assert len({move.forward for move in heard}) > 20
    assert all(
        (m.forward * QUANTA).is_integer() and (m.strafe * QUANTA).is_integer() for m in heard
    )
    assert (heard[-1].turn, heard[-1].fire) == (1.5, True)
    playback = played(tmp_path / "a.replay")
    assert not playback.differences and playback.world.digest() == table.world.digest()


def test_bad_weights_leave_the_moving_to_the_engine(tmp_path):
    (tmp_path / "dynamics.onnx").write_bytes(b"not a model")
    warnings = []
    table = seated(LearnedDynamics(tmp_path, warnings.append))
    assert run(table, 32, forward=1) == run(seated(), 32, forward=1)
    assert len(warnings) == 1 and "dynamics.onnx" in warnings[0]


def test_she_gets_back_up_to_speed_after_pushing_at_a_wall():
    table = seated(LearnedDynamics(None, pytest.fail))
    run(table, 300, forward=1)
    run(table, 1, forward=1, turn=180)
    before, after = (run(table, ticks, forward=1)[0] for ticks in (64, 16))
    assert 4.0 < (before - after) * 4 <= 5.0


@pytest.mark.parametrize("fault", [lambda moves: moves * math.nan, lambda moves: 1 / 0])
def test_a_network_that_fails_once_costs_one_tick_and_one_message(fault, monkeypatch):
    real, runs, warnings = Network.run, [], []

    def faulty(*given):
        runs.append(real(*given))
        return fault(runs[-1]) if len(runs) == 10 else runs[-1]

    monkeypatch.setattr(Network, "run", faulty)
    place = run(seated(LearnedDynamics(None, warnings.append)), 64, forward=1)
    assert len(runs) >= 63 and len(warnings) == 1
    assert math.dist(place, run(seated(LearnedDynamics(None, pytest.fail)), 64, forward=1)) < 0.3
