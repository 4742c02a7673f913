"""A host and its guests on a simulated network, whose clock is the tick."""

import random
from collections import deque

import numpy as np

from greylight.net.client import Client
from greylight.net.mirror import Mirror
from greylight.net.protocol import Dropped, Why
from greylight.net.table import Table
from greylight.world import marks
from greylight.world.inputs import Input
from greylight.world.state import TICK_S


class Pipe:
    """One way of a connection. As in TCP, what is late holds up all that follows it."""

    def __init__(self, net, delay, jitter, loss):
        self._net, self._messages = net, deque()
        self.delay, self.jitter, self.loss, self.bytes = delay, jitter, loss, 0

    def put(self, data):
        draw = self._net.random
        self.bytes += len(data)
        if draw.random() >= self.loss:
            self._messages.append((self._net.now + self.delay + draw.randint(0, self.jitter), data))

    def due(self):
        while self._messages and self._messages[0][0] <= self._net.now:
            yield self._messages.popleft()[1]


class Peer:
    """A guest, with the host's end of its connection. `delay` is in ticks, each way."""

    def __init__(self, net, name, delay=0, jitter=0):
        self.net, self.mirror = net, Mirror(name, "the host")
        self.client = self.snapshot = None
        self.up, self.down = Pipe(net, delay, jitter, 0), Pipe(net, delay, jitter, 0)
        self.connections, self.errors = 0, []
        self.reconnect()

    @property
    def name(self):
        return self.mirror.name

    def pose(self, name=None):
        return next(pose for pose in self.snapshot.players if pose.name == (name or self.name))

    def cut(self, noticed=True):
        if self.client and noticed:
            self.client.close()
        self.mirror.lose()
        self.client, self.connected = None, False

    def reconnect(self, noticed=True):
        self.cut(noticed)
        self.up, self.down = (Pipe(self.net, p.delay, p.jitter, 0) for p in (self.up, self.down))
        self.connections, self.connected = self.connections + 1, True
        self.mirror.open(self.up.put)

    def play(self, command):
        try:
            for data in self.down.due() if self.connected else ():
                self.mirror.hear(data)
        except Dropped as dropped:
            assert dropped.why == Why.STALLED, dropped
            self.reconnect()
        self.snapshot = self.mirror.tick(command)
        if self.mirror.playing:
            self.errors.append(self.mirror.play.prediction.error_m)

    def listen(self):
        table, now = self.net.table, self.net.now * TICK_S
        for data in self.up.due() if self.connected else ():
            if self.client:
                self.client.hear(data, now)
            else:
                self.client = Client(table, data, now)

    def speak(self):
        if self.client:
            self._flush()
            if self.client.lacks(showing := self.net.table.showing):
                self.client.offer(self.net.table.feed.cargo(showing, self.client.cargo))
                self._flush()

    def _flush(self):
        while (data := self.client.say(self.net.now * TICK_S)) is not None:
            self.down.put(data)


class Net:
    def __init__(self, world, seed=0, **options):
        self.world, self.table = world, Table(world, **options)
        self.random, self.now, self.peers, self.snapshot = random.Random(seed), 0, [], None

    def join(self, name, wait=True, **line):
        self.peers.append(peer := Peer(self, name, **line))
        if wait:
            self.until(lambda: peer.mirror.playing)
        return peer

    def run(self, ticks=1, **commands):
        """With an input, by name, for some guests or for those who sat at the table itself."""
        for _ in range(ticks):
            local = dict(commands)
            for peer in self.peers:
                peer.play(local.pop(peer.name, Input()))
                peer.listen()
            self.snapshot = self.table.tick(local)
            for peer in self.peers:
                peer.speak()
            self.now += 1

    def until(self, condition, **commands):
        for _ in range(3_000):
            if condition():
                return
            self.run(**commands)
        raise AssertionError("the condition never came true")


def assert_alike(seen, true, own):
    """A guest's snapshot of a world at rest is the host's, to the wire's rounding."""
    for name in ("broken", "gone", "openness", "winner", "goal"):
        assert getattr(seen, name) == getattr(true, name), name
    assert_same_marks(seen, true)
    assert [p.name for p in seen.players] == [p.name for p in true.players]
    for a, b in zip(seen.players, true.players, strict=True):
        fields = ["id", "color", "alive", "on_ground", "score", "deaths", "hurt_at", "died_at"]
        if a.name == own:
            fields += ["position", "yaw", "pitch", "health", "ammo", "keys", "prompt", "hit_at"]
        for name in fields:
            assert getattr(a, name) == getattr(b, name), (a.name, name)
        assert np.allclose(a.position, b.position, atol=0.0005, rtol=0)
        assert abs((a.yaw - b.yaw + 180) % 360 - 180) < 0.004 > abs(a.pitch - b.pitch)


def assert_same_marks(seen, true):
    got, made = marks.records(seen.marks), marks.records(true.marks)
    assert np.array_equal(got["id"], made["id"])
    for name in ("position", "normal"):
        assert np.array_equal(got[name], made[name].astype(np.float32))
