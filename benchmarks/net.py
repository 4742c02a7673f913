"""What state-only clients cost a host: `python benchmarks/net.py [SECONDS]`. Exit 1 on a miss.

The real server runs on one core and the clients on another, over loopback. They all run, turn, jump
and fire without pause on `vault`, where for this nobody dies or runs out of ammunition. One client
is a whole guest, which decodes and checks every update; the rest only acknowledge theirs.
"""

import multiprocessing
import os
import random
import socket
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection

import numpy as np
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

import greylight as gl
from greylight.net import protocol
from greylight.net.link import parse_link
from greylight.net.mirror import Mirror
from greylight.net.table import Table
from greylight.web.listen import listen
from greylight.web.server import serve_table
from greylight.world.state import TICK_S

CROWDS = (4, 8, 16, 32)
SECONDS = 15.0
WARM_UP_S = 2.0
PATIENCE_S = 120.0
PLENTY = 1_000_000
LEAST_RATE = 63.9  # ticks a second
MOST_BYTES = 20_000  # a second, to each client


@dataclass(frozen=True)
class Load:
    """Of the host, each a second."""

    ticks: float
    cpu_s: float
    shots: float
    late_ms: tuple[float, float, float]  # the median, the 99th percentile and the worst


class TimedTable(Table):
    starts: list[float]
    shots = 0

    def tick(self, inputs):
        self.starts.append(time.perf_counter())
        snapshot = super().tick(inputs)
        self.shots += sum(pose.shot_at == snapshot.tick - 1 for pose in snapshot.players)
        return snapshot


def host(core: int, pipe: Connection) -> None:
    """Sends its link, and measures between the next two things that it hears."""
    os.sched_setaffinity(0, {core})
    level = gl.load_level("vault")
    game = replace(level.game, health=PLENTY, ammo=PLENTY, max_ammo=PLENTY)
    table = TimedTable(gl.World(replace(level, game=game)), max(CROWDS), print)
    table.starts = []
    with listen("127.0.0.1", 0) as listener, serve_table(listener, table) as server:
        pipe.send(server.invitation)
        pipe.recv()
        table.starts, table.shots, cpu_s, start = [], 0, time.process_time(), time.monotonic()
        pipe.recv()
        span_s, starts = time.monotonic() - start, np.array(table.starts)
        cpu_s, shots = time.process_time() - cpu_s, table.shots
        server.wait(0)
        drift = starts - np.arange(len(starts)) * TICK_S
        late_ms = tuple(np.percentile(drift - drift.min(), [50, 99, 100]) * 1000)
        rate = (len(starts) - 1) / (starts[-1] - starts[0])
        pipe.send(Load(rate, cpu_s / span_s, shots / span_s, late_ms))


