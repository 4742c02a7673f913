"""The editor's page in Chromium, worked with the mouse and the keys, against the real host."""

import json
import tomllib
from pathlib import Path

import pytest
import tomlkit
from editing import change, edited, tab
from hosting import pass_ticks, pose_of, until
from modelfiles import box, write_obj
from pages import pixels_of
from playwright.sync_api import expect
from sketching import Sketch

import greylight as gl
from greylight.level.levelfile import level_from_text

GESTURES = Path(__file__).parents[1] / "data" / "gestures.js"
HALLS = """\
# Two halls.
[[room]]
name = "west"  # the first
outline = [[0, 0], [6, 0], [6, 6], [0, 6]]

[[room]]
name = "east"
outline = [[6, 0], [12, 0], [12, 6], [6, 6]]

[[entity]]
kind = "spawn"
at = [1, 0, 5]

[[entity]]
name = "bulb"
kind = "lamp"
at = [2, 2.5, 2]
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "halls.toml").write_text(HALLS)
    return tmp_path / "halls.toml"


def draft_of(server, sketch):
    sketch.settle()
    return tomllib.loads(server.editor.desk.draft.history.now.text)


def boxes_of(server, sketch):
    """Each room's (least x, least z, most x, most z), by name."""
    return {
        room["name"]: tuple(
            end(axis) for end in (min, max) for axis in zip(*room["outline"], strict=True)
        )
        for room in draft_of(server, sketch)["room"]
    }


def test_two_rooms_and_a_door_are_drawn_saved_and_walked_through(page, tmp_path):
    path = tmp_path / "new.toml"
    with edited(path, lambda level: gl.Renderer(level, size=(96, 54), look="classic")) as server:
        sketch = Sketch(page, server.url, game=True)
        expect(page.locator("#welcome")).to_contain_text("first room")
        sketch.drag((-6, -3), (0, 3))
        sketch.drag((-1, -3), (6, 3))  # over the first, and so cut to meet it
        sketch.click((0, 0), "d")
        expect(page.locator("#state")).to_have_text("Unsaved changes")
        assert boxes_of(server, sketch) == {
            "room 1": (-6, -3, 0, 3),
            "room 2": (0.25, -3, 6, 3),
            "doorway 1": (0, -0.75, 0.25, 0.75),
        }
        assert not path.exists()
        sketch.press("Control+s")
        expect(page.locator("#state")).to_have_text("Saved")
        (door,) = gl.load_level(path).of_kind("door")
        assert door.size == pytest.approx((0.15, 2.5, 1.5))

        game = page.frame_locator("#game")
        expect(game.locator("body.has-picture")).to_be_attached()
        expect(game.locator("#notice")).to_be_hidden()
        until(lambda: server.lobby.moment.level.of_kind("door"))
        sketch.drag((-3, 0), (-1, 0), "y")
        until(lambda: pose_of(server).position == pytest.approx((-3, 0, 0), abs=0.1))
        game.locator("#stage").click()
        expect(page.locator("#tool-name")).to_have_text("Playing")
        page.keyboard.down("w")
        until(lambda: pose_of(server).position[0] > -0.7)
        pass_ticks(server, 24)
        assert pose_of(server).position[0] < 0  # the shut door is in the way
        sketch.press("e")
        until(lambda: pose_of(server).position[0] > 2)
        page.keyboard.up("w")
        until(lambda: sketch.read("editor.players[0].at[0]") > 2)

        sketch.press("Escape")
        expect(page.locator("#map")).to_be_focused()
        expect(page.locator("#tool-name")).to_have_text("Play here")
        expect(page.locator("#state")).to_have_text(
            "Saved"
        )  # W and E chose no tool, and drew nothing

        game.locator("#stage").click()
        sketch.press("m")
        expect(page.locator("#inspector")).to_be_hidden()
        page.get_by_role("button", name="Select").click()
        sketch.click((-5, -2))
        expect(page.locator("#inspector h2")).to_be_visible()


