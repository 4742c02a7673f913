from types import SimpleNamespace

import pytest

from greylight.errors import GreylightError
from greylight.web import listen as listening
from greylight.web.links import public_address
from greylight.web.listen import is_loopback, listen, shared_url_of, url_of


@pytest.fixture
def busy_port():
    with listen("127.0.0.1", 0) as listener:
        yield listener.getsockname()[1]


def test_a_busy_port_that_was_asked_for_is_an_error(busy_port):
    with pytest.raises(GreylightError, match=f"Port {busy_port} is already in use.*--port"):
        listen("127.0.0.1", busy_port)


def test_a_busy_default_port_moves_on(busy_port, monkeypatch):
    monkeypatch.setattr(listening, "DEFAULT_PORT", busy_port)
    with listen("localhost", None) as listener:
        port = listener.getsockname()[1]
        assert busy_port < port < busy_port + listening.SPARE_PORTS
        assert url_of(listener) == f"http://127.0.0.1:{port}/"
        assert is_loopback(listener)


def test_a_host_that_is_no_name_is_an_error():
    with pytest.raises(GreylightError, match="no such address"):
        listen("two..dots", 0)


def test_an_invitation_names_an_address_that_others_can_reach(monkeypatch):
    everywhere = SimpleNamespace(getsockname=lambda: ("0.0.0.0", 8640))
    assert not any(word in shared_url_of(everywhere) for word in ("0.0.0.0", "//127."))
    monkeypatch.setattr(listening, "_own_addresses", lambda: ["127.0.1.1", "192.168.1.9"])
    assert shared_url_of(everywhere) == "http://192.168.1.9:8640/"
    assert url_of(everywhere) == "http://127.0.0.1:8640/"


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("Game.example", "http://game.example:8640/"),
        ("game.example:80", "http://game.example/"),
        ("https://game.example:443", "https://game.example/"),
        ("https://game.example:8443/ours", "https://game.example:8443/ours/"),
        ("[2001:db8::1]", "http://[2001:db8::1]:8640/"),
    ],
)
def test_a_public_address_is_written_as_a_browser_would(given, address):
    assert public_address(given, 8640) == address


@pytest.mark.parametrize("given", ["", "a b", "ws://a", "http://a:port", "http://a/?b", "a@b", "["])
def test_a_bad_public_address_is_an_error(given):
    with pytest.raises(GreylightError, match="not an address"):
        public_address(given, 8640)
