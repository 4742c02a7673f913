"""The kinds of room, the themes and the furniture, which the TOML files beside this one list."""

from pathlib import Path

from msgspec import Struct

from greylight.level.schema import EntitySpec, MaterialSpec, SunSpec
from greylight.tomlfile import read_toml


class Role(Struct, frozen=True):
    """What a room is for."""

    words: tuple[str, ...]  # that ask for one
    shapes: tuple[str, ...]
    length_m: tuple[float, float]
    width_m: tuple[float, float] | None = None  # None: as wide as it is long
    height_m: float = 3.4
    structure: str = "plain"  # a key of `structures.STRUCTURES`
    is_fine: bool = False  # it wears the theme's better materials
    middle: str | None = None  # a piece
    by_walls: tuple[str, ...] = ()  # pieces


class Theme(Struct, frozen=True):
    words: tuple[str, ...]
    style: str
    light: str  # the colour of hanging lamps
    wall_lights: tuple[str, ...]  # and of the others, in turn
    prompts: dict[str, tuple[str, str]]  # for each surface material: its colour, and the rest
    names: dict[str, str] = {}  # of rooms, where not the role's own
    swaps: dict[str, str] = {}  # of pieces
    has_arches: bool = False
    sun: SunSpec | None = None


class Piece(Struct, frozen=True):
    """Furniture. It stands on the origin and faces -Z, with the back of `plan` against a wall."""

    plan: tuple[float, float]  # width, depth
    height: float
    parts: tuple[EntitySpec, ...]
    hangs: bool = False  # it takes no floor


class _Kinds(Struct, frozen=True):
    role: dict[str, Role]
    theme: dict[str, Theme]


class _Furniture(Struct, frozen=True):
    material: dict[str, MaterialSpec]
    piece: dict[str, Piece]


_KINDS = read_toml(Path(__file__).with_name("kinds.toml"), _Kinds)
_FURNITURE = read_toml(Path(__file__).with_name("furniture.toml"), _Furniture)
ROLES, THEMES = _KINDS.role, _KINDS.theme
MATERIALS, PIECES = _FURNITURE.material, _FURNITURE.piece

MOODS = {"dark": "dungeon", "bright": "sunlit"}
"""The style that has each mood's sky. The theme still gives the materials and the lamps."""
RAIN_STYLE = "neon-rain"
