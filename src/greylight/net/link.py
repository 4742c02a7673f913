"""From an invitation to an open WebSocket, with an error that a player can act on."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from greylight.errors import GreylightError
from greylight.net.protocol import MAX_HOST_BYTES, Why
from greylight.wording import printable

CONNECT_S = 8.0
_SCHEMES = {"http": "ws", "ws": "ws", "https": "wss", "wss": "wss"}
_EXAMPLE = "Give the whole link that the host printed, such as 'http://192.168.1.5:8640/?key=...'."


class Unreachable(GreylightError):
    """Trying again may help."""


@dataclass(frozen=True)
class Link:
    host: str
    port: int
    source: str  # for messages, so without the secret
    url: str = field(repr=False)


def parse_link(text: str) -> Link:
    text = text.strip()
    shown = printable(text.partition("?")[0].partition("#")[0], " ")[:100]
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        scheme, port = _SCHEMES[parts.scheme], parts.port
        host = (parts.hostname or "").encode("idna").decode()
        if not host or " " in host or not host.isprintable() or port == 0:
            raise ValueError
        path = quote(parts.path.removesuffix("/state").rstrip("/"), safe="/%")
        keys = parse_qs(parts.query).get("key")
        query = urlencode({"key": keys[0]}) if keys else ""
    except (KeyError, ValueError):
        raise GreylightError(f"{shown!r} is not a link to a game. {_EXAMPLE}") from None
    if not query:
        raise GreylightError(f"{shown}: the link lacks its secret. {_EXAMPLE}")
    place = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    url = f"{scheme}://{place}{path}/state?{query}"
    return Link(host, port or (443 if scheme == "wss" else 80), place, url)


@contextmanager
def dial(link: Link) -> Iterator[ClientConnection]:
    """The socket is made here, so that no proxy setting or redirection gets the secret."""
    with ExitStack() as stack:
        try:
            line = stack.enter_context(socket.create_connection((link.host, link.port), CONNECT_S))
            line.settimeout(None)
            opening = connect(
                link.url, sock=line, compression=None, open_timeout=CONNECT_S, close_timeout=1,
                max_size=MAX_HOST_BYTES,
            )  # fmt: skip
            connection = stack.enter_context(opening)
        except (OSError, ValueError, EOFError, WebSocketException) as error:
            raise _failure(link, error) from None
        yield connection


def _failure(link: Link, error: Exception) -> GreylightError:
    where = link.source
    if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
        return GreylightError(
            f"{where}: the host refused the link: its secret is wrong or old, or the host does not "
            "answer to this name. Ask for the link that it printed at its last start."
        )
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = printable(str(error.verify_message), " ")
        return GreylightError(
            f"{where}: its certificate is not trusted: {cause}. "
            "Ask the host to mend it, or name your own authority in SSL_CERT_FILE."
        )
    if isinstance(error, ssl.SSLError):
        return Unreachable(f"{where}: it does not speak TLS. Try the link with http://.")
    if isinstance(error, socket.gaierror):
        return Unreachable(f"{where}: no computer has this name. Check the link.")
    if isinstance(error, OSError):
        return Unreachable(
            f"{where}: no game answers: {error.strerror or 'timed out'}. Check that the host is "
            "running (with --host 0.0.0.0, if on another computer) and that no firewall is between."
        )
    status = f" (HTTP {error.response.status_code})" if isinstance(error, InvalidStatus) else ""
    return Unreachable(f"{where}: what answers is not a Greylight game{status}. Check the link.")


def closed_by_host(link: Link, code: int | None, reason: str) -> GreylightError:
    where, reason = link.source, printable(reason, " ")
    match code:
        case Why.VERSION:
            return GreylightError(f"{where}: {reason}. Install the same Greylight on both.")
        case Why.FULL:
            return Unreachable(f"{where}: the game is full: {reason}. Try again later.")
        case Why.UNSENDABLE:
            return GreylightError(f"{where}: {reason}. Open the link in a browser instead.")
        case Why.REPLACED:
            return GreylightError(f"{where}: {reason}. Join again for a new one.")
        case Why.MALFORMED | Why.FLOODING:
            return GreylightError(f"{where}: the host dropped this guest: {reason}. Join again.")
    return Unreachable(f"{where}: the connection was lost. Check that the host is running.")
