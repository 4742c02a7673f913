"""The editor as the game sees it: a keeper whose level is the draft's, and the threads for that."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from greylight.errors import GreylightError
from greylight.level.choices import Direction
from greylight.level.drafting.draft import Draft
from greylight.level.drafting.history import Version
from greylight.level.drafting.text import data_of
from greylight.level.drafting.trial import look_in
from greylight.level.keeper import Keeper, directed
from greylight.level.look import look_of
from greylight.level.value import Level
from greylight.web.editor.desk import Desk
from greylight.web.editor.findings import MOST_PROBLEMS, out_of_reach
from greylight.web.editor.protocol import Findings
from greylight.web.editor.workshop import Made, Workshop, failure
from greylight.web.lobby import Lobby
from greylight.wording import encodable

POLL_S = 0.2  # of the files; also the most work that a killed host loses
GAME_FIRST_S = 0.05  # before the findings, so that they do not hold up the 3D view
WALK_AFTER_S = 1.5  # without an edit, before the slow search for what is out of reach


class Editor(Keeper):
    """The art panel's choices go into the draft, and to the disk too if all else there is saved."""

    def __init__(self, draft: Draft, tell: Callable[[str], None] = print) -> None:
        self.workshop = Workshop()
        self.desk = Desk(draft, self.workshop)
        self.lobby: Lobby | None = None
        self._tell = tell
        self._lock, self._unsaved, self._filed = threading.Lock(), None, WeakKeyDictionary()
        self._source_changed = False
        self._unwalked: tuple[float, Made, Findings] | None = None

    @property
    def path(self) -> Path:  # type: ignore[override]
        return self.desk.draft.path

    @property
    def made(self) -> bool:  # type: ignore[override]
        return self.desk.draft.made

    @property
    def watched(self) -> tuple[Path, ...]:
        """It watches for itself, since a change on disk may be at odds with the draft."""
        return ()

    def open(self) -> "Editor":
        """Build the first level, and go on building as long as the lobby's game runs."""
        made = self.desk.made()
        if not self.made and made.trial.faults.found:  # a model that cannot be read
            raise GreylightError(made.trial.faults.found[0].text)
        self.level, self.known = made.level, look_of(made.level)
        self.desk.changed.set()
        for work in (self._build, self._watch, self._walk) if self.lobby else ():
            threading.Thread(target=work, args=[self.lobby], daemon=True).start()
        return self

    def close(self) -> None:
        with self.desk.changing() as draft:
            if self._mirror() and draft.dirty:
                self._tell(
                    f"{draft.path} has edits that were not saved. "
                    f"`greylight edit {draft.path}` offers them back."
                )

    def reload(self) -> Level:
        made = self.workshop.make(self.desk.draft.history.now, self.path, again=True)
        if made.trial.faults.found:
            raise GreylightError(made.trial.faults.found[0].text)
        self.level = made.level
        return made.level

    def save(self, direction: Direction) -> Direction:
        with self.desk.changing() as draft, self._lock:
            was_saved = draft.made and not (draft.dirty or draft.conflict)
            text = draft.history.now.text
            text, result = directed(text, draft.path, self.known, direction, look_in)
            draft.history.take(Version(text, data_of(text)), "Art panel")
            self.known = result
            if was_saved and draft.dirty:
                draft.save()
            return result

    def _build(self, lobby: Lobby) -> None:
        desk = self.desk
        while not lobby.stopping.is_set():
            if not desk.changed.wait(POLL_S):
                continue
            desk.changed.clear()
            version, self._unwalked = desk.draft.history.now, None
            again, self._source_changed = self._source_changed, False
            try:
                made = self.workshop.make(version, self.path, again)
                if made.level is not self.level:
                    self.level = made.level
                    lobby.change_level(made.level)
                if not desk.changed.wait(GAME_FIRST_S):
                    findings = self.workshop.findings(made)
                    desk.show(version, findings)
                    self._unwalked = time.monotonic(), made, findings
            except Exception as error:
                desk.show(version, Findings(0, (failure(error),), running=False))

    def _watch(self, lobby: Lobby) -> None:
        seen, told, can_mirror = None, None, True
        while not lobby.stopping.wait(POLL_S):
            with self.desk.changing() as draft:
                before = draft.history.now
                draft.watch()
                if draft.history.now is not before:
                    self.desk.tell(f"{draft.path.name} changed on disk, and was read again.")
                elif draft.conflict and draft.conflict != told:
                    self.desk.tell(draft.conflict)
                told = draft.conflict
            read, now = self.workshop.source_stamps
            if read != now == seen:  # it has been left alone for a moment
                self._source_changed, now = True, None
                self.desk.changed.set()
            seen = now
            can_mirror = self._mirror(quietly=not can_mirror)

    def _mirror(self, quietly: bool = False) -> bool:
        try:
            self.desk.draft.mirror()
        except GreylightError as error:
            if not quietly:
                self._tell(text := f"Unsaved edits will not outlast this run. {error}")
                self.desk.tell(encodable(text))
            return False
        return True

    def _walk(self, lobby: Lobby) -> None:
        walked = None
        while not lobby.stopping.wait(POLL_S):
            job = self._unwalked
            if job and job is not walked and time.monotonic() - job[0] > WALK_AFTER_S:
                _, made, findings = walked = job
                with suppress(GreylightError):
                    if (problems := out_of_reach(made.trial)) and job is self._unwalked:
                        both = (*findings.problems, *problems)[:MOST_PROBLEMS]
                        self.desk.show(made.version, replace(findings, problems=both))
