"""Where training runs, and what it takes to keep a GPU busy with so small a network."""

import math
import os
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from greylight.errors import GreylightError

Net = TypeVar("Net", bound=nn.Module)

EAGER_STEPS = 3  # cuDNN chooses its kernels and AdamW makes its state, which a graph cannot hold


def choose_device(name: str) -> torch.device:
    """`cpu`, `cuda`, or `auto` for CUDA where there is any. Under `torchrun`, a GPU each."""
    present = torch.cuda.is_available()
    if name == "cuda" and not present:
        raise GreylightError(
            f"torch {torch.__version__} finds no CUDA device. "
            "Install its CUDA build and NVIDIA's driver, or give --device cpu."
        )
    if name == "cpu" or not present:
        return torch.device("cpu")
    if place := os.environ.get("LOCAL_RANK"):
        if int(place) >= (count := torch.cuda.device_count()):
            raise GreylightError(
                f"Each process needs a GPU of its own, and this machine has {count}. "
                f"Give torchrun --nproc-per-node {count}, or give --device cpu."
            )
        torch.cuda.set_device(int(place))
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = True
    return torch.device("cuda", torch.cuda.current_device())


def placed(network: Net, device: torch.device) -> Net:
    """In the layout that convolves fastest."""
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def room_for(shape: tuple[int, ...], device: torch.device) -> Tensor:
    """An empty float16 tensor, to hold all the examples."""
    try:
        return torch.empty(shape, dtype=torch.float16, device=device)
    except RuntimeError:
        raise GreylightError(
            f"The examples take {2e-9 * math.prod(shape):.1f} GB, and {device} has no room for "
            "them. Train on fewer, or on another --device."
        ) from None


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16, on the devices that have it."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16, enabled=native, cache_enabled=False)


def reseed(device: torch.device, *key: int) -> None:
    """Set the device's default generator, which a CUDA graph reads each time that it is played."""
    cuda = device.type == "cuda"
    generator = torch.cuda.default_generators[device.index] if cuda else torch.default_generator
    generator.manual_seed(int(np.random.SeedSequence(key).generate_state(1, np.uint64)[0]))


class Graphed:
    """A step that is recorded as one CUDA graph: launching its kernels costs more than they do.

    The step must read its inputs from the same tensors each time, and never wait for a value.
    """

    def __init__(self, step: Callable[[], None]) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= EAGER_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                self._step()
            torch.cuda.synchronize()
            return
        if self._calls == EAGER_STEPS + 1:
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step()
        self._graph.replay()
