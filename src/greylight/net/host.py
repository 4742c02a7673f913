"""Serves state-only clients over WebSockets, on the web server's event loop."""

import asyncio
from contextlib import suppress
from time import monotonic
from weakref import WeakKeyDictionary

from greylight.errors import GreylightError
from greylight.net.client import Client
from greylight.net.protocol import Dropped, Why
from greylight.net.racing import until_one_ends
from greylight.net.session import Wire
from greylight.net.table import Table

HELLO_S = 5.0
_CLOSE_S = 1.0  # a stalled client cannot be told why
_WATCH_S = 0.5


class _Bell:
    """Wakes every writer of one loop at the cost of one call from the tick's thread."""

    def __init__(self) -> None:
        self.writers: set[asyncio.Event] = set()
        self._loop: asyncio.AbstractEventLoop | None = None

    def add(self, writer: asyncio.Event) -> None:
        self.writers.add(writer)
        self._loop = asyncio.get_running_loop()

    def remove(self, writer: asyncio.Event) -> None:
        self.writers.discard(writer)
        if not self.writers:
            self._loop = None  # or the bell would keep its own key alive

    def ring(self) -> None:
        if loop := self._loop:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        for writer in self.writers:
            writer.set()


_BELLS: WeakKeyDictionary[asyncio.AbstractEventLoop, _Bell] = WeakKeyDictionary()


async def serve_state(table: Table, wire: Wire) -> None:
    """Until the client leaves, or is dropped with a reason."""
    bell, due = _BELLS.setdefault(asyncio.get_running_loop(), _Bell()), asyncio.Event()
    client = None
    try:
        try:
            hello = await asyncio.wait_for(wire.receive(), HELLO_S)
        except TimeoutError:
            raise Dropped(Why.STALLED, "there was no greeting") from None
        if hello is None:
            return
        client = Client(table, hello, monotonic(), bell.ring)
        bell.add(due)
        try:
            await _converse(table, client, wire, due)
        finally:
            bell.remove(due)
            client.close()
    except Dropped as dropped:
        if client is not None and dropped.why != Why.REPLACED:
            table.warn(f"Dropped {client.place.name}: {dropped.reason}.")
        with suppress(Exception):  # the socket may be in any state
            await asyncio.wait_for(wire.close(dropped.why.value, dropped.reason), _CLOSE_S)


async def _converse(table: Table, client: Client, wire: Wire, due: asyncio.Event) -> None:
    """Reading, writing and the watch are apart, so that a full socket holds up only the writer."""
    outdated = asyncio.Event()

    async def read() -> None:
        while (data := await wire.receive()) is not None:
            client.hear(data, monotonic())
            if client.owed or client.lacks(table.showing):
                due.set()

    async def write() -> None:
        while True:
            due.clear()
            while (data := client.say(monotonic())) is not None:
                try:
                    await wire.send(data)
                except Exception:  # each server has its own for a closed socket
                    return
                if client.owed:
                    await asyncio.sleep(0)  # the others' updates go between the pieces
            if client.lacks(table.showing):
                outdated.set()
            await due.wait()

    async def watch() -> None:
        while True:
            await asyncio.sleep(_WATCH_S)
            client.check(monotonic())
            due.set()

    async def follow() -> None:
        while await outdated.wait():
            try:
                client.offer(await asyncio.to_thread(table.feed.cargo, table.showing, client.cargo))
            except GreylightError as error:
                table.warn(str(error))
                raise Dropped(Why.UNSENDABLE, "the level cannot be sent") from None
            outdated.clear()
            due.set()

    await until_one_ends(read(), write(), watch(), follow())
