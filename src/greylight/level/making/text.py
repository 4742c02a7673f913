"""A design as a level file: a line for each room and entity, under a comment for each room."""

import json
import re
import textwrap
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, structs

from greylight.level.making.design import Design
from greylight.wording import printable

_WIDTH = 100
_FIRST = ("name", "kind")


def level_text(design: Design, heading: Iterable[str] = ()) -> str:
    """`heading` is paragraphs for the comment at the top."""
    spec, lines = design.spec, []
    for paragraph in heading:
        plain = printable(paragraph, " ")
        lines += textwrap.wrap(plain, _WIDTH, initial_indent="# ", subsequent_indent="# ")
    lines += [f"format = {spec.format}", f"style = {_value(spec.style)}", f"seed = {spec.seed}"]
    lines += ["", "# Metres, with +Y up. An outline is [x, z] corners. A room inside another is a"]
    lines += ["# pillar, a step, a pit or a skylight, and outlines that run together are open."]
    for key, field in (("room", "rooms"), ("entity", "entities")):
        lines.append(f"{key} = [")
        for section in design.sections:
            if tables := getattr(section, field):
                lines += [f"  # {section.title}", *(f"  {_value(table)}," for table in tables), ""]
        lines[-1:] = ["]", ""]
    if spec.sun:
        lines += ["[sun]", *_pairs(spec.sun), ""]
    lines += [
        "# The greys of the classic look. The style dresses most by their names.",
        "[material]",
    ]
    lines += [f"{_key(name)} = {_value(material)}" for name, material in spec.material.items()]
    lines += ["", "# What the rooms wear. `greylight material --words` lists the words of prompts."]
    for dress in spec.dress:
        lines += ["[[dress]]", *_pairs(dress), ""]
    return "\n".join(lines)


def _pairs(table: Struct) -> list[str]:
    """The keys that are not at their defaults."""
    pairs = {
        field.encode_name: value
        for field in structs.fields(table)
        if (value := getattr(table, field.name)) != field.default
    }
    if kind := table.__struct_config__.tag:
        pairs["kind"] = kind
    order = sorted(
        pairs, key=lambda key: _FIRST.index(key) if key in _FIRST else 2 + (key == "yaw")
    )
    return [f"{key} = {_value(pairs[key])}" for key in order]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[a-z]+", name) else json.dumps(name)


def _value(value: Any) -> str:
    if isinstance(value, Struct):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float):  # rounded twice, so that the last bit cannot tip a half
        return f"{round(round(value, 6), 2) + 0.0:.2f}".rstrip("0").rstrip(".")
    return json.dumps(value)