def test_drags_stream_and_each_is_one_step_of_undo(page, path):
    with edited(path) as server:
        sketch = Sketch(page, server.url)
        sketch.drag((6, 3), (7, 3), drop=False)
        until(
            lambda: boxes_of(server, sketch)["west"] == (0, 0, 7, 6)
        )  # with the button still down
        sketch.hover((8, 3))
        page.mouse.up()
        moved = {"west": (0, 0, 8, 6), "east": (8, 0, 12, 6)}
        assert boxes_of(server, sketch) == moved

        sketch.drag((3, 4), (3, 6), drop=False)
        assert [e["at"][2] for e in draft_of(server, sketch)["entity"]] == [7, 4]
        sketch.press("Escape")
        page.mouse.up()
        assert boxes_of(server, sketch) == moved

        sketch.click((10, 0), count=2)
        sketch.drag((11, 0), (11, 1))
        bay = [[8, 0], [10, 0], [10, 1], [12, 1], [12, 6], [8, 6]]
        assert draft_of(server, sketch)["room"][1]["outline"] == bay
        sketch.click((10, 1))
        sketch.press("Delete")
        assert draft_of(server, sketch)["room"][1]["outline"] == [*bay[:2], *bay[3:]]

        sketch.press(*["Control+z"] * 4)
        expect(page.locator("#state")).to_have_text("Saved")
        expect(page.locator("#undo")).to_be_disabled()
        sketch.press("Control+Shift+z", "Control+s")
        sketch.settle()
        wider = HALLS.replace("[6, 0]", "[8, 0]").replace("[6, 6]", "[8, 6]")
        assert path.read_text() == wider


def test_a_selection_is_edited_copied_and_turned_as_one(page, path):
    with edited(path) as server:
        sketch = Sketch(page, server.url)
        sketch.click((3, 4))
        sketch.fill("floor", "0,5")
        page.keyboard.down("Shift")
        sketch.click((9, 4))
        page.keyboard.up("Shift")
        expect(sketch.field("floor")).to_have_attribute("placeholder", "Mixed")
        sketch.fill("ceiling", "4 + 1")
        draft = draft_of(server, sketch)
        assert [(r.get("floor"), r["ceiling"]) for r in draft["room"]] == [(0.5, 5), (None, 5)]
        assert [entity["at"][1] for entity in draft["entity"]] == [0.5, 4.5]

        sketch.drag((-0.6, -0.6), (6.5, 6.6))
        sketch.press("Control+c", "-", "-")
        sketch.hover((3, 9))
        sketch.press("Control+v", "ArrowDown", "q")
        assert boxes_of(server, sketch)["west 2"] == (0, 6.5, 6, 12.5)
        lamp = draft_of(server, sketch)["entity"][-1]
        assert (lamp["name"], lamp["at"]) == ("bulb 2", [4, 4.5, 8.5])
        sketch.press("Control+x")
        assert draft_of(server, sketch) == draft


def test_a_door_keeps_fitting_its_doorway_and_stairs_their_landings(page, path):
    with edited(path) as server:
        sketch = Sketch(page, server.url)
        sketch.click((6, 3), "d")
        sketch.drag((6.125, 3), (7, 0), "v")  # as far as the wall goes, and not out of it
        sketch.drag((6, 5), (5, 5))
        assert boxes_of(server, sketch) == {
            "west": (0, 0, 5, 6),
            "east": (5.25, 0, 12, 6),
            "doorway 1": (5, 0, 5.25, 1.5),
        }
        assert draft_of(server, sketch)["entity"][-1]["at"] == [5.125, 1.25, 0.75]

        sketch.drag((10, 0), (12, 6), "r")
        sketch.drag((10, 3), (8, 4), "s")
        sketch.click((11, 5), "v")
        sketch.fill("floor", "1")
        stairs = draft_of(server, sketch)["room"][-1]
        assert (stairs["rise_to"], stairs["steps"], stairs["direction"]) == (1, 5, [1, 0])

        # An edit redraws a part of the map, which must look as if all were drawn.
        sketch.drag((0, 0), (1, 1))
        sketch.settle()
        patched = pixels_of(page, "ground")
        sketch.press("[")
        sketch.settle()
        sketch.press("]")
        sketch.settle()
        assert (abs(pixels_of(page, "ground") - patched) > 48).sum() == 0


