"""Renderers with one fault each, for `verify` to catch."""

from dataclasses import replace

import numpy as np
from scenes import SIZE, hall_and_vault

import greylight as gl
from greylight.scene.publish import snapshot_of
from greylight.verify.subject import Subject

HALL = hall_and_vault()


def hall(make=gl.Renderer, look="neural", style="plain"):
    return Subject(HALL, SIZE, look, style, make=make)


def drawing(draw):
    """From `draw(renderer, real, state, camera, **options)`. Classic is left as it is."""

    class Broken(gl.Renderer):
        count, kept = 0, None

        def draw(self, state, camera=None, **options):
            if self.look == "classic":
                return super().draw(state, camera, **options)
            self.count += 1
            return draw(self, super().draw, state, camera, **options)

    return Broken


def painting(paint):
    """From `paint(renderer, frame)`, which gives the picture to show."""

    def draw(renderer, real, state, camera, **options):
        frame = real(state, camera, **options)
        frame.image = np.clip(paint(renderer, frame), 0, 255).astype(np.uint8)
        return frame

    return drawing(draw)


def seeing(change):
    """From `change(renderer, snapshot)`, which gives the snapshot to draw."""

    def draw(renderer, real, state, camera, **options):
        state = snapshot_of(state) if isinstance(state, gl.World) else state
        return real(change(renderer, state), camera, **options)

    return drawing(draw)


def blind_to(**fields):
    return seeing(lambda _, state: replace(state, **fields))


def lighting(light):
    """From `light(frame)`, which gives its radiance."""

    def draw(_, real, state, camera, **options):
        frame = real(state, camera, **options)
        frame.radiance = light(frame)
        return frame

    return drawing(draw)
