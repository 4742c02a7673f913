"""Nothing that a client sends, or fails to, harms the game."""

import asyncio
import random
from math import inf, nan

import pytest
from net.wires import Net
from world.rigs import hall

import greylight as gl
from greylight.net import client, host, jitter, protocol
from greylight.net.client import Client
from greylight.net.protocol import Command, Dropped, Inputs, Ready, Want, Why, encode
from greylight.net.table import Table


def command(forward=0.0, turn=0.0, saw=0):
    return Command(forward, 0.0, turn, 0.0, False, False, False, saw)


@pytest.fixture
def game():
    """The test speaks for ada, whose own guest has fallen silent."""
    net = Net(hall(at=(-9, 0, 0)))
    ada = net.join("ada")
    net.peers.clear()
    return net, ada.client


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xc1",
        b"\x91" * 2000,
        encode(Inputs(0)) + bytes(3000),
        encode(Inputs(10**6)),
        encode(Inputs(0, 900, (command(nan),))),
        encode(Inputs(0, 900, (command(turn=inf),))),
        encode(Inputs(0, 0, (command(),))),
        encode(Inputs(0, 2**62, (command(),))),
        encode(Inputs(0, 900, (command(),) * 17)),
        encode(Want(b"\x01\x01")),
        encode(Ready(0)),
        encode(protocol.Pulse()),
    ],
    ids=lambda data: data[:12].hex(),
)
def test_a_malformed_message_ends_the_connection(game, data):
    with pytest.raises(Dropped) as dropped:
        game[1].hear(data, 1.0)
    assert dropped.value.why == Why.MALFORMED


def test_damaged_messages_are_played_or_refused_and_nothing_else(game):
    (net, ada), draw, refused = game, random.Random(0), 0
    for number in range(100, 2_100):
        data = bytearray(encode(Inputs(0, number, (command(0.5, 1.0),))))
        data[draw.randrange(6, len(data))] = draw.choice([0, 0x7F, 0xFF, draw.randrange(256)])
        try:
            ada.hear(bytes(data), number)
        except Dropped:
            refused += 1
        net.run()
    assert 100 < refused < 1_900
    net.world.restore(net.world.state)


def test_sending_more_or_larger_inputs_is_no_faster(game):
    net, ada = game
    for tick in range(128):
        ada.hear(encode(Inputs(0, 100 + 3 * tick, (command(1e9, saw=-999),) * 3)), 1 + tick / 64)
        net.run()
    assert 9 < net.world.player("ada").position[0] + 9 <= 10


def test_a_flood_is_dropped(game):
    with pytest.raises(Dropped) as dropped:
        for _ in range(2_000):
            game[1].hear(encode(Inputs(0)), 1.0)
    assert dropped.value.why == Why.FLOODING


@pytest.mark.parametrize("talks", [True, False])
def test_one_that_takes_nothing_is_dropped_and_holds_bounded_memory(game, talks):
    net, ada = game
    with pytest.raises(Dropped, match="behind" if talks else "sent nothing") as dropped:
        for _ in range(64 * 11):
            net.run()
            if talks:
                ada.hear(encode(Inputs(0)), net.now / 64)
            ada.say(net.now / 64)
    assert dropped.value.why == Why.STALLED and net.now > 64 * 9
    net.run(1_000)
    assert len(ada._bulletins) == client.MAX_BEHIND + 1


def test_a_bad_greeting_takes_no_seat():
    table = Table(hall(), max_players=1)
    good = protocol.greeting("eve", None)
    for data, why in [
        (b"GET / HTTP/1.1", Why.MALFORMED),
        (good[:-1], Why.MALFORMED),
        (good[:9] + b"\x63\x00whatever comes in version 99", Why.VERSION),
    ]:
        with pytest.raises(Dropped) as dropped:
            Client(table, data, 0.0)
        assert dropped.value.why == why
    assert Client(table, good, 0.0).place.name == "eve"


def test_a_burst_loses_no_turn_or_press_and_its_delay_wears_off():
    buffer, taken = jitter.JitterBuffer(), []
    for number in range(1, 41):
        buffer.add(number, gl.Input(turn=1.0, fire=number == 3), 0)
    for number in range(41, 800):
        buffer.add(number, gl.Input(), number - 7)
        taken.append(buffer.take(number))
        assert buffer.done == 0 or number - buffer.done < jitter.MAX_WAITING
    assert sum(c.turn for c in taken) == 40 and sum(c.fire for c in taken) == 1
    assert number - buffer.done == jitter.SPARE and taken[-1].lag == 7 + jitter.SPARE


def test_with_no_input_a_runner_coasts_and_then_stands():
    buffer = jitter.JitterBuffer()
    buffer.add(1, gl.Input(forward=1.0, turn=5.0, fire=True), 0)
    taken = [buffer.take(0) for _ in range(30)]
    assert sum(c.forward for c in taken) == 1 + jitter.COAST_TICKS
    assert sum(c.turn for c in taken) == 5 and sum(c.fire for c in taken) == 1


class JammedWire:
    """It gives some messages and then hangs, as its sending and closing always do."""

    def __init__(self, *messages):
        self.messages, self.closed = list(messages), None

    async def receive(self):
        return self.messages.pop(0) if self.messages else await asyncio.Event().wait()

    async def send(self, data):
        await asyncio.Event().wait()

    async def close(self, code, reason):
        self.closed = code, reason
        await asyncio.Event().wait()


@pytest.mark.parametrize("messages", [[], [protocol.greeting("eve", None)]])
def test_a_jammed_socket_is_let_go(messages, monkeypatch):
    monkeypatch.setattr(client, "STALL_S", 0.05)
    for name in ("HELLO_S", "_CLOSE_S", "_WATCH_S"):
        monkeypatch.setattr(host, name, 0.05)
    table, wire = Table(hall()), JammedWire(*messages)
    asyncio.run(asyncio.wait_for(host.serve_state(table, wire), 120))
    assert wire.closed[0] == Why.STALLED
    assert all(hold.place is None for hold in table._seating.holds.values())
