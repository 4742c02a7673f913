"""The layout of the model's table of learned codes: one square sheet for each kind of thing.

A surface coordinate is given to the model as a cell of a sheet, as a word is given to a language
model by its number. Trained weights depend on this layout, so a change to it must raise `LAYOUT`.
"""

import numpy as np

from greylight.scene.style import DREAM_THEMES

LAYOUT = 1
LARGE_SIDE, SMALL_SIDE = 128, 64
LEVELS = 7  # of detail, each half as wide as the last
TURNS = 8  # the sides from which a player is seen
UPRIGHT_POSES = ("step 0", "step 1", "step 2", "step 3", "aim", "fire", "hurt")
FALLING_POSES = tuple(f"fall {n}" for n in range(7))
WEAPON_POSES = ("weapon", "weapon fire", "weapon recoil")
PICKUPS = ("health", "ammo")


def _themed(*roles: str) -> list[str]:
    return [f"{theme} {role}" for theme in DREAM_THEMES for role in roles]


_LARGE = [*_themed("wall 0", "wall 1", "door"), "sky 0", "sky 1", *WEAPON_POSES]
_FIGURES = [f"{pose} {turn}" for pose in UPRIGHT_POSES for turn in range(TURNS)]
_SMALL = [
    *_themed("floor 0", "floor 1", "ceiling", "trim", "crate", "lid"),
    *("lamp", "lamp out", "liquid", *PICKUPS, *_FIGURES, *FALLING_POSES),
]
NAMES = (*_LARGE, *_SMALL)
NUMBERS = {name: number for number, name in enumerate(NAMES)}
STACKS = ((len(_LARGE), LARGE_SIDE), (len(_SMALL), SMALL_SIDE))
"""How many sheets there are of each side. The table holds a stack level by level, then the next."""
SIDES = np.repeat([side for _, side in STACKS], [count for count, _ in STACKS])
CARDS = frozenset([*WEAPON_POSES, *PICKUPS, *_FIGURES, *FALLING_POSES])
"""The sheets that are partly clear."""


def _starts() -> tuple[np.ndarray, int]:
    stacks, start = [], 0
    for count, side in STACKS:
        levels = []
        for level in range(LEVELS):
            cells = (side >> level) ** 2
            levels.append(start + cells * np.arange(count))
            start += cells * count
        stacks.append(np.stack(levels, 1))
    return np.concatenate(stacks), start


STARTS, CLEAR = _starts()
"""(sheets, levels): each one's first cell. `CLEAR` is the table's last cell, which is nothing."""


def sky_of(theme: str) -> int:
    return NUMBERS[f"sky {DREAM_THEMES.index(theme) % 2}"]
