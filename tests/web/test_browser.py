"""The real page in Chromium, against the real world and renderer."""

from dataclasses import replace

import httpx
import pytest
from hosting import TWO_ROOMS, hosted, pass_ticks, pose_of, serving, unkept, until
from modelfiles import box, image, write_obj
from pages import aim_at, pixels_of
from playwright.sync_api import expect

import greylight as gl
from greylight.level.keeper import Keeper
from greylight.level.value import Note
from greylight.materials.prompt import parse_prompt
from greylight.scene.buffers import BUFFERS
from greylight.web.game import Game


def small_renderer(level):
    return gl.Renderer(level, size=(160, 96))


def wait_for_play(page):
    fallen_back = page.locator("#warning-list li", has_text="neural")
    expect(page.locator("#look", has_text="neural").or_(fallen_back).first).to_be_attached()
    assert fallen_back.all_text_contents() == []
    expect(page.locator("#notice")).to_be_hidden()


def test_a_player_shoots_jumps_walks_and_opens_a_door(page):
    level = gl.load_level(TWO_ROOMS)
    bulb = next(entity for entity in level.entities if entity.name == "bulb")
    with hosted(small_renderer, lambda: level) as server:
        page.goto(server.url)
        wait_for_play(page)
        expect(page.locator("#frame-time")).to_contain_text("ms")
        page.mouse.click(300, 200)
        expect(page.locator("#help")).to_be_hidden()  # the pointer is locked
        assert not server.lobby.moment.snapshot.marks  # and that click was no shot

        aim_at(page, server, bulb.at)
        expect(page.locator("#light")).to_be_hidden()
        lit = pixels_of(page).mean()
        assert lit > 60
        page.mouse.down()
        page.mouse.up()
        until(lambda: server.lobby.moment.snapshot.broken == {bulb.id})
        until(lambda: pixels_of(page).mean() < lit / 2)

        page.keyboard.down("Space")
        until(lambda: pose_of(server).position[1] > 0.3)
        page.keyboard.up("Space")
        until(lambda: pose_of(server).position[1] < 0.1)

        aim_at(page, server, (9, 1.6, 2))
        page.keyboard.down("w")
        until(lambda: pose_of(server).position[0] > 5.5)
        pass_ticks(server, 24)
        assert pose_of(server).position[0] < 6.1  # the shut door is in the way
        page.keyboard.press("e")
        until(lambda: pose_of(server).position[0] > 7)

        page.keyboard.down("ArrowLeft")
        until(lambda: pose_of(server).yaw < 80)
        page.evaluate("dispatchEvent(new Event('blur'))")
        until(lambda: [pose_of(server).yaw, pass_ticks(server, 8)][0] == pose_of(server).yaw)


def test_keys_flip_split_and_step_through_the_buffers(page):
    def shown():
        return page.evaluate("document.getElementById('picture').toDataURL()")

    with hosted(small_renderer) as server:
        page.goto(server.url)
        wait_for_play(page)
        seen = {shown()}
        page.keyboard.press("n")
        expect(page.locator("#look")).to_have_text("classic")
        seen.add(shown())
        page.keyboard.press("v")
        expect(page.locator("#split .tag")).to_have_text(["classic", "neural"])
        seen.add(shown())
        assert len(seen) == 3
        page.get_by_role("button", name="Split").click()
        expect(page.locator("#split")).to_be_hidden()

        for buffer in BUFFERS.values():
            page.keyboard.press("b")
            expect(page.locator("#buffer-title")).to_have_text(buffer.title)
            seen.add(shown())
        assert len(seen) >= 3 + len(BUFFERS) - 2  # empty buffers look alike
        page.keyboard.press("b")
        expect(page.locator("#legend")).to_be_hidden()


def test_a_failure_is_shown_and_the_page_reconnects_by_itself(page):
    markup = "<img src=x><b>sign</b>"
    level = replace(gl.load_level(TWO_ROOMS), name=markup, notes=(Note("warning", markup),))
    with hosted(small_renderer, lambda: level) as server:
        page.goto(server.url)
        wait_for_play(page)
        expect(page.locator("#level")).to_have_text(markup)
        expect(page.locator("#warning-list li").first).to_have_text(markup)
        server.lobby.fail("The renderer", RuntimeError(markup))
        expect(page.locator("#notice-text")).to_contain_text(f"RuntimeError: {markup}")
    game = Game(lambda: unkept(gl.load_level(TWO_ROOMS)), small_renderer)
    with serving(game, port=httpx.URL(server.url).port, keys=server.keys):
        expect(page.locator("#level")).to_have_text("two_rooms")
        wait_for_play(page)


def test_an_artist_dresses_a_wall_of_an_imported_model(page, tmp_path):
    model = write_obj(tmp_path / "room.obj", box((0, 0, 0), (8, 3, 6), inward=True))
    file = tmp_path / "room.toml"
    prompt = "<b>wet</b> brick, zzyzx"  # typed, it presses the keys that walk, reroll and lock

    def saved():
        return gl.load_level(file)

    def open_renderer(level):
        return gl.Renderer(level, size=(160, 96), style="clay")

    with serving(Game(lambda: Keeper(model), open_renderer, style="clay")) as server:
        page.goto(server.url)
        wait_for_play(page)
        page.mouse.click(300, 200)
        expect(page.locator("#help")).to_be_hidden()
        page.keyboard.press("m")
        until(lambda: page.evaluate("!document.pointerLockElement"))
        page.mouse.click(240, 380)
        expect(page.locator("#picked-class")).to_have_text("floor")
        page.mouse.click(240, 240)
        expect(page.locator("#picked-class")).to_have_text("wall")
        assert not file.exists()

        start = pose_of(server).position
        page.locator("#prompt").press_sequentially(f"{prompt}\n", delay=20)
        expect(page.locator("#ignored")).to_contain_text("zzyzx")
        assert pose_of(server).position == start and not server.lobby.moment.snapshot.marks
        page.keyboard.press("r")
        page.keyboard.press("l")
        expect(page.locator("#prompt")).to_be_disabled()
        (choice,) = saved().choices
        assert (choice.prompt, choice.seed, choice.style) == (prompt, 1, None)
        page.keyboard.press("Control+z")
        expect(page.locator("#prompt")).to_be_enabled()

        picture = {"name": "blue.png", "mimeType": "image/png", "buffer": b"no picture"}
        page.locator("#texture").set_input_files(picture)
        expect(page.locator("#problem")).to_contain_text("not a picture")
        page.locator("#texture").set_input_files(picture | {"buffer": image("blue")})
        expect(page.locator("#worn-texture")).to_contain_text("blue")

        page.locator("#strength").click()
        page.get_by_role("button", name="plain").click()
        expect(page.locator("#origin")).to_have_text("Its own look")
        assert (saved().style, saved().strength) == ("plain", pytest.approx(0.5, abs=0.02))

        words = page.locator("#words button").all_text_contents()
        assert len(words) > 20 and not any(parse_prompt(word).ignored for word in words)
