"""The neural look kept in step with what it is to wear, as materials arrive."""

import os
from collections.abc import Callable

from greylight.arrays import Array
from greylight.looks.bounds import held
from greylight.looks.costume import Costume
from greylight.looks.guard.relay import Relay
from greylight.looks.neural import NeuralLook, light_network
from greylight.looks.studio import Reduced, Studio
from greylight.looks.tailor import Tailor
from greylight.looks.wardrobe import Order
from greylight.render.view import Air
from greylight.scene.camera import Camera
from greylight.scene.cloth import Cloth
from greylight.scene.frame import Frame
from greylight.scene.paint import Paint
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.stopwatch import stage

UNDRESSED = 0.5  # the most that a frame counts as settled while materials are still to come


class Dresser:
    """It loads no model, and makes nothing, until it first draws."""

    costume: Costume
    relay: Relay | None = None  # for the next draw

    def __init__(
        self, studio: Studio, models: str | os.PathLike[str] | None, warn: Callable[[str], None]
    ) -> None:
        self._studio, self._models, self._warn = studio, models, warn
        self._tailor = Tailor(models)
        self._look: NeuralLook | None = None
        self._made: dict[Order, Cloth | str] | None = None  # what the look wears; None if stale
        self._complaints: set[str] = set()
        self._paints: dict[tuple[str, str], Paint] = {}  # by object and class
        self._lit_as: tuple[list[Paint], Air] | None = None

    @property
    def making(self) -> int:
        return self._tailor.making

    def direct(self, costume: Costume) -> None:
        self.costume, self._made = costume, None

    def move_to(self, studio: Studio) -> None:
        """Go on with the level after an edit. `direct` must follow."""
        if self._look:
            self._look.close()
        self._studio, self._lit_as = studio, None

    def draw(
        self, snapshot: Snapshot, camera: Camera, viewer: PlayerPose | None, wait: bool
    ) -> Frame:
        look, complete = self._dressed(wait)
        look.relay = self.relay
        frame = self._studio.draw(snapshot, camera, look, viewer, wait)
        frame.settled *= 1.0 if complete else UNDRESSED
        if self.costume.needs_classic:
            frame.image = self.hold(frame.image, frame, self._studio.classic_again(viewer))
            frame.protected = frame.protected | self.costume.kept(frame.ids, frame.classes)
        return frame

    def reduced(
        self, snapshot: Snapshot, camera: Camera, viewer: PlayerPose | None, wait: bool,
        size: tuple[int, int], toned: bool = False,
    ) -> Reduced:  # fmt: skip
        """As `Studio.reduced`. The style's limits are left to whoever enlarges it."""
        look, complete = self._dressed(wait)
        look.relay = self.relay
        reduced = self._studio.reduced(snapshot, camera, look, viewer, wait, size, toned)
        reduced.frame.settled *= 1.0 if complete else UNDRESSED
        return reduced

    @stage("compose")
    def hold(self, painted: Array, frame: Frame, classic: Frame) -> Array:
        keep = frame.protected | frame.hud | self.costume.kept(frame.ids, frame.classes)
        return held(painted, classic.image, frame.classes, keep, self.costume.bounds)

    def close(self) -> None:
        self._tailor.close()
        self._studio.close()
        if self._look:
            self._look.close()

    def _dressed(self, wait: bool) -> tuple[NeuralLook, bool]:
        """The look, wearing all that is ready, and whether that is all that it is to wear."""
        refine = self._look.refine if self._look else light_network(self._models)
        costume = self.costume
        if self._made is None:
            self._tailor.want(costume.orders)
        made = self._tailor.finished(wait)
        complete = len(made) == len(costume.orders)
        if self._look and made == self._made:
            return self._look, complete
        failures = [why for why in made.values() if isinstance(why, str)]
        for text in (*costume.warnings, *(f"A surface keeps its own look. {f}" for f in failures)):
            if text not in self._complaints:
                self._complaints.add(text)
                self._warn(text)
        cloths = {order: cloth for order, cloth in made.items() if isinstance(cloth, Cloth)}
        paints, air = costume.paints(cloths), self._studio.air_of(costume.style, costume.covered)
        awaited = set(costume.orders).difference(made)
        names = [(worn.node, worn.surface_class) for worn in costume.outfit]
        for index, (worn, name) in enumerate(zip(costume.outfit, names, strict=True)):
            if awaited and worn.order in awaited and (old := self._paints.get(name)) and old.cloth:
                paints[index] = old  # no grey flash in between
        self._paints = dict(zip(names, paints, strict=True))
        if not self._look or not self._lit_as:
            self._look = self._studio.neural_look(costume.style, refine, paints, air, self._look)
            self._lit_as = paints, air
        else:
            # Bounce is traced again for a new sky, and once more when the last material is in.
            relight = air != self._lit_as[1] or (complete and paints != self._lit_as[0])
            self._look.repaint(paints, air, relight)
            self._lit_as = (paints, air) if relight else self._lit_as
        self._made = made
        return self._look, complete
