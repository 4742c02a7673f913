"""Turns versions of the draft into levels and findings. Any thread may ask, one at a time."""

import secrets
import threading
import traceback
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from greylight.errors import GreylightError
from greylight.level.choices import Direction, is_style_file
from greylight.level.drafting.history import Version
from greylight.level.drafting.topview import TopView
from greylight.level.drafting.trial import Trial, Trials
from greylight.level.levelfile import NO_SOURCE, level_from_text
from greylight.level.look import look_of
from greylight.level.outlines import PlanPoint
from greylight.level.sources import Stamps, stamps_of
from greylight.level.value import Level
from greylight.scene.style import built_in_styles, load_style
from greylight.web.editor import findings
from greylight.web.editor.inspecting import Plan, inspect
from greylight.web.editor.protocol import Backdrop, Findings, Problem

BACKDROP_PATH = "/edit/backdrop.png"
_KEPT_PICTURES = 8
# What the game runs on until there is a level: a yard with walls too high to jump.
_YARD = """
room = [{ outline = [[-24, -24], [24, -24], [24, 24], [-24, 24]], ceiling = 1.25, sky = true }]
entity = [{ kind = "spawn", at = [0, 0, 0] }]
[sun]
"""


@dataclass(frozen=True)
class Made:
    version: Version
    trial: Trial
    level: Level  # for the game: this version's, or else the last good one


class Workshop:
    def __init__(self) -> None:
        self.last: Made | None = None
        self.token = ""
        """In the backdrop's address, since a browser shows no key when it fetches a picture."""
        self._trials = Trials()
        self._stamps: Stamps = {}  # of the style's file and the splats'
        self._yard = level_from_text(_YARD, "")
        self._view: TopView | None = None
        self._viewed: object = None
        self._pictures: dict[tuple[str, float | None], bytes] = {}
        self._lock, self._viewing, self._drawing = (threading.Lock() for _ in range(3))

    @property
    def source_stamps(self) -> tuple[object, object]:
        """Of the source's files, the splats' and the style's, as they were read and as they are."""
        read = self._trials.sources.stamps | self._stamps
        return read, stamps_of(read)

    def make(self, version: Version, path: Path, again: bool = False) -> Made:
        with self._lock:
            if self.last and self.last.version is version and not again:
                return self.last
            if again:
                self._trials.sources.forget_refusal()
            before = stamps_of(self._stamps)
            trial = self._trials.of(version.data, path)
            style = trial.built.level.style or ""
            files = [*trial.built.level.files, *([Path(style)] if is_style_file(style) else [])]
            files += before if trial.faults.found else ()  # one of them may be half written
            self._stamps = {file: before.get(file, now) for file, now in stamps_of(files).items()}
            trial = _styled(trial)
            level = trial.level
            if level is None and self.last and trial.faults.found:
                level = self.last.level
            elif level is None:
                look = Direction() if trial.faults.found else look_of(trial.built.level)
                level = replace(self._yard, name=path.stem, **vars(look))
            self.last = Made(version, trial, level)
            return self.last

    def findings(self, made: Made) -> Findings:
        trial, view = made.trial, self.view(made)
        problems = findings.problems_of(trial, made.version.data)
        problems += inspect(trial, view.solid if view else None)
        url = f"{BACKDROP_PATH}?token={self.token}"
        return Findings(
            revision=0,
            problems=tuple(problems[: findings.MOST_PROBLEMS]),
            others=findings.others_of(trial, made.level),
            backdrop=Backdrop(url, view.bounds, view.heights) if view else None,
            running=not trial.faults.found,
        )

    def view(self, made: Made) -> TopView | None:
        """While the source cannot be read, the last picture of it stays."""
        trial, source = made.trial, made.trial.source
        own = {cloud.id for cloud in trial.built.level.clouds[len(source.clouds) :]}
        scans = [replace(node, visible=True) for node in trial.built.level.nodes if node.id in own]
        key = source, [(node.mesh, node.transform.tobytes()) for node in scans]
        with self._viewing:
            if key != self._viewed and (trial.spec.source is None or source is not NO_SOURCE):
                whole = replace(source, nodes=(*source.nodes, *scans))
                self._view, self._viewed = TopView(whole) if whole.nodes else None, key
                self.token = secrets.token_urlsafe(16)
            return self._view

    def picture(self, below: float | None) -> bytes | None:
        with self._drawing:
            with self._viewing:
                view, key = self._view, (self.token, below)
            if view and key not in self._pictures:
                self._pictures = dict(list(self._pictures.items())[1 - _KEPT_PICTURES :])
                self._pictures[key] = view.png(below)
            return self._pictures.get(key)

    def heights(
        self, made: Made, points: tuple[PlanPoint, ...], below: float | None
    ) -> tuple[float | None, ...]:
        """The file's own rooms come before the source."""
        view, plan = self.view(made), Plan(made.trial.built.cells)
        under = view.floors(np.reshape(points, (-1, 2)), below) if view and points else None
        heights: list[float | None] = []
        for index, point in enumerate(points):
            floors = [cell.floor for cell in plan.near(point, 0) if not cell.is_solid]
            if not floors and under is not None and not np.isnan(under[index]):
                floors = [round(float(under[index]), 3)]
            heights.append(max(floors, default=None))
        return tuple(heights)


def failure(error: Exception) -> Problem:
    """Our own fault must not end a session with unsaved work in it."""
    traceback.print_exception(error)
    text = f"Greylight failed on this level ({type(error).__name__}). The terminal has the details."
    return Problem("error", f"{text} Undo the last edit.")


def _styled(trial: Trial) -> Trial:
    """A level with a style that cannot be read cannot be drawn."""
    try:
        if (style := trial.built.level.style) and style not in built_in_styles():
            load_style(style)
    except GreylightError as error:
        trial.faults.add(f"{trial.places.place('style')}: {error}")
        return replace(trial, level=None)
    return trial
