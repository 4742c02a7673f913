"""The loop that every network is trained by: resumable, and the same on one process or on many."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from greylight.errors import GreylightError
from greylight.files import replacing
from greylight.train import team
from greylight.train.devices import Graphed, device_of, reseed
from greylight.train.optimiser import Optimiser

Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and how much there is."""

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


class Diverged(GreylightError):
    def __init__(self, step: int) -> None:
        super().__init__(f"Training diverged at step {step:,}. Try another --seed.")


class Learner:
    """A network with its optimiser and its step: all that a checkpoint holds."""

    checkpoint_every = 250

    def __init__(self, network: nn.Module, path: Path, taught: nn.Module | None = None) -> None:
        """`taught` is the part of the network that the optimiser moves, if not all."""
        self.network, self.path, self.step = network, path, 0
        self.optimiser = Optimiser(network if taught is None else taught)
        if (saved := team.share(self._read)) is None:
            return
        try:
            self.load(torch.load(io.BytesIO(saved), device_of(network), weights_only=True))
        except GreylightError:
            raise
        except Exception:  # torch raises many kinds for a damaged or foreign file
            raise self.unfit("is damaged, or is not this network's checkpoint") from None

    def state(self) -> dict[str, Any]:
        parts = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        return {**parts, "step": self.step}

    def load(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.step = state["step"]

    def review(self) -> None:
        """What the leader does before each regular checkpoint."""

    def unfit(self, why: str) -> GreylightError:
        mend = "Give another --out, or move it away to start again."
        return GreylightError(f"{self.path}: {why}. {mend}")

    def save(self) -> None:
        if not team.leads():
            return
        if not all(values.isfinite().all() for values in self.network.parameters()):
            raise Diverged(self.step)
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            torch.save(self.state(), file)

    def average_gradients(self) -> None:
        gradients = [values.grad for values in self.network.parameters()]
        team.combine([gradient for gradient in gradients if gradient is not None], mean=True)

    def follow(self, stage: Stage, learn: Callable[[], None], progress: Progress) -> None:
        """Call `learn` for each step that is left. A run that is stopped saves where it is."""
        device, own = device_of(self.network), [] if team.leads() else [team.rank()]
        with team.deferring():
            if self.step < stage.steps:
                self.save()  # a folder that cannot be written is found before any work is done
            try:
                while self.step < stage.steps:
                    reseed(device, stage.seed, self.step, *own)
                    self.optimiser.rate.fill_(stage.rate_at(self.step))
                    learn()
                    self.step += 1
                    is_due = self.step % self.checkpoint_every == 0 or self.step == stage.steps
                    if is_due and team.leads():
                        self.review()
                        self.save()
                    progress(stage.name, self.step, stage.steps)
                    team.meet()
            except Diverged:
                raise
            except (KeyboardInterrupt, GreylightError) as stop:
                self.save()
                again = "Run the same command to go on."
                stop.add_note(f"Stopped at step {self.step:,}, which is saved. {again}")
                raise

    def _read(self) -> bytes | None:
        try:
            return self.path.read_bytes() if self.path.exists() else None
        except OSError as error:
            raise self.unfit(f"cannot be read: {error.strerror}") from None


def fit(
    network: nn.Module, loss: Callable[[], Tensor], stage: Stage,
    checkpoint: Path, progress: Progress,
) -> None:  # fmt: skip
    """`loss` takes all its chance from torch's generator, so a resumed run is the unbroken one."""
    learner = Learner(network, checkpoint)

    def learn() -> None:
        network.zero_grad()
        loss().backward()
        learner.average_gradients()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        learner.optimiser.step()

    is_graphed = device_of(network).type == "cuda" and team.size() == 1  # a graph cannot `meet`
    learner.follow(stage, Graphed(learn) if is_graphed else learn, progress)
