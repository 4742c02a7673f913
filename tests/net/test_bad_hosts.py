"""A guest trusts nothing that a host sends. The level's own checks are in test_parcel.py."""

import random
import zlib
from dataclasses import replace
from hashlib import sha256
from math import nan

import numpy as np
import pytest
from msgspec import structs
from net.wires import Net

import greylight as gl
from greylight.net import delta, download, protocol
from greylight.net.protocol import Dropped, Marks, Offer, Part, Piece, Status, Update, encode
from greylight.trimming import trim
from greylight.world import marks

STATUS = Status(100, None, (), 0, "", "", (0.0, 0.0, 0.0), 0.0)
OWN = protocol.Own(0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), None, 0.0, 0.0, 0.0, False, 0)


@pytest.fixture
def mirror(vault):
    return Net(gl.World(vault)).join("ada").mirror


def update(mirror, own=OWN, status=STATUS, shot=b"", **changes):
    view = mirror.play.replica.view
    new = replace(view, **{"tick": view.tick + 3, **changes})
    return encode(Update(delta.encode(view, new, 0, shot), own, status))


def player_with(mirror, column, value):
    players = mirror.play.replica.view.players.copy()
    players[0, column] = value
    return update(mirror, players=players)


def mark(id=1, x=0.0):
    return delta.packed_marks(
        (np.array([(id, (x, 0, 0), (0, 1, 0))], marks.RECORD).tobytes(),), 0, 1
    )


def gate(mirror):
    return mirror.download.level.of_kind("door")[0].id


LIES = {
    "noise": lambda m: b"\xc1\x00",
    "too long": lambda m: encode(Piece(bytes(2**21))),
    "a bomb": lambda m: encode(Update(zlib.compress(bytes(2**26), 1), OWN, STATUS)),
    "a second welcome": lambda m: encode(protocol.Welcome("ada", "t", "g")),
    "a piece unasked": lambda m: encode(Piece(b"x")),
    "time runs back": lambda m: update(m, tick=0),
    "NaN feet": lambda m: update(m, own=structs.replace(OWN, position=(nan, 0.0, 0.0))),
    "NaN ground": lambda m: update(m, own=structs.replace(OWN, ground_y=nan)),
    "too fast": lambda m: update(m, own=structs.replace(OWN, velocity=(1e30, 0.0, 0.0))),
    "no such key": lambda m: update(m, status=structs.replace(STATUS, keys=(gate(m),))),
    "a node's id": lambda m: player_with(m, 0, 5),
    "far off": lambda m: player_with(m, 1, 2**50),
    "no such colour": lambda m: player_with(m, 6, -1),
    "not us": lambda m: update(m, names=("bob",)),
    "a name too many": lambda m: update(m, names=("ada", "bob")),
    "an escape in a name": lambda m: update(m, names=("ada\x1b[2J",)),
    "no such lamp": lambda m: update(m, dark=frozenset({999_999})),
    "a door is gone": lambda m: update(m, gone=frozenset({gate(m)})),
    "no such door": lambda m: update(m, sliders=np.array([[999_999, 0, 0, 0]])),
    "a door past its end": lambda m: update(m, sliders=np.array([[gate(m), 999, 0, 0]])),
    "a NaN mark": lambda m: update(m, shot=mark(gate(m), nan)),
    "a mark on nothing": lambda m: encode(Marks(0, zlib.compress(mark(999_999)))),
    "half a mark": lambda m: encode(Marks(0, zlib.compress(mark(gate(m))[:9]))),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_refused(mirror, lie):
    with pytest.raises(Dropped) as dropped:
        mirror.hear(LIES[lie](mirror))
    assert dropped.value.why == protocol.Why.MALFORMED


def test_text_cannot_steer_a_terminal(mirror):
    status = structs.replace(STATUS, notice="\x1b[2J", prompt="\x9b")
    text = {"news": ("\x1b]0;x\x07",), "winner": "\r", "goal": "\u202e"}
    mirror.hear(update(mirror, status=status, shot=mark(gate(mirror)), **text))
    s = mirror.tick(gl.Input())
    lines = [*s.news, s.winner, s.goal, s.players[0].notice, s.players[0].prompt]
    assert all(line and line.isprintable() for line in lines) and marks.count(s.marks) == 1


def test_damaged_updates_are_played_or_refused_and_nothing_else(mirror):
    draw, refused = random.Random(1), 0
    for _ in range(1_500):
        sound = update(mirror, sliders=np.array([[gate(mirror), 9, 9, 0]]))
        message = protocol.FROM_HOST.decode(sound)
        inner = draw.random() < 0.6
        data = bytearray(zlib.decompress(message.shared) if inner else sound)
        data[draw.randrange(len(data))] = draw.choice([1, 0x7F, 0xFF, draw.randrange(256)])
        data = encode(structs.replace(message, shared=zlib.compress(data))) if inner else data
        try:
            mirror.hear(bytes(data))
        except Dropped:
            refused += 1
        snapshot = mirror.tick(gl.Input(forward=1.0, use=True, fire=True))
        assert np.isfinite([pose.position for pose in snapshot.players]).all()
    assert 300 < refused < 1_400


def test_a_part_must_be_what_was_offered(mirror, cache):
    shape = mirror.download._shown.parts[0]
    mirror.hear(encode(Offer((shape, Part(sha256(b"this").digest(), 4)))))
    with pytest.raises(Dropped, match="not the one offered"):
        mirror.hear(encode(Piece(b"that")))
    assert len(list((cache / "joined").iterdir())) == 2


def test_an_edit_must_be_of_the_level_that_the_guest_has(mirror):
    with pytest.raises(Dropped, match="edits another level"):
        mirror.hear(encode(Offer((Part(bytes(32), 4),) * 2, 1, base=bytes(32))))
    with pytest.raises(Dropped, match="has not sent"):
        mirror.hear(encode(Update(b"", OWN, STATUS, edition=1)))


def test_endless_looks_cannot_fill_the_disk(vault, monkeypatch, cache):
    monkeypatch.setattr(download, "MAX_VISIT_BYTES", 2**20)
    net = Net(gl.World(vault))
    net.join("ada")
    with pytest.raises(AssertionError, match="of looks"):
        for step in range(100):
            net.table.show(replace(vault, strength=step / 100))
            net.run(4)
    assert 5 < len(list((cache / "joined").iterdir())) <= 16
    trim(cache / "joined", 3 * 2**16, 2**16)
    assert len(list((cache / "joined").iterdir())) == 3
