"""The digest and the save file. Both are made from one encoding of the whole `State`.

A save is a line naming its version, the SHA-256 of the rest, and then a `_Save` in MessagePack.
"""

import re
import struct
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from greylight import files
from greylight.errors import GreylightError
from greylight.level.value import Game, Level
from greylight.limits import MAX_SAVE_BYTES
from greylight.wording import encodable
from greylight.world import marks, sanity
from greylight.world.catalog import catalog_of
from greylight.world.collision import solid_nodes
from greylight.world.derived import PerLevel
from greylight.world.kinship import SURFACE, Thing, things_of
from greylight.world.live import Live
from greylight.world.passage import Passage, surrounds_of
from greylight.world.rescue import Surround
from greylight.world.state import Mark, State

SIGNATURE = b"Greylight save "  # how every one starts

_VERSION = 3
_VERSION_UNEDITED = 2  # which is all that such a save needs, and so opens in more releases
_HEADER = re.compile(SIGNATURE + rb"(\d{1,6})\n")
_CHECKSUM_BYTES = 32
_RULE_FIELDS = ("health", "amount", "key", "targets", "once", "speed")  # of an entity


class _Origin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Enough of an edited level, which may be in no file, to take the state to another."""

    things: tuple[Thing, ...]
    surrounds: dict[str, Surround]


class _Save(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    level_name: str
    level_fingerprint: bytes
    state: State
    origin: _Origin | msgspec.UnsetType = msgspec.UNSET


class _SaveV1(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    level_name: str
    level_fingerprint: bytes
    state: dict[str, Any]


def digest(state: State) -> str:
    """Each page of marks stands in it as its own hash, so ten hours of them cost little."""
    pages = (*map(_full_page_hash, state.marks[:-1]), *state.marks[-1:])
    return sha256(msgspec.msgpack.encode(replace(state, marks=pages))).hexdigest()


@lru_cache(maxsize=4096)
def _full_page_hash(page: bytes) -> bytes:
    return sha256(page).digest()


def write(path: Path, state: State, level: Level, edited: bool = False) -> None:
    """The save of a game whose level was `edited` in play can be `resumed` after more edits."""
    if files.is_among(path, level.files):
        raise GreylightError(f"{path}: this is one of the level's own files. Save to another.")
    name = encodable(level.name)
    origin = _origin(state, level) if edited else msgspec.UNSET
    body = msgspec.msgpack.encode(_Save(name, fingerprint(level), state, origin))
    first_line = SIGNATURE + b"%d\n" % (_VERSION if edited else _VERSION_UNEDITED)
    files.write_bytes(path, first_line + sha256(body).digest() + body)


def _origin(state: State, level: Level) -> _Origin:
    marked = set(np.unique(marks.records(state.marks)["id"]).tolist())
    things = [thing for thing in things_of(level) if thing.kind != SURFACE or thing.id in marked]
    return _Origin(tuple(things), surrounds_of(Live(level, replace(state, marks=()))))


def read(path: Path, level: Level) -> State:
    return _fitted(_opened(path), path, level)


def resumed(path: Path, level: Level) -> tuple[State, bool]:
    """As `read`, and whether the state had to be taken over from another edit of the level."""
    save = _opened(path)
    is_outdated = save.level_name == level.name and save.level_fingerprint != fingerprint(level)
    if not (is_outdated and isinstance(save.origin, _Origin)):
        return _fitted(save, path, level), False
    if fault := sanity.fault_on_any_level(save.state):
        raise _damaged(path, fault)
    state = Passage(save.origin.things, level).live(save.state, save.origin.surrounds).state()
    return _fitted(_Save(level.name, fingerprint(level), state), path, level), True


def _opened(path: Path) -> _Save:
    data = files.read_bytes(path, MAX_SAVE_BYTES)
    header = _HEADER.match(data)
    if header is None:
        raise GreylightError(f"{path}: this is not a Greylight save. Check the path.")
    version = int(header[1])
    if not 1 <= version <= _VERSION:
        raise GreylightError(
            f"{path}: this is a save of version {version}, and this Greylight reads "
            f"up to version {_VERSION}. Upgrade Greylight."
        )
    body_start = header.end() + _CHECKSUM_BYTES
    checksum, body = data[header.end() : body_start], data[body_start:]
    if sha256(body).digest() != checksum:
        raise _damaged(path, "its checksum does not match")
    try:
        save = _from_version_1(body) if version == 1 else msgspec.msgpack.decode(body, type=_Save)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, struct.error) as error:
        raise _damaged(path, str(error)) from None
    if isinstance(save.origin, _Origin) != (version > _VERSION_UNEDITED):
        raise _damaged(path, "it is not of the version that it says")
    return save


def _fitted(save: _Save, path: Path, level: Level) -> State:
    if save.level_fingerprint != fingerprint(level):
        cause = (
            f"the level {level.name!r} has changed since this was saved"
            if save.level_name == level.name
            else f"this save is for another level, {save.level_name!r}, not {level.name!r}"
        )
        raise GreylightError(f"{path}: {cause}. Load it with the level that it was made on.")
    if fault := sanity.fault(save.state, level):
        raise _damaged(path, fault)
    return save.state


def _from_version_1(body: bytes) -> _Save:
    """Its marks were a list, and its players had no colours. All else that is new has a default."""
    save = msgspec.msgpack.decode(body, type=_SaveV1)
    listed = msgspec.convert(save.state.pop("marks", []), list[Mark])
    state = msgspec.convert(save.state, State)
    players = tuple(replace(player, color=n) for n, player in enumerate(state.players))
    pages = marks.extended((), b"".join(map(marks.packed, listed)))
    return _Save(
        save.level_name, save.level_fingerprint, replace(state, players=players, marks=pages)
    )


def _damaged(path: Path, cause: str) -> GreylightError:
    return GreylightError(f"{path}: the save is damaged: {cause}. Use an earlier one.")


@PerLevel
def fingerprint(level: Level) -> bytes:
    """A hash of all that the rules read from a level. Materials and light may change freely."""
    hashed = sha256()
    for node in solid_nodes(level):
        hashed.update(msgspec.msgpack.encode((int(node.id), len(node.mesh.triangles))))
        hashed.update(node.world_positions.astype("<f8").tobytes())
        hashed.update(node.mesh.triangles.astype("<i4").tobytes())
    for entity in level.entities:
        hashed.update(msgspec.msgpack.encode((entity.name, entity.kind, int(entity.id))))
        hashed.update(np.array([*entity.at, *entity.size, *entity.slide], "<f8").tobytes())
        terms = [getattr(entity, name) for name in _RULE_FIELDS]
        if any(terms):  # left out otherwise, as in version 1
            hashed.update(msgspec.msgpack.encode(terms))
    if blasts := catalog_of(level).blasts:
        hashed.update(msgspec.msgpack.encode(blasts))
    if level.game != Game():
        hashed.update(msgspec.msgpack.encode(level.game))
    return hashed.digest()
