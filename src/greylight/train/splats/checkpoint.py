"""A run's working folder: what it was begun with, its views, and how far it has come."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from greylight.errors import GreylightError
from greylight.files import write_bytes
from greylight.train.splats.cloud import Cloud
from greylight.train.splats.config import Config
from greylight.train.splats.source import Source
from greylight.train.stored import read_arrays, write_arrays

_FREE = ("minutes", "steps", "device", "rates", "growth", "format")  # may change on resuming


class Standing(msgspec.Struct):
    step: int = 0
    seconds: float = 0.0  # in all
    share: float = 0.0  # of the schedule
    rounds: int = 0  # of growth
    tallied: int = 0  # steps since the last round
    start_splats: int = 0
    start_db: float = 0.0


class Folder:
    """Beside the output. A finished run leaves only its report and its picture there."""

    def __init__(self, out: Path) -> None:
        self.path = out.with_name(f"{out.name}.training")
        self.views, self.checkpoint = self.path / "views", self.path / "checkpoint.npz"
        self.report, self.sheet = self.path / "report.json", self.path / "held-out.png"
        self._terms = self.path / "terms.json"

    def claim(self, source: Source, config: Config) -> None:
        """Refuse to go on with another run's work."""
        digest = hashlib.sha256(msgspec.json.encode(source.settings))
        for path in source.files:
            with suppress(OSError), path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        terms = msgspec.json.decode(msgspec.json.encode(config)) | {"source": digest.hexdigest()}
        terms = {key: value for key, value in terms.items() if key not in _FREE}
        if self._has_work():
            try:
                was = msgspec.json.decode(self._terms.read_bytes(), type=dict)
            except (OSError, msgspec.DecodeError):
                was = {}
            if changed := [key for key in reversed(terms) if was.get(key) != terms[key]]:
                raise GreylightError(
                    f"{self.path}: holds an unfinished run that differs in its {changed[0]}. "
                    "Give another --out, or delete this folder to start again."
                )
        write_bytes(self._terms, msgspec.json.encode(terms))

    def save(self, cloud: Cloud, standing: Standing) -> None:
        write_arrays(self.checkpoint, standing=msgspec.json.encode(standing), **cloud._asdict())

    def resumed(self) -> tuple[Cloud, Standing] | None:
        if not self.checkpoint.exists():
            return None
        standing, *arrays = read_arrays(self.checkpoint, ("standing", *Cloud._fields))
        try:
            return Cloud.checked(arrays), msgspec.json.decode(standing.item(), type=Standing)
        except (ValueError, TypeError, msgspec.DecodeError):
            raise GreylightError(
                f"{self.checkpoint}: is not this version's checkpoint. Delete it to start again."
            ) from None

    def clear(self) -> None:
        with suppress(OSError):
            for path in (self.checkpoint, *self.views.glob("*.npz"), self._terms):
                path.unlink(missing_ok=True)
            self.views.rmdir()

    def _has_work(self) -> bool:
        return self.checkpoint.exists() or any(self.views.glob("*.npz"))
