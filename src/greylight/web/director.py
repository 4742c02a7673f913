"""Carries out the art panel's requests, on the render thread, and fills in each host's panel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from greylight.errors import GreylightError
from greylight.level.choices import is_style_file
from greylight.level.value import Level
from greylight.materials.prompt import parse_prompt
from greylight.scene.frame import Frame
from greylight.web import picking, protocol
from greylight.web.edits import Choices, Editor
from greylight.web.ledger import Ledger
from greylight.web.lobby import Request, Seat
from greylight.web.outline import Marked
from greylight.web.uploads import Upload


@dataclass
class _Desk:
    """One page's side of the panel."""

    pixel: tuple[Frame, int, int] | None = None  # the click, asked again after every change
    scope: protocol.Scope = "object"
    marked: Marked | None = None
    problem: str | None = None


class Director:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._renderer = ledger, ledger.renderer
        self._desks: dict[Seat, _Desk] = {}

    @property
    def revision(self) -> int:
        return self._ledger.revision

    def obey(self, seat: Seat, request: Request, draw: Callable[[], Frame]) -> None:
        """`draw` gives the seat's present view."""
        desk = self._desks.setdefault(seat, _Desk())
        desk.problem, revision = None, self.revision
        with self._ledger.sharing():
            try:
                self._carry_out(desk, request, draw)
            except GreylightError as error:
                desk.problem = str(error)
        if isinstance(request, protocol.Pick | protocol.Reach):
            desk.marked = self._marked(desk)
        elif self.revision != revision:  # the line would be in the way of judging the change
            desk.marked = None

    def _carry_out(self, desk: _Desk, request: Request, draw: Callable[[], Frame]) -> None:
        ledger = self._ledger
        match request:
            case protocol.Pick(at=None):
                desk.pixel = None
            case protocol.Pick(at=(across, down)):
                frame = draw()
                height, width = frame.ids.shape
                desk.pixel = frame, round(across * (width - 1)), round(down * (height - 1))
                desk.problem = picking.why_unpicked(ledger.level, *desk.pixel)
            case protocol.Reach():
                desk.scope = request.scope
            case protocol.Restyle():
                ledger.restyle(request.style)
            case protocol.Strength(held=True):
                ledger.show(replace(ledger.now, strength=request.strength))
            case protocol.Strength():
                ledger.change(replace(ledger.now, strength=request.strength))
            case protocol.Save():
                ledger.save()
            case protocol.Undo():
                ledger.undo()
            case _:
                ledger.change(replace(ledger.now, choices=self._edited(desk, request)))

    def relevel(self, level: Level) -> None:
        """As `Ledger.relevel`."""
        picked = {seat: self._picked_name(desk) for seat, desk in self._desks.items()}
        self._ledger.relevel(level)
        for seat, desk in self._desks.items():
            if self._picked_name(desk) != picked[seat]:  # its id is another thing's now
                desk.pixel = None
            desk.marked, seat.panel = desk.marked and self._marked(desk), None

    def _picked_name(self, desk: _Desk) -> str | None:
        return editor.worn.node if (editor := self._editor(desk)) else None

    def marked(self, seat: Seat) -> Marked | None:
        return self._desks[seat].marked if seat in self._desks else None

    def publish(self, seats: tuple[Seat, ...], changed: bool) -> None:
        """Give each of the host's pages its panel, if that may have changed."""
        changed |= self._ledger.catch_up()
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
        if fixed := picking.why_fixed(worn, self._ledger.level):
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
                return editor.wear(texture=request.store(self._ledger.keeper.path))
            case protocol.Reset():
                return editor.reset()
            case protocol.Lock() if worn.prompt or worn.texture:
                return editor.lock()
            case protocol.Reroll() if worn.prompt:
                return editor.reroll()
        raise GreylightError("It wears no generated material. Type a prompt first.")

    def _editor(self, desk: _Desk) -> Editor | None:
        worn = self._renderer.worn_at(*desk.pixel) if desk.pixel else None
        return (
            Editor(self._ledger.now.choices, str(self._ledger.now.style), worn, desk.scope)
            if worn
            else None
        )

    def _marked(self, desk: _Desk) -> Marked | None:
        return (
            picking.marked(editor, self._ledger.level) if (editor := self._editor(desk)) else None
        )

    def _panel(self, desk: _Desk, making: int) -> protocol.Panel:
        ledger, editor = self._ledger, self._editor(desk)
        titles = [Path(name).name if is_style_file(name) else name for name in ledger.styles]
        return protocol.Panel(
            styles=dict(zip(ledger.styles, titles, strict=True)),
            style=str(ledger.now.style),
            strength=self._renderer.strength,
            strength_is_chosen=ledger.now.strength is not None,
            making=making,
            can_undo=ledger.can_undo,
            file=ledger.keeper.path.name,
            file_is_made=ledger.keeper.made,
            unsaved=ledger.unsaved,
            problem=desk.problem,
            scope=desk.scope,
            picked=picking.picked(editor, ledger.level) if editor else None,
        )
