"""What training asks of a level, or of a set of photographs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from greylight.splats.value import Splats
from greylight.train.splats.config import Config
from greylight.train.splats.views import Progress, View


@dataclass(frozen=True, eq=False)
class Footage:
    taught: list[View]
    held_out: list[View]
    start: Callable[[int], Splats]  # at most so many, which owe nothing to the held-out views
    is_exact: bool = False  # whether those are discs on the true surfaces


class Source(Protocol):
    @property
    def files(self) -> list[Path]:
        """All that it reads."""

    @property
    def settings(self) -> object:
        """All else that changes its footage, as JSON can hold it."""

    def footage(self, config: Config, store: Path, progress: Progress) -> Footage:
        """What is slow to make may be kept in the folder `store`, for a run that resumes."""