def test_a_doorway_stays_joined_to_moved_rooms_and_as_wide_as_its_door(page, path):
    def doorway():
        door = draft_of(server, sketch)["entity"][-1]
        return boxes_of(server, sketch)["doorway 1"], door["at"][::2], door["size"][0]

    with edited(path) as server:
        sketch = Sketch(page, server.url)
        sketch.click((6, 3), "d")
        sketch.drag((6.125, 3.75), (6.125, 4.5), "v")
        assert doorway() == ((6, 2.25, 6.25, 4.5), [6.125, 3.375], 2.25)
        sketch.fill("size", "1.25")
        assert doorway() == ((6, 2.75, 6.25, 4), [6.125, 3.375], 1.25)

        sketch.press("Escape", "-", "-")
        sketch.drag((3, 4), (1, 4))  # away
        assert doorway() == ((4, 2.75, 6.25, 4), [5.125, 3.375], 1.25)
        sketch.drag((1, 4), (2, 7))  # nearer, and so far along that it must slide
        assert doorway() == ((5, 3, 6.25, 4.25), [5.625, 3.625], 1.25)
        sketch.press("q")
        assert doorway() == ((5, 3, 6.25, 4.25), [5.625, 3.625], 1.25)
        page.keyboard.down("Shift")
        sketch.click((10, 5))
        page.keyboard.up("Shift")
        sketch.press("ArrowUp")  # both rooms
        assert doorway() == ((5, 2.5, 6.25, 3.75), [5.625, 3.125], 1.25)
        sketch.click((10, 4))
        sketch.press("Shift+ArrowUp", "Shift+ArrowUp")  # out of its reach
        assert doorway() == ((5, 2.5, 6.25, 3.75), [5.625, 3.125], 1.25)


def test_dragging_wires_a_switch_and_a_key(page, path):
    with edited(path) as server:
        sketch = Sketch(page, server.url)
        sketch.click((6, 3), "d")
        sketch.click((4, 0.2), "u")
        sketch.click((4, 5), "k")
        sketch.drag((4, 5), (6, 3), "x")
        sketch.drag((4, 0), (2, 2))
        sketch.drag((4, 0), (6, 3))
        sketch.drag((4, 0), (2, 2))  # again, which cuts it
        sketch.press("Control+s")
        sketch.settle()
        level = gl.load_level(path)
        (door,), (switch,), (key,) = map(level.of_kind, ("door", "switch", "key"))
        assert (door.key, switch.targets) == (key.name, (door.name,))


def test_a_problem_is_marked_listed_and_gone_to_and_names_stay_text(page, path):
    name = "<img src=x><b>east"
    path.write_text(HALLS.replace('"east"', f'"{name}"\nceiling = -1'))
    count_red = """() => {
        const over = document.getElementById('over');
        const { data } = over.getContext('2d').getImageData(0, 0, over.width, over.height);
        return new Uint32Array(data.buffer).filter(pixel => pixel === 0xff5a6bff).length;
    }"""
    with edited(path) as server:
        sketch = Sketch(page, server.url)
        expect(page.locator("#problem-count")).to_have_text("1 error")
        assert page.evaluate(count_red) > 50
        page.locator("#problem-list button", has_text="not above the floor").click()
        expect(page.locator("#inspector h2")).to_have_text(name)
        expect(page.locator(".faulty label")).to_have_text("Ceiling")
        assert sketch.read("editor.camera.centre") == [9, 3]
        assert page.locator("#inspector img, #problems img").count() == 0
        sketch.fill("ceiling", "")
        expect(page.locator("#problems")).to_be_hidden()
        assert page.evaluate(count_red) == 0


