"""The art panel's requests over a real socket, with the real renderer and level file."""

import shutil
from types import SimpleNamespace

import httpx
import pytest
from hosting import TWO_ROOMS, joined, pass_ticks, route, serving
from modelfiles import image

import greylight as gl
from greylight.level.keeper import Keeper
from greylight.limits import MAX_UPLOAD_BYTES, MAX_UPLOAD_SIDE
from greylight.web.app import HOST_HEADER
from greylight.web.game import Game
from greylight.web.outline import LINE
from greylight.web.uploads import Upload

FLOOR = (0.5, 0.98)  # in the spawn's view


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    file = tmp_path_factory.mktemp("art") / "rooms.toml"
    shutil.copy(TWO_ROOMS, file)
    told = []

    def open_renderer(level):
        return gl.Renderer(level, size=(64, 48), style="clay")

    with serving(
        Game(lambda: Keeper(file), open_renderer, style="clay", tell=told.append)
    ) as server:
        yield SimpleNamespace(server=server, url=server.url, file=file, told=told)


@pytest.fixture
def host(game):
    """A page with the floor picked. What it changes is undone."""
    with joined(game.url) as client:
        client.picture(lambda picture: picture.looks == ["neural"])
        client.send("pick", at=FLOOR)
        assert client.panel_with("picked")["surface_class"] == "floor"
        yield client
        while client.panel["can_undo"]:
            before = client.panel
            client.send("undo")
            while client.panel is before:
                client.receive()


def upload(game, client, data, name="a.png", secret=None, **headers):
    query = {"key": game.server.keys.key, "player": client.name, "name": name}
    headers[HOST_HEADER] = game.server.keys.host if secret is None else secret
    address = route(game.url, "texture")
    return httpx.post(address, params=query, content=data, headers=headers, trust_env=False)


def is_red(picture):
    red, green, _ = picture.pixels[-8:-3, 28:36].mean((0, 1))
    return red > 1.5 * green


def test_a_texture_shows_on_every_page_and_goes_to_the_level_file(game, host):
    with joined(game.server.invitation) as guest:
        assert not is_red(guest.picture())
        red = image((255, 0, 0), size=(32, 32))
        assert upload(game, host, red, "..\\../Red Stone.exe").status_code == 204
        guest.picture(is_red)
    (choice,) = gl.load_level(game.file).choices
    assert choice.texture.parent == game.file.with_name("rooms-textures")
    assert choice.texture.match("red-stone-*.png") and choice.texture.read_bytes() == red
    host.panel_with("can_undo")
    assert game.server.lobby.session.level.choices == (choice,)  # for `greylight join`


def test_a_guest_sees_no_panel_and_changes_nothing(game, host):
    before = game.file.read_bytes()
    with joined(game.server.invitation) as guest:
        guest.send("strength", strength=0.1)
        for page in (guest, host):
            for secret in ("", game.server.keys.key):
                assert upload(game, page, image("red"), secret=secret).status_code == 403
        assert upload(game, host, image("red"), Origin="http://site.invalid").status_code == 403
        guest.picture()
        pass_ticks(game.server, 16)
        guest.drain()
        assert guest.panel is None
    assert game.file.read_bytes() == before


def test_bad_requests_are_explained_and_change_nothing(game, host):
    before = game.file.read_bytes()
    for type, fields, message in [
        ("wear", {"prompt": "zzyzx"}, "names no material"),
        ("reroll", {}, "Type a prompt first"),
        ("restyle", {"style": str(game.file)}, "no such style"),
    ]:
        host.panel = None
        host.send(type, **fields)
        assert message in host.panel_with("problem")
    assert "over 32 MB" in upload(game, host, bytes(MAX_UPLOAD_BYTES + 1)).text
    assert game.file.read_bytes() == before


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"<svg/>", "not a picture"),
        (image("red", size=(64, 64))[:-40], "damaged"),
        (image("red", size=(MAX_UPLOAD_SIDE + 1, 1)), "pixels a side"),
    ],
    ids=["text", "cut short", "wide"],
)
def test_an_upload_must_decode(data, message):
    with pytest.raises(gl.GreylightError, match=message):
        Upload.checked("a.png", data)


def test_a_choice_that_cannot_be_saved_still_shows_and_is_saved_later(game, host):
    game.file.chmod(0o444)
    host.send("strength", strength=0.25)
    assert "read-only" in host.panel_with("unsaved") and host.panel["strength"] == 0.25
    assert "not saved" in game.told[-1]
    game.file.chmod(0o644)
    host.panel = None
    host.send("save")
    assert host.panel_with("can_undo") and not host.panel["unsaved"]
    assert gl.load_level(game.file).strength == 0.25


def test_the_picked_surface_is_outlined_on_its_own_page_until_a_change(game, host):
    def has_amber(picture):
        return (abs(picture.pixels[-1].astype(int) - LINE).max(1) < 25).mean() > 0.5

    host.picture(has_amber)
    with joined(game.url) as other:
        assert not has_amber(other.picture())
    host.send("strength", strength=0.9)
    host.panel_with("can_undo")
    host.picture(lambda picture: not has_amber(picture))
