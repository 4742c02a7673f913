"""The Gymnasium environment: one agent, alone or among bots."""

from typing import Any

import gymnasium
from gymnasium.utils import EzPickle

from greylight.arrays import Array
from greylight.envs import spaces
from greylight.envs.arena import Arena, Info
from greylight.envs.settings import RENDER_MODES, Settings
from greylight.envs.spaces import Observation
from greylight.world.world import World

AGENT = "player_0"


class GreylightEnv(gymnasium.Env[Observation, Array], EzPickle):
    """`options` are the fields of `Settings`."""

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": Settings().steps_per_s,
    }

    def __init__(self, level: Any = Settings.level, **options: Any) -> None:
        EzPickle.__init__(self, level, **options)
        settings = Settings.of({"level": level, **options})
        self._arena = Arena(settings, [AGENT])
        self.render_mode = settings.render_mode
        self.metadata = {**self.metadata, "render_fps": settings.steps_per_s}
        self.action_space = spaces.action_space()
        self.observation_space = spaces.observation_space(settings.size)

    @property
    def world(self) -> World:
        """This episode's, for rewards and labels of your own."""
        return self._arena.world

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._arena.reset(self.np_random)
        return self._arena.observe(AGENT)

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, Info]:
        rewards, terminated, truncated = self._arena.step({AGENT: action})
        observation, info = self._arena.observe(AGENT)
        return observation, rewards[AGENT], terminated, truncated, info

    def render(self) -> Any:
        return self._arena.render()

    def close(self) -> None:
        self._arena.close()
