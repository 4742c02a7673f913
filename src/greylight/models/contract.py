"""How to feed a user's network: what its graph and its metadata say, and guesses for the rest."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from greylight.errors import GreylightError, suggest
from greylight.limits import MAX_FRAME_SIDE
from greylight.models.network import SHIPPED, Network, Port

CHANNELS = {"image": 3, "depth": 1, "normal": 3, "albedo": 3}
"""The buffers that a model may ask for."""
KEYS = (
    "layout", "inputs", "range", "output_range", "channels", "scale", "tile", "overlap", "multiple"
)  # fmt: skip
PREFIX = "greylight."  # a key may have it, and then it must be one of ours
TYPES: dict[str, Any] = {
    "tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}  # fmt: skip
STANDARD = {
    ("image.bitmappixelformat", "bgr8"): {"channels": "BGR"},
    ("image.nominalpixelrange", "nominalrange_0_255"): {"range": "0,255"},
    ("image.nominalpixelrange", "nominalrange_16_235"): {"range": "16,235"},
    ("image.nominalpixelrange", "normalized_0_1"): {"range": "0,1"},
    ("image.nominalpixelrange", "normalized_1_1"): {"range": "-1,1"},
}
"""ONNX's own keys for pictures, in ours."""
MOST_SCALE = 8
SMALLEST_TILE = 16

Range = tuple[float, float]


@dataclass(frozen=True)
class Feed:
    """One input of the graph."""

    buffers: tuple[str, ...]  # stacked in this order
    dtype: Any
    has_batch: bool


@dataclass(frozen=True)
class Contract:
    """None is for what has to be found by running the model."""

    feeds: tuple[Feed, ...]
    channels_last: bool
    is_luma: bool  # it takes and gives lightness alone, as many super-resolution models do
    is_bgr: bool
    fixed: tuple[int | None, int | None]  # the height and the width that the graph insists on
    range: Range | None
    output_range: Range | None
    scale: int | None
    tile: int | None
    overlap: int | None
    multiple: int | None


class _Notes:
    def __init__(self, network: Network) -> None:
        self.path, notes = network.path, network.notes
        own = {k.removeprefix(PREFIX): v for k, v in notes.items() if k.startswith(PREFIX)}
        for key in own.keys() - KEYS:
            raise self.unfit(f"its metadata has the key {PREFIX}{key}. {suggest(key, KEYS)}")
        self._values: dict[str, str] = {}
        for key, value in notes.items():
            self._values |= STANDARD.get((key.lower(), value.lower()), {})
        self._values |= {key: value.strip() for key, value in (notes | own).items()}

    def unfit(self, why: str) -> GreylightError:
        return GreylightError(f"{self.path}: {why}")

    def _bad(self, key: str, mend: str) -> GreylightError:
        return self.unfit(f"its metadata has {key} = {self._values[key][:40]!r}. {mend}")

    def word(self, key: str, *choices: str) -> str | None:
        if (word := self._values.get(key, "").upper()) and word not in choices:
            raise self._bad(key, f"Give {' or '.join(choices)}.")
        return word or None

    def number(self, key: str, least: int, most: int) -> int | None:
        if not (text := self._values.get(key)):
            return None
        found = re.fullmatch(r"x?([0-9]{1,9})(?:\.0*)?x?", text.lower())
        if not found or not least <= int(found[1]) <= most:
            raise self._bad(key, f"Give a whole number from {least} to {most}.")
        return int(found[1])

    def range(self, key: str) -> Range | None:
        if not (text := self._values.get(key)):
            return None
        try:
            low, high = map(float, re.split(r"\s*(?:,|\.\.)\s*|\s+", text.strip("[]() ")))
        except ValueError:
            low = high = 0.0
        if not -math.inf < low < high < math.inf:
            raise self._bad(key, "Give the values of black and white, such as 0,1 or 0,255.")
        return low, high

    def buffers(self) -> list[str]:
        names: list[str] = re.findall(r"\w+", self._values.get("inputs", "").lower())
        for name in names:
            if name not in CHANNELS:
                raise self._bad("inputs", f"There is no buffer {name}. {suggest(name, CHANNELS)}")
        return names


