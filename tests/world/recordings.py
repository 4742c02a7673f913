"""A short recorded game, and ways to take a replay apart and put it together again."""

import io
from pathlib import Path

import msgspec
from world.rigs import chaos

import greylight as gl
from greylight.world.replay import chunks
from greylight.world.replay.playback import Playback
from greylight.world.replay.reader import Replay
from greylight.world.replay.recorder import Recorder

FIXTURES = Path(__file__).parents[1] / "fixtures"
GAME = FIXTURES / "level-1-game.toml"
TICKS = 600
BOB_JOINS, BOB_LEAVES, BOB_RETURNS = 70, 300, 400


def record(path, level, rules=None, bot=True, ticks=TICKS):
    """Ada plays throughout, and Bob for two spells. Returns the state at each tick."""
    world, states, warnings = gl.World(level, seed=5, rules=rules), [], []
    world.join("ada")
    with Recorder(world, path, warnings.append):
        if bot:
            world.join("bot", bot=True)
        for ada, bob in zip(chaos(1, ticks), chaos(2, ticks), strict=True):
            if world.tick == BOB_JOINS:
                world.join("bob", at=(3, 0, 3), toward=(0, 1, 0))
            elif world.tick == BOB_LEAVES:
                world.leave("bob", park=True)
            elif world.tick == BOB_RETURNS:
                world.join("bob")
            states.append(world.state)
            here = {player.name for player in world.players}
            world.step({"ada": ada, "bob": bob} if "bob" in here else {"ada": ada})
    assert not warnings
    return [*states, world.state]


def played(path, rules=None):
    playback = Playback(Replay(path), rules)
    playback.advance(playback.replay.last_tick)
    return playback


def split(data):
    """Each chunk of a whole replay, with the place where it ends."""
    file, found = io.BytesIO(data), []
    file.readline()
    while file.tell() < len(data):
        found.append((chunks.read_chunk(file), file.tell()))
    return found


def rewritten(source, target, kind, change):
    """A copy with true checksums, in which `change(plain data, tick)` has edited one kind."""
    pieces = [chunks.FIRST_LINE]
    for chunk, _ in split(source.read_bytes()):
        body = chunk.body()
        if chunk.kind is kind:
            data = msgspec.msgpack.decode(body)
            change(data, chunk.tick)
            body = msgspec.msgpack.encode(data)
        pieces.append(chunks.framed(chunk.kind, chunk.tick, body))
    target.write_bytes(b"".join(pieces))
    return target
