"""The replay file under crashes, bad disks and bad bytes."""

import errno
import os
import queue
import random
import struct
import threading
import tracemalloc
import zlib
from contextlib import suppress

import pytest
from world.recordings import GAME, played, record, rewritten, split

import greylight as gl
from greylight.level import parcel
from greylight.world.replay import appender, chunks
from greylight.world.replay.chunks import Kind
from greylight.world.replay.reader import Replay
from greylight.world.replay.recorder import FLUSH_TICKS, Recorder

TICKS = 140
PATIENCE_S = 60


@pytest.fixture(scope="module")
def level():
    return gl.load_level(GAME)


@pytest.fixture(scope="module")
def game(level, tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "game.replay"
    return path, record(path, level, bot=False, ticks=TICKS)


@pytest.fixture
def one_level(level, monkeypatch):
    """Thousands of files are opened, and need not each build the level's collision."""
    monkeypatch.setattr(parcel, "unpack", lambda *_: level)


def walk(world, ticks):
    for _ in range(ticks):
        world.step({"ada": gl.Input(forward=1.0, turn=2.0)})


@pytest.fixture
def world(level):
    world = gl.World(level)
    world.join("ada")
    return world


def test_a_cut_at_any_byte_plays_up_to_the_last_whole_chunk(game, one_level, tmp_path):
    data, path = game[0].read_bytes(), tmp_path / "cut"
    ends = split(data)
    playable = next(end for chunk, end in ends if chunk.kind is Kind.STATE)
    path.write_bytes(data)
    for size in reversed(range(len(data))):
        os.truncate(path, size)
        if size < playable:
            with pytest.raises(gl.GreylightError, match="cut off before its first tick"):
                Replay(path)
            continue
        replay = Replay(path)
        assert replay.last_tick == max(chunk.tick for chunk, end in ends if end <= size)
        assert replay.cut and not replay.damage and "cut off" in replay.warnings[0]
        if any(end == size + 1 for _, end in ends):
            result = played(path)
            assert not result.differences
            assert result.world.players[0] == game[1][replay.last_tick].players[0]


def test_zeros_after_a_power_cut_are_a_cut(game, tmp_path):
    data = game[0].read_bytes()
    (tmp_path / "a").write_bytes(data[:-1500] + bytes(1500))
    replay = Replay(tmp_path / "a")
    assert replay.cut and not replay.damage and replay.last_tick > 0


def test_no_changed_byte_passes_unseen(game, one_level, tmp_path):
    data, draw, outcomes = game[0].read_bytes(), random.Random(0), set()
    for place in [*range(60), *range(60, len(data), 11), *range(len(data) - 40, len(data))]:
        changed = bytearray(data)
        changed[place] ^= 1 << draw.randrange(8)
        (tmp_path / "a").write_bytes(changed)
        try:
            assert "damaged at byte" in Replay(tmp_path / "a").warnings[0]
            outcomes.add("cut")
        except gl.GreylightError:
            outcomes.add("error")
    assert outcomes == {"cut", "error"}


@pytest.mark.parametrize("kind", [Kind.HEADER, Kind.STATE, Kind.ROSTER, Kind.TICKS])
def test_nonsense_under_true_checksums_never_crashes(game, one_level, tmp_path, kind):
    odd = [None, -1, 2**63, 1e308, float("nan"), "", "__class__", "\x1b[2J", b"\xc1", [], {}, [[]]]
    draw, refused = random.Random(1), 0

    def spoil(data, _):
        for _ in range(9):
            key = draw.choice(list(data) if isinstance(data, dict) else range(len(data)))
            if not (isinstance(data[key], dict | list) and data[key]) or draw.random() < 0.15:
                data[key] = draw.choice(odd)
                return
            data = data[key]

    for _ in range(30):
        with suppress(gl.GreylightError):
            refused += 1
            played(rewritten(game[0], tmp_path / "a", kind, spoil))
            refused -= 1
    assert refused


def test_a_chunk_is_not_unpacked_past_the_limit(tmp_path):
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(200)) + packer.flush()
    head = struct.pack("<cQII", b"H", 0, len(bomb), zlib.crc32(bomb))
    (tmp_path / "a").write_bytes(
        chunks.FIRST_LINE + head + struct.pack("<I", zlib.crc32(head)) + bomb
    )
    tracemalloc.start()
    try:
        with pytest.raises(gl.GreylightError, match="unpacks to over 16 MB"):
            Replay(tmp_path / "a")
        assert tracemalloc.get_traced_memory()[1] < 4 * chunks.MAX_CHUNK_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Greylight replay 3\n", "version 3.*Upgrade"),
        (b"Greylight save 2\n", "a save, not a replay"),
        (b"format = 1\n", "not a Greylight replay"),
    ],
)
def test_other_files_are_told_apart(tmp_path, data, message):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(gl.GreylightError, match=message):
        Replay(tmp_path / "a")


