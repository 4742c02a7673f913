"""The editor's socket, one for each open page, and the picture of an imported model."""

import asyncio
import hmac
import math
import secrets
from contextlib import suppress

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from greylight.errors import GreylightError
from greylight.limits import EDIT_BURST, EDITS_A_SECOND, MAX_EDIT_BYTES, MAX_EDITOR_PAGES, STALL_S
from greylight.net.racing import until_one_ends
from greylight.web.allowance import Allowance
from greylight.web.editor import protocol
from greylight.web.editor.desk import Page
from greylight.web.editor.editor import Editor
from greylight.web.editor.vocabulary import vocabulary
from greylight.web.editor.workshop import BACKDROP_PATH
from greylight.web.links import Secrets
from greylight.web.lobby import Lobby
from greylight.web.protocol import CLOSE_ENDED, CLOSE_FULL, CLOSE_MALFORMED, CLOSE_REPLACED
from greylight.web.wire import GONE, Dismissed, hang_up
from greylight.wording import encodable

PLAYERS_GAP_S = 0.1


def editor_routes(editor: Editor, lobby: Lobby, keys: Secrets) -> list[BaseRoute]:
    """A `Gate` must stand before them."""
    editor.lobby = lobby
    connections: set[_Connection] = set()

    async def serve(socket: WebSocket) -> None:
        hello = await asyncio.wait_for(_receive(socket, protocol.PART_BYTES - 1), STALL_S)
        if not (isinstance(hello, protocol.Hello) and keys.is_host(hello.host)):
            raise Dismissed(protocol.CLOSE_NOT_HOST, "Only the host's link can edit.")
        if len(connections) >= MAX_EDITOR_PAGES:
            raise Dismissed(CLOSE_FULL, f"{MAX_EDITOR_PAGES} editors are open. Close one.")
        connections.add(connection := _Connection(socket, editor, lobby))
        try:
            await connection.run(hello.page or secrets.token_hex())
        finally:
            connections.remove(connection)

    async def edit(socket: WebSocket) -> None:
        with suppress(*GONE):
            await socket.accept()
            try:
                await serve(socket)
            except Dismissed as dismissed:
                await hang_up(socket, *dismissed.args)
            except TimeoutError:
                await hang_up(socket, CLOSE_MALFORMED, "The page stopped answering.")

    async def backdrop(request: Request) -> Response:
        token, shown = editor.workshop.token, request.query_params.get("token", "")
        if not (token and hmac.compare_digest(shown.encode(errors="replace"), token.encode())):
            return Response(status_code=404)
        try:
            below = float(request.query_params.get("below", "inf"))
        except ValueError:
            return Response(status_code=400)
        cut = below if math.isfinite(below) else None
        png = await asyncio.to_thread(editor.workshop.picture, cut)
        return Response(png, media_type="image/png") if png else Response(status_code=404)

    return [WebSocketRoute("/edit/socket", edit), Route(BACKDROP_PATH, backdrop)]


class _Connection:
    def __init__(self, socket: WebSocket, editor: Editor, lobby: Lobby) -> None:
        self._socket, self._editor, self._lobby = socket, editor, lobby
        self._loop, self._woken = asyncio.get_running_loop(), asyncio.Event()

    async def run(self, name: str) -> None:
        await self._say(await asyncio.to_thread(vocabulary))
        page = await asyncio.to_thread(self._editor.desk.enter, name, self._wake)
        try:
            await until_one_ends(self._listen(page), self._speak(page))
        finally:
            await asyncio.to_thread(self._editor.desk.leave, page, self._wake)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # the server has closed
            self._loop.call_soon_threadsafe(self._woken.set)

    async def _listen(self, page: Page) -> None:
        desk, allowance = self._editor.desk, Allowance(EDITS_A_SECOND, EDIT_BURST)
        while True:
            while not allowance.spend():  # to drop the page would lose the designer's edits
                await asyncio.sleep(1 / EDITS_A_SECOND)
            match message := await _receive(self._socket, MAX_EDIT_BYTES):
                case protocol.Hello():
                    raise Dismissed(CLOSE_MALFORMED, "A page says hello only once.")
                case protocol.Probe():
                    heights = await asyncio.to_thread(self._heights, message.points, message.below)
                    await self._say(protocol.Heights(message.id, heights))
                case protocol.Put():
                    try:
                        await asyncio.to_thread(self._put, message)
                    except GreylightError as error:
                        await self._say(protocol.Notice(encodable(str(error))))
                case _:
                    await asyncio.to_thread(desk.obey, page, message)

    async def _speak(self, page: Page) -> None:
        told: dict[type, object] = {}
        while not self._lobby.stopping.is_set():
            self._woken.clear()
            if page.wake != self._wake:
                raise Dismissed(CLOSE_REPLACED, "This page has connected again.")
            # In this order, so that findings follow their document, and a refusal precedes it.
            findings, document = self._editor.desk.findings, page.document
            while page.news:
                await self._say(page.news.popleft())
            is_current = findings and findings.revision <= document.revision
            for message in (document, findings if is_current else None, self._players()):
                if message is not None and message != told.get(type(message)):
                    told[type(message)] = message
                    await self._say(message)
            with suppress(TimeoutError):
                async with asyncio.timeout(PLAYERS_GAP_S):
                    await self._woken.wait()
        raise Dismissed(CLOSE_ENDED, "The editor has stopped.")

    def _heights(
        self, points: tuple[tuple[float, float], ...], below: float | None
    ) -> tuple[float | None, ...]:
        return self._editor.workshop.heights(self._editor.desk.made(), points, below)

    def _host_name(self) -> str | None:
        """The newest of the host's pages that has a player: that is the one beside the map."""
        return next((s.name for s in reversed(self._lobby.seats) if s.is_host and s.place), None)

    def _put(self, put: protocol.Put) -> None:
        x, z, name = put.at[0], put.at[-1], self._host_name()
        y = put.at[1] if len(put.at) == 3 else self._heights(((x, z),), None)[0]
        if name is None or y is None:
            raise GreylightError("There is no floor there." if name else "You have no player yet.")
        self._lobby.put(name, (x, y, z), put.yaw)

    def _players(self) -> protocol.Players:
        host = self._host_name()
        return protocol.Players(
            tuple(
                protocol.Player(pose.name, pose.position, pose.yaw, pose.color, pose.name == host)
                for pose in self._lobby.moment.snapshot.players
            )
        )

    async def _say(self, message: protocol.ToPage) -> None:
        async with asyncio.timeout(STALL_S):
            await self._socket.send_text(protocol.encode(message))


async def _receive(socket: WebSocket, most_bytes: int) -> protocol.FromPage:
    data = bytearray()
    while True:
        event = await socket.receive()
        if event["type"] != "websocket.receive":
            raise WebSocketDisconnect
        data += (part := event.get("bytes") or b"")
        if len(data) > most_bytes:
            raise Dismissed(CLOSE_MALFORMED, f"That edit is over {MAX_EDIT_BYTES >> 20} MB.")
        if len(part) != protocol.PART_BYTES:
            break
    try:
        return protocol.decode(event.get("text") or bytes(data))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        raise Dismissed(CLOSE_MALFORMED, "That is not a message of the editor's.") from None
