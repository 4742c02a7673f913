"""What the dream is taught from: many short walks, some of which see their own pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from greylight.scene.moment import Moment
from greylight.train.devices import device_of, fast_precision
from greylight.train.dream.network import MOST_CONTEXT_NOISE, SIGMAS, Dream, noised, planes
from greylight.train.dream.rollout import Episode, Rollout, batched

WALKS_A_SLOT = 16  # for each place in a batch, so that one batch is unlike the last
OWN_EVERY = 4  # one place in so many is given the model's own frames as its context
MEAN_FRAMES = {False: 12, True: 40}  # of a walk, by whether it is the model's own
FIRST_STEP_SHARE, CLEAN_CONTEXT_SHARE, SHORT_CONTEXT_SHARE = 0.6, 0.4, 0.1
LOW_SIGMAS = (0.04, 0.4)
CARD_WEIGHT, PRIOR_WEIGHT = 2.0, 1.5
HAZE_WEIGHT = 0.01  # against cards that are half clear, whose boxes would show
TRIES, NEAR_M = 3, 5.0  # for a walk that starts near a player: each pose and side needs close views


@dataclass
class _Walk:
    rollout: Rollout
    number: int
    stop: int


def _faces_a_player(moment: Moment) -> bool:
    ahead = moment.camera(90).axes[2]
    ways = (np.subtract(p.eye, moment.eye) for p in moment.snapshot.players if p.alive)
    return any(math.hypot(*way) < min(NEAR_M, math.sqrt(2) * (way @ ahead)) for way in ways)


class Lessons:
    def __init__(self, episodes: Sequence[Episode], model: Dream, batch: int, seed: int) -> None:
        self._episodes, self._model, self._batch = episodes, model, batch
        self._chance = np.random.default_rng(seed)
        self._walks: dict[tuple[int, int], _Walk] = {}
        lengths = np.array([len(episode.shard) for episode in episodes])
        self._odds = lengths / lengths.sum()

    def loss(self, own_frames: bool) -> Tensor:
        """Of the next batch. `own_frames` is for once the model's are worth seeing."""
        model, chance, device = self._model, self._chance, device_of(self._model)
        walks = [self._walk(slot) for slot in range(self._batch)]
        known = (
            int(chance.integers(1, model.design.context + 1))
            if chance.random() < SHORT_CONTEXT_SHARE
            else None
        )
        frames = [w.rollout.inputs(w.rollout.episode.shard.moment(w.number), known) for w in walks]
        features, history, noise, *cells = batched(frames, device)
        truths = np.stack([walk.rollout.episode.truth(walk.number) for walk in walks])
        truth, levels = planes(torch.from_numpy(truths).to(device)), self._levels().to(device)
        sigma, vagueness = levels.T[..., None, None, None]

        features, net = model.described(features, *cells), model.denoiser
        vague = noised(planes(history), planes(torch.randn_like(noise)), vagueness)
        with fast_precision(device):
            prior = net.prior(features, vague)
            guess = net(prior, net.of_history(vague), truth + sigma * planes(noise), levels)
        errors = (guess - truth).square()
        if model.codes:
            errors = errors + PRIOR_WEIGHT * (prior.picture - truth).square()

        with torch.no_grad(), fast_precision(device):
            seen = torch.cat([truth, prior.cover], 1).permute(0, 2, 3, 1).contiguous()
            if own_frames:
                own = [s for s in range(0, self._batch, OWN_EVERY) if self._goes_alone(walks[s])]
                seen[own] = model.sample(features[own], history[own], noise[own], in_play=False)
        for walk, picture in zip(walks, seen.cpu().numpy(), strict=True):
            walk.rollout.remember(picture.copy())
            walk.number += 1
        haze = (prior.cover * (1 - prior.cover)).mean()
        return (errors * (1 + CARD_WEIGHT * prior.cover.detach())).mean() + HAZE_WEIGHT * haze

    def _goes_alone(self, walk: _Walk) -> bool:
        """Without the world to go by, a model must be shown a first frame."""
        return bool(walk.rollout.pictures or (self._model.codes and self._chance.random() < 0.5))

    def _levels(self) -> Tensor:
        chance, count = self._chance, self._batch
        low = LOW_SIGMAS[0] * (LOW_SIGMAS[1] / LOW_SIGMAS[0]) ** chance.random(count)
        sigma = np.where(chance.random(count) < FIRST_STEP_SHARE, SIGMAS[0], low)
        context = chance.uniform(0, MOST_CONTEXT_NOISE, count)
        context *= chance.random(count) > CLEAN_CONTEXT_SHARE
        return torch.tensor(np.column_stack([sigma, context]), dtype=torch.float32)

    def _walk(self, slot: int) -> _Walk:
        chance = self._chance
        key = slot, int(chance.integers(WALKS_A_SLOT))
        walk = self._walks.get(key)
        if walk is None or walk.number >= walk.stop:
            for _ in range(TRIES):
                episode = self._episodes[chance.choice(len(self._episodes), p=self._odds)]
                first = int(chance.integers(len(episode.shard)))
                if _faces_a_player(episode.shard.moment(first)):
                    break
            length = 1 + chance.geometric(1 / MEAN_FRAMES[slot % OWN_EVERY == 0])
            rollout = Rollout(episode, self._model.design, int(chance.integers(2**31)))
            walk = self._walks[key] = _Walk(rollout, first, min(first + length, len(episode.shard)))
        return walk
