"""A guest's copy of the host's level: asked for part by part, and kept by hash for next time."""

import os
from collections import deque
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from greylight import files
from greylight.errors import GreylightError
from greylight.level import parcel
from greylight.level.parcel import looks
from greylight.level.value import Level
from greylight.net.protocol import Offer, Part, Want, need
from greylight.scene.style import load_style
from greylight.trimming import size_of, trim

MAX_CACHE_BYTES = 2048 * 2**20  # of parts, and again of unpacked pictures; the oldest then go
MAX_VISIT_BYTES = 4096 * 2**20  # that one host may have us write, over all its changes of look
_LEAST_FILE_BYTES = 2**16  # what a file is counted as, so that their number is bounded too


class Download:
    def __init__(self, source: str) -> None:
        self.level: Level | None = None
        """The newest that has wholly come."""
        self.edition = 0
        self.progress = 0, 0
        """The bytes that have come of the offer in hand, and those that are needed."""
        self._source, self._folder = source, files.cache_dir() / "joined"
        self._offer: Offer | None = None
        self._shown: Offer | None = None
        self._lineage: parcel.Lineage | None = None
        self._parts: dict[bytes, bytes] = {}
        self._wanted: deque[Part] = deque()
        self._coming = bytearray()
        self._spent = 0
        self._unpacked: set[Path] = set()
        for folder in (self._folder, looks.folder()):
            trim(folder, MAX_CACHE_BYTES, _LEAST_FILE_BYTES)

    def restart(self) -> None:
        """The connection was lost. Whole parts are kept."""
        self._offer, self._coming = None, bytearray()
        self._wanted.clear()

    def offered(self, offer: Offer) -> Want:
        need(not self._wanted, "it offered a level while sending another")
        need(offer.base in (None, self._shown and self._shown.shape), "it edits another level")
        need(sum(part.size for part in offer.parts) <= parcel.MAX_PARCEL_BYTES, "it is too large")
        held, self._parts, self._offer = self._parts, {}, offer
        asked = bytearray(len(offer.parts))
        for index, part in enumerate(offer.parts):
            if (index == 0 and self._has_shape(offer)) or part in self._wanted:
                continue
            if data := held.get(part.sha256) or self._cached(part):
                self._parts[part.sha256] = data
            else:
                self._wanted.append(part)
                asked[index] = 1
        self.progress = 0, sum(part.size for part in self._wanted)
        kept = [part.size for part in self._wanted if self._is_worth_keeping(part)]
        self._spend(sum(kept), len(kept))
        return Want(bytes(asked))

    def add(self, piece: bytes) -> None:
        need(self._wanted, "it sent what was not asked for")
        part = self._wanted[0]
        self._coming += piece
        self.progress = self.progress[0] + len(piece), self.progress[1]
        if len(self._coming) >= part.size:
            data, self._coming = bytes(self._coming), bytearray()
            need(sha256(data).digest() == part.sha256, "the level is not the one offered")
            self._parts[self._wanted.popleft().sha256] = data
            if self._is_worth_keeping(part):
                with suppress(GreylightError):  # a full disk only costs the next visit its speed
                    files.write_bytes(self._path(part), data)

    def finish(self) -> Level | None:
        """The level, once the offer in hand has wholly come. Unpacking may take seconds."""
        offer = self._offer
        if offer is None or self._wanted:
            return None
        if offer != self._shown:
            shape, look = (part.sha256 for part in offer.parts[:2])
            need(look in self._parts, "its level has no look")
            level = self.level if self.level and self._has_shape(offer) else self._shaped(offer)
            level = parcel.dressed(level, self._parts[look], self._parts, self._source)
            self._count_files(level)
            try:
                if level.style:
                    load_style(level.style)
            except GreylightError as error:
                cause = str(error).removeprefix(f"{level.style}:")
                raise GreylightError(f"{self._source}: its style cannot be used: {cause}") from None
            self.level, self.edition, self._shown = level, offer.edition, offer
            self._parts.pop(shape, None)
        return self.level

    def _has_shape(self, offer: Offer) -> bool:
        return self._shown is not None and offer.shape == self._shown.shape

    def _is_worth_keeping(self, part: Part) -> bool:
        """An edited shape is not: the next edit will outdate it."""
        return self._shown is None or self._offer is None or part != self._offer.parts[0]

    def _shaped(self, offer: Offer) -> Level:
        data = self._parts[offer.parts[0].sha256]
        if offer.base is not None and self._lineage is not None:
            self._lineage.patch(data)
        else:
            self._lineage = parcel.Lineage(data, self._source)
        return self._lineage.level()

    def _count_files(self, level: Level) -> None:
        """A small look can make many copies of one picture, so what was unpacked is counted."""
        made = {Path(path) for path in (level.style, *(c.texture for c in level.choices)) if path}
        for path in made - self._unpacked:
            self._unpacked.add(path)
            if path.is_absolute():
                whole = path if path.is_dir() or not path.exists() else path.parent
                self._spend(size_of(whole, _LEAST_FILE_BYTES), 1)

    def _spend(self, size: int, count: int) -> None:
        self._spent += size + count * _LEAST_FILE_BYTES
        need(self._spent <= MAX_VISIT_BYTES, f"it sent over {MAX_VISIT_BYTES // 2**30} GB of looks")

    def _path(self, part: Part) -> Path:
        return self._folder / part.sha256.hex()

    def _cached(self, part: Part) -> bytes | None:
        try:
            data = files.read_bytes(self._path(part), part.size)
            os.utime(self._path(part))
        except (GreylightError, OSError):
            return None
        return data if sha256(data).digest() == part.sha256 else None
