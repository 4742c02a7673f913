"""Whether an imported Doom map has its walls where ViZDoom sees them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from greylight.arrays import Array
from greylight.level.doom.site import STRETCH, UNIT_M
from greylight.level.value import SURFACE_CLASSES, Entity
from greylight.reference.vizdoom_game import DEPTH_STEP, DoomGame, DoomView
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame

TOLERANCE_M = DEPTH_STEP * UNIT_M  # one step of ViZDoom's depth
_WALL_ROWS = 17  # a wall is equally far all the way up a column; a floor for 13 rows at most
_TOKENS = [SURFACE_CLASSES.index(name) for name in ("key", "lamp")]


def view_from(game: DoomGame, spawn: Entity, turn: float = 0.0) -> DoomView:
    x, _, z = spawn.at
    return game.put(round(x / UNIT_M), round(-z / UNIT_M), 90.0 - spawn.yaw - turn)


def camera_of(view: DoomView) -> Camera:
    east, north, height = view.eye
    eye = east * UNIT_M, height * UNIT_M * STRETCH, -north * UNIT_M
    return Camera.facing(eye, 90.0 - view.angle, 0.0)


def wall_errors(view: DoomView, frame: Frame, mirrored: bool = False) -> Array:
    """Metres by which the frame differs, at each pixel that ViZDoom's depth alone says is wall.

    Doom's sprites and Greylight's pickups and lamps are left out. `mirrored` takes the frame as
    that of a level turned over about the line of sight.
    """
    way = -1 if mirrored else 1
    depth_m, classes = frame.depth[:, ::way], frame.classes[:, ::way]
    rim = _WALL_ROWS // 2
    padded = np.pad(view.depth, ((rim, rim), (0, 0)), constant_values=np.nan)
    is_wall = np.ptp(sliding_window_view(padded, _WALL_ROWS, axis=0), axis=2) == 0
    compared = is_wall & ~view.things & ~np.isin(classes, _TOKENS)
    return np.asarray(np.abs(depth_m[compared] - view.depth[compared] * UNIT_M))
