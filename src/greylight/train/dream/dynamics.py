"""`greylight train dynamics`: a small transformer that predicts a player's next move."""

import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional

from greylight.arrays import Array
from greylight.capture.shard import Shard
from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.net.dynamics import STEPS, TOKEN, WENT, axes_of, token_of, walls_near
from greylight.scene.snapshot import Snapshot
from greylight.train import team
from greylight.train.dream.episodes import open_episodes, split
from greylight.train.fitting import Progress, Stage, fit
from greylight.train.onnx_file import write_onnx
from greylight.world.collision import Collision, collision_of
from greylight.world.movement import RUN_M_S

WIDTH, HEADS, LAYERS, BATCH = 48, 4, 2, 256
RATE, COOLING = 4e-3, 0.7
HUBER = 0.02  # in running speeds
TOUCHING_M = 1.0  # it cannot feel other players, so it is not taught moves beside one
FASTEST = 4.0  # a faster move is a respawn
# In past moves, which in play are the engine's. With less in the older ones, it reads any lag
# behind Doom's pace as an obstacle, and slows down further.
JITTER, OLD_JITTER = 0.01, 0.1
SHORT_SHARE = 0.5  # of windows start late and repeat their first step, as after a spawn


def _linear(inputs: int, outputs: int) -> nn.Conv2d:
    """As a convolution, which is what `Optimiser` gives to Muon. Steps lie along the last axis."""
    return nn.Conv2d(inputs, outputs, 1)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.asks, self.mixes = _linear(WIDTH, 3 * WIDTH), _linear(WIDTH, WIDTH)
        self.thinks = nn.Sequential(_linear(WIDTH, 2 * WIDTH), nn.ReLU(), _linear(2 * WIDTH, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.asks(x).reshape(-1, 3, HEADS, WIDTH // HEADS, STEPS).unbind(1)
        heed = (key.transpose(2, 3) @ query / math.sqrt(WIDTH // HEADS)).softmax(2)
        x = x + self.mixes((value @ heed).reshape(-1, WIDTH, 1, STEPS))
        return x + self.thinks(x)


class DynamicsNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = _linear(TOKEN, WIDTH), nn.Linear(WIDTH, 2)
        self.places = nn.Parameter(0.1 * torch.randn(WIDTH, 1, STEPS))
        self.layers = nn.Sequential(*(Layer() for _ in range(LAYERS)))

    def forward(self, steps: Tensor) -> Tensor:
        """From (B, STEPS, TOKEN) to (B, 2): forward and right, in running speeds."""
        x = self.layers(self.embed(steps.transpose(1, 2)[:, :, None]) + self.places)
        return steps[:, -1, WENT : WENT + 2] + 0.25 * self.head(x[:, :, 0, -1])


def arrange(collision: Collision, level: Level, snapshot: Snapshot) -> None:
    """Put what moves or vanishes where it is."""
    openness = dict(snapshot.openness)
    for entity in level.entities:
        if entity.slides or entity.vanishes:
            x, y, z = (part * openness.get(entity.id, 0.0) for part in entity.slide)
            collision.place(entity.id, (x, y, z), entity.id not in snapshot.gone)


def examples_of(shard: Shard) -> tuple[Array, Array]:
    """(N, STEPS, TOKEN) windows, and the (N, 2) moves that followed them."""
    collision, fps = collision_of(shard.level), shard.header.fps
    tokens, moves, alone, velocity, turning = [], [], [], np.zeros(2), 0.0
    for now, then in pairwise(shard.moment(number) for number in range(len(shard))):
        arrange(collision, shard.level, now.snapshot)
        walls = walls_near(collision, now.eye, now.yaw)
        tokens.append(token_of(walls, now.yaw, then.action, velocity, turning))
        velocity = np.subtract(then.eye, now.eye)[::2] * fps
        turning = math.remainder(then.yaw - now.yaw, 360) * fps
        others = (player for player in now.snapshot.players if player.alive)
        alone.append(all(math.dist(player.eye, now.eye) > TOUCHING_M for player in others))
        moves.append(axes_of(now.yaw) @ velocity / RUN_M_S)
    windows = sliding_window_view(np.array(tokens[:1] * (STEPS - 1) + tokens), STEPS, 0)
    sound = (np.abs(windows[:, WENT : WENT + 2]).max((1, 2)) < FASTEST) & (
        np.abs(moves).max(1) < FASTEST
    )
    sound &= alone
    return windows.transpose(0, 2, 1)[sound], np.array(moves, np.float32)[sound]


def train_dynamics(
    data: Path, out: Path, steps: int, seed: int, progress: Progress, warn: Callable[[str], None]
) -> tuple[float, float] | None:
    """The held-out error in metres a second, and that of keeping the last velocity."""
    (windows, moves), (held_windows, held_moves) = (
        [torch.from_numpy(np.concatenate(part)) for part in zip(*examples, strict=True)]
        for episodes in split(open_episodes(data, progress, warn))
        for examples in [[examples_of(episode.shard) for episode in episodes]]
    )
    if not (len(moves) and len(held_moves)):
        raise GreylightError(f"{data}: no shard has a move to learn from. Record more.")
    torch.manual_seed(seed)
    network, jitter = DynamicsNet(), torch.tensor([[OLD_JITTER]] * (STEPS - 1) + [[JITTER]])

    def loss() -> Tensor:
        chosen = torch.randint(len(moves), (BATCH,))
        first = torch.randint(STEPS, (BATCH, 1)) * (torch.rand(BATCH, 1) < SHORT_SHARE)
        given = windows[chosen[:, None], torch.arange(STEPS).maximum(first)]
        given[..., WENT : WENT + 2] += jitter * torch.randn(BATCH, STEPS, 2)
        return functional.smooth_l1_loss(network(given), moves[chosen], beta=HUBER)

    stage = Stage("Training", steps, RATE, COOLING, seed)
    fit(network, loss, stage, out / f"dynamics-{seed}.pt", progress)
    if not team.leads():
        return None
    free = {"steps": {0: "n"}, "move": {0: "n"}}
    write_onnx(network, {"steps": windows[:2]}, "move", out / "dynamics.onnx", free=free)
    with torch.no_grad():
        guesses = network(held_windows), held_windows[:, -1, WENT : WENT + 2]
    learned, held = ((g - held_moves).norm(dim=1).mean().item() * RUN_M_S for g in guesses)
    return learned, held
