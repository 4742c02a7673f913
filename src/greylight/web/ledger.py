"""The level's look as the art panel has it: shown, kept in the level file, and open to undoing."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from greylight.errors import GreylightError
from greylight.level.choices import Direction
from greylight.level.keeper import Keeper
from greylight.level.look import look_of, with_look
from greylight.level.value import Level
from greylight.scene.style import DEFAULT_STYLE, built_in_styles, style_name

if TYPE_CHECKING:
    from greylight.looks.renderer import Renderer
    from greylight.web.watcher import Watcher

UNDO_STEPS = 200
ECHO_S = 1.5  # by then, a level that has the panel's last change has been built


class Ledger:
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
        self.renderer, self.keeper, self._tell, self._share = renderer, keeper, tell, share
        self.level = level = level or keeper.level
        self._watcher, self._has_own_style = watcher, style is not None
        style = style_name(style or level.style or DEFAULT_STYLE)
        self.now = Direction(style, level.strength, level.choices)
        self._kept = self.now  # differs only while the slider is held
        # `--style` and the default only stand in for the file's style. A new file takes them on.
        self._filed_as: dict[str | None, str | None] = {style: level.style} if keeper.made else {}
        self.styles = tuple(
            dict.fromkeys([*built_in_styles(), style_name(level.style or style), style])
        )
        self._history: deque[Direction] = deque(maxlen=UNDO_STEPS)
        self.unsaved: str | None = None
        self._saved_at, self._is_late = -math.inf, False
        self.revision = 0
        """Goes up whenever the level's look changes."""

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    @contextmanager
    def sharing(self) -> Iterator[None]:
        """Guests hear of what is kept in the block."""
        kept = self._kept
        yield
        if self._kept != kept:
            self._share(self._kept)

    def relevel(self, level: Level) -> None:
        """Show an edited level, with its choices. If that raises, nothing has changed.

        One that comes just after a change in the panel was most likely built before it. Its
        choices then wait, and are shown only if no newer level comes.
        """
        is_late = time.monotonic() < self._saved_at + ECHO_S and look_of(level) != self.keeper.known
        direction = self.now if is_late else self._direction_of(level)
        self.renderer.relevel(with_look(level, direction))
        if self._has_own_style:
            self.renderer.direct(str(direction.style), direction.strength, direction.choices)
        self.level, self.now, self._is_late = level, direction, is_late
        self.revision += 1
        if self._watcher:
            self._watcher.doubt()
        if is_late:
            self._share(self._kept)
        else:
            self._follow(level)

    def catch_up(self) -> bool:
        """Show the choices that were waiting, if it is time. Returns whether it was."""
        if not self._is_late or time.monotonic() < self._saved_at + ECHO_S:
            return False
        self._is_late = False
        with suppress(GreylightError):
            self.show(self._direction_of(self.level))
            self._follow(self.level)
        return True

    def show(self, direction: Direction) -> None:
        direction = replace(direction, style=direction.style or DEFAULT_STYLE)
        if direction != self.now:
            self.renderer.direct(str(direction.style), direction.strength, direction.choices)
            self.now = direction
            self.revision += 1

    def change(self, direction: Direction) -> None:
        self.show(direction)
        if self.now != self._kept:
            self._history.append(self._kept)
            self.save()

    def restyle(self, style: str) -> None:
        if style not in self.styles:
            raise GreylightError("There is no such style here. Reload the page.")
        self._filed_as.pop(style, None)
        if style == self.now.style:
            self.save()
        else:
            self.change(replace(self.now, style=style))

    def undo(self) -> None:
        if self._history:
            self.show(self._history.pop())
            self.save()

    def save(self) -> None:
        keeper, was_made, self._kept = self.keeper, self.keeper.made, self.now
        self._saved_at, self._is_late = time.monotonic(), False
        ours = replace(self.now, style=self._filed_as.get(self.now.style, self.now.style))
        try:
            with self._watcher.writing() if self._watcher else nullcontext():
                merged = keeper.save(ours)
        except GreylightError as error:
            if self.unsaved != str(error):
                self._tell(f"Choices show, but are not saved. {error}")
            self.unsaved = str(error)
            return
        self.unsaved = None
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
            self.show(merged if restyled else replace(merged, style=self.now.style))
        except GreylightError:
            self.keeper.known = ours  # or the next save would take them for our deletions
            raise
        if restyled:
            self._filed_as = {self.now.style: merged.style}
        self._kept = self.now
        self.styles = tuple(dict.fromkeys([*self.styles, str(self.now.style)]))

    def _direction_of(self, level: Level) -> Direction:
        restyled = level.style != self.keeper.known.style
        style = style_name(level.style or DEFAULT_STYLE) if restyled else self.now.style
        return Direction(style, level.strength, level.choices)

    def _follow(self, level: Level) -> None:
        """The level's choices are shown, and are from now on those that a save starts from."""
        style = str(self.now.style)
        if level.style != self.keeper.known.style:
            self._filed_as = {style: level.style}
        self.keeper.follow(level)
        if self.now != self._kept:  # undoing must not take back what was changed outside
            self._history.clear()
        self._kept, self.styles = self.now, tuple(dict.fromkeys([*self.styles, style]))
        self._share(look_of(level) if style == (level.style or DEFAULT_STYLE) else self.now)