class Runner:
    """A client on a bare socket, so that the bytes counted include WebSocket's framing."""

    def __init__(self, invitation: str, number: int) -> None:
        link = parse_link(invitation)
        self.bytes = self.updates = 0
        self._socket = socket.create_connection((link.host, link.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._web = ClientProtocol(parse_uri(link.url))
        self._web.send_request(self._web.connect())
        self._name, self._draw = f"runner {number}", random.Random(number)
        self._mirror = Mirror(self._name, link.source) if number == 0 else None
        self._heard = self._number = self._ticks = 0
        self._unsent: list[protocol.Command] = []

    def tick(self) -> None:
        with suppress(BlockingIOError):
            data = self._socket.recv(2**20, socket.MSG_DONTWAIT)
            self.bytes += len(data)
            self._web.receive_data(data)
        for event in self._web.events_received():
            if not isinstance(event, Frame):
                self._greet()
            elif event.opcode is Opcode.BINARY:
                self._hear(bytes(event.data))
            elif event.opcode is Opcode.CLOSE:
                sys.exit(f"MISS: {self._name} was dropped: {self._web.close_rcvd}")
        if self.updates:
            self._play()
        for data in self._web.data_to_send():
            self._socket.sendall(data)

    def _greet(self) -> None:
        if self._mirror:
            self._mirror.open(self._web.send_binary)
        else:
            self._web.send_binary(protocol.greeting(self._name, None))

    def _hear(self, data: bytes) -> None:
        message = protocol.FROM_HOST.decode(data)
        self._heard += not isinstance(message, protocol.Pulse)
        self.updates += isinstance(message, protocol.Update)
        if self._mirror:
            self._mirror.hear(data)
        elif isinstance(message, protocol.Offer):
            self._web.send_binary(protocol.encode(protocol.Want(bytes(len(message.parts)))))
            self._web.send_binary(protocol.encode(protocol.Ready(0)))

    def _play(self) -> None:
        """A new course four times a second, and a hand that shakes in every tick."""
        draw = self._draw
        if self._ticks % 16 == 0:
            self._course = draw.uniform(-1, 1), draw.uniform(-4, 4)
        self._ticks += 1
        strafe, turn = self._course
        keys = 1.0, strafe, turn + draw.gauss(0, 1), draw.gauss(0, 0.7), draw.random() < 0.02, True
        if self._mirror:
            self._mirror.tick(gl.Input(*keys))
            return
        self._unsent.append(protocol.Command(*keys, False, 0))
        if len(self._unsent) == protocol.INPUTS_AT_ONCE:
            inputs = protocol.Inputs(self._heard, self._number + 1, tuple(self._unsent))
            self._web.send_binary(protocol.encode(inputs))
            self._number, self._unsent = self._number + len(self._unsent), []

    def close(self) -> None:
        self._socket.close()


def play(runners: list[Runner], seconds: float) -> None:
    start = time.monotonic()
    for tick in range(round(seconds / TICK_S)):
        for runner in runners:
            runner.tick()
        time.sleep(max(0.0, start + (tick + 1) * TICK_S - time.monotonic()))


def measure(count: int, core: int, seconds: float) -> tuple[Load, np.ndarray]:
    """The host's load, and the bytes a second that each client got."""
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    process = context.Process(target=host, args=(core, far_end), daemon=True)
    process.start()
    far_end.close()
    invitation, runners = pipe.recv(), []
    deadline = time.monotonic() + PATIENCE_S
    for number in range(count):
        runners.append(Runner(invitation, number))
        while not runners[-1].updates:
            if time.monotonic() > deadline:
                sys.exit("MISS: a client could not join")
            play(runners, 4 * TICK_S)
    play(runners, WARM_UP_S)
    pipe.send("start")
    before, start = np.array([runner.bytes for runner in runners]), time.monotonic()
    play(runners, seconds)
    rates = (np.array([runner.bytes for runner in runners]) - before) / (time.monotonic() - start)
    pipe.send("stop")
    load = pipe.recv()
    for runner in runners:
        runner.close()
    process.join()
    return load, rates


def main(seconds: float) -> bool:
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if len(cores) < 2:
        sys.exit("This needs Linux and two cores.")
    os.sched_setaffinity(0, {cores[1]})
    print("clients  ticks/s  late ms: p50    p99    max  shots/s  kB/s each  core  cost ×  bytes ×")
    first, misses = None, []
    for count in CROWDS:
        load, rates = measure(count, cores[0], seconds)
        first = first or (load.cpu_s, rates.sum())
        cost, sent = load.cpu_s / first[0], rates.sum() / first[1]
        median, nearly_all, worst = load.late_ms
        print(
            f"{count:7} {load.ticks:8.2f} {median:13.1f} {nearly_all:6.1f} {worst:6.1f} "
            f"{load.shots:8.0f} {rates.max() / 1000:10.1f} {load.cpu_s:5.0%} "
            f"{cost:7.2f} {sent:8.2f}"
        )
        checks = {
            "the tick is not held": load.ticks >= LEAST_RATE and nearly_all < TICK_S * 1000,
            "a client is sent too much": rates.max() < MOST_BYTES,
            "the cost grows faster than the bytes": cost <= sent,
            "the clients did not keep firing": load.shots > 7.5 * count,
        }
        misses += [f"MISS with {count} clients: {text}" for text, met in checks.items() if not met]
    print("\n".join(misses) or "Every target is met.")
    return not misses


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["GREYLIGHT_CACHE"] = cache
        sys.exit(0 if main(float(sys.argv[1]) if sys.argv[1:] else SECONDS) else 1)
