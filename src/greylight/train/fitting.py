"""What every trainer shares: a resumable loop, and writing the result as ONNX."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from greylight.errors import GreylightError
from greylight.files import replacing
from greylight.train.devices import Graphed, device_of, reseed
from greylight.train.optimiser import Optimiser

Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and how much there is."""

CHECKPOINT_EVERY = 250
WARM_UP_STEPS = 150


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    rate: float
    cooling: float  # the last share of the steps, over which the rate falls to nothing
    seed: int

    def rate_at(self, step: int) -> float:
        left = 1 - step / self.steps
        return self.rate * min(1, (step + 1) / WARM_UP_STEPS, left / self.cooling)


def _resume(network: nn.Module, optimiser: Optimiser, checkpoint: Path) -> int:
    try:
        saved = torch.load(checkpoint, map_location=device_of(network), weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        return saved["step"]
    except Exception:  # torch raises many kinds for a damaged or foreign file
        raise GreylightError(
            f"{checkpoint}: is not this network's checkpoint. Move it away to start again."
        ) from None


def fit(
    network: nn.Module, loss: Callable[[], Tensor], stage: Stage,
    checkpoint: Path, progress: Progress,
) -> None:  # fmt: skip
    """`loss` takes all its chance from torch's generator, so a resumed run is the unbroken one."""
    optimiser = Optimiser(network)
    first = _resume(network, optimiser, checkpoint) if checkpoint.exists() else 0
    device = device_of(network)

    def learn() -> None:
        network.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()

    take_step = Graphed(learn) if device.type == "cuda" else learn
    for step in range(first, stage.steps):
        reseed(device, stage.seed, step)
        optimiser.rate.fill_(stage.rate_at(step))
        take_step()
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == stage.steps:
            state = {
                "network": network.state_dict(),
                "optimiser": optimiser.state_dict(),
                "step": step + 1,
            }
            with replacing(checkpoint) as scratch:
                torch.save(state, scratch)
        progress(stage.name, step + 1, stage.steps)


def write_onnx(
    network: nn.Module, inputs: Mapping[str, Tensor], output: str, path: Path,
    notes: Mapping[str, str] | None = None,
) -> None:  # fmt: skip
    """Pictures may have any height and width that the network's strides divide."""
    pictures = [name for name, values in inputs.items() if values.ndim == 4]
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the newer exporter needs another package, for no gain
        torch.onnx.export(
            network.cpu().eval(), tuple(inputs.values()), scratch, input_names=list(inputs),
            output_names=[output], opset_version=17, dynamo=False,
            dynamic_axes={name: {2: "height", 3: "width"} for name in (*pictures, output)},
        )  # fmt: skip
        if notes:
            model = onnx.load(scratch)
            onnx.helper.set_model_props(model, dict(notes))
            onnx.save(model, scratch)
