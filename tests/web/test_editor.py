"""The editor's host, spoken to as its page would."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from editing import box, change, edited, tab
from hosting import PATIENCE_S, joined, pose_of, route, until
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import greylight as gl
from greylight.level.value import Choice
from greylight.web.editor import protocol, routes

MODEL = Path(__file__).parents[1] / "fixtures/level-1-source.gltf"
HALL = """\
style = "clay"  # for now

[[room]]
outline = [[0, 0], [8, 0], [8, 6], [0, 6]]

[[entity]]
kind = "spawn"
at = [1, 0, 1]

[sun]
"""


@pytest.fixture
def hall(tmp_path):
    (tmp_path / "hall.toml").write_text(HALL)
    return tmp_path / "hall.toml"


def playing(server, wanted):
    until(lambda: server.wait(0) and (level := server.lobby.moment.level) and wanted(level))
    return server.lobby.moment.level


def rooms_of(level):
    return {node.name.split("/")[0] for node in level.nodes if node.name.startswith("room:")}


def test_a_new_level_is_drawn_played_and_saved(tmp_path):
    file = tmp_path / "new.toml"
    with edited(file) as server, tab(server.url) as page, joined(server.url) as player:
        assert player.name and (page.found()["problems"], page.document["made"]) == ([], False)
        page.edit(change("insert", "room", 0, value=box(-4, -4, 4, 4, name="a")))
        playing(server, lambda level: rooms_of(level) == {"room:a"})
        page.edit(change("insert", "room", 1, value=box(3, -1, 9, 1, name="b")))
        assert (page.found()["running"], page.findings["problems"][0]["index"]) == (False, 1)
        assert rooms_of(server.editor.level) == {"room:a"}
        page.edit(change("set", "room", 1, "outline", value=box(4, -1, 9, 1)["outline"]))
        playing(server, lambda level: rooms_of(level) == {"room:a", "room:b"})
        page.send("put", at=[7, 0], yaw=90)
        page.heard("players", lambda m: m["players"] and m["players"][0]["at"][0] == 7)
        assert pose_of(server).yaw == 90
        assert (file.exists(), page.ask("save"), page.document["dirty"]) == (False, None, False)
    assert rooms_of(gl.load_level(file)) == {"room:a", "room:b"}


def test_tabs_stay_in_step_and_a_stale_edit_is_refused(hall):
    with edited(hall) as server, tab(server.url) as one, tab(server.url) as two:
        base = one.document["revision"]
        for seed in (1, 2):  # its own edits never make a page stale
            assert one.edit(change("set", "seed", value=seed), base=base) is None
        assert "meanwhile" in two.edit(change("remove", "room", 0), base=base)
        assert two.data == one.data
        two.ask("undo")
        one.heard("document", lambda document: document["data"]["seed"] == 1)
        base = one.document["revision"]
        assert one.edit(change("set", "seed", value=5), change("remove", "room", 7))
        assert "meanwhile" in one.edit(change("set", "seed", value=6), base=base)
        assert (one.data["seed"], one.document["can_redo"]) == (1, True)


def test_a_closed_tab_loses_nothing_and_a_resend_is_done_once(hall, tmp_path):
    ammo, told = change("insert", "entity", 1, value={"kind": "ammo", "at": [2, 0.2, 2]}), []
    with edited(hall, cache=tmp_path / "cache", tell=told.append) as server:
        with tab(server.url, "ada") as page:
            page.edit(ammo)
        with tab(server.url, "ada") as page:
            page.send("edit", id=1, base=1, changes=[ammo])
            assert page.edit(change("set", "seed", value=1), base=1) is None
            assert len(page.data["entity"]) == 2
        until(lambda: list((tmp_path / "cache").rglob("*-*-*.toml")))  # with no help from closing
    assert (hall.read_text(), "not saved" in told[-1]) == (HALL, True)
    with edited(hall, cache=tmp_path / "cache") as server, tab(server.url) as page:
        assert page.document["recovery"]
        page.ask("recover")
        playing(server, lambda level: level.of_kind("ammo"))


def test_the_game_runs_on_a_faulty_file_and_follows_the_disk(hall):
    hall.write_text(HALL.replace("outline", "outlin"))
    with edited(hall) as server, tab(server.url) as page:
        assert ["Did you mean 'outline'" in p["text"] for p in page.found()["problems"]] == [True]
        with joined(server.url) as player:
            player.picture()
        hall.write_text(HALL.replace("[[room]]", '[[room]]\nname = "mended"'))
        playing(server, lambda level: rooms_of(level) == {"room:mended"})
        page.heard("document", lambda document: "name" in document["data"]["room"][0])
        page.edit(change("set", "seed", value=1))
        hall.write_text(HALL)
        page.heard("document", lambda document: document["conflict"])
        assert "another program" in page.ask("save")


def test_the_art_panel_and_the_draft_keep_each_other_s_changes(hall):
    oak, ash = (Choice("room:room-1/floor", prompt=name) for name in ("oak", "ash"))
    with edited(hall) as server, tab(server.url) as page, joined(server.url) as player:
        player.picture()
        player.send("restyle", style="dungeon")
        until(lambda: hall.read_text() == HALL.replace("clay", "dungeon"))
        page.heard("document", lambda document: document["data"]["style"] == "dungeon")
        page.edit(change("set", "room", 0, "floor", value="high"))
        editor = server.editor
        editor.save(replace(editor.known, choices=(oak,)))
        page.heard("document", lambda document: "dress" in document["data"])
        assert (page.data["room"][0]["floor"], "oak" in hall.read_text()) == ("high", False)
        page.edit(
            change("unset", "room", 0, "floor"), change("set", "dress", 0, "prompt", value="ash")
        )
        until(lambda: editor.known.choices == (ash,))
        player.send("restyle", style="sunlit")
        page.heard("document", lambda document: document["data"]["style"] == "sunlit")
        page.ask("save")
    assert (gl.load_level(hall).choices, "# for now" in hall.read_text()) == ((ash,), True)


def test_a_first_lamp_keeps_the_placed_ones_in_one_step(hall):
    hall.write_text(HALL.split("[[entity]]")[0])
    with edited(hall) as server, tab(server.url) as page:
        page.found()
        before = server.editor.level
        page.edit(change("insert", "entity", 0, value={"kind": "lamp", "at": [1, 2, 1]}))
        level = playing(server, lambda level: level is not before)
        (_, *kept), placed = level.of_kind("lamp"), before.of_kind("lamp")
        assert len(kept) == len(placed) > 0 and (level.sky, "holds" in page.notices[0]) == (
            before.sky,
            True,
        )
        for now, was in zip(kept, placed, strict=True):
            assert now.light.position == pytest.approx(was.light.position, abs=1e-3)
            assert now.light.intensity == pytest.approx(was.light.intensity, rel=1e-3)
        assert level.sun.intensity == before.sun.intensity
        page.ask("undo")
        assert not page.document["dirty"]
        page.edit(change("insert", "entity", 0, value={"kind": "spawn", "at": [1, 0, 1]}))
        assert "guessed" in page.notices[-1]


def test_a_model_s_entities_are_edited_and_it_is_followed_on_disk(tmp_path):
    model = Path(shutil.copy(MODEL, tmp_path / "map.gltf"))
    with edited(model) as server, tab(server.url) as page:
        others = {other["name"]: other for other in page.found()["others"]}
        assert [others[name]["adoptable"] for name in ("gate", "brass key")] == [False, True]
        assert "shape of its own" in page.ask("adopt", names=["gate"])
        page.ask("adopt", names=["brass key", "button"])
        page.edit(change("set", "entity", 0, "name", value="gold"))
        page.ask("drop", names=["hatch"])
        assert (page.data["amend"], page.data["entity"][0]["color"]) == (
            {"gate": {"key": "gold"}},
            "#c08020",
        )
        assert page.found()["problems"] == []
        address = route(server.url, "", "http").split("/?")[0] + page.findings["backdrop"]["url"]
        assert httpx.get(address, trust_env=False, timeout=PATIENCE_S).content[1:4] == b"PNG"
        assert httpx.get(f"{address}x", trust_env=False).status_code == 404
        page.ask("save")
        model.write_text(MODEL.read_text().replace('"crate"', '"chest"'))
        level = playing(server, lambda level: level.of_kind("prop")[0].name == "chest")
    now = {entity.name: entity for entity in level.entities}
    assert (now["gate"].key, now["button"].targets, now["spare"].targets) == ("gold", (), ())
    assert now["gold"].at == pytest.approx(others["brass key"]["at"])


def test_a_page_can_name_no_file(hall):
    (hall.parent / "mine.toml").write_text("format = 1\n")
    dress = {"class": "wall", "texture": "mine.png"}
    with edited(hall) as server, tab(server.url) as page:
        for naming in (
            change("set", "source", value="mine.obj"),
            change("set", "style", value="mine.toml"),
            change("set", "style", value="mine"),
            change("set", "splats", value=[{"file": "mine.ply"}]),
            change("set", "splats", value=[{"collider": "mine.glb"}]),
            change("insert", "dress", 0, value=dress),
            change("set", "dress", value=[{"class": "wall", "seed": 1, "style": "mine.toml"}]),
        ):
            assert "cannot name a new file" in page.edit(naming)
        assert not page.document["dirty"]
        assert page.edit(change("set", "style", value="dungeon")) is None


def test_only_the_host_s_own_page_may_edit(hall):
    with edited(hall) as server:
        with pytest.raises(ConnectionClosed) as closed, tab(server.invitation):
            pass
        assert closed.value.rcvd.code == protocol.CLOSE_NOT_HOST
        with pytest.raises(InvalidStatus), tab(server.url, origin="http://localhost:1"):
            pass
        with pytest.raises(InvalidStatus), tab(server.url.replace("key=", "key=x")):
            pass
        with connect(route(server.invitation, "edit/socket", "ws"), proxy=None) as socket:
            socket.send(json.dumps({"type": "save", "id": 1}))
            with pytest.raises(ConnectionClosed):
                socket.recv(PATIENCE_S)


def test_a_big_paste_works_up_to_the_limit(hall, monkeypatch):
    rooms = [box(8 + n, 0, 9 + n, 6) for n in range(200)]
    paste = [change("insert", "room", 1 + n, value=room) for n, room in enumerate(rooms)]
    with edited(hall) as server, tab(server.url) as page:
        assert len(json.dumps(paste)) > 2 * protocol.PART_BYTES
        assert (page.edit(*paste), page.data["room"][1:]) == (None, rooms)
        monkeypatch.setattr(routes, "MAX_EDIT_BYTES", protocol.PART_BYTES)
        page.ask("undo")
        with pytest.raises(ConnectionClosed, match="over"):
            page.edit(*paste)
