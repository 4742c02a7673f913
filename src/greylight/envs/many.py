"""The PettingZoo environment: several agents in one world, who all act at once."""

from typing import Any

from gymnasium.spaces import Space
from gymnasium.utils import EzPickle, seeding
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec

from greylight.arrays import Array
from greylight.envs import spaces
from greylight.envs.arena import Arena, Info
from greylight.envs.settings import RENDER_MODES, Settings, check_count
from greylight.envs.spaces import Observation
from greylight.errors import GreylightError
from greylight.limits import MAX_PLAYERS
from greylight.world.world import World

Observations = dict[str, Observation]
Infos = dict[str, Info]
Flags = dict[str, bool]


class GreylightParallelEnv(ParallelEnv, EzPickle):
    """`options` are the fields of `Settings`. The agents are `player_0`, `player_1` and so on."""

    metadata: dict[str, Any] = {"name": "greylight_v0", "render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, level: Any = Settings.level, players: int = 2, **options: Any) -> None:
        EzPickle.__init__(self, level, players, **options)
        settings = Settings.of({"level": level, **options})
        check_count("players", players, 1, MAX_PLAYERS - settings.bots)
        names = self.possible_agents = [f"player_{number}" for number in range(players)]
        self.agents: list[str] = []
        self._arena = Arena(settings, names)
        self.np_random, _ = seeding.np_random()
        self.render_mode = settings.render_mode
        self.metadata = {**self.metadata, "render_fps": settings.steps_per_s}
        self.action_spaces = {name: spaces.action_space() for name in names}
        self.observation_spaces = {name: spaces.observation_space(settings.size) for name in names}

    @property
    def world(self) -> World:
        """This episode's, for rewards and labels of your own."""
        return self._arena.world

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        if seed is not None:
            self.np_random, _ = seeding.np_random(seed)
        self._arena.reset(self.np_random)
        self.agents = list(self.possible_agents)
        return self._observe()

    def step(
        self, actions: dict[str, Array]
    ) -> tuple[Observations, dict[str, float], Flags, Flags, Infos]:
        """The dead respawn, so every agent stays until the episode ends for all."""
        if not self.agents:
            raise GreylightError("No episode is being played. Call reset() first.")
        rewards, terminated, truncated = self._arena.step(actions)
        observations, infos = self._observe()
        flags = dict.fromkeys(self.agents, terminated), dict.fromkeys(self.agents, truncated)
        if terminated or truncated:
            self.agents = []
        return observations, rewards, *flags, infos

    def render(self) -> Array | None:
        return self._arena.render()

    def close(self) -> None:
        self._arena.close()

    def _observe(self) -> tuple[Observations, Infos]:
        seen = {name: self._arena.observe(name) for name in self.agents}
        return {name: seen[name][0] for name in seen}, {name: seen[name][1] for name in seen}


parallel_env = GreylightParallelEnv


def env(*level: Any, **options: Any) -> AECEnv:
    """The same game under PettingZoo's turn-by-turn API."""
    return parallel_to_aec(GreylightParallelEnv(*level, **options))
