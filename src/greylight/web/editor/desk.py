"""The one draft that every open page edits, and what each page is to be told of it."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from greylight.errors import GreylightError
from greylight.level.drafting import adopting
from greylight.level.drafting.draft import Draft
from greylight.level.drafting.following import LISTS, names_of
from greylight.level.drafting.history import Version
from greylight.level.home import is_read_only
from greylight.level.value import Entity
from greylight.limits import MAX_EDITOR_PAGES
from greylight.web.editor import edits, protocol
from greylight.web.editor.protocol import Document, Findings, Notice, Refused
from greylight.web.editor.workshop import Made, Workshop
from greylight.wording import encodable

Request = (
    protocol.Edit | protocol.Undo | protocol.Redo | protocol.Save | protocol.Revert
    | protocol.Recover | protocol.Adopt | protocol.Drop
)  # fmt: skip
REMEMBERED_PAGES = 4 * MAX_EDITOR_PAGES  # that have gone, and may come back with a resend
STALE = "The level changed meanwhile, so that edit was not made."


@dataclass(eq=False)
class Page:
    """Only the desk writes to it, replacing values whole. Its connection empties `news`."""

    document: Document
    wake: Callable[[], None]
    oldest_base: int  # an edit made on an older revision may mean another room
    ack: int = 0
    news: deque[Notice | Refused] = field(default_factory=lambda: deque(maxlen=64))


def _gone() -> None:
    """Wakes a page that has no connection."""


class Desk:
    """Any thread may call it."""

    def __init__(self, draft: Draft, workshop: Workshop) -> None:
        self.draft = draft
        self.findings: Findings | None = None
        self.changed = threading.Event()
        """Set whenever there is a new version to build."""
        self._workshop, self._lock = workshop, threading.RLock()
        self._pages: dict[str, Page] = {}
        self._revision, self._version = 1, draft.history.now
        self._found_in: Version | None = None
        self._document = self._described()

    def enter(self, name: str, wake: Callable[[], None]) -> Page:
        with self._lock:
            page = self._pages.pop(name, None) or Page(self._document, _gone, self._revision)
            self._pages[name] = page
            page.wake, replaced = wake, page.wake
            replaced()
            return page

    def leave(self, page: Page, wake: Callable[[], None]) -> None:
        with self._lock:
            page.wake = _gone if page.wake == wake else page.wake
            gone = [name for name, each in self._pages.items() if each.wake is _gone]
            for name in gone[:-REMEMBERED_PAGES]:
                del self._pages[name]

    @contextmanager
    def changing(self, author: Page | None = None) -> Iterator[Draft]:
        """The pages hear of whatever is done inside. The `author` knows of it already."""
        with self._lock:
            try:
                yield self.draft
            finally:
                self._publish(author)

    def obey(self, page: Page, request: Request) -> None:
        with self.changing(page if isinstance(request, protocol.Edit) else None):
            if 0 < request.id <= page.ack:
                return
            page.ack = max(page.ack, request.id)
            try:
                page.news.extend(Notice(encodable(text)) for text in self._done(page, request))
            except GreylightError as error:
                page.news.append(Refused(request.id, encodable(str(error))))
                if isinstance(request, protocol.Edit) and request.base >= page.oldest_base:
                    self._revision += 1  # those that it sent after this one count on it
                    page.oldest_base = self._revision

    def show(self, version: Version, findings: Findings) -> None:
        """Those of an older version have the wrong indices, and newer ones are on their way."""
        with self._lock:
            if version is self._version:
                self._found_in = version
                self.findings = replace(findings, revision=self._revision)
                self._publish(None, is_new=True)

    def tell(self, text: str) -> None:
        with self._lock:
            for page in self._pages.values():
                if page.wake is not _gone:
                    page.news.append(Notice(encodable(text)))
                    page.wake()

    def made(self) -> Made:
        return self._workshop.make(self.draft.history.now, self.draft.path)

    def _done(self, page: Page, request: Request) -> list[str]:
        draft, history = self.draft, self.draft.history
        match request:
            case protocol.Edit(changes=changes):
                if request.base < page.oldest_base:
                    raise GreylightError(STALE)
                return history.edit(
                    lambda text: edits.apply(text, changes, self._imported, self.made),
                    request.label,
                    page,
                    request.merge,
                )
            case protocol.Adopt(names=names) | protocol.Drop(names=names):
                made, is_adopted = self.made(), isinstance(request, protocol.Adopt)
                act = adopting.adopt if is_adopted else adopting.drop
                label = "Adopt" if is_adopted else "Delete"
                return history.edit(lambda t: act(t, names, made.trial, made.level), label, page)
            case protocol.Undo():
                history.undo()
            case protocol.Redo():
                history.redo()
            case protocol.Save():
                draft.save(request.overwrite)
            case protocol.Revert():
                draft.revert()
            case protocol.Recover():
                draft.recover(request.take)
        return []

    @property
    def _imported(self) -> tuple[Entity, ...]:
        last = self._workshop.last
        return last.trial.source.entities if last else ()

    def _publish(self, author: Page | None, is_new: bool = False) -> None:
        if (version := self.draft.history.now) is not self._version:
            self._revision, self._version = self._revision + 1, version
            self.changed.set()
            for page in self._pages.values():
                page.oldest_base = page.oldest_base if page is author else self._revision
        elif self.findings and self._found_in is version:
            self.findings = replace(self.findings, revision=self._revision)
        is_same = not is_new and self._document.data is version.data
        self._document = self._described(self._document.names if is_same else None)
        for page in self._pages.values():
            document = replace(self._document, ack=page.ack)
            if document != page.document:
                page.document = document
            page.wake()

    def _described(self, names: dict[str, list[str]] | None = None) -> Document:
        draft, history = self.draft, self.draft.history
        data, imported = history.now.data, self._imported
        return Document(
            revision=self._revision,
            ack=0,
            data=data,
            names=names or {key: [n.name for n in names_of(data, key, imported)] for key in LISTS},
            dirty=draft.dirty,
            can_undo=bool(history.past),
            can_redo=bool(history.future),
            undo_label=history.past[-1].label if history.past else "",
            redo_label=history.future[-1].label if history.future else "",
            file=encodable(draft.path.name),
            made=draft.made,
            read_only=is_read_only(draft.path),
            conflict=draft.conflict is not None,
            recovery=draft.recovery and encodable(draft.recovery),
        )
