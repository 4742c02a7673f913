"""A walk through one episode, frame by frame, with the history that a model is given."""

from collections import deque
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from greylight.arrays import Array
from greylight.capture.shard import Shard
from greylight.looks.dream.guide import Guide, Guider, guider_of, lens_of
from greylight.looks.dream.history import Past, past_of
from greylight.looks.dream.inputs import Design, Inputs, world_inputs
from greylight.scene.moment import Moment
from greylight.train.dream.rivals import rival_inputs


class Episode:
    def __init__(self, shard: Shard) -> None:
        self.shard = shard

    @cached_property
    def guider(self) -> Guider:
        return guider_of(self.shard.level, self.shard.header.theme)

    def truth(self, number: int) -> Array:
        """(H, W, 3) float32, from 0 to 1."""
        return self.shard.image(number) * np.float32(1 / 255)


class Rollout:
    """Call `inputs`, and then `remember` with the picture of that moment."""

    def __init__(self, episode: Episode, design: Design, seed: int) -> None:
        self.episode, self._design, self._seed = episode, design, seed
        self._chance = np.random.default_rng(seed)
        self.pictures: deque[Array] = deque(maxlen=design.context)
        self.pasts: deque[Past] = deque(maxlen=design.context)
        self._guide: Guide | None = None

    def inputs(self, moment: Moment, known: int | None = None) -> Inputs:
        """`known` leaves out all but so many of the latest frames."""
        header, design = self.episode.shard.header, self._design
        first = 0 if known is None else max(len(self.pictures) - known, 0)
        if design.conditioning == "world":
            lens = lens_of(moment.camera(header.fov), header.size)
            given = moment.snapshot, lens, header.size, moment.bearer, self._seed
            self._guide = self.episode.guider.cast(*given)
            return world_inputs(self._guide, list(self.pasts)[first:], design.context)
        guider = self.episode.guider if design.conditioning == "columns" else None
        pictures = list(self.pictures)[first:]
        view = guider, moment, header.fov, header.size
        return rival_inputs(*view, pictures, design.context, self._chance)

    def remember(self, picture: Array) -> None:
        """(H, W, 4), as the model gives it."""
        self.pictures.append(picture)
        if self._guide:
            self.pasts.append(past_of(self._guide, picture))
            self._guide = None


def batched(frames: Sequence[Inputs], device: torch.device) -> list[Tensor]:
    """The arguments of `Dream`."""
    arrays = [np.stack([frame[field] for frame in frames]) for field in range(4)]
    if frames[0].cells.size:
        area = frames[0].noise.size // 3
        arrays.append(np.concatenate([f.card_pixels + n * area for n, f in enumerate(frames)]))
        arrays.append(np.concatenate([frame.card_cells for frame in frames]))
        arrays.append(np.concatenate([frame.card_features for frame in frames]))
    return [torch.from_numpy(array).to(device) for array in arrays[: 7 if arrays[3].size else 3]]
