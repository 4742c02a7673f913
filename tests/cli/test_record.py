"""`greylight record` from a replay, and what it and `train dream` refuse."""

import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from world.recordings import BOB_JOINS, BOB_LEAVES, BOB_RETURNS, GAME, record

import greylight as gl
from greylight.capture.shard import Shard, shard_paths
from greylight.metrics.psnr import psnr

RECORD = ["record", "a.replay", "--out", "data", "--look", "classic", "--frames", 40]


def test_a_replay_becomes_shards_of_what_its_player_saw_and_did(greylight):
    level = gl.load_level(GAME)
    states = record(Path("a.replay"), level, ticks=440)
    result = greylight(*RECORD, "--player", "bob")
    assert (result.status, result.err) == (0, "") and "3 new, 0 already" in result.out
    shards = [Shard(path) for path in shard_paths(Path("data"))]
    moments = [shard.moment(number) for shard in shards for number in range(len(shard))]
    ticks = [t for t in range(BOB_JOINS, 441, 4) if not BOB_LEAVES <= t < BOB_RETURNS]
    assert [moment.snapshot.tick for moment in moments] == ticks

    world, before, moment = gl.World(level), *moments[5:7]
    world.restore(states[moment.snapshot.tick])
    assert moment.eye == world.player("bob").eye and len(moment.snapshot.players) == 2
    assert math.remainder(moment.yaw - before.yaw - moment.action.turn, 360) == pytest.approx(0)
    with gl.Renderer(level, (320, 240), "classic") as renderer:
        seen = Image.fromarray(renderer.draw(world, moment.camera(90)).image).reduce(2)
    assert psnr(shards[0].image(6), np.asarray(seen)) > 35

    assert "0 new, 3 already" in greylight(*RECORD, "--player", "bob").out
    assert "3 new, 0 already" in greylight(*RECORD).out
    assert "another --frames" in greylight(*RECORD[:-1], 30).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["record", "missing.replay"], "missing.replay"),
        (["record", "--player", "ada"], "are for a replay"),
        (["record", "a.replay", "--maps", 3], "are for ViZDoom"),
        (["train", "dream", "nowhere"], "nowhere: no such folder"),
        (["train", "dynamics", "."], "no sound shard"),
    ],
)
def test_bad_input_gets_a_message(greylight, arguments, message):
    pytest.importorskip("torch", reason="needs the train extra")
    result = greylight(*arguments)
    assert result.status == 2 and message in result.err