def test_nothing_is_recorded_over(world, game, tmp_path):
    (tmp_path / "link").symlink_to(GAME)
    for path in (game[0], GAME, tmp_path / "link", tmp_path):
        with pytest.raises(gl.GreylightError, match="never replaces"):
            Recorder(world, path, pytest.fail)
    late = Recorder(world, tmp_path / "a", pytest.fail)
    with Recorder(world, tmp_path / "a", pytest.fail):
        with pytest.raises(gl.GreylightError, match="never replaces"), late:
            pass
        walk(world, 3)
    assert played(tmp_path / "a").world.state == world.state


def test_each_second_reaches_the_disk_while_the_game_goes_on(world, tmp_path, monkeypatch):
    synced = threading.Semaphore(0)
    monkeypatch.setattr(os, "fsync", lambda _: synced.release())
    with Recorder(world, tmp_path / "a", pytest.fail):
        walk(world, FLUSH_TICKS + 10)
        while True:
            assert synced.acquire(timeout=PATIENCE_S)
            with suppress(gl.GreylightError):
                if (replay := Replay(tmp_path / "a")).last_tick == FLUSH_TICKS:
                    break
    assert replay.cut and not Replay(tmp_path / "a").cut


def test_a_disk_that_fills_and_is_freed_loses_nothing(world, tmp_path, monkeypatch):
    write, room, refusals, warnings = os.write, [3_000], threading.Semaphore(0), []

    def cramped(descriptor, data):
        if room[0] == 0:
            refusals.release()
            raise OSError(errno.ENOSPC, "No space left on device")
        written = write(descriptor, data[: room[0]])
        room[0] -= written
        return written

    monkeypatch.setattr(os, "write", cramped)
    with Recorder(world, tmp_path / "a", warnings.append):
        walk(world, 4 * FLUSH_TICKS)
        for _ in range(3):
            walk(world, FLUSH_TICKS)
            assert refusals.acquire(timeout=PATIENCE_S)
        room[0] = 2**30
    assert len(warnings) == 1 and "No space left" in warnings[0]
    result = played(tmp_path / "a")
    assert result.world.state == world.state and not result.replay.cut


def test_a_stalled_disk_stops_the_recording_and_not_the_game(world, tmp_path, monkeypatch):
    freed, warnings = threading.Event(), []
    monkeypatch.setattr(os, "fsync", lambda _: freed.wait(PATIENCE_S))
    monkeypatch.setattr(appender, "MAX_BACKLOG_BYTES", 20_000)
    with Recorder(world, tmp_path / "a", warnings.append):
        walk(world, 1_000)
        assert len(warnings) == 1 and "too far behind" in warnings[0]
        freed.set()
    result = played(tmp_path / "a")
    assert 0 < result.world.tick < 1_000 and not result.differences


def test_a_level_that_cannot_be_packed_is_not_blamed_on_the_disk(world, tmp_path, monkeypatch):
    warnings = queue.Queue()
    monkeypatch.setattr(parcel.packing, "MAX_SHAPE_BYTES", 10)
    monkeypatch.setattr(appender, "MAX_BACKLOG_BYTES", 20_000)
    with Recorder(world, tmp_path / "a", warnings.put):
        assert "too large to send or record" in warnings.get(timeout=PATIENCE_S)
        walk(world, 1_000)
    assert warnings.empty()
