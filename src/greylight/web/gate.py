"""Keeps out whoever lacks the link, and other web sites that are open in a player's browser."""

import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from greylight.web.links import Secrets

RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # the page's address holds the key
    "Cache-Control": "no-cache",  # an upgrade must not meet yesterday's scripts
}
WRONG_PLACE = (
    "Greylight does not answer under this address. Open the link that it printed. "
    "Behind a tunnel or a proxy, the host must give its address as --public URL."
)
WRONG_KEY = (
    "Its key is not this game's. Every start of Greylight makes a new link: "
    "ask the host for the present one."
)


class Gate:
    """Refuses a request made under a stranger's name (DNS rebinding) or from a stranger's page.

    Without the key, all that can be done is to read the page's own files.
    """

    def __init__(
        self, app: ASGIApp, keys: Secrets, names: Iterable[str], public: str | None = None
    ) -> None:
        self._app, self._keys = app, keys
        self._names = {name.lower() for name in names}
        self._origins: set[str] = set()  # a proxy may put our own address in Host
        if public is not None:
            parts = urlsplit(public)
            self._names.add(parts.hostname or "")
            self._origins.add(f"{parts.scheme}://{parts.netloc}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        if (refusal := self._refusal(scope)) is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        if not self._is_ours(Headers(scope=scope)):
            return WRONG_PLACE
        only_reads = scope.get("method") in ("GET", "HEAD")  # no route but the files takes these
        if only_reads or self._keys.is_key(QueryParams(scope["query_string"]).get("key")):
            return None
        return WRONG_KEY

    def _is_ours(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        if origin not in (None, f"http://{host}", f"https://{host}", *self._origins):
            return False
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self._names:
                ipaddress.ip_address(name)  # no DNS record can stand behind a bare address
        except ValueError:
            return False
        return True
