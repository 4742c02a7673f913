"""What a brush is made of, by its textures' names and Quake 2's bits."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from greylight.level.quake.source import Side
from greylight.level.texture_names import hint

Contents = Literal["solid", "clear", "sky", "clip", "liquid", "mist", "nothing"]
"""`clear` is solid and can be seen through. `mist` is only drawn."""

_NAMES: dict[Contents, str] = {
    "nothing": r"(aaa)?trigger|hint(skip)?|origin|areaportal|clusterportal|antiportal|lightgrid"
    r"|(monster|bot|weap)_?clip|clip_?mon(ster)?|donotenter|nodrop|nodrawnonsolid",
    "clip": r"(player|full|metal)?_?clip\d*|invisible|physics_?clip|cushion|slick",
    "sky": r"sky(?!light).*",
}
_UNDRAWN = re.compile(r".*skip|(.*_)?(caulk|nodraw)\w*|null|bevel")
_WINDOW, _LAVA, _SLIME, _WATER, _MIST = 2, 8, 16, 32, 64  # Quake 2's contents
_PLAYER_CLIP, _MONSTER_CLIP, _ORIGIN, _AREA_PORTAL = 0x10000, 0x20000, 0x1000000, 0x8000
_SKY, _SEE_THROUGH, _NO_DRAW, _HINT, _SKIP = 4, 0x30, 0x80, 0x100, 0x200  # its surface flags


def contents_of(sides: Sequence[Side]) -> Contents:
    """Tool textures on some faces of a brush only hide those faces."""
    kinds = [_contents(side.texture, side.contents, side.flags) for side in sides]
    whole: tuple[Contents, ...] = ("sky", "liquid", "mist", "clear")
    if found := next((kind for kind in whole if kind in kinds), None):
        return found
    if any(is_drawn(side) for side in sides):
        return "solid"
    hard = (
        k != "nothing" and _stem(s.texture) != "skip" for s, k in zip(sides, kinds, strict=True)
    )
    return "clip" if any(hard) else "nothing"


def is_drawn(side: Side) -> bool:
    return _is_drawn(side.texture, side.contents, side.flags)


def liquid_of(sides: Sequence[Side]) -> str:
    """For a brush of liquid: "lava", "slime", or "water" for any harmless one."""
    for side in sides:
        if side.contents & (_LAVA | _SLIME):
            return "lava" if side.contents & _LAVA else "slime"
        # Quake goes by how the name starts: *acid looks like slime and is water.
        if found := re.match(r"[*#!]?(lava|slime)", _stem(side.texture)):
            return found[1]
    return "water"


@lru_cache(maxsize=4096)
def _is_drawn(texture: str, contents: int, flags: int) -> bool:
    if _contents(texture, contents, flags) in ("nothing", "clip", "sky") or flags & _NO_DRAW:
        return False
    return not _UNDRAWN.fullmatch(_stem(texture))


@lru_cache(maxsize=4096)
def _contents(texture: str, contents: int, flags: int) -> Contents:
    stem, folders = _stem(texture), texture.lower().split("/")[:-1]
    if contents & _PLAYER_CLIP:
        return "clip"
    if contents & (_MONSTER_CLIP | _ORIGIN | _AREA_PORTAL) or flags & (_HINT | _SKIP):
        return "nothing"
    if flags & _SKY or "skies" in folders:
        return "sky"
    for kind, pattern in _NAMES.items():
        if re.fullmatch(pattern, stem):
            return kind
    if stem.startswith(("*", "#", "!")) or contents & (_LAVA | _SLIME | _WATER):
        return "liquid"
    if "liquids" in folders or (folders and hint(texture).liquid == "water"):
        return "liquid"
    if contents & _MIST:
        return "mist"
    is_clear = stem.startswith("{") or contents & _WINDOW or flags & _SEE_THROUGH
    return "clear" if is_clear else "solid"


def _stem(texture: str) -> str:
    return texture.lower().rpartition("/")[2]
