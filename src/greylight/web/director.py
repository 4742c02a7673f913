"""Carries out the art panel's requests, on the render thread, and keeps what they change."""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from greylight.errors import GreylightError
from greylight.level.choices import Direction, is_style_file
from greylight.level.keeper import Keeper
from greylight.level.look import look_of, with_look
from greylight.level.value import Level
from greylight.materials.prompt import parse_prompt
from greylight.scene.frame import Frame
from greylight.scene.style import DEFAULT_STYLE, built_in_styles, style_name
from greylight.web import picking, protocol
from greylight.web.edits import Choices, Editor
from greylight.web.lobby import Request, Seat
from greylight.web.outline import Marked
from greylight.web.uploads import Upload

if TYPE_CHECKING:
    from greylight.looks.renderer import Renderer
    from greylight.web.watcher import Watcher

UNDO_STEPS = 200
ECHO_S = 1.5  # by then, a level that has the panel's last change has been built


@dataclass
class _Desk:
    """One page's side of the panel."""

    pixel: tuple[Frame, int, int] | None = None  # the click, asked again after every change
    scope: protocol.Scope = "object"
    marked: Marked | None = None
    problem: str | None = None


class Director:
    def __init__(
        self,
        renderer: "Renderer",
        keeper: Keeper,
        style: str | None,
        tell: Callable[[str], None],
        share: Callable[[Direction], None] = lambda direction: None,
        level: Level | None = None,
        watcher: "Watcher | None" = None,
    ) -> None:
        """`style` is the one that the renderer was given, if not the level's.

        `level` is the one that it was made for, if the keeper may have a newer one by now.
        `share` hears of each change that is kept, for guests who draw for themselves.
        """
        self._renderer, self._keeper, self._tell, self._share = renderer, keeper, tell, share
        self._level = level = level or keeper.level
        self._watcher, self._has_own_style = watcher, style is not None
        style = style_name(style or level.style or DEFAULT_STYLE)
        self._now = Direction(style, level.strength, level.choices)
        self._kept = self._now  # differs only while the slider is held
        # `--style` and the default only stand in for the file's style. A new file takes them on.
        self._filed_as: dict[str | None, str | None] = {style: level.style} if keeper.made else {}
        self._styles = tuple(
            dict.fromkeys([*built_in_styles(), style_name(level.style or style), style])
        )
        self._history: deque[Direction] = deque(maxlen=UNDO_STEPS)
        self._desks: dict[Seat, _Desk] = {}
        self._unsaved: str | None = None
        self._saved_at, self._is_late = -math.inf, False
        self.revision = 0
        """Goes up whenever the level's look changes."""

    def obey(self, seat: Seat, request: Request, draw: Callable[[], Frame]) -> None:
        """`draw` gives the seat's present view."""
        desk = self._desks.setdefault(seat, _Desk())
        desk.problem, revision = None, self.revision
        kept = self._kept
        try:
            match request:
                case protocol.Pick(at=None):
                    desk.pixel = None
                case protocol.Pick(at=(across, down)):
                    frame = draw()
                    height, width = frame.ids.shape
                    desk.pixel = frame, round(across * (width - 1)), round(down * (height - 1))
                    desk.problem = picking.why_unpicked(self._level, *desk.pixel)
                case protocol.Reach():
                    desk.scope = request.scope
                case protocol.Restyle():
                    self._restyle(request.style)
                case protocol.Strength(held=True):
                    self._show(replace(self._now, strength=request.strength))
                case protocol.Strength():
                    self._change(replace(self._now, strength=request.strength))
                case protocol.Save():
                    self._save()
                case protocol.Undo():
                    self._undo()
                case _:
                    self._change(replace(self._now, choices=self._edited(desk, request)))
        except GreylightError as error:
            desk.problem = str(error)
        if self._kept != kept:
            self._share(self._kept)
        if isinstance(request, protocol.Pick | protocol.Reach):
            desk.marked = self._marked(desk)
        elif self.revision != revision:  # the line would be in the way of judging the change
            desk.marked = None

    def relevel(self, level: Level) -> None:
        """Show an edited level, with its choices. If that raises, nothing has changed.

        One that comes just after a change in the panel was most likely built before it. Its
        choices then wait, and are shown only if no newer level comes.
        """
        is_late = (
            time.monotonic() < self._saved_at + ECHO_S and look_of(level) != self._keeper.known
        )
        direction = self._now if is_late else self._direction_of(level)
        picked = {seat: self._picked_name(desk) for seat, desk in self._desks.items()}
        self._renderer.relevel(with_look(level, direction))
        if self._has_own_style:
            self._renderer.direct(str(direction.style), direction.strength, direction.choices)
        self._level, self._now, self._is_late = level, direction, is_late
        self.revision += 1
        if self._watcher:
            self._watcher.doubt()
        if is_late:
            self._share(self._kept)
        else:
            self._follow(level)
        for seat, desk in self._desks.items():
            if self._picked_name(desk) != picked[seat]:  # its id is another thing's now
                desk.pixel = None
            desk.marked, seat.panel = desk.marked and self._marked(desk), None

    def _direction_of(self, level: Level) -> Direction:
        restyled = level.style != self._keeper.known.style
        style = style_name(level.style or DEFAULT_STYLE) if restyled else self._now.style
        return Direction(style, level.strength, level.choices)

    def _follow(self, level: Level) -> None:
        """The level's choices are shown, and are from now on those that a save starts from."""
        style = str(self._now.style)
        if level.style != self._keeper.known.style:
            self._filed_as = {style: level.style}
        self._keeper.follow(level)
        if self._now != self._kept:  # undoing must not take back what was changed outside
            self._history.clear()
        self._kept, self._styles = self._now, tuple(dict.fromkeys([*self._styles, style]))
        self._share(look_of(level) if style == (level.style or DEFAULT_STYLE) else self._now)

    def _picked_name(self, desk: _Desk) -> str | None:
        return editor.worn.node if (editor := self._editor(desk)) else None

    def marked(self, seat: Seat) -> Marked | None:
        return self._desks[seat].marked if seat in self._desks else None

    def publish(self, seats: tuple[Seat, ...], changed: bool) -> None:
        """Give each of the host's pages its panel, if that may have changed."""
        if self._is_late and time.monotonic() >= self._saved_at + ECHO_S:
            self._is_late, changed = False, True
            with suppress(GreylightError):
                self._show(self._direction_of(self._level))
                self._follow(self._level)
        making = self._renderer.making
        self._desks = {seat: self._desks.get(seat, _Desk()) for seat in seats if seat.is_host}
        for seat, desk in self._desks.items():
            if changed or seat.panel is None or seat.panel.making != making:
                seat.panel = self._panel(desk, making)

    def _edited(self, desk: _Desk, request: Request) -> Choices:
        editor = self._editor(desk)
        if editor is None:
            raise GreylightError("Click a surface first.")
        worn = editor.worn
        if fixed := picking.why_fixed(worn, self._level):
            raise GreylightError(fixed)
        match request:
            case protocol.Lock(locked=False):
                return editor.unlock()
            case _ if worn.locked:
                raise GreylightError("It is locked. Unlock it to change it.")
            case protocol.Wear():
                parse_prompt(request.prompt)
                return editor.wear(prompt=" ".join(request.prompt.split()))
            case Upload():
                return editor.wear(texture=request.store(self._keeper.path))
            case protocol.Reset():
                return editor.reset()
            case protocol.Lock() if worn.prompt or worn.texture:
                return editor.lock()
            case protocol.Reroll() if worn.prompt:
                return editor.reroll()
        raise GreylightError("It wears no generated material. Type a prompt first.")

    def _show(self, direction: Direction) -> None:
        direction = replace(direction, style=direction.style or DEFAULT_STYLE)
        if direction != self._now:
            self._renderer.direct(str(direction.style), direction.strength, direction.choices)
            self._now = direction
            self.revision += 1

    def _change(self, direction: Direction) -> None:
        self._show(direction)
        if self._now != self._kept:
            self._history.append(self._kept)
            self._save()

    def _restyle(self, style: str) -> None:
        if style not in self._styles:
            raise GreylightError("There is no such style here. Reload the page.")
        self._filed_as.pop(style, None)
        if style == self._now.style:
            self._save()
        else:
            self._change(replace(self._now, style=style))

    def _undo(self) -> None:
        if self._history:
            self._show(self._history.pop())
            self._save()

    def _save(self) -> None:
        keeper, was_made, self._kept = self._keeper, self._keeper.made, self._now
        self._saved_at, self._is_late = time.monotonic(), False
        ours = replace(self._now, style=self._filed_as.get(self._now.style, self._now.style))
        try:
            with self._watcher.writing() if self._watcher else nullcontext():
                merged = keeper.save(ours)
        except GreylightError as error:
            if self._unsaved != str(error):
                self._tell(f"Choices show, but are not saved. {error}")
            self._unsaved = str(error)
            return
        self._unsaved = None
        if keeper.made and not was_made:
            self._tell(
                f"Choices are saved in the new level file {keeper.path}: play or render that."
            )
        if merged != ours:
            self._adopt(merged, ours)

    def _adopt(self, merged: Direction, ours: Direction) -> None:
        """Show edits that were made to the file outside, which undoing must not take back."""
        self._history.clear()
        restyled = merged.style != ours.style
        try:
            self._show(merged if restyled else replace(merged, style=self._now.style))
        except GreylightError:
            self._keeper.known = ours  # or the next save would take them for our deletions
            raise
        if restyled:
            self._filed_as = {self._now.style: merged.style}
        self._kept = self._now
        self._styles = tuple(dict.fromkeys([*self._styles, str(self._now.style)]))

    def _editor(self, desk: _Desk) -> Editor | None:
        worn = self._renderer.worn_at(*desk.pixel) if desk.pixel else None
        return Editor(self._now.choices, str(self._now.style), worn, desk.scope) if worn else None

    def _marked(self, desk: _Desk) -> Marked | None:
        return picking.marked(editor, self._level) if (editor := self._editor(desk)) else None

    def _panel(self, desk: _Desk, making: int) -> protocol.Panel:
        editor = self._editor(desk)
        titles = [Path(name).name if is_style_file(name) else name for name in self._styles]
        return protocol.Panel(
            styles=dict(zip(self._styles, titles, strict=True)),
            style=str(self._now.style),
            strength=self._renderer.strength,
            strength_is_chosen=self._now.strength is not None,
            making=making,
            can_undo=bool(self._history),
            file=self._keeper.path.name,
            file_is_made=self._keeper.made,
            unsaved=self._unsaved,
            problem=desk.problem,
            scope=desk.scope,
            picked=picking.picked(editor, self._level) if editor else None,
        )
