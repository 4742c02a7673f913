"""The two links to a game, and the secrets in them."""

import hmac
import re
import secrets
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

from greylight.errors import GreylightError

SECRET_BYTES = 16  # 128 bits: past guessing at any rate
_DEFAULT_PORTS = {"http": 80, "https": 443}
_NAME = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+")  # of a computer, or an IPv6 address


@dataclass(frozen=True)
class Secrets:
    """New for every run. `key` lets one in, and `host` also lets one edit and save."""

    key: str = field(default_factory=partial(secrets.token_urlsafe, SECRET_BYTES), repr=False)
    host: str = field(default_factory=partial(secrets.token_urlsafe, SECRET_BYTES), repr=False)

    def is_key(self, shown: str | None) -> bool:
        return _matches(shown, self.key)

    def is_host(self, shown: str | None) -> bool:
        return _matches(shown, self.host)

    def invitation(self, address: str) -> str:
        return f"{address}?key={self.key}"

    def host_link(self, address: str) -> str:
        """The host's secret is in the fragment, which a browser puts in no request."""
        return f"{self.invitation(address)}#host={self.host}"


def _matches(shown: str | None, secret: str) -> bool:
    return hmac.compare_digest((shown or "").encode(errors="replace"), secret.encode())


def public_address(text: str, port: int) -> str:
    """`--public` as a browser would write it, ending in a slash. A bare name is on `port`."""
    is_bare = "://" not in text
    try:
        parts = urlsplit(f"http://{text}" if is_bare else text)
        name = (parts.hostname or "").encode("idna").decode()
        given = parts.port
        is_plain = not (parts.query or parts.fragment or "@" in parts.netloc or " " in text)
        if not (parts.scheme in _DEFAULT_PORTS and _NAME.fullmatch(name) and is_plain):
            raise ValueError
    except ValueError:
        raise GreylightError(
            f"--public {text}: not an address. Give a name, or a URL such as https://game.example/."
        ) from None
    number = given or (port if is_bare else _DEFAULT_PORTS[parts.scheme])
    host = f"[{name}]" if ":" in name else name
    place = host if number == _DEFAULT_PORTS[parts.scheme] else f"{host}:{number}"
    return f"{parts.scheme}://{place}{parts.path.rstrip('/')}/"
