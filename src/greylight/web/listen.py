"""Takes the port, before anything slow happens."""

import errno
import ipaddress
import socket
import sys
from contextlib import suppress
from pathlib import Path

from greylight.errors import GreylightError

DEFAULT_PORT = 8640
SPARE_PORTS = 20  # tried in turn after a busy default
_SIOCGIFADDR = 0x8915  # Linux: an interface's IPv4 address


def listen(host: str, port: int | None) -> socket.socket:
    """A listening socket. None takes the default port or the next free one, and 0 any free one."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise GreylightError(
            f"--host {host}: no such address. Give 127.0.0.1, or 0.0.0.0 to let others join."
        ) from None
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    ports = range(DEFAULT_PORT, DEFAULT_PORT + SPARE_PORTS) if port is None else [port]
    for candidate in ports:
        try:
            listener = socket.create_server((address[0], candidate, *address[2:]), family=family)
        except OSError as error:
            # Windows sets ranges of ports aside, and refuses those as forbidden.
            is_set_aside = port is None and error.errno == errno.EACCES
            if error.errno != errno.EADDRINUSE and not is_set_aside:
                raise GreylightError(
                    f"Cannot listen on {host}, port {candidate}: {_cause(error)}. "
                    "Give another --host or --port."
                ) from None
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # no waiting to batch
            return listener
    busy = f"Ports {ports[0]} to {ports[-1]} are" if port is None else f"Port {port} is"
    raise GreylightError(
        f"{busy} already in use on {host}. Give another --port, or --port 0 for any free one."
    )


def url_of(listener: socket.socket) -> str:
    """Where a browser on this computer finds the page."""
    host, port = listener.getsockname()[:2]
    return _url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)


def shared_url_of(listener: socket.socket) -> str:
    """Where a browser on another computer finds it, as far as this one can tell."""
    host, port = listener.getsockname()[:2]
    if host == "0.0.0.0":
        host = next((a for a in _own_addresses() if not a.startswith(("127.", "169.254."))), None)
    return _url(socket.gethostname() if host in (None, "::") else host, port)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _own_addresses() -> list[str]:
    """This computer's IPv4 addresses, the likeliest first."""
    addresses = []
    if sys.platform == "linux":  # where the computer's name often stands for loopback alone
        import fcntl

        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as asker:
            table = Path("/proc/net/route").read_text("utf-8", "replace")
            routes = [line.split() for line in table.splitlines()[1:]]
            for interface, *_ in sorted(routes, key=lambda route: route[1] != "00000000"):
                with suppress(OSError):
                    answer = fcntl.ioctl(asker, _SIOCGIFADDR, interface.encode().ljust(64, b"\0"))
                    addresses.append(socket.inet_ntoa(answer[20:24]))
    else:
        with suppress(OSError, UnicodeError):
            addresses = socket.gethostbyname_ex(socket.gethostname())[2]
    return addresses


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def _cause(error: OSError) -> str:
    if error.errno == errno.EADDRNOTAVAIL:
        return "that is not an address of this computer"
    return (error.strerror or str(error)).partition(" (while")[0].lower()
