"""Caps the connections, which uvicorn counts only once they have sent a whole request."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from greylight.limits import MAX_CONNECTIONS

ROUNDS_S = 2.0  # a closing connection has between one and two of these to take its last bytes


class Doorman:
    """One for each server. All of it runs on the web thread."""

    def __init__(self) -> None:
        self._open: dict[asyncio.Transport, bool] = {}  # oldest first: was it closing last round?
        self._is_on_rounds = False

    def protocol(self) -> type[asyncio.Protocol]:
        """For uvicorn's `http` setting."""
        admit = self._admit

        class Admitted(H11Protocol):
            def connection_made(self, transport: Any) -> None:
                super().connection_made(transport)
                admit(transport)

        return Admitted

    def _admit(self, transport: asyncio.Transport) -> None:
        """When full, the oldest that is no WebSocket goes: idlers cannot keep a player out."""
        self._open[transport] = False
        if len(self._open) > MAX_CONNECTIONS:
            spare = (t for t in self._open if t.is_closing() or _is_http(t))
            self._drop(next(spare, transport))
        if not self._is_on_rounds:
            self._make_rounds()

    def _make_rounds(self) -> None:
        """Closing waits for the other end to read, which a stalled one never does."""
        for transport, was_closing in list(self._open.items()):
            if was_closing:
                self._drop(transport)
            else:
                self._open[transport] = transport.is_closing()
        self._is_on_rounds = bool(self._open)
        if self._is_on_rounds:
            asyncio.get_running_loop().call_later(ROUNDS_S, self._make_rounds)

    def _drop(self, transport: asyncio.Transport) -> None:
        del self._open[transport]
        if not transport.is_closing() or transport.get_write_buffer_size():
            transport.abort()


def _is_http(transport: asyncio.Transport) -> bool:
    return isinstance(transport.get_protocol(), H11Protocol)
