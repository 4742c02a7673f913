"""The WAD container: named lumps, some runs of which are maps."""

import struct
from dataclasses import dataclass
from pathlib import Path

from greylight import limits
from greylight.errors import GreylightError, suggest
from greylight.level.importing.care import read_model
from greylight.wording import excerpt

_HEADER, _ENTRY = struct.Struct("<4sii"), struct.Struct("<ii8s")
_BINARY_LUMPS = frozenset(
    "THINGS LINEDEFS SIDEDEFS VERTEXES SEGS SSECTORS NODES SECTORS REJECT BLOCKMAP BEHAVIOR "  # noqa: SIM905
    "SCRIPTS".split()
)
_COPY_AGAIN = "Copy the file again, or save it again in its editor."


@dataclass(frozen=True)
class Lump:
    name: str
    data: memoryview


@dataclass(frozen=True)
class MapLumps:
    path: Path
    name: str
    lumps: dict[str, memoryview]

    def error(
        self, place: str, cause: str, mend: str = "Mend it in a map editor."
    ) -> GreylightError:
        where = f"{self.name}, {place}" if place else self.name
        return GreylightError(f"{self.path}: {where}: {cause}. {mend}")

    def check_limit(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            cause = f"{count:,} {what} are over the limit of {limit:,}"
            raise self.error("", cause, "Simplify the map or split it.")


def name_of(raw: bytes) -> str:
    """A name of up to eight bytes. Editors leave rubbish after its end, and Doom ignores case."""
    return excerpt(raw.partition(b"\0")[0].upper().decode("latin-1").strip())


def read_lumps(path: Path) -> list[Lump]:
    data = read_model(path)
    if data[:4] in (b"WAD2", b"WAD3"):
        raise GreylightError(f"{path}: this WAD holds Quake's textures, and no map. Open the .map.")
    if len(data) < _HEADER.size or data[:4] not in (b"IWAD", b"PWAD"):
        raise GreylightError(f"{path}: it does not begin as a Doom WAD does. Check the path.")
    _, count, start = _HEADER.unpack_from(data)
    if not 0 <= count <= limits.MAX_WAD_LUMPS:
        cause = f"it claims {count:,} lumps, and the limit is {limits.MAX_WAD_LUMPS:,}"
        raise GreylightError(f"{path}: {cause}. {_COPY_AGAIN}")
    end, view = start + count * _ENTRY.size, memoryview(data)
    if start < 0 or end > len(data):
        raise GreylightError(f"{path}: it is cut short before its list of lumps. {_COPY_AGAIN}")
    lumps = []
    for offset, size, raw in _ENTRY.iter_unpack(view[start:end]):
        if size and not 0 <= offset <= offset + size <= len(data):
            cause = f"the lump {name_of(raw)} lies outside the file"
            raise GreylightError(f"{path}: {cause}. {_COPY_AGAIN}")
        lumps.append(Lump(name_of(raw), view[offset : offset + size]))
    return lumps


def find_maps(path: Path, lumps: list[Lump]) -> dict[str, MapLumps]:
    """In the file's order. Of two with one name the later counts, as in Doom."""
    maps, at = {}, 1
    while at < len(lumps):
        marker, is_text = lumps[at - 1].name, lumps[at].name == "TEXTMAP"
        own: dict[str, memoryview] = {}
        if is_text or lumps[at].name in _BINARY_LUMPS - {"BEHAVIOR", "SCRIPTS"}:
            while at < len(lumps) and _belongs(lumps[at].name, is_text, own):
                own[lumps[at].name] = lumps[at].data
                at += 1
            maps[marker] = MapLumps(path, marker, own)
        at += 1
    return maps


def _belongs(name: str, is_text: bool, found: dict[str, memoryview]) -> bool:
    if is_text:
        return name != "ENDMAP" and not (name == "TEXTMAP" and found)
    return name in _BINARY_LUMPS


def list_maps(path: Path) -> list[str]:
    return list(find_maps(path, read_lumps(path)))


def choose_map(path: Path, maps: dict[str, MapLumps], wanted: str | None) -> MapLumps:
    if not maps:
        raise GreylightError(f"{path}: this WAD holds no map. Open the one that has the maps.")
    name = next(iter(maps)) if wanted is None else str(wanted).strip().upper()
    if name not in maps:
        raise GreylightError(f"{path}: it has no map {excerpt(name)!r}. {suggest(name, maps)}")
    return maps[name]
