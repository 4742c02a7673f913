"""A host and a guest in Chromium, judged by the pixels on their canvases."""

import numpy as np
import pytest
from flat_renderer import FlatRenderer
from hosting import PATIENCE_S, TWO_ROOMS, hosted, pose_of, until
from pages import aim_at, enter, pixels_of
from playwright.sync_api import expect

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.scene.colors import player_color
from greylight.web import server as serving_module

HALL = """
room = [{ outline = [[0, 0], [6, 0], [6, 4], [0, 4]], ceiling = 3 }]
entity = [
  { kind = "spawn", at = [1.5, 0, 2], yaw = 90 },
  { kind = "spawn", at = [4.5, 0, 2], yaw = -90 },
  { kind = "lamp", name = "bulb", at = [3, 2.4, 1], intensity = 30 },
  { kind = "lamp", at = [5.5, 2.5, 3.5], intensity = 1 },
]
"""
BARS = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255), (224, 172, 105), (8, 8, 8), (250,) * 3])
WATCH_VIDEO = """
window.videoPictures = [];
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (image, ...place) {
  draw.call(this, image, ...place);
  if (image instanceof ImageBitmap) return;
  videoPictures.push([...this.getImageData(0, 20, this.canvas.width, 1).data]);
};
"""
FAILING_DECODER = """
const decode = VideoDecoder.prototype.decode;
VideoDecoder.prototype.decode = function ({ timestamp }) {
  const data = Uint8Array.of(0, 0, 0, 1, 0x65, 0xff, 0xff);
  decode.call(this, new EncodedVideoChunk({ type: "key", timestamp, data }));
};
"""


def flat(level):
    return FlatRenderer()


