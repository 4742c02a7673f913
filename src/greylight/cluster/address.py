"""Finding out at once whether Ray is at an address. Ray itself would go on trying for minutes."""

import os
import re
import socket

from greylight.errors import GreylightError

PATIENCE_S = 5.0
_ADDRESS = re.compile(r"\[?([\w.:-]+?)\]?:([0-9]{1,5})", re.ASCII)
# gRPC answers HTTP/2's greeting with a SETTINGS frame, whose fourth byte is 4.
_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
_MEND = "Give the HOST:PORT that `ray start --head` printed."


def checked_address(given: str) -> str:
    """`auto` is the cluster that this machine is part of."""
    if given.startswith("ray://"):
        raise GreylightError(
            f"--ray {given}: Ray Client is not supported. Join this machine with `ray start "
            "--address HOST:6379 --num-cpus 0`, and give --ray auto."
        )
    address = _own_cluster() if given == "auto" else given
    found = _ADDRESS.fullmatch(address)
    if not found or not 0 < int(found[2]) < 2**16:
        raise GreylightError(f"--ray {given}: not an address. {_MEND}")
    try:
        with socket.create_connection((found[1], int(found[2])), PATIENCE_S) as link:
            if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"):
                return address
            link.sendall(_GREETING)
            answer = link.recv(4)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise GreylightError(f"--ray {address}: nobody answers there ({cause}). {_MEND}") from None
    if answer[3:] != b"\x04":
        raise GreylightError(f"--ray {address}: what answers there is not Ray's head. {_MEND}")
    return address


def _own_cluster() -> str:
    from ray._private.services import get_ray_address_from_environment

    try:
        return get_ray_address_from_environment("auto", None)
    except ConnectionError:
        raise GreylightError(
            "--ray auto: this machine is in no Ray cluster. Start one: ray start --head"
        ) from None
