"""The replay of format version 1 plays in every release. Never make it again.

Only what the file stores is pinned, so the simulation, the bots and `State` are free to change.
"""

import pytest
from world.recordings import FIXTURES

from greylight.world import marks, movement, tick
from greylight.world.replay import playback
from greylight.world.replay.playback import Playback
from greylight.world.replay.reader import Replay

FIXTURE = FIXTURES / "replay-1.replay"
STORED = {  # by tick: Ada's feet, who is in play, and the number of marks
    256: (
        (5.008197925243609, -2.8081703629112545e-17, 5.236694379588084),
        ["ada", "bot", "bob"],
        46,
    ),
    310: ((5.7, 0.5671403891498235, 5.618955404011975), ["ada", "bot"], 54),
}


def test_it_says_what_it_holds():
    replay = Replay(FIXTURE)
    assert (replay.level.name, len(replay.level.entities)) == ("level-1-game", 14)
    assert (replay.header.simulation, replay.first_tick, replay.last_tick) == (2, 0, 310)
    assert replay.players["bob"].spans == [range(70, 300)] and replay.players["bot"].bot
    assert not replay.warnings


@pytest.mark.parametrize("changed", [False, True])
def test_it_plays_through_its_stored_states(monkeypatch, changed):
    if changed:
        monkeypatch.setattr(playback, "SIMULATION", 99)
        monkeypatch.setattr(
            tick, "move", lambda *given: movement.move(movement.move(*given), *given[1:])
        )
    follower = Playback(Replay(FIXTURE))
    start = follower.world.player("ada").position
    follower.advance(20)
    assert follower.world.player("ada").position != start  # her inputs are read
    for at, stored in STORED.items():
        follower.advance(at)
        world = follower.world
        names = [player.name for player in world.players]
        assert (world.player("ada").position, names, marks.count(world.state.marks)) == stored
    assert follower.snaps or not changed
