"""A TOML file's text and its data, changed together. All that a change does not touch is kept."""

import tomllib
from typing import Any

from greylight.errors import GreylightError
from greylight.level.drafting.spelling import tidied
from greylight.level.drafting.syntax import BREAK
from greylight.level.drafting.tree import Tree
from greylight.tomlcheck import Keys
from greylight.tomlfile import in_words

Data = dict[str, Any]
_MISSING: Any = object()


def data_of(text: str) -> Data:
    return tomllib.loads(BREAK.sub("\n", text))


class Text:
    """`data` is replaced, never changed, and shares whatever stayed the same.

    After a `GreylightError` the two may disagree, and the object must be let go.
    """

    def __init__(self, text: str, data: Data) -> None:
        self.data, self._tree = data, Tree(text)

    def __str__(self) -> str:
        return str(self._tree)

    def get(self, path: Keys, default: Any = None) -> Any:
        value: Any = self.data
        for key in path:
            is_index = isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value)
            if not (is_index or (isinstance(value, dict) and key in value)):
                return default
            value = value[key]
        return value

    def set(self, path: Keys, value: Any) -> None:
        if value is None:
            self.unset(path)
        else:
            self._set(path, self.get(path, _MISSING), tidied(value))

    def unset(self, path: Keys) -> None:
        if isinstance(path[-1], int):
            raise _nowhere(path)
        if self.get(path, _MISSING) is not _MISSING:
            self._drop(path)

    def insert(self, path: Keys, value: Any) -> None:
        values, index = self.get(path[:-1], []), path[-1]
        if not (isinstance(values, list) and isinstance(index, int) and 0 <= index <= len(values)):
            raise _nowhere(path)
        value = tidied(value)
        if self.get(path[:-1]) is None:
            self._set(path[:-1], _MISSING, [value])
        else:
            self._tree.insert(path, value)
            self._store(path[:-1], [*values[:index], value, *values[index:]])

    def remove(self, path: Keys) -> None:
        if not isinstance(path[-1], int) or self.get(path, _MISSING) is _MISSING:
            raise _nowhere(path)
        self._drop(path)

    def _set(self, path: Keys, old: Any, new: Any) -> None:
        if old is _MISSING:
            known = max(n for n in range(len(path)) if self.get(path[:n]) is not None)
            is_named = all(isinstance(key, str) for key in path[known:])
            if not (is_named and isinstance(self.get(path[:known]), dict)):
                raise _nowhere(path)
            self._tree.add(path, new)
            self._store(path, new)
        elif _same(old, new):
            return
        elif isinstance(old, dict) and isinstance(new, dict) and (new or type(path[-1]) is int):
            for key, value in new.items():
                self._set((*path, key), old.get(key, _MISSING), value)
            for key in old:
                if key not in new:
                    self._drop((*path, key))
        elif isinstance(old, list) and isinstance(new, list) and new:
            self._set_list(path, old, new)
        else:
            self._tree.replace(path, new)
            self._store(path, new)

    def _set_list(self, path: Keys, old: list[Any], new: list[Any]) -> None:
        """Both ends that stay the same are left alone, so one corner can be added to an outline."""
        ends, shared = 0, min(len(old), len(new))
        while ends < shared and _same(old[-1 - ends], new[-1 - ends]):
            ends += 1
        for index in range(shared - ends):
            self._set((*path, index), old[index], new[index])
        for index in range(shared - ends, len(new) - ends):
            self.insert((*path, index), new[index])
        for _ in range(len(old) - len(new)):
            self._drop((*path, shared - ends))

    def _drop(self, path: Keys) -> None:
        self._tree.drop(path)
        self._store(path, _MISSING)
        while (path := path[:-1]) and not self.get(path) and not self._tree.has(path):
            self._store(path, _MISSING)

    def _store(self, path: Keys, value: Any) -> None:
        self.data = _with(self.data, path, value)


def _with(holder: Any, path: Keys, value: Any) -> Any:
    holder, key = holder.copy(), path[0]
    if path[1:]:
        inner = holder.get(key, {}) if isinstance(holder, dict) else holder[key]
        holder[key] = _with(inner, path[1:], value)
    elif value is _MISSING:
        del holder[key]
    else:
        holder[key] = value
    return holder


def _same(one: Any, other: Any) -> bool:
    """3 is the same as 3.0, but 1 is not true."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list):
        return all(map(_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool)


def _nowhere(path: Keys) -> GreylightError:
    return GreylightError(f"The level has no place for {in_words(path)[:200]}.")
