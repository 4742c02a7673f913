"""What the page's forms are made from. Types, ranges and defaults come from the file's schema."""

from functools import cache
from typing import Any, get_args

import msgspec
from msgspec import inspect as kinds

from greylight.level import schema
from greylight.level.building.palette import GREYS
from greylight.level.building.things import Token
from greylight.level.value import SURFACE_CLASSES
from greylight.materials.kinds import KINDS
from greylight.scene.style import DEFAULT_STYLE, built_in_styles
from greylight.web.editor import help
from greylight.web.editor.protocol import Field, FieldType, Kind, Schema
from greylight.world.movement import JUMP_M
from greylight.world.sliding import STEP_M
from greylight.world.state import BODY

_TABLES = {
    "level": schema.LevelSpec,
    "room": schema.RoomSpec,
    "material": schema.MaterialSpec,
    "sun": schema.SunSpec,
    "sky": schema.SkySpec,
    "game": schema.GameSpec,
    "dress": schema.DressSpec,
    "amend": schema.AmendSpec,
}
_PROTECTED = {spec.__struct_config__.tag for spec in get_args(Token)}  # unless they say otherwise
_UPS = ("y", "z", "x", "-y", "-z", "-x")
_LEVEL_KEYS = ("style", "strength", "seed", "scale", "up", "map")
_TYPES: dict[str, FieldType] = {
    **dict.fromkeys(("at", "from", "to"), "point"),
    **dict.fromkeys(("direction", "offset", "slide", "step"), "vector"),
    **dict.fromkeys(("color", "emissive", "zenith", "horizon"), "color"),
    **dict.fromkeys(("wall_material", "floor_material", "ceiling_material"), "material"),
    "material": "material",
    "dress.material": "text",
    "room.direction": "plan",
    "toward": "plan",
    "outline": "outline",
    "size": "size",
    "key": "key",
    "target": "targets",
}
_PLAIN: dict[type, FieldType] = {
    kinds.FloatType: "number",
    kinds.IntType: "integer",
    kinds.BoolType: "bool",
}


@cache
def vocabulary() -> Schema:
    specs = {str(spec.__struct_config__.tag): spec for spec in get_args(schema.EntitySpec)}
    return Schema(
        entities={kind: Kind(help.KINDS[kind], _fields(kind, s)) for kind, s in specs.items()},
        tables={name: _fields(name, spec) for name, spec in _TABLES.items()},
        styles=tuple(built_in_styles()),
        default_style=DEFAULT_STYLE,
        classes=SURFACE_CLASSES[1:],
        materials=tuple(GREYS),
        material_kinds=tuple(KINDS),
        step_m=STEP_M,
        jump_m=JUMP_M,
        player=(BODY.radius, BODY.height),
    )


def _fields(owner: str, spec: type) -> tuple[Field, ...]:
    info = kinds.type_info(spec)
    assert isinstance(info, kinds.StructType)
    fields = [f for f in info.fields if owner != "level" or f.encode_name in _LEVEL_KEYS]
    # What every entity has comes first in the schema, and of that only the name matters most.
    fields.sort(key=lambda f: {"name": -2, "at": -1, "protected": 1}.get(f.encode_name, 0))
    return tuple(_field(owner, field) for field in fields)


def _field(owner: str, field: kinds.Field) -> Field:
    key = field.encode_name
    kind: Any = field.type.types[0] if isinstance(field.type, kinds.UnionType) else field.type
    named = {"class": SURFACE_CLASSES[1:], "style": built_in_styles(), "up": _UPS}
    choices = tuple(named.get(key, getattr(kind, "values", ())))
    type_ = _TYPES.get(f"{owner}.{key}") or _TYPES.get(key) or _PLAIN.get(type(kind), "text")
    default = None if field.default is msgspec.NODEFAULT else field.default
    return Field(
        key,
        "choice" if choices else type_,
        help.KEYS.get(f"{owner}.{key}") or help.KEYS[key],
        default=owner in _PROTECTED if key == "protected" else default,
        required=field.required,
        min=getattr(kind, "ge", None),
        max=getattr(kind, "le", None),
        choices=choices,
    )
