"""One page's WebSocket, from its `Join` until it goes or is dropped."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from greylight.errors import GreylightError
from greylight.limits import JOIN_BURST, JOINS_A_SECOND, MESSAGE_BURST, MESSAGES_A_SECOND, STALL_S
from greylight.net.racing import until_one_ends
from greylight.web import protocol
from greylight.web.allowance import Allowance
from greylight.web.links import Secrets
from greylight.web.lobby import Lobby, Seat
from greylight.web.outbox import Outbox
from greylight.web.wire import Dismissed, hang_up

STATUS_POLL_S = 0.1  # prompt enough for a progress note
PING_GAP_S = 1.0


class Reception:
    def __init__(self, lobby: Lobby, keys: Secrets, invitation: str, is_shared: bool) -> None:
        self.keys = keys
        self._lobby, self._invitation, self._is_shared = lobby, invitation, is_shared
        self._joins = Allowance(JOINS_A_SECOND, JOIN_BURST)

    async def serve(self, socket: WebSocket) -> None:
        try:
            await self._serve(socket)
        except Dismissed as dismissed:
            await hang_up(socket, *dismissed.args)
        except GreylightError as error:
            await hang_up(socket, protocol.CLOSE_FULL, str(error))
        except TimeoutError:
            await hang_up(socket, protocol.CLOSE_MALFORMED, "The page stopped answering.")

    async def _serve(self, socket: WebSocket) -> None:
        lobby, loop, wake = self._lobby, asyncio.get_running_loop(), asyncio.Event()

        def notify() -> None:
            with suppress(RuntimeError):  # a picture may be finished after the server has closed
                loop.call_soon_threadsafe(wake.set)

        join = await asyncio.wait_for(_receive(socket), STALL_S)
        if not isinstance(join, protocol.Join):
            raise Dismissed(protocol.CLOSE_MALFORMED, "A page must join first.")
        is_host = self.keys.is_host(join.host)
        if not (is_host or self._joins.spend()):
            raise Dismissed(protocol.CLOSE_FULL, "Too many pages are joining at once.")
        seat = lobby.enter(join, Outbox(notify), is_host)
        hosts = is_host and lobby.hosts
        invitation = self._invitation if hosts else None
        hello = protocol.Hello(seat.view, hosts, invitation, self._is_shared, lobby.hosts)
        try:
            await _Page(socket, seat, lobby, wake).run(hello)
        finally:
            lobby.leave(seat)


class _Page:
    def __init__(self, socket: WebSocket, seat: Seat, lobby: Lobby, wake: asyncio.Event) -> None:
        self._socket, self._seat, self._lobby, self._wake = socket, seat, lobby, wake
        self._told: dict[type, object] = {}
        self._pinged_at = -PING_GAP_S
        self._awaits_pong = False
        self._wants_save = asyncio.Event()

    async def run(self, hello: protocol.Hello) -> None:
        await self._say(hello)
        await until_one_ends(self._listen(), self._speak(), self._save())

    async def _listen(self) -> None:
        seat, allowance = self._seat, Allowance(MESSAGES_A_SECOND, MESSAGE_BURST)
        while allowance.spend():
            match message := await _receive(self._socket):
                case protocol.Keys():
                    seat.controls.hold(message.held)
                case protocol.Aim():
                    seat.controls.aim(message.turn, message.pitch)
                case protocol.View():
                    seat.view = message
                case protocol.Shown():
                    tick = seat.outbox.acknowledge(message.number, message.held_ms / 1000)
                    seat.controls.seen_tick = tick or seat.controls.seen_tick
                case protocol.Pong():
                    if self._awaits_pong:
                        seat.outbox.time_round_trip(time.monotonic() - self._pinged_at)
                    self._awaits_pong = False
                case protocol.Video():
                    seat.decodes_video = seat.decodes_video and message.works
                    seat.restarts += 1
                case protocol.Keep():
                    if seat.is_host:
                        self._wants_save.set()
                case protocol.Join():
                    raise Dismissed(protocol.CLOSE_MALFORMED, "A page joins only once.")
                case _:
                    self._lobby.ask(seat, message)
            self._lobby.changed.set()
            await asyncio.sleep(0)  # a backlog here must not keep other pages waiting
        raise Dismissed(protocol.CLOSE_MALFORMED, "The page sent too many messages.")

    async def _speak(self) -> None:
        seat, lobby = self._seat, self._lobby
        while True:
            self._wake.clear()
            await self._update(lobby.status_for(seat))
            if lobby.stopping.is_set() and lobby.failure is None:
                raise Dismissed(protocol.CLOSE_ENDED, "The game has ended.")
            if place := lobby.place(seat):
                if place.lost:
                    raise Dismissed(protocol.CLOSE_REPLACED, "Another page has this player now.")
                await self._update(protocol.Seated(place.name, place.token))
            await self._update(seat.panel)
            await self._update(lobby.scores())
            await self._update(lobby.stats if seat.view.stats else None)
            if not self._awaits_pong and time.monotonic() - self._pinged_at >= PING_GAP_S:
                self._pinged_at, self._awaits_pong = time.monotonic(), True
                await self._say(protocol.Ping())
            while (packet := seat.outbox.take()) is not None:
                async with asyncio.timeout(STALL_S):
                    await self._socket.send_bytes(packet)
            with suppress(TimeoutError):
                async with asyncio.timeout(STATUS_POLL_S):
                    await self._wake.wait()

    async def _save(self) -> None:
        while await self._wants_save.wait():
            self._wants_save.clear()
            try:
                kept = protocol.Kept(await asyncio.to_thread(self._lobby.save))
            except GreylightError as error:
                kept = protocol.Kept(f"Not saved. {error}", failed=True)
            await self._say(kept)

    async def _update(self, message: Any) -> None:
        """Say it, unless it is what was last said of its kind."""
        if message is not None and message != self._told.get(type(message)):
            self._told[type(message)] = message
            await self._say(message)

    async def _say(self, message: Any) -> None:
        async with asyncio.timeout(STALL_S):
            await self._socket.send_text(protocol.encode(message))


async def _receive(socket: WebSocket) -> protocol.FromPage:
    event = await socket.receive()
    if event["type"] != "websocket.receive":
        raise WebSocketDisconnect
    try:
        return protocol.decode(event.get("text") or "")
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        raise Dismissed(protocol.CLOSE_MALFORMED, "That is not a Greylight message.") from None
