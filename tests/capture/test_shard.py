import zipfile
from pathlib import Path

import numpy as np
import pytest
from scenes import HALL_AND_VAULT, hall_and_vault, pose

import greylight as gl
from greylight.capture.shard import Header, Shard, shard_paths, write_shard
from greylight.scene.moment import Moment
from greylight.scene.snapshot import Snapshot

FIXTURE = Path(__file__).parents[1] / "fixtures" / "episode-1.zip"
LEVEL = hall_and_vault()
IDS = {entity.name: entity.id for entity in LEVEL.entities}


def frames():
    for number in range(3):
        rival = pose(5, (4.0, 0.0, 2.0), yaw=30.0, stride=0.25, shot_at=number)
        state = Snapshot(
            4 * number,
            frozenset([IDS["sign"]]),
            ((IDS["gate"], 0.5),),
            (rival,),
            gone=frozenset([IDS["key"]]),
        )
        action = gl.Input(forward=1, turn=2.5, fire=number == 1)
        image = np.arange(16 * 24 * 3, dtype=np.uint8).reshape(16, 24, 3) + np.uint8(number)
        yield image, Moment(state, (1.0 + number, 1.6, 3.0), 90.0, -5.0, action, 3)


def written(path, given=None):
    files = {"level.toml": HALL_AND_VAULT.encode()}
    write_shard(path, Header((24, 16), 90, 16, "castle"), LEVEL, files, given or frames())
    return path


def changed(path, change):
    with zipfile.ZipFile(FIXTURE) as old, zipfile.ZipFile(path, "w") as new:
        for name, data in change({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, data)
    return path


def as_windows_saves_it(files):
    for name in ("episode.json", "moments.jsonl", "level.toml"):
        files[name] = b"\xef\xbb\xbf" + files[name].replace(b"\n", b"\r\n") + b"\r\n"
    return {f"My Épisode/{name}": data for name, data in files.items()}


@pytest.mark.parametrize(
    "make", [written, lambda _: FIXTURE, lambda p: changed(p, as_windows_saves_it)]
)
def test_all_that_was_written_is_read(make, tmp_path):
    shard = Shard(make(tmp_path / "a.zip"))
    shard.check()
    assert (len(shard), shard.header.theme, shard.header.fps) == (3, "castle", 16)
    for number, (image, was) in enumerate(frames()):
        now = shard.moment(number)
        assert np.array_equal(shard.image(number), image)
        for key in ("eye", "yaw", "pitch", "action", "shot_at"):
            assert getattr(now, key) == getattr(was, key)
        for key in ("tick", "broken", "openness", "gone"):
            assert getattr(now.snapshot, key) == getattr(was.snapshot, key)
        (rival,) = now.snapshot.players
        assert (rival.position, rival.yaw, rival.color) == ((4, 0, 2), 30, 5)
        assert (rival.stride, rival.shot_at, rival.alive) == (0.25, number, True)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("episode.json", b'"version":1', b'"version":2', "Upgrade Greylight"),
        ("episode.json", b"castle", b"castel", "Did you mean 'castle'"),
        ("episode.json", b"[24,16]", b"[32,16]", "000000.png: its size is (24, 16)"),
        ("episode.json", b"[24,16]", b"[90000,16]", "size"),
        ("moments.jsonl", b'"gate"', b'"gates"', "frame 0: its level has no door or lift"),
        ("moments.jsonl", b'"gate"', b'"sign"', "no door or lift called 'sign'"),
        (
            "moments.jsonl",
            b'"tick":8',
            b'"tock":8',
            "frame 2: Object contains unknown field `tock`",
        ),
        ("moments.jsonl", b"[2.0,", b"[1e99,", "frame 1"),
        ("level.toml", b"outline", b"outlines", "level.toml"),
        ("frames/000002.png", b"IDAT", b"IDAT!", "000002.png"),
        ("frames/000002.png", None, None, "000002.png: it is missing"),
        ("level.toml", None, None, "level.toml: it is missing"),
    ],
)
def test_a_fault_is_named(name, old, new, message, tmp_path):
    def change(files):
        data = files.pop(name)
        return files | {name: data.replace(old, new)} if old else files

    with pytest.raises(gl.GreylightError) as caught:
        Shard(changed(tmp_path / "a.zip", change)).check()
    assert "a.zip" in str(caught.value) and message in str(caught.value)


def test_damaged_bytes_give_an_error_or_the_same_frames(tmp_path):
    whole, rng, path = FIXTURE.read_bytes(), np.random.default_rng(0), tmp_path / "a.zip"
    refused = 0
    for trial in range(200):
        data, place = bytearray(whole), int(rng.integers(len(whole)))
        data[place] ^= int(rng.integers(1, 256))
        path.write_bytes(data if trial % 4 else whole[:place])
        try:
            (shard := Shard(path)).check()
        except gl.GreylightError:
            refused += 1
        else:
            assert all(np.array_equal(shard.image(n), f[0]) for n, f in enumerate(frames()))
    assert refused > 120


def test_an_interrupted_shard_leaves_nothing(tmp_path):
    def cut_off():
        yield next(frames())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        written(tmp_path / "a.zip", cut_off())
    assert not list(tmp_path.iterdir())
    assert shard_paths(written(tmp_path / "B.ZIP").parent) == [tmp_path / "B.ZIP"]
