"""Stands in for the `Director` in a joined game, where the host chooses the look."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from greylight.errors import GreylightError
from greylight.level.look import look_of, with_look
from greylight.level.value import Level
from greylight.net.session import Session
from greylight.scene.style import DEFAULT_STYLE

if TYPE_CHECKING:
    from greylight.looks.renderer import Renderer


class Follower:
    def __init__(
        self,
        renderer: "Renderer",
        session: Session,
        level: Level,
        style: str | None,
        warn: Callable[[str], None],
    ) -> None:
        """The renderer was made for `level`. `style` stays, whichever the host chooses."""
        self._renderer, self._session, self._style, self._warn = renderer, session, style, warn
        self._look = look_of(level)
        self.revision = 0

    def relevel(self, level: Level) -> None:
        """Raises `GreylightError`, and changes nothing, if the style cannot be read."""
        look = look_of(self._session.level)
        self._renderer.relevel(with_look(level, look))
        self._look, self.revision = look, self.revision + 1

    def follow(self) -> None:
        if (look := look_of(self._session.level)) == self._look:
            return
        self._look = look
        self.revision += 1
        try:
            style = self._style or look.style or DEFAULT_STYLE
            self._renderer.direct(style, look.strength, look.choices)
        except GreylightError as error:
            self._warn(f"The host's new look cannot be shown. {error}")
