"""A node's `extras` as an entity's table, with Blender's ways of writing values undone."""

import json
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, get_args

from msgspec.structs import fields

from greylight.level.importing.builder import LevelBuilder
from greylight.level.schema import EntitySpec
from greylight.wording import encodable, excerpt

Table = dict[str, Any]
OWN_KEY = "greylight"  # what an export adds to the table: see `exported.py`

# The node's transform and materials stand for `at` and `material`. `up` names the values' axes.
KEYS = {
    str(spec.__struct_config__.tag): {field.encode_name for field in fields(spec)} - {"material"}
    | {"up"}
    for spec in get_args(EntitySpec)
}
_ANY_KEY = set().union(*KEYS.values())
_NAMES = ("name", "key", "target", "to", "toward", "from")  # that may point at another object
_TEXTS = ("name", "key", "target", "text", "message")
_FLAGS = ("protected", "vertical", "solid", "once")
_SLIP = 0.72  # of likeness: "dor" and "spwan" are slips, and "floor" and "light" are other words
_MAX_TYPED = 200  # characters of a value typed as text; more would only be nesting
_MAX_DOUBTS = 100  # distinct words to look up; a file with more has them from another tool


class Extras:
    """Tells entities from other tools' data, which is only listed."""

    def __init__(self, builder: LevelBuilder) -> None:
        self._builder = builder
        self._foreign: dict[str, None] = {}
        self._nearest: dict[tuple[str, str], str | None] = {}
        self.doubts: dict[str, str] = {}
        """By node name: why something that seems meant as an entity is none."""

    def table(self, extras: object, node: str) -> Table | None:
        """The `kind` and its keys, or None if the node is no entity."""
        if not isinstance(extras, dict):
            return None
        given = {key.strip().lower(): value for key, value in extras.items()}
        given.pop(OWN_KEY, None)
        kind = _word(given.get("kind"))
        if kind not in KEYS:
            self._doubt(given, kind, node)
            return None
        table: Table = {"kind": kind}
        for key, value in given.items():
            if key in KEYS[kind]:
                if value != "":  # as a cleared property is left
                    table[key] = _plain(key, value)
            elif key == "kind":
                continue
            elif near := self._near(key, kind, KEYS[kind]):
                self._warn(node, f"a {kind} has no key {excerpt(key)!r}. Did you mean {near!r}?")
            elif key in _ANY_KEY:
                self._warn(node, f"a {kind} has no key {key!r}, so it is not used.")
            else:
                self._foreign[key] = None
        return table

    def finish(self) -> None:
        if names := [excerpt(key) for key in list(self._foreign)[:8]]:
            more = ", ..." if len(self._foreign) > len(names) else "."
            self._builder.note("skipped", f"Custom properties: {', '.join(names)}{more}")

    def _doubt(self, given: Table, kind: str, node: str) -> None:
        keys = (key for key, value in given.items() if _word(value) in KEYS)
        if near := self._near(kind, "kinds", KEYS):
            self.doubts[node] = f"there is no kind {excerpt(kind)!r}. Did you mean {near!r}?"
        elif slip := next((key for key in keys if self._near(key, "kind", ["kind"])), None):
            self.doubts[node] = f"there is no key {excerpt(slip)!r}. Did you mean 'kind'?"
        else:
            self._foreign |= {f"kind = {kind}" if kind and k == "kind" else k: None for k in given}
            return
        self._warn(node, self.doubts[node])

    def _near(self, word: str, group: str, known: Iterable[str]) -> str | None:
        if (word, group) not in self._nearest and len(self._nearest) < _MAX_DOUBTS:
            found = get_close_matches(word[:_MAX_TYPED], sorted(known), 1, _SLIP)
            self._nearest[word, group] = found[0] if found else None
        return self._nearest.get((word, group))

    def _warn(self, node: str, text: str) -> None:
        self._builder.note("warning", f"Node {node!r}: {text}")


def _word(value: object) -> str:
    return value.strip().lower() if isinstance(value, str) else ""


def _plain(key: str, value: Any) -> Any:
    """A custom property's value as a level file would give it."""
    if key in _NAMES and isinstance(value, dict):  # a Data-Block property
        value = value.get("name", value)
    if key == "target" and isinstance(value, list):
        return [_plain("name", item) for item in value]
    if isinstance(value, str) and (key not in _TEXTS or value.startswith('["')):
        value = _typed(value.strip())
    if isinstance(value, str):
        return encodable(value)
    if key in _FLAGS and value in (0, 1):  # before Blender 3.5 there were no others
        return bool(value)
    if key == "color" and isinstance(value, list) and len(value) == 4:  # its picker adds alpha
        return value[:3]
    return value


def _typed(text: str) -> Any:
    """What "40", "True" or "(0, 0, 1)" in a String property stands for."""
    if len(text) <= _MAX_TYPED:
        with suppress(ValueError):
            if text.startswith('["'):
                return [encodable(str(item)) for item in json.loads(text)]
            if text.lower() in ("true", "false"):
                return text.lower() == "true"
            numbers = [float(word) for word in text.strip("()[]").replace(",", " ").split()]
            return numbers[0] if len(numbers) == 1 else numbers or text
    return text
