"""`CustomModel`: a user's own picture-to-picture network, run on frames of any size."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.models.contract import CHANNELS, MOST_SCALE, Range, read_contract
from greylight.models.network import Network
from greylight.models.tiling import tiled

F = np.float32
UNIT, SIGNED, BYTES = (0.0, 1.0), (-1.0, 1.0), (0.0, 255.0)
LUMA = np.array([0.299, 0.587, 0.114], F)  # as super-resolution models are trained on
# A frame of up to this many pixels, once enlarged, is run whole: a network that normalises by the
# whole picture, as style transfer does, would tint each tile differently.
WHOLE_PIXELS = 1280 * 720
TILE, OVERLAP = 512, 64
MULTIPLES = (1, 2, 4, 8, 16, 32, 64)  # a network that halves its picture needs sides that divide
PROBE_SIDE = 64
FARTHEST = 10_000.0  # the depth of the sky
BYTES_ABOVE = 8.0  # no model that works from 0 to 1 overshoots so far
SIGNED_BELOW = -0.3


class CustomModel:
    """Whatever makes a model unfit raises a `GreylightError` that names its file and the cause."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._network = Network(Path(path), None, None)
        self.path = self._network.path
        self._contract = contract = read_contract(self._network)
        self.needs = tuple(dict.fromkeys(name for feed in contract.feeds for name in feed.buffers))
        """The buffers that `apply` must be given, of "image", "depth", "normal" and "albedo"."""
        side = -(-PROBE_SIDE // (contract.multiple or 1)) * (contract.multiple or 1)
        self._probe = contract.fixed[0] or side, contract.fixed[1] or side
        self._range, self._output_range = self._ranges()
        self.scale = self._scale()
        """How many times as wide and as high its pictures come out."""
        self._multiple = contract.multiple or self._least_multiple()

    def apply(self, buffers: Mapping[str, Array]) -> Array:
        """(H · scale, W · scale, 3) sRGB: uint8, or floats from 0 to 1, as the image came.

        `depth` is (H, W) metres, inf for sky. `normal` and the linear `albedo` are (H, W, 3).
        """
        given, contract = self._checked(buffers), self._contract
        size = given["image"].shape[:2]
        most = contract.tile or (
            TILE if np.prod(size) * self.scale**2 > WHOLE_PIXELS else max(size)
        )
        high, wide = (
            fixed or -(-min(side, most) // self._multiple) * self._multiple
            for fixed, side in zip(contract.fixed, size, strict=True)
        )
        overlap = (
            min(OVERLAP, min(high, wide) // 3) if contract.overlap is None else contract.overlap
        )
        stacks = self._stacks(given, self._range)
        made = tiled(self._tile, stacks, (high, wide), overlap, self.scale, self._multiple)
        low, white = self._output_range
        made = (made - F(low)) / F(white - low)
        if contract.is_luma:
            made = made + _resized(given["image"] - _luma(given["image"]), made.shape[:2])
        made = np.broadcast_to(made, (*made.shape[:2], 3)).clip(0, 1)
        made = np.ascontiguousarray(made[..., ::-1] if contract.is_bgr else made)
        return (made * 255 + 0.5).astype(np.uint8) if buffers["image"].dtype == np.uint8 else made

    def _unfit(self, why: str) -> GreylightError:
        return GreylightError(f"{self.path}: {why}")

    def _checked(self, buffers: Mapping[str, Array]) -> dict[str, Array]:
        """Each as (H, W, C) finite floats."""
        if missing := [name for name in self.needs if buffers.get(name) is None]:
            raise self._unfit(f"needs {' and '.join(missing)}, which these frames do not have.")
        size, given = buffers["image"].shape[:2], {}
        for name in self.needs:
            values = np.atleast_3d(buffers[name])
            if values.shape != (*size, CHANNELS[name]) or not values.size:
                raise self._unfit(f"cannot take {name} of shape {buffers[name].shape}.")
            values = values / F(255) if values.dtype == np.uint8 else values.astype(F)
            given[name] = np.nan_to_num(values, posinf=FARTHEST if name == "depth" else 1, neginf=0)
        return given

    def _stacks(self, given: Mapping[str, Array], within: Range) -> list[Array]:
        """One for each input. Only the image takes the model's range."""
        image, contract = given["image"], self._contract
        image = _luma(image) if contract.is_luma else image[..., :: -1 if contract.is_bgr else 1]
        parts = {**given, "image": F(within[0]) + image * F(within[1] - within[0])}
        return [np.concatenate([parts[name] for name in f.buffers], 2) for f in contract.feeds]

    def _run(self, stacks: Sequence[Array]) -> Array:
        """(H, W, 1 or 3) float32, in the model's own range."""
        last, values = self._contract.channels_last, []
        for feed, stack in zip(self._contract.feeds, stacks, strict=True):
            stack = stack.round().clip(*BYTES) if feed.dtype == np.uint8 else stack
            stack = np.ascontiguousarray(stack if last else stack.transpose(2, 0, 1), feed.dtype)
            values.append(stack[None] if feed.has_batch else stack)
        gave = np.asarray(self._network.run(*values))
        made = gave[0] if gave.ndim == 4 and len(gave) == 1 else gave
        axes = [axis for axis in (2, 0) if made.ndim == 3 and made.shape[axis] in (1, 3)]
        if not axes or made.dtype.kind not in "fiu":
            raise self._unfit(
                f"gives {gave.dtype} values of shape {list(gave.shape)}, which is no picture. "
                "Its first output must have 3 channels, or 1."
            )
        if not np.isfinite(made).all():
            raise self._unfit("gave values that are not finite.")
        return np.moveaxis(made, axes[0], 2).astype(F)

    def _tile(self, stacks: Sequence[Array]) -> Array:
        made, (height, width) = self._run(stacks), stacks[0].shape[:2]
        if made.shape[:2] != (height * self.scale, width * self.scale):
            raise self._unfit(
                f"turns {width}×{height} into {made.shape[1]}×{made.shape[0]}, not {self.scale} "
                "times that. If its sides must divide by a number, give it as the key `multiple`."
            )
        return made

    def _card(self, size: tuple[int, int], within: Range) -> list[Array]:
        """Inputs that show a test card, from near black to near white."""
        down, across = np.mgrid[: size[0], : size[1]].astype(F)
        waves = np.stack(
            [np.sin(across / 5 + turn) * np.cos(down / 7) for turn in (0, 0.4, 0.8)], 2
        )
        image = 0.5 + 0.48 * np.tanh(3 * waves)
        normal = np.broadcast_to(np.array([0, 0, 1], F), image.shape)
        buffers = {"image": image, "albedo": image, "normal": normal, "depth": 2 + image[..., :1]}
        return self._stacks(buffers, within)

    def _ranges(self) -> tuple[Range, Range]:
        """Of black and white, going in and coming out. What is not told is judged by the output."""
        told, out = self._contract.range, self._contract.output_range
        if any(f.dtype == np.uint8 and "image" in f.buffers for f in self._contract.feeds):
            told = told or BYTES
        if told and (out or told not in (UNIT, BYTES)):
            return told, out or told
        made = self._run(self._card(self._probe, told or UNIT))
        gives_bytes = self._network.gives[0].type == "tensor(uint8)"
        seen = BYTES if gives_bytes or np.abs(made).mean() > BYTES_ABOVE else UNIT
        if seen == UNIT and np.quantile(made, 0.05) < SIGNED_BELOW:
            seen = SIGNED
        return told or out or seen, out or seen

    def _scale(self) -> int:
        (height, width), told = self._probe, self._contract.scale
        high, wide = self._run(self._card(self._probe, self._range)).shape[:2]
        scale = told or high // height
        if (high, wide) != (height * scale, width * scale) or scale > MOST_SCALE:
            wanted = f"{told}, as its metadata says" if told else f"one of 1 to {MOST_SCALE}"
            raise self._unfit(
                f"turns {width}×{height} into {wide}×{high}. Its scale must be {wanted}."
            )
        return scale

    def _least_multiple(self) -> int:
        """That its sides must divide by: the least at which an odd number of them works."""
        free = [side is None for side in self._contract.fixed]
        for multiple in MULTIPLES[:-1] if any(free) else ():
            high, wide = (side + multiple * f for side, f in zip(self._probe, free, strict=True))
            try:
                self._tile(self._card((high, wide), self._range))
            except GreylightError:
                continue
            return multiple
        return MULTIPLES[-1] if any(free) else 1


def _luma(image: Array) -> Array:
    return (image * LUMA).sum(2, keepdims=True)


def _resized(planes: Array, size: tuple[int, ...]) -> Array:
    pictures = (Image.fromarray(np.ascontiguousarray(plane)) for plane in np.moveaxis(planes, 2, 0))
    resized = (picture.resize((size[1], size[0]), Image.Resampling.BICUBIC) for picture in pictures)
    return np.stack([np.asarray(picture) for picture in resized], 2)
