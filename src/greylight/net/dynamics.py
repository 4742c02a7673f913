"""Learned dynamics: a network proposes each person's move, as an ordinary, recorded input.

The world never runs the network. Collision and rules still decide, and a replay needs no weights.
"""

import math
import os
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.errors import GreylightError
from greylight.models.breaker import Breaker
from greylight.models.network import Network
from greylight.world.collision import Collision
from greylight.world.inputs import Input
from greylight.world.movement import RUN_M_S
from greylight.world.state import TICK_S, Player
from greylight.world.world import World, live_of

STEPS, STEP_TICKS = 8, 4  # that the network looks back over; each is about a recorded frame
FEELERS = 12
WENT, TOKEN = 2, 5 + FEELERS  # where the velocity stands in a `token_of`, and the length of one
FEELER_BELOW_EYE_M, FEELER_M = 0.9, 2.0
TURN_SCALE = 180.0  # degrees a second
QUANTA = 64  # in a full input, so that a replay holds the move exactly in few bits
RESTING_M_S = 0.25
LEAST_PUSH = 0.12  # of what is asked: or one who has stood still would be taken to be stuck
BLOCKED_BELOW = 0.5  # of the proposed speed: one who goes slower has really been stopped
LEAP_M = 1.5  # in one tick: a respawn
_FEELER_TURNS = np.arange(FEELERS) * 2 * np.pi / FEELERS


def axes_of(yaw: float) -> Array:
    """(2, 2): forward and right, in x and z."""
    sine, cosine = math.sin(math.radians(yaw)), math.cos(math.radians(yaw))
    return np.array([(sine, -cosine), (cosine, sine)])


def walls_near(collision: Collision, eye: Vec3, yaw: float) -> Array:
    """For each feeler, from 0 if it is free to 1 if it touches."""
    turns = _FEELER_TURNS + math.radians(yaw)
    ways = np.column_stack([np.sin(turns), 0 * turns, -np.cos(turns)])
    starts = np.tile((eye[0], eye[1] - FEELER_BELOW_EYE_M, eye[2]), (FEELERS, 1))
    return 1 - np.minimum(collision.bvh.cast(starts, ways, FEELER_M).distance / FEELER_M, 1)


def token_of(walls: Array, yaw: float, asked: Input, velocity: Array, turning: float) -> Array:
    """One step, from her own point of view. `velocity` is her last, in x and z."""
    went = axes_of(yaw) @ velocity / RUN_M_S
    return np.array([asked.forward, asked.strafe, *went, turning / TURN_SCALE, *walls], np.float32)


class _Trail:
    """One person's latest ticks, as if there were no walls.

    They are the engine's to judge. A network that felt them too would stop her at every corner
    that either of the two would. For a like reason it is told its own moves, unless she is
    blocked: it would take the engine's lag behind them for an obstacle.
    """

    def __init__(self) -> None:
        self.poses: deque[tuple[float, float, float]] = deque(maxlen=STEP_TICKS + 1)  # x, z, yaw
        self.tokens: deque[Array] = deque(maxlen=(STEPS - 1) * STEP_TICKS + 1)
        self.moves: deque[Array] = deque(maxlen=STEP_TICKS)  # proposed, in x and z

    def window(self, player: Player, asked: Input) -> Array:
        eye, yaw = player.eye, player.yaw
        if self.poses and math.dist(self.poses[-1][:2], eye[::2]) > LEAP_M:
            self.poses.clear()
            self.tokens.clear()
            self.moves.clear()
        self.poses.append((eye[0], eye[2], yaw))
        change = np.subtract(self.poses[-1], self.poses[0])
        seconds = max(len(self.poses) - 1, 1) * TICK_S
        turning = math.remainder(change[2], 360) / seconds
        went = change[:2] / seconds if len(self.poses) > 1 else np.array(player.velocity[::2])
        if len(self.moves) == STEP_TICKS:
            own = np.mean(self.moves, axis=0)
            went = own if went @ own > BLOCKED_BELOW * (own @ own) else went
        self.tokens.append(token_of(np.zeros(FEELERS), yaw, asked, went, turning))
        last = len(self.tokens) - 1
        return np.array([self.tokens[max(last - n * STEP_TICKS, 0)] for n in range(STEPS)][::-1])


class LearnedDynamics:
    """A `Steer`. In a tick in which its network fails, people move by the engine alone."""

    def __init__(self, models: str | os.PathLike[str] | None, warn: Callable[[str], None]) -> None:
        self._trails: dict[str, _Trail] = {}
        self._breaker = Breaker("Learned dynamics gave way to the engine's.", warn)
        self._network: Network | None = None
        try:
            self._network = Network("dynamics", ["steps"], models)
        except GreylightError as error:
            warn(f"Learned dynamics are off, so the engine moves everyone. {error}")

    def __call__(self, world: World, inputs: dict[str, Input]) -> dict[str, Input]:
        live = live_of(world)
        movers = {n: p for n in inputs if (p := live.players.get(n)) and p.alive}
        self._trails = {name: self._trails.get(name) or _Trail() for name in movers}
        if not movers or not self._network or not self._breaker.allows():
            return inputs
        windows = [
            self._trails[name].window(player, inputs[name]) for name, player in movers.items()
        ]
        try:
            moves = self._network.answer((len(movers), 2), np.array(windows))
        except Exception as error:
            self._breaker.failed(error)
            self._trails.clear()  # they hold its earlier moves, which may be the cause
            return inputs
        self._breaker.worked()
        steered = dict(inputs)
        for (name, player), move in zip(movers.items(), moves, strict=True):
            turn = inputs[name].turn  # the world turns her first, and then moves her
            own = steered[name] = proposed(inputs[name], move @ axes_of(0) @ axes_of(turn).T)
            way = np.array([own.forward, own.strafe]) @ axes_of(player.yaw + turn)
            self._trails[name].moves.append(way * RUN_M_S)
        return steered


def proposed(asked: Input, move: Array) -> Input:
    """`move` is forward and right, in running speeds. Aim and buttons stay the player's own."""
    if not (asked.forward or asked.strafe) and math.hypot(*move) * RUN_M_S < RESTING_M_S:
        return asked
    wish = np.array([asked.forward, asked.strafe])
    if (size := wish @ wish) and abs(share := move @ wish / size) < LEAST_PUSH:
        move = move + (LEAST_PUSH - share) * wish
    forward, strafe = (round(float(part) * QUANTA) / QUANTA for part in move)
    return replace(asked, forward=forward, strafe=strafe)
