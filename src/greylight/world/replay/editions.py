"""A replay's level and marks through its edits, each stored as changes to the one before."""

from hashlib import sha256

import numpy as np
from msgspec import Struct

from greylight.errors import GreylightError
from greylight.level import parcel
from greylight.level.parcel import looks
from greylight.level.parcel.patches import Shape, patch
from greylight.level.value import Level
from greylight.world import marks
from greylight.world.replay.chunks import Damaged

_PLACE_BYTES = marks.RECORD.itemsize - marks.RECORD["id"].itemsize
_PLACED = np.dtype([("id", "<u4"), ("place", f"V{_PLACE_BYTES}")])  # a mark's position and normal


class Packer:
    """Slow, so it is for the writing thread."""

    def __init__(self) -> None:
        self._shape: Shape | None = None
        self._look = b""
        self._pictures: set[bytes] = set()

    def pack(self, level: Level) -> bytes:
        """A parcel. Each after the first has a patch, and no look or picture that is stored."""
        shape, before = Shape.of(level), self._shape
        try:
            look, pictures = looks.pack(level)
        except GreylightError:
            if before is None:
                raise
            look, pictures = self._look, []  # a style file that is being written again
        hashed = {sha256(picture).digest(): picture for picture in pictures}
        parts = parcel.Parts(
            patch(before, shape) if before else shape.packed,
            b"" if look == self._look else look,
            tuple(picture for hash, picture in hashed.items() if hash not in self._pictures),
        )
        self._shape, self._look = shape, look
        self._pictures.update(hashed)
        return parcel.wrapped(parts)


class Unpacker:
    def __init__(self, first: bytes, source: str) -> None:
        parts = parcel.unwrapped(first, source)
        self._source, self._lineage = source, parcel.Lineage(parts.shape, source)
        self._look = b""
        self._pictures: dict[bytes, bytes] = {}
        self._dress(parts)

    def edit(self, packed: bytes) -> None:
        parts = parcel.unwrapped(packed, self._source)
        self._lineage.patch(parts.shape)
        self._dress(parts)

    def level(self) -> Level:
        return parcel.dressed(self._lineage.level(), self._look, self._pictures, self._source)

    def _dress(self, parts: parcel.Parts) -> None:
        self._look = parts.look or self._look
        self._pictures |= {sha256(picture).digest(): picture for picture in parts.pictures}


class Kept(Struct, frozen=True, array_like=True):
    """The marks after an edit. By default, none."""

    steps: bytes = b""  # int32: from one's number among the old marks to the next's; -1 is new
    ids: bytes = b""  # uint32
    places: bytes = b""  # of the new ones


def kept(old: tuple[bytes, ...], new: tuple[bytes, ...]) -> Kept:
    before, after = (marks.records(pages).view(_PLACED) for pages in (old, new))
    number_of = {place: number for number, place in enumerate(before["place"].tolist())}
    numbers = np.array([number_of.get(place, -1) for place in after["place"].tolist()], "<i4")
    steps = np.diff(numbers, prepend=0).astype("<i4")
    return Kept(steps.tobytes(), after["id"].tobytes(), after["place"][numbers < 0].tobytes())


def marks_after(old: tuple[bytes, ...], change: Kept) -> tuple[bytes, ...]:
    before = marks.records(old).view(_PLACED)
    if len(change.steps) != len(change.ids) or len(change.ids) % 4:
        raise Damaged("its marks are cut short")
    numbers = np.frombuffer(change.steps, "<i4").cumsum(dtype=np.int64)
    is_new = numbers < 0
    new_bytes = np.count_nonzero(is_new) * _PLACE_BYTES
    if (numbers >= len(before)).any() or len(change.places) != new_bytes:
        raise Damaged("it keeps marks that it never had")
    after = np.empty(len(numbers), _PLACED)
    after["id"] = np.frombuffer(change.ids, "<u4")
    after["place"][is_new] = np.frombuffer(change.places, _PLACED["place"])
    after["place"][~is_new] = before["place"][numbers[~is_new]]
    return marks.extended((), after.tobytes())
