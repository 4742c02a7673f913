"""`Renderer`: a level and a state in, a frame out."""

import os
import weakref
from typing import Self

from greylight.arrays import Array
from greylight.errors import GreylightError, suggest
from greylight.level.value import Choice, Level
from greylight.looks.checks import checked_size, checked_snapshot, checked_viewer
from greylight.looks.costume import Costume
from greylight.looks.dream.look import Dreamer
from greylight.looks.dresser import Dresser
from greylight.looks.guard.relay import Relay
from greylight.looks.splats.programs import Given, Guarded, load_program
from greylight.looks.studio import Studio
from greylight.looks.upscale.look import Finisher
from greylight.looks.wardrobe import Worn
from greylight.models.breaker import Breaker
from greylight.models.custom import CustomModel
from greylight.scene.camera import Camera, camera_of
from greylight.scene.frame import Frame
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.scene.splat_effects import is_timed
from greylight.scene.style import DEFAULT_STYLE, load_style, style_name
from greylight.world.world import World

LOOKS = ("classic", "neural", "dream")
RETRYING = 0.5  # the most that a live frame counts as settled if the next may have its model back


class Renderer:
    """Draws one level. Use it from one thread at a time; it never changes a world."""

    def __init__(
        self,
        level: Level,
        size: tuple[int, int] = (640, 360),
        look: str = "neural",
        style: str | os.PathLike[str] | None = None,
        models: str | os.PathLike[str] | None = None,
        *,
        upscale: bool = False,
        model: str | os.PathLike[str] | CustomModel | None = None,
        splat_program: Given | None = None,
    ) -> None:
        """`style` is a name or a file, by default the level's. `models` is a folder of weights.

        `upscale` draws the neural look at half the size and enlarges it. `model` is an ONNX file of
        your own to finish that look with. `splat_program` is a function or a Python file.
        """
        if not isinstance(level, Level):
            raise GreylightError(f"A Renderer draws a Level, not {level!r}. Call load_level first.")
        file = model.path if isinstance(model, CustomModel) else model
        for name, path in (("style", style), ("models", models), ("model", file)):
            if not isinstance(path, str | os.PathLike | None):
                raise GreylightError(f"{name} is {path!r}. Give a name or a path, as text.")
        if not isinstance(upscale, bool):
            raise GreylightError(f"upscale is {upscale!r}. Give True or False.")
        if upscale and model is not None:
            raise GreylightError("A model of your own takes the upscaler's place. Give only one.")
        self.look = look
        self.warnings: list[str] = []
        """Why a frame was not drawn in the look asked for, or not dressed as asked."""
        self._style = style
        style = style or level.style or DEFAULT_STYLE
        load_style(style)  # a bad style is told before the level is made ready, which takes time
        program = None if splat_program is None else load_program(splat_program)
        self._studio: Studio | None = Studio(level, checked_size(size))
        self._studio.splat_program = Guarded(program, self.warnings.append) if program else None
        self._dresser: Dresser | None = Dresser(self._studio, models, self.warnings.append)
        self._stop = weakref.finalize(self, self._dresser.close)
        self._models = models
        self._breakers = {
            name: Breaker(f"The {name} look fell back to classic.", self.warnings.append)
            for name in LOOKS[1:]
        }
        self.network_every = 1
        """For play's budget guard: a draw that does not wait runs the light network once in so
        many, for each viewer. It is not part of the public surface."""
        self._relays: dict[str | None, Relay] = {}
        self._dreamer: Dreamer | None = None
        self._finisher = Finisher(upscale, model, models, self.warnings.append)
        self.direct(style, level.strength, level.choices)

    @property
    def look(self) -> str:
        return self._look

    @look.setter
    def look(self, name: str) -> None:
        if name not in LOOKS:
            raise GreylightError(f"There is no look {name!r}. {suggest(str(name), LOOKS)}")
        self._look = name

    @property
    def size(self) -> tuple[int, int]:
        """Width and height. Changing it is cheap, and keeps the light and the materials."""
        return self._open()[0].size

    @size.setter
    def size(self, size: tuple[int, int]) -> None:
        self._open()[0].size = checked_size(size)

    def draw(
        self,
        world: World | Snapshot,
        camera: Camera | None = None,
        *,
        player: str | None = None,
        wait: bool = True,
    ) -> Frame:
        """The world from a camera, or through a player's eyes with her HUD.

        With `wait=False`, light and materials that are not ready are made in the background;
        later draws converge to the picture that waiting gives.
        """
        studio = self._open()[0]
        snapshot = checked_snapshot(world, studio.level)
        viewer = None if player is None else checked_viewer(snapshot, player)
        if camera is None and viewer:
            camera = camera_of(viewer, snapshot.tick)
        if not isinstance(camera, Camera):
            raise GreylightError("Say what to draw from: give a Camera, or player= a name.")
        frame, breaker = None, self._breakers.get(self._look)
        if breaker and breaker.allows():
            try:
                with studio.attempt():
                    frame = self._painted(snapshot, camera, viewer, wait)
                breaker.worked()
            except Exception as error:  # a fault that is not the look's own meets classic too
                breaker.failed(error)
        frame = frame or studio.draw(snapshot, camera, None, viewer, wait)
        is_unfinished = frame.look == "neural" and self._finisher.is_retrying
        if not wait and breaker and (breaker.is_retrying or is_unfinished):
            frame.settled = min(frame.settled, RETRYING)
        return frame

    def _painted(
        self, snapshot: Snapshot, camera: Camera, viewer: PlayerPose | None, wait: bool
    ) -> Frame:
        studio, dresser = self._open()
        if self._look == "dream":
            self._dreamer = self._dreamer or Dreamer(self._models, self.warnings.append)
            return self._dreamer.draw(studio, dresser.costume, snapshot, camera, viewer, wait)
        dresser.relay = self._relay(snapshot, viewer, 1 if wait else self.network_every)
        return self._finisher.draw(studio, dresser, snapshot, camera, viewer, wait)

    def _relay(self, snapshot: Snapshot, viewer: PlayerPose | None, every: int) -> Relay | None:
        """A draw that runs the network in full forgets the viewer's, and leaves none behind."""
        name, here = viewer.name if viewer else None, {None, *(p.name for p in snapshot.players)}
        relay = self._relays.pop(name, None)
        self._relays = {who: own for who, own in self._relays.items() if who in here}
        if every == 1:
            return None
        relay = self._relays[name] = relay or Relay()
        relay.every = every
        return relay

    def close(self) -> None:
        """Stop background work and let go of the level. Frames already drawn stay readable."""
        self._stop()
        self._studio = self._dresser = self._dreamer = None

    def _open(self) -> tuple[Studio, Dresser]:
        if self._studio is None or self._dresser is None:
            raise GreylightError("This Renderer is closed. Make a new one.")
        return self._studio, self._dresser

    # What the play page and `render --restyle` need. These are not yet part of the public surface.

    def direct(
        self, style: str | os.PathLike[str], strength: float | None, choices: tuple[Choice, ...]
    ) -> None:
        """Dress the level anew. A bad style leaves it as it was."""
        (studio, dresser), loaded = self._open(), load_style(style)
        in_force = [choice for choice in choices if choice.style in (None, style_name(style))]
        dresser.direct(Costume(studio.level, studio.mesh, loaded, in_force, strength))
        self._relays.clear()

    def relevel(self, level: Level) -> None:
        """Draw this level from now on, as a new Renderer would. A bad one leaves it as it was."""
        (studio, dresser), style = self._open(), self._style or level.style or DEFAULT_STYLE
        load_style(style)
        if self._dreamer:
            self._dreamer.leave()
        self._finisher.leave()
        self._studio = Studio(level, studio.size, studio)
        dresser.move_to(self._studio)
        self.direct(style, level.strength, level.choices)

    def forget(self) -> None:
        """Drop the dream's history, so that what follows is as a new Renderer would draw it."""
        if self._dreamer:
            self._dreamer.forget()

    def worn_at(self, frame: Frame, x: int, y: int) -> Worn | None:
        return self._open()[1].costume.worn_at(frame, x, y)

    def hold(self, painted: Array, frame: Frame, classic: Frame) -> Array:
        """A picture of `frame`'s view, under the style's strength, limits and masks."""
        return self._open()[1].hold(painted, frame, classic)

    @property
    def making(self) -> int:
        """How many materials are still to come."""
        return self._open()[1].making

    @property
    def strength(self) -> float:
        return self._open()[1].costume.bounds.strength

    @property
    def animated(self) -> bool:
        """Whether the neural look changes with the tick alone."""
        return self._look != "dream" and self._open()[1].costume.style.weather.rain > 0

    @property
    def splats_move(self) -> bool:
        """Whether they may change with the tick alone, which they then do in every look."""
        studio = self._open()[0]
        is_programmed = studio.splat_program is not None and studio.splat_program.is_on
        return any(is_programmed or any(map(is_timed, c.effects)) for c in studio.level.clouds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