def test_no_edit_is_lost_to_a_lost_connection_or_a_closed_tab(page, path):
    # Frames go nowhere while `isCut` is set, and no new socket lasts.
    page.context.add_init_script("""{
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (data) {
            if (!window.isCut) return send.call(this, data);
            if (window.isCut === 'after') send.call(this, data);
            window.isCut = true;
            this.onmessage = null;
            this.close();
        };
    }""")
    with edited(path) as server:
        sketch = Sketch(page, server.url)
        page.evaluate("window.isCut = 'after'")
        sketch.click((9, 1), "h")  # the host has this, and the page never hears so
        expect(page.locator("#state")).to_have_text("Not connected")
        sketch.click((9, 2), "a")
        expect(page.locator("#banner")).to_contain_text("2 edits")
        with tab(server.url) as other:
            other.heard("document", lambda document: len(document["data"]["entity"]) == 3)
            other.edit(change("remove", "entity", 0))
        page.evaluate("window.isCut = false")
        expect(page.locator("#state")).to_have_text("Unsaved changes")
        kinds = [entity["kind"] for entity in draft_of(server, sketch)["entity"]]
        assert kinds == ["lamp", "health", "ammo"]

        page.evaluate("window.isCut = true")
        sketch.click((9, 3), "o")
        expect(page.locator("#state")).to_have_text("Not connected")
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("about:blank")
        again = Sketch(page.context.new_page(), server.url)
        page.close()
        assert [entity["kind"] for entity in draft_of(server, again)["entity"]] == [*kinds, "prop"]
        again.press("Control+z", "Control+z")
        assert len(draft_of(server, again)["entity"]) == 2
        assert path.read_text() == HALLS


def test_edits_made_while_the_host_was_dead_follow_its_restored_draft(page, path, tmp_path):
    with edited(path, cache=tmp_path) as server:
        sketch = Sketch(page, server.url)
        sketch.click((9, 1), "h")
        sketch.settle()
        page.evaluate("WebSocket.prototype.send = () => {}")
        sketch.read("editor.lose()")
        sketch.click((9, 2), "a")
    page.route("**/check?*", lambda route: route.fulfill(status=403))  # as its next run answers
    expect(page.locator("#notice")).to_contain_text("last edits will follow")
    kept = page.evaluate("({ ...localStorage })")

    with edited(path, cache=tmp_path) as server:
        # The command takes the same port again, and so the same storage. Tests take any.
        page.add_init_script(f"Object.assign(localStorage, {json.dumps(kept)})")
        sketch = Sketch(page, server.url)
        page.get_by_role("button", name="Restore").click()
        expect(page.locator("#toast")).to_contain_text("were added")
        kinds = [entity["kind"] for entity in draft_of(server, sketch)["entity"]]
        assert kinds == ["spawn", "lamp", "health", "ammo"]


def test_over_a_mesh_entities_stand_on_its_floors(page, tmp_path):
    write_obj(tmp_path / "yard.obj", box((0, -1, 0), (12, 0, 8)) + box((8, 0, 0), (12, 1, 8)))
    (path := tmp_path / "yard.toml").write_text('source = "yard.obj"\n')
    with edited(path) as server:
        sketch = Sketch(page, server.url)
        expect(page.locator("#cutting")).to_be_visible()
        sketch.click((10, 1), "k")
        until(lambda: "entity" in draft_of(server, sketch))
        assert draft_of(server, sketch)["entity"][0]["at"] == [10, 2, 1]
        sketch.drag((10, 1), (2, 1), "v")
        until(lambda: draft_of(server, sketch)["entity"][0]["at"] == [2, 1, 1])

        page.locator("#cut").fill("0.5")
        sketch.click((5, 7))
        sketch.click((2, 1))  # the key is above the cut
        assert sketch.read("editor.selection.size") == 0
        page.locator("#cut").fill("1")
        sketch.click((2, 1))
        assert sketch.read("editor.selection.size") == 1

        x, z = sketch.read("editor.things.find(({ kind }) => kind === 'spawn').point")
        sketch.drag((x, z), (x, z + 1))
        until(
            lambda: (
                draft_of(server, sketch)["entity"][-1]["at"][2] == pytest.approx(z + 1, abs=0.01)
            )
        )


def test_random_gestures_give_lawful_levels(page, path):
    with edited(path) as server:
        Sketch(page, server.url)
        script = GESTURES.read_text().partition("\n")[2].rstrip(";\n")
        runs = [
            page.evaluate(script, {"seed": seed, "count": 40, "step": 0.5})
            for seed in (7919, 15838, 31676)
        ]
    assert len({name for run in runs for name, _ in run}) >= 15
    for run in runs:
        for _, level in run[7::8]:
            level_from_text(tomlkit.dumps(json.loads(level)), "random")
