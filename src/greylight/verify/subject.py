"""What is verified, and a renderer of it that never passes off one look as another."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from greylight.level.value import Level
from greylight.looks.renderer import Renderer
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import DEFAULT_STYLE
from greylight.world.world import World

# Without its materials, its finishing network or its splat program, a look goes on under its own
# name. Only a warning tells, and these words are how.
MODEL_WORDS = ".onnx", "Super-resolution", "Your model", "The splat program"


class FellBackError(Exception):
    """What was drawn is not what was asked for, so checking it would prove nothing."""


@dataclass(frozen=True)
class Subject:
    level: Level
    size: tuple[int, int] = (640, 360)
    look: str = "neural"
    style: str | None = None
    models: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # a `Renderer`'s other arguments
    make: Callable[..., Renderer] = Renderer

    @property
    def worn(self) -> str:
        """The style in force: a built-in name, or a file."""
        return self.style or self.level.style or DEFAULT_STYLE

    def renderer(self) -> Renderer:
        return self.make(self.level, self.size, self.look, self.worn, self.models, **self.options)

    @contextmanager
    def easel(self) -> Iterator["Easel"]:
        with self.renderer() as renderer:
            yield Easel(self, renderer)


@dataclass(frozen=True)
class Easel:
    subject: Subject
    renderer: Renderer

    def draw(
        self, state: World | Snapshot, camera: Camera | None = None, player: str | None = None,
        wait: bool = True, look: str | None = None,
    ) -> Frame:  # fmt: skip
        """In the subject's look, if no other is given."""
        self.renderer.look = look = look or self.subject.look
        frame = self.renderer.draw(state, camera, player=player, wait=wait)
        if frame.look != look:
            raise FellBackError(" ".join(self.renderer.warnings) or f"{frame.look} was drawn.")
        for warning in self.renderer.warnings:
            if any(word in warning for word in MODEL_WORDS):
                raise FellBackError(warning)
        return frame

    def classic(
        self, state: World | Snapshot, camera: Camera | None = None, player: str | None = None
    ) -> Frame:
        return self.draw(state, camera, player, look="classic")
