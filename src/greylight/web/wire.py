"""Closing a WebSocket with a reason, and handing a state-only client's to `net.host`."""

import asyncio
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from greylight.web.lobby import Lobby

# Writing to a socket that the other end has just closed raises any of these.
GONE = (WebSocketDisconnect, RuntimeError, OSError)
CLOSE_WAIT_S = 1.0  # one that does not read cannot be told why
MAX_REASON_BYTES = 123  # all that a close frame holds
OPENING_POLL_S = 0.05


class Dismissed(Exception):
    """Its arguments are those of `hang_up`: a close code and a reason."""


async def serve_guest(socket: WebSocket, lobby: Lobby) -> None:
    await socket.accept()
    wire = _Wire(socket)
    while lobby.session is None:
        if lobby.stopping.is_set() or not await wire.idle():
            return
    from greylight.net.host import serve_state
    from greylight.net.table import Table

    assert isinstance(lobby.session, Table)
    lobby.begun.set()
    await serve_state(lobby.session, wire)


async def hang_up(socket: WebSocket, code: int, reason: str) -> None:
    short = reason.encode(errors="replace")[:MAX_REASON_BYTES].decode(errors="ignore")
    with suppress(*GONE):
        await asyncio.wait_for(socket.close(code, short), CLOSE_WAIT_S)


class _Wire:
    """Once the socket has closed, `receive` says so and `send` does nothing."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._greeting: bytes | None = None

    async def idle(self) -> bool:
        """Wait a moment, and say whether it is still open. What follows the greeting is dropped.

        While a message is unread so are the answers to pings, and the server would hang up.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(OPENING_POLL_S):
                if (data := await self._read()) is None:
                    return False
                self._greeting = data if self._greeting is None else self._greeting
            await asyncio.sleep(OPENING_POLL_S)  # a flood is read no faster than this
        return True

    async def receive(self) -> bytes | None:
        greeting, self._greeting = self._greeting, None
        return await self._read() if greeting is None else greeting

    async def _read(self) -> bytes | None:
        with suppress(*GONE):
            if (event := await self._socket.receive())["type"] == "websocket.receive":
                return event.get("bytes") or b""
        return None

    async def send(self, data: bytes) -> None:
        with suppress(*GONE):
            await self._socket.send_bytes(data)

    async def close(self, code: int, reason: str) -> None:
        await hang_up(self._socket, code, reason)
