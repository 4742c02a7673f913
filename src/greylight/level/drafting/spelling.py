"""New values as a designer would type them."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from greylight.errors import GreylightError

_BARE = re.compile(r"[A-Za-z0-9_-]+")
_DECIMALS = 9  # far below any tolerance, and enough to make 0.30000000000000004 read 0.3
_MOST_DEPTH = 6  # of lists and tables in one value; a list of rooms has four
_LARGEST = 2**63 - 1  # TOML's own


def tidied(value: Any, depth: int = 0) -> Any:
    """What reading `spelt(value)` would give. A key whose value is None is left out."""
    if depth > _MOST_DEPTH:
        raise GreylightError("That value is nested too deeply.")
    if isinstance(value, dict):
        return {key: tidied(each, depth + 1) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [tidied(each, depth + 1) for each in value]
    if isinstance(value, bool | str):
        return value
    if not isinstance(value, int | float) or abs(value) > _LARGEST or math.isnan(value):
        raise GreylightError("A level file cannot hold that value. Give a finite, smaller number.")
    value = round(value, _DECIMALS)
    return int(value) if value == int(value) else value


def spelt(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{spelt_key([key])} = {spelt(each)}" for key, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(spelt, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def spelt_key(parts: Iterable[str]) -> str:
    return ".".join(part if _BARE.fullmatch(part) else spelt(part) for part in parts)
