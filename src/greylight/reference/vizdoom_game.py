"""ViZDoom as ground truth: what Doom's own renderer sees from a pose in a map.

It runs as one player, with no window, sound or network.
"""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError

SIZE = 320, 240
# Map units, fitted to a wall at known distances in an empty room. Floors read half a step nearer.
DEPTH_STEP, _DEPTH_AT_ZERO = 7.138, 8.9
_TOO_FAR = 127
_SETTLING_TICS = 2
_POSE = ("CAMERA_POSITION_X", "CAMERA_POSITION_Y", "CAMERA_POSITION_Z", "CAMERA_ANGLE")


@dataclass(frozen=True)
class DoomView:
    """A level view, 90° wide. Its pixels are square once heights are stretched by 1.2."""

    eye: tuple[float, float, float]  # east, north and height, in map units
    angle: float  # degrees, anticlockwise from east
    image: Array  # (H, W, 3) uint8
    depth: Array  # (H, W) map units along the view axis; NaN under 12, over 910, and for sky
    things: Array  # (H, W) bool: a sprite covers it


def load_vizdoom() -> Any:
    try:
        return import_module("vizdoom")
    except ImportError:
        raise GreylightError(
            'ViZDoom is not installed. Run: pip install "greylight[train]"'
        ) from None


def bundled(name: str) -> Path:
    """A file that comes with ViZDoom, such as "freedoom2.wad" or "scenarios/cig.wad"."""
    return Path(load_vizdoom().__file__).parent / name


def new_game(
    wad: Path, map: str, folder: Path, buttons: Sequence[str], variables: Sequence[str], size: str
) -> Any:
    """Not yet started. `wad` is a whole game, or a patch that is played over Freedoom 2."""
    doom, wad = load_vizdoom(), wad.absolute()
    with wad.open("rb") as file:
        is_whole = file.read(4) == b"IWAD"
    game = doom.DoomGame()
    game.set_doom_game_path(str(wad if is_whole else bundled("freedoom2.wad")))
    game.set_doom_scenario_path("" if is_whole else str(wad))
    game.set_doom_map(map)
    game.set_doom_config_path(str(folder / "vizdoom.ini"))
    game.add_game_args("+movebob 0")
    game.set_seed(0)
    game.set_window_visible(False)
    game.set_sound_enabled(False)
    game.set_screen_resolution(getattr(doom.ScreenResolution, f"RES_{size}"))
    game.set_screen_format(doom.ScreenFormat.RGB24)
    game.set_labels_buffer_enabled(True)
    for extra in ("hud", "weapon", "crosshair", "messages", "screen_flashes", "particles"):
        getattr(game, f"set_render_{extra}")(False)
    game.set_available_buttons([getattr(doom.Button, name) for name in buttons])
    game.set_available_game_variables([getattr(doom.GameVariable, name) for name in variables])
    return game


def start(game: Any, wad: Path, map: str, folder: Path) -> None:
    doom = load_vizdoom()
    try:
        with chdir(folder):  # it makes a folder of its own wherever it starts
            game.init()
    except (doom.ViZDoomErrorException, doom.ViZDoomUnexpectedExitException) as error:
        game.close()
        raise GreylightError(f"{wad}: ViZDoom cannot play {map}: {str(error).strip()}") from None


class DoomGame:
    """One map, running with no monsters."""

    def __init__(self, wad: Path, map: str, *, deathmatch: bool = False) -> None:
        """`deathmatch` is for a map that has no other kind of start."""
        self._folder = TemporaryDirectory(prefix="greylight-vizdoom-")
        folder, size = Path(self._folder.name), "{}X{}".format(*SIZE)
        self._game = game = new_game(wad, map, folder, ["TURN_LEFT_RIGHT_DELTA"], _POSE, size)
        game.add_game_args("-nomonsters +sv_cheats 1" + " -deathmatch" * deathmatch)
        game.set_depth_buffer_enabled(True)
        try:
            start(game, wad, map, folder)
        except GreylightError:
            self._folder.cleanup()
            raise
        game.send_game_command("god")

    def view(self) -> DoomView:
        state = self._game.get_state()
        x, y, z, angle = state.game_variables.tolist()
        image, steps = np.array(state.screen_buffer), state.depth_buffer
        is_known = (steps > 0) & (steps < _TOO_FAR)
        depth = np.where(is_known, steps * DEPTH_STEP + _DEPTH_AT_ZERO, np.nan)
        return DoomView((x, y, z), angle, image, depth, state.labels_buffer > 1)

    def put(self, x: int, y: int, angle: float) -> DoomView:
        """Stand the player on the floor at a point. The view says where the eye really is."""
        self._game.send_game_command(f"warp {x} {y}")
        self._game.make_action([0.0], _SETTLING_TICS)
        self._game.make_action([(self.view().angle - angle + 180) % 360 - 180])
        self._game.make_action([0.0], _SETTLING_TICS)
        return self.view()

    def close(self) -> None:
        self._game.close()
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
