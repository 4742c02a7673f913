"""The episodes behind both environments: one round of the game, seen by each agent."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.envs.settings import Settings
from greylight.envs.spaces import Observation, input_of, observation_of
from greylight.errors import GreylightError, suggest
from greylight.level.load import load_level
from greylight.level.value import Level
from greylight.looks.renderer import Renderer
from greylight.render.device import device
from greylight.world.bots.names import add_bots
from greylight.world.state import EYE_HEIGHT_M, Player
from greylight.world.world import World

DEATH_REWARD = -1.0  # as much as a kill gains
WIN_REWARD = 10.0  # as much as the kills that win a round by default
START_TURN_DEGREES = 45.0  # either way from the spawn's heading, so that episodes differ
_FAR_OFF_M = 1_000.0
Info = dict[str, Any]
_has_dead_device = False  # one that was inherited through a fork: drawing on it never returns


def _note_fork() -> None:
    global _has_dead_device
    _has_dead_device = device.cache_info().currsize > 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


class Outcome(NamedTuple):
    rewards: dict[str, float]
    terminated: bool
    truncated: bool


class Arena:
    def __init__(self, settings: Settings, names: Sequence[str]) -> None:
        level = settings.level
        self.settings, self.names = settings, list(names)
        self.level = level if isinstance(level, Level) else load_level(level)
        self._world: World | None = None
        # Made at the first reset: a vector environment forks after it has made one to look at,
        # and a graphics device does not survive a fork.
        self._renderer: Renderer | None = None
        self._steps = self._warned = 0
        self._shown: Array | None = None

    @property
    def world(self) -> World:
        if self._world is None:
            raise GreylightError("The environment has no episode yet. Call reset() first.")
        return self._world

    def reset(self, random: np.random.Generator) -> None:
        settings = self.settings
        world = World(self.level, int(random.integers(2**63)), settings.rules)
        spawns = self.level.of_kind("spawn")
        free = [spawns[index] for index in random.permutation(len(spawns))]
        for name in self.names:
            if not free:
                world.join(name)  # beside a spawn that is taken
                continue
            spawn = free.pop()
            yaw = math.radians(spawn.yaw + random.uniform(-1, 1) * START_TURN_DEGREES)
            x, y, z = spawn.at
            # Whole metres, so that the last bit of a sine cannot tell one machine from another.
            east, south = round(_FAR_OFF_M * math.sin(yaw)), round(-_FAR_OFF_M * math.cos(yaw))
            world.join(name, spawn.at, (x + east, y + EYE_HEIGHT_M, z + south))
        if settings.bots:
            add_bots(world, int(settings.bots))
        self._world, self._steps = world, 0
        if self._renderer:
            self._renderer.forget()

    def step(self, actions: Mapping[str, object]) -> Outcome:
        """An agent left out stands still. A refused step changes nothing."""
        world, settings = self.world, self.settings
        if not isinstance(actions, Mapping):
            raise GreylightError(f"The actions are {actions!r:.80}. Give {{agent: action}}.")
        for name in actions.keys() - self.names:
            raise GreylightError(f"No agent is named {name!r}. {suggest(str(name), self.names)}")
        inputs = {name: input_of(action) for name, action in actions.items()}
        before = [world.player(name) for name in self.names]
        for _ in range(settings.ticks_per_step):
            if world.winner is None:  # the next round would take the scores away
                world.step(inputs)
        self._steps += 1
        terminated = world.winner is not None
        spent = settings.max_steps is not None and self._steps >= settings.max_steps
        rewards = {was.name: _reward(was, world.player(was.name)) for was in before}
        return Outcome(rewards, terminated, bool(spent) and not terminated)

    def observe(self, name: str) -> tuple[Observation, Info]:
        world, settings = self.world, self.settings
        if _has_dead_device:
            raise GreylightError(
                "This process was forked from one that had already drawn, so it cannot draw. "
                'Start workers by "spawn": make_vec(..., vector_kwargs={"context": "spawn"}).'
            )
        if self._renderer is None:
            self._renderer = Renderer(self.level, settings.size, settings.look, settings.style)
            self._warned = 0
        frame = self._renderer.draw(world, player=name)
        for warning in self._renderer.warnings[self._warned :]:
            warnings.warn(warning, stacklevel=3)
        self._warned = len(self._renderer.warnings)
        if name == self.names[0]:
            self._shown = frame.image
        return observation_of(frame), _info(world, world.player(name))

    def render(self) -> Array | None:
        """The first agent's last picture."""
        if self.settings.render_mode is None:
            warnings.warn(
                "render() needs an environment with render_mode='rgb_array'.", stacklevel=3
            )
            return None
        if self._shown is None:
            self.observe(self.names[0])
        return np.array(self._shown)

    def close(self) -> None:
        if self._renderer is not None and not _has_dead_device:
            self._renderer.close()
        self._renderer = None


def _reward(was: Player, now: Player) -> float:
    deaths, wins = now.deaths - was.deaths, now.wins - was.wins
    return now.score - was.score + DEATH_REWARD * deaths + WIN_REWARD * wins


def _info(world: World, player: Player) -> Info:
    """Every value keeps its type, as vector environments need."""
    return {
        "tick": world.tick,
        "id": player.id,
        "position": np.array(player.position),
        "yaw": player.yaw,
        "pitch": player.pitch,
        "health": player.health,
        "ammo": -1 if player.ammo is None else player.ammo,
        "keys": len(player.keys),
        "score": player.score,
        "deaths": player.deaths,
        "won": world.winner == player.name,
    }