def read_contract(network: Network) -> Contract:
    notes, ports = _Notes(network), network.takes
    if not ports:
        raise notes.unfit("takes no input. It must take a picture.")
    if ports[0].name == "features" and (SHIPPED / network.path.name).exists():
        raise notes.unfit("is one of Greylight's own networks. Give its folder as --models.")
    for port in ports:
        _check(port, notes)
    layout = notes.word("layout", "NCHW", "NHWC")
    last = layout == "NHWC" if layout else _is_channels_last(ports[0])
    counts = [port.shape[-1 if last else -3] for port in ports]
    stacks = _stacks(ports, notes)
    is_luma = stacks == [("image",)] and counts == [1]
    for port, count, stack in zip(ports, counts, stacks, strict=True):
        wanted = sum(CHANNELS[name] for name in stack)
        if isinstance(count, int) and count != wanted and not is_luma:
            raise notes.unfit(
                f"its input {port.name} takes {count} channels, not the {wanted} of "
                f"{' and '.join(stack)}. Name its buffers in the metadata key `inputs`, "
                "or set `layout`."
            )
    if not any("image" in stack for stack in stacks):
        raise notes.unfit(
            "none of its inputs is the image. Name them in the metadata key `inputs`."
        )
    sides = ports[0].shape[-3:-1] if last else ports[0].shape[-2:]
    height, width = (side if isinstance(side, int) and side > 0 else None for side in sides)
    if any(not SMALLEST_TILE <= side <= MAX_FRAME_SIDE for side in (height, width) if side):
        raise notes.unfit(
            f"takes pictures of {width}×{height}. Export it with free sides, or with sides from "
            f"{SMALLEST_TILE} to {MAX_FRAME_SIDE}."
        )
    pairs = zip(stacks, ports, strict=True)
    return Contract(
        tuple(Feed(stack, TYPES[port.type], len(port.shape) == 4) for stack, port in pairs),
        last, is_luma, notes.word("channels", "RGB", "BGR") == "BGR", (height, width),
        notes.range("range"), notes.range("output_range"), notes.number("scale", 1, MOST_SCALE),
        notes.number("tile", SMALLEST_TILE, MAX_FRAME_SIDE), notes.number("overlap", 0, 512),
        notes.number("multiple", 1, 256),
    )  # fmt: skip


def _check(port: Port, notes: _Notes) -> None:
    if len(port.shape) not in (3, 4):
        raise notes.unfit(
            f"its input {port.name} has shape {list(port.shape)}, which is no picture. "
            "Each must be NCHW or NHWC."
        )
    if port.type not in TYPES:
        raise notes.unfit(f"its input {port.name} is a {port.type}. Give it floats or uint8.")
    if len(port.shape) == 4 and isinstance(port.shape[0], int) and port.shape[0] > 1:
        raise notes.unfit(f"takes {port.shape[0]} pictures at once. Export it for a batch of 1.")


def _is_channels_last(port: Port) -> bool:
    """The channels are the smaller of the two ends. A free side counts as large."""
    first, last = (n if isinstance(n, int) and n > 0 else math.inf for n in port.shape[-3::2])
    return last < first


def _stacks(ports: list[Port], notes: _Notes) -> list[tuple[str, ...]]:
    """The buffers of each input."""
    named = notes.buffers()
    if len(ports) == 1:
        return [tuple(named) or ("image",)]
    if named and len(named) != len(ports):
        raise notes.unfit(f"has {len(ports)} inputs, but its metadata names {len(named)} buffers.")
    named = named or [next((n for n in CHANNELS if n in p.name.lower()), "image") for p in ports]
    if named.count("image") > 1:
        raise notes.unfit(
            f"takes {', '.join(port.name for port in ports)}, and only one can be the image. "
            f"Name each, in order, in the metadata key `inputs`: {', '.join(CHANNELS)}."
        )
    return [(name,) for name in named]
