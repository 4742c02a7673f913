"""A stand-in for `Renderer` that tests can hold up, slow down or break."""

import threading

import numpy as np
from hosting import PATIENCE_S
from made_frames import made_frame

SHADES = {"classic": 60, "neural": 200}


class FlatRenderer:
    """Paints each look one shade of grey, unless it is given a `paint(snapshot, camera, size)`."""

    def __init__(self, size=(32, 16), paint=None):
        self.look, self.warnings, self.settled, self.fault = "neural", [], 1.0, None
        self.strength, self.making, self.animated = 1.0, 0, False
        self.splats_move = False
        self.size, self.paint, self.network_every = size, paint, 1
        self.draws, self.directions, self.levels = [], [], []
        self.may_draw = {look: threading.Event() for look in SHADES}
        for event in self.may_draw.values():
            event.set()

    def draw(self, snapshot, camera, *, player, wait):
        assert not wait
        self.draws.append((self.look, snapshot, camera))
        self.may_draw[self.look].wait(PATIENCE_S)
        if self.fault:
            raise self.fault
        image = np.full((*self.size[::-1], 3), SHADES[self.look], np.uint8)
        if self.paint:
            image[:] = self.paint(snapshot, camera, self.size)
        frame = made_frame(size=(32, 16), image=image)
        frame.look, frame.settled = self.look, self.settled
        return frame

    def direct(self, *direction):
        self.directions.append(direction)

    def relevel(self, level):
        self.levels.append(level)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass
