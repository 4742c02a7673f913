"""What a diffusion model does for its callers, and the one door to torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Protocol

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.pretrained.hub import find
from greylight.pretrained.settings import Settings

NEEDED = ("torch", "diffusers", "transformers", "peft", "accelerate", "huggingface_hub")


class Withheld(GreylightError):
    """The model's own safety checker held a picture back."""


@dataclass(frozen=True, eq=False)
class Job:
    """One picture. Those that go in are (H, W, 3) uint8, of a size that `Painter.canvas` gave."""

    prompt: str
    size: tuple[int, int]  # width, height
    seed: int
    controls: Mapping[str, Array] = field(default_factory=dict)  # by kind
    start: Array | None = None  # to paint over
    denoise: float = 1.0  # how much of `start` is given up
    noise: Array | None = None  # of `Painter.latent_shape`, in place of the seed's


class Painter(Protocol):
    settings: Settings
    """As asked for, with each model's revision or hash and its licence."""

    def canvas(self, aspect: float) -> tuple[int, int]:
        """The width and height to paint at, for a picture of this shape."""

    def latent_shape(self, size: tuple[int, int]) -> tuple[int, int, int]:
        """Rows, columns and channels."""

    def cautions(self, prompt: str) -> list[str]:
        """For the user: what of the prompts will have no effect."""

    def paint(self, job: Job) -> Array:
        """(H, W, 3) uint8 sRGB."""


def load_painter(settings: Settings, seamless: bool = False) -> Painter:
    """With `seamless`, its pictures tile. The last networks loaded are kept for the next call."""
    settings.check()
    missing = [name for name in NEEDED if not find_spec(name)]
    if missing:
        raise GreylightError(
            f"Stable Diffusion needs the `diffusion` extra, and {missing[0]} is not installed.\n"
            'Run: pip install "greylight[diffusion]"'
        )
    found = find(*settings.parts)

    from greylight.pretrained.stable_diffusion import StableDiffusion

    return StableDiffusion(settings, found, seamless)