def bars(snapshot, camera, size):
    return BARS[np.arange(size[0]) * len(BARS) // size[0]]


def share_in_color(page, pose):
    """Of the canvas, how much has the hue of a player's colour."""
    pixels = (pixels_of(page) / 255) ** 2.2
    color = np.array(player_color(pose.color))
    likeness = pixels @ color / (np.linalg.norm(pixels, axis=-1) * np.linalg.norm(color) + 1e-9)
    return ((likeness > 0.97) & (pixels.max(-1) > 0.02)).mean()


def test_two_pages_see_each_other_and_one_sees_the_lamp_that_the_other_broke(new_page):
    level = level_from_text(HALL, "hall")
    bulb = next(entity for entity in level.entities if entity.name == "bulb")

    def renderer(level):
        return gl.Renderer(level, size=(160, 96), look="classic")

    with hosted(renderer, lambda: level, look="classic") as server:
        host = new_page()
        ada = pose_of(server, enter(host, server.url))
        guest = new_page()
        bo = pose_of(server, enter(guest, server.invitation))
        until(lambda: share_in_color(host, bo) > 0.004)
        until(lambda: share_in_color(guest, ada) > 0.004)
        assert share_in_color(host, ada) == share_in_color(guest, bo) == 0

        lit = pixels_of(guest).mean()
        assert lit > 60
        host.mouse.click(300, 200)
        expect(host.locator("#help")).to_be_hidden()
        aim_at(host, server, bulb.at, ada.name)
        host.keyboard.press("f")
        until(lambda: pixels_of(guest).mean() < lit / 2)
        assert server.lobby.moment.snapshot.broken == {bulb.id}


def test_a_guest_gets_h264_in_the_right_colours_and_then_a_crisp_picture(page):
    page.add_init_script(WATCH_VIDEO)
    with hosted(lambda _: FlatRenderer((193, 49), bars), look="classic") as server:
        enter(page, server.invitation)
        page.keyboard.down("ArrowLeft")
        until(lambda: page.evaluate("videoPictures.length") > 5)
        page.keyboard.up("ArrowLeft")
        for row in page.evaluate("videoPictures"):
            assert abs(np.reshape(row, (193, 4))[16::32, :3] - BARS).max() <= 4
        expect(page.locator("#picture")).to_have_attribute("data-codec", "jpeg")
        assert abs(pixels_of(page) - bars(None, None, (193, 49))).max() <= 12  # at the edges too


@pytest.mark.parametrize(
    "script", ["delete window.VideoDecoder", FAILING_DECODER], ids=["none", "bad"]
)
def test_a_browser_that_cannot_decode_h264_gets_jpeg(page, script):
    page.add_init_script(f"{WATCH_VIDEO}\n{script}")
    with hosted(lambda _: FlatRenderer((192, 48), bars), look="classic") as server:
        enter(page, server.invitation)
        (seat,) = server.lobby.seats
        page.keyboard.down("ArrowLeft")
        until(lambda: seat.outbox.number > 8)
        assert not seat.decodes_video and not page.evaluate("videoPictures.length")
        assert abs(pixels_of(page)[20, 16::32] - BARS).max() <= 4


def test_a_reload_keeps_the_host_whose_secret_is_not_in_the_address(new_page, tmp_path):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    with hosted(flat, save=tmp_path / "a.save") as server:
        name = enter(page, server.url)
        assert page.url == server.invitation
        page.reload()
        expect(page.locator("#notice")).to_be_hidden()
        expect(page.locator("#name")).to_have_value(name)
        page.keyboard.press("i")
        expect(page.locator("#toast")).to_contain_text("Invitation copied")
        assert page.evaluate("navigator.clipboard.readText()") == server.invitation
        page.keyboard.press("k")
        expect(page.locator("#toast")).to_have_text("Saved in a.save")
        assert gl.World.load(tmp_path / "a.save", gl.load_level(TWO_ROOMS)).state.joins == 1


def test_a_guest_keeps_their_player_and_a_duplicated_tab_does_not_fight_for_it(page):
    with hosted(flat) as server:
        name = enter(page, server.invitation)
        for id in ("toggle-art", "save-game", "copy-invitation"):
            expect(page.locator(f"#{id}")).to_be_hidden()
        page.reload()
        expect(page.locator("#name")).to_have_value(name)
        with page.expect_popup() as opened:
            page.evaluate("open(location.href)")  # which copies sessionStorage, as Duplicate does
        expect(opened.value.locator("#name")).to_have_value(name)
        expect(page.locator("#notice-title")).to_contain_text("another tab")
        assert server.lobby.session.world.state.joins == 1
        page.get_by_role("button", name="Join as another player").click()
        expect(page.locator("#score-rows tr")).to_have_count(2)
        expect(page.locator("#notice")).to_be_hidden()
        expect(opened.value.locator("#name")).to_have_value(name)


def rename(page, name):
    page.locator("#name").fill(name)
    page.locator("#name").press("Enter")
    expect(page.locator("#score-rows .own th")).to_have_text(name)


def test_a_guest_gets_their_player_back_after_a_closed_tab_or_another_name(page):
    with hosted(flat) as server:
        first = enter(page, server.invitation)
        rename(page, "Bo")
        rename(page, first)
        rename(page, "Bo")
        page.close()
        until(lambda: not server.lobby.seats)
        again = page.context.new_page()
        assert enter(again, server.invitation) == "Bo"
        assert server.lobby.session.world.state.joins == 2


def test_a_page_is_told_that_the_game_has_ended(page, monkeypatch):
    monkeypatch.setattr(serving_module, "FAREWELL_S", PATIENCE_S)
    with hosted(flat) as server:
        enter(page, server.invitation)
    expect(page.locator("#notice-title")).to_have_text("The game has ended")


def test_a_hostile_name_stays_text_and_is_remembered(new_page):
    name = '<img src=x onerror="alert(1)"><b>wasd'
    host, guest = new_page(), new_page()
    with hosted(flat) as server:
        enter(host, server.url)
        enter(guest, server.invitation)
        guest.locator("#name").fill("")
        guest.locator("#name").press_sequentially(f"{name}\n")
        host.keyboard.down("Tab")
        expect(host.locator("#score-rows th").last).to_have_text(name)
        expect(host.locator("#goal")).to_have_text(server.lobby.moment.snapshot.goal)
        assert (
            host.locator("#scores").is_visible() and not host.locator("#scores :is(img, b)").count()
        )
        host.keyboard.up("Tab")
        expect(host.locator("#scores")).to_be_hidden()
        assert enter(guest.context.new_page(), server.invitation) == f"{name} 2"


def test_a_link_without_its_key_says_what_to_do(page):
    with hosted(flat) as server:
        bare = server.invitation.partition("?")[0]
        page.goto(bare)
        expect(page.locator("#notice-text")).to_contain_text("Open the whole link")
        page.goto(f"{bare}?key=yesterdays")
        expect(page.locator("#notice-text")).to_contain_text("ask the host")
        assert not server.lobby.seats
