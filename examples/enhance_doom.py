"""Drive `gl.Enhancer` from ViZDoom's buffers, and save Doom's frame beside the enhanced one.

It needs the `train` extra, which has ViZDoom and Freedoom.
"""

import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import vizdoom as doom
from PIL import Image

import greylight as gl

PLANES = 8.9, 1829.0  # the map units that ViZDoom's depths of 0 and 255 stand for
TALL = 1.2  # Doom stretches heights by this
VIEW = np.s_[:403]  # the rows above the status bar: the lens is centred on these
POSE = "CAMERA_POSITION_X", "CAMERA_POSITION_Y", "CAMERA_POSITION_Z", "CAMERA_ANGLE"
TURNS = [-2] * 8 + [2] * 16 + [-2] * 8  # degrees to the right, on each tic

game = doom.DoomGame()
game.set_doom_game_path(str(Path(doom.__file__).with_name("freedoom2.wad")))
game.set_doom_map("MAP07")
game.set_episode_start_time(20)  # by when the weapon is up and the player can turn
game.set_window_visible(False)
game.set_screen_resolution(doom.ScreenResolution.RES_640X480)
game.set_screen_format(doom.ScreenFormat.RGB24)
game.set_render_hud(True)
game.set_depth_buffer_enabled(True)
game.set_labels_buffer_enabled(True)
game.set_available_buttons([doom.Button.TURN_LEFT_RIGHT_DELTA])
game.set_available_game_variables([getattr(doom.GameVariable, name) for name in POSE])

with (
    TemporaryDirectory() as scratch,
    chdir(scratch),  # ViZDoom leaves its settings where it runs
    gl.Enhancer(
        "natural", every=3, strength=1.5, exposure=2, depth="linear", clip=PLANES
    ) as enhancer,
):
    game.init()
    try:
        for turn in TURNS:
            game.make_action([turn])
            state = game.get_state()
            east, north, height, angle = state.game_variables
            camera = gl.Camera.facing((east, TALL * height, -north), 90 - angle, 0, fov=90)
            color, depth = state.screen_buffer[VIEW], state.depth_buffer[VIEW]
            sprites = state.labels_buffer[VIEW] > 1  # monsters, pickups and the weapon
            enhancer.submit(color, depth, mask=sprites, camera=camera)
            shown = enhancer.latest  # what a game would put on the screen: None at first
            time.sleep(1 / 35)
        shown = state.screen_buffer.copy()
        shown[VIEW] = enhancer.wait()
    finally:
        game.close()
Image.fromarray(np.hstack([state.screen_buffer, shown])).save("enhance_doom.png")
print("Wrote enhance_doom.png")
