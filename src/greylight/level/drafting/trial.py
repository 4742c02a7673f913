"""Builds a draft's level, finding all of its faults rather than the first."""

from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from greylight.level.building.memory import Memory
from greylight.level.choices import Direction, read_direction
from greylight.level.drafting.text import Data, data_of
from greylight.level.faults import Faults
from greylight.level.levelfile import NO_SOURCE, Built, build, source_of
from greylight.level.schema import FORMAT, DressSpec, LevelSpec, PropSpec, RoomSpec
from greylight.level.sources import Sources
from greylight.level.survey.complete import survey
from greylight.level.value import Level
from greylight.limits import MAX_CHOICES, MAX_ENTITIES, MAX_ROOMS
from greylight.tomlcheck import Keys, Mismatch, check
from greylight.tomlfile import Document, in_words

# Each holds a faulty table's place in its list, and fails to build.
_STAND_INS = {"room": RoomSpec(()), "entity": PropSpec(), "dress": DressSpec()}
_MOST = {"room": MAX_ROOMS, "entity": MAX_ENTITIES, "dress": MAX_CHOICES}
_MOST_TRIES = 50  # of one table's keys


class Places(Document):
    """Names a place with no file or line, and can tell which place a message begins with."""

    def __init__(self, name: str) -> None:
        super().__init__("", name)
        self._keys: dict[str, Keys] = {}

    def place(self, *keys: str | int) -> str:
        words = in_words(keys)
        self._keys[words] = keys
        return words or self.source

    def keys_of(self, message: str) -> Keys:
        return self._keys.get(message.partition(": ")[0].removesuffix(" matches nothing"), ())


@dataclass(frozen=True)
class Trial:
    spec: LevelSpec
    source: Level  # as it was imported
    built: Built
    faults: Faults
    places: Places
    level: Level | None  # ready to play, unless there are faults or nothing to stand on


class Trials:
    """Remembers the source, and each table that it has checked."""

    def __init__(self) -> None:
        self.sources = Sources()
        self._memory = Memory()
        self._checked: dict[tuple[str, int], tuple[object, Any]] = {}

    def of(self, data: Data, path: Path) -> Trial:
        faults, places, source = Faults(gather=True), Places(path.name), NO_SOURCE
        spec = self._spec(data, places, faults)
        with faults.caught():
            source = source_of(spec, places, path.parent, self.sources)
        if spec.source and source is NO_SOURCE:  # all that names its parts would be faulted too
            built = Built(NO_SOURCE, [], {})
        else:
            built = build(spec, places, source, path.parent, faults, self._memory)
        level = None
        if not faults.found and not built.is_empty:
            files = path, *source.files, *built.level.files
            level = survey(replace(built.level, name=path.stem, files=files))
        return Trial(spec, source, built, faults, places, level)

    def _spec(self, data: Data, places: Places, faults: Faults) -> LevelSpec:
        """A draft's tables are never changed in place, so one that was seen before is the same."""
        lists = {key: data[key] for key in _STAND_INS if isinstance(data.get(key), list)}
        top = {key: value for key, value in data.items() if key not in lists}
        spec = _decoded(deepcopy(top), places, faults) or LevelSpec(FORMAT)
        known, self._checked = self._checked, {}
        for key, tables in lists.items():
            specs, most = [], _MOST[key]
            if len(tables) > most:
                faults.add(f"{places.place(key)}: this has {len(tables):,}. Give at most {most:,}.")
            for index, table in enumerate(tables[:most]):
                found = len(faults.found)
                if (entry := known.get((key, id(table)))) is None:
                    one = _decoded({key: [deepcopy(table)]}, places, faults, index)
                    entry = table, getattr(one, key)[0] if one else _STAND_INS[key]
                if len(faults.found) == found:
                    self._checked[key, id(table)] = entry
                elif entry[1] is _STAND_INS[key]:
                    faults.left_out.add((key, index))
                    if key != "dress" and isinstance(table, dict) and table.get("name"):
                        entry = table, msgspec.structs.replace(entry[1], name=str(table["name"]))
                specs.append(entry[1])
            spec = msgspec.structs.replace(spec, **{key: tuple(specs)})
        return spec


def look_in(text: str, path: Path) -> Direction:
    """A draft's style and choices, whatever is wrong with the rest of it."""
    data, places = data_of(text), Places(path.name)
    own: Data = {key: data[key] for key in ("style", "strength", "dress") if key in data}
    return read_direction(_decoded(own, places, Faults()) or LevelSpec(), places, path.parent)


def _decoded(data: Data, places: Places, faults: Faults, index: int = -1) -> LevelSpec | None:
    """With each faulty key left out. `index` is the true one of the only table in `data`."""
    mended = set()
    for _ in range(_MOST_TRIES):
        try:
            check(data, LevelSpec)
            return msgspec.convert(data, LevelSpec)
        except Mismatch as error:
            keys = error.keys
            if keys not in mended:  # else it only misses the key that was wrong or misspelt
                true = (keys[0], index, *keys[2:]) if index >= 0 else keys
                faults.add(f"{places.place(*true)}: {error}")
            if index >= 0 and len(keys) < 3:
                return None
            mended.add(_drop(data, keys))
        except msgspec.ValidationError as error:
            faults.add(f"{places.place()}: {error}.")
            break
    return None


def _drop(data: Any, keys: Keys) -> Keys:
    """The last of the keys that is a name. Returns the way to its table."""
    last = max(at for at, key in enumerate(keys) if isinstance(key, str))
    for key in keys[:last]:
        data = data[key]
    data.pop(keys[last], None)
    return keys[:last]
