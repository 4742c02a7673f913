"""The routes: the page's files, a WebSocket for each player, and the art panel's textures."""

import asyncio
import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from greylight.errors import GreylightError
from greylight.limits import MAX_UPLOAD_BYTES
from greylight.web.lobby import Lobby
from greylight.web.page import Reception
from greylight.web.uploads import Upload
from greylight.web.wire import GONE, serve_guest

STATIC = Path(__file__).with_name("static")
HOST_HEADER = "Greylight-Host"

# Some Windows registries call scripts plain text, and browsers then refuse them as modules.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")
mimetypes.add_type("image/svg+xml", ".svg")


def make_app(lobby: Lobby, reception: Reception, extra: Sequence[BaseRoute] = ()) -> Starlette:
    """A `Gate` must stand before it. The `extra` routes are tried first."""

    async def play(socket: WebSocket) -> None:
        with suppress(*GONE):
            await socket.accept()
            await reception.serve(socket)

    async def state(socket: WebSocket) -> None:
        with suppress(*GONE):
            await serve_guest(socket, lobby)

    async def nothing(socket: WebSocket) -> None:
        await socket.close()

    async def check(request: Request) -> Response:
        """A browser does not say why a WebSocket was refused, so the page asks here."""
        return Response(status_code=204)

    async def texture(request: Request) -> Response:
        player = request.query_params.get("player")
        seat = next((seat for seat in lobby.seats if seat.is_host and seat.name == player), None)
        if not (seat and lobby.hosts and reception.keys.is_host(request.headers.get(HOST_HEADER))):
            return PlainTextResponse("Only the host can do that.", 403)
        try:
            lobby.ask(seat, await _received(request))
        except (GreylightError, ClientDisconnect) as error:
            return PlainTextResponse(str(error), 400)
        return Response(status_code=204)

    routes = [
        *extra,
        WebSocketRoute("/play", play),
        WebSocketRoute("/state", state if lobby.hosts else nothing),
        WebSocketRoute("/{other:path}", nothing),
        Route("/check", check, methods=["POST"]),
        Route("/texture", texture, methods=["POST"]),
        Mount("/", StaticFiles(directory=STATIC, html=True)),
    ]
    return Starlette(routes=routes)


async def _received(request: Request) -> Upload:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_UPLOAD_BYTES:
            raise GreylightError(f"That file is over {MAX_UPLOAD_BYTES >> 20} MB. Reduce it.")
    return await asyncio.to_thread(
        Upload.checked, request.query_params.get("name", ""), bytes(data)
    )
