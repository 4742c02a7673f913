"""What the editor says of a draft, without a server."""

import io
import random
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from editing import box
from PIL import Image

import greylight as gl
from greylight.level.drafting.history import Version
from greylight.level.drafting.text import data_of
from greylight.level.load import BUILTIN_FOLDER
from greylight.level.parcel import pack
from greylight.web.editor import protocol
from greylight.web.editor.findings import out_of_reach
from greylight.web.editor.vocabulary import vocabulary
from greylight.web.editor.workshop import Workshop

FIXTURES = Path(__file__).parents[1] / "fixtures"
HALL = box(0, 0, 8, 8)
SPAWN = {"kind": "spawn", "at": [1, 0, 1]}
OVER_MODEL = {"source": "level-1-source.gltf"}


def made(data, workshop=None):
    return (workshop or Workshop()).make(Version("", data), FIXTURES / "draft.toml")


def problems(data):
    workshop = Workshop()
    return workshop.findings(made(data, workshop)).problems


def test_all_faults_are_found_at_once_each_with_its_place():
    data = {
        "sed": 1,
        "style": "no such",
        "room": [
            HALL,
            box(6, 6, 10, 10),
            {"outline": [[20, 0], [24, 4], [24, 0], [20, 4]]},
            box(30, 0, 32, 2, ceiling=-1, flor=2),
            box(-2, -2, 2, 2),
            {"name": "bare"},
        ],
        "entity": [
            {"kind": "door", "at": [4, 1, 4], "key": "none"},
            {"kind": "switch", "at": [5, 1, 5], "target": ["x", "broken"]},
            {"kind": "lift", "name": "broken", "at": [2, 0, 3]},
            {"kind": "lamp", "at": [3, 2, 3], "color": "red"},
        ],
        "material": {"tin": {"color": "grey"}},
        "dress": [{"prompt": "oak"}],
        "game": {"ammo": 500},
    }
    found = problems(data)
    assert {problem.severity for problem in found} == {"error"}
    assert len(found) == 15
    assert {(p.table, p.index, p.key, p.at) for p in found} == {
        (None, None, "sed", None),
        (None, None, "style", None),
        ("room", 1, "outline", (7, 7)),
        ("room", 2, "outline", (22, 2)),
        ("room", 3, "flor", (31, 1)),
        ("room", 3, "ceiling", (31, 1)),
        ("room", 4, "outline", (1, 1)),
        ("room", 5, None, None),
        ("entity", 0, "key", (4, 4)),
        ("entity", 1, "target", (5, 5)),
        ("entity", 2, None, (2, 3)),
        ("entity", 3, "color", (3, 3)),
        ("material", None, "color", None),
        ("dress", 0, None, None),
        ("game", None, "ammo", None),
    }


@pytest.mark.parametrize(
    ("rooms", "entity", "said", "at"),
    [
        ([], {"kind": "key", "at": [9, 1, 4]}, "outside all rooms", (9, 4)),
        ([box(3, 3, 5, 5, floor=3)], {"kind": "lamp", "at": [4, 2, 4]}, "pillar", (4, 4)),
        ([], {"kind": "ammo", "at": [4, -1, 4]}, "under the floor", (4, 4)),
        ([], {"kind": "goal", "at": [4, 5, 4]}, "above the ceiling", (4, 4)),
        ([], {"kind": "spawn", "at": [7.9, 0, 4]}, "in a wall", (7.9, 4)),
        ([], {"kind": "spawn", "at": [4, 2, 4]}, "headroom", (4, 4)),
        ([box(8, 2, 12, 4, ceiling=1.5)], None, "1.5 m of headroom", (10, 3)),
        ([box(8, 2, 12, 4, floor=0.6)], None, "0.6 m high", (8, 3)),
        ([box(10, 2, 14, 4)], None, "'room-2' will be dark", (12, 3)),
        ([box(8, 2, 12, 4, floor=2)], None, "opening", (8, 3)),
        ([box(8, 2, 12, 4, steps=2, rise_to=2, direction=[1, 0])], None, "steps", (10, 3)),
    ],
)
def test_a_warning_has_its_spot(rooms, entity, said, at):
    data = {"room": [HALL, *rooms], "entity": [SPAWN, entity or SPAWN], "sun": {}}
    (found,) = (problem for problem in problems(data) if said in problem.text and problem.table)
    table = "entity" if entity else "room"
    assert (found.severity, found.table, found.index, found.at) == ("warning", table, 1, at)


@pytest.mark.parametrize("file", sorted(BUILTIN_FOLDER.glob("*.toml")), ids=lambda file: file.stem)
def test_a_built_in_level_has_no_problems(file):
    assert problems(data_of(file.read_text("utf-8"))) == ()


def test_what_cannot_be_reached_is_marked():
    key = {"kind": "key", "at": [12, 1, 2]}
    trial = made({"room": [HALL, box(10, 0, 18, 8)], "entity": [SPAWN, key], "sun": {}}).trial
    thing, area = out_of_reach(trial)
    assert (thing.index, thing.at, area.at[0] > 10) == (1, (12, 2), True)


def test_a_level_built_after_edits_is_the_one_that_its_file_gives():
    file, workshop = BUILTIN_FOLDER / "vault.toml", Workshop()
    data = data_of(file.read_text("utf-8"))
    recolored = data["material"] | {"wood": {"color": "#f00"}}
    for before in (data | {"material": recolored}, data | {"entity": [SPAWN, *data["entity"]]}):
        workshop.make(Version("", before), file)
        level = workshop.make(Version("", data), file).level
        assert pack(level) == pack(gl.load_level(file))


def test_data_of_any_shape_gives_problems_and_never_an_exception(rounds=120):
    dice, workshop = random.Random(5), Workshop()
    levels = [
        data_of((FIXTURES / f"level-1{n}.toml").read_text("utf-8")) for n in ("-game", "-source")
    ]
    odd = [1, -1e9, float("nan"), True, "", "x", [], [1, 2], [[0, 0]] * 3, [{}], {}, {"a": {}}]
    for _ in range(rounds):
        data = deepcopy(dice.choice(levels))
        for _ in range(3):
            holder = data
            while True:
                key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
                if not (
                    holder[key] and isinstance(holder[key], dict | list) and dice.random() < 0.8
                ):
                    break
                holder = holder[key]
            holder[key] = deepcopy(dice.choice(odd))
        result = made(data, workshop)
        findings = workshop.findings(result)
        assert findings.running == all(p.severity != "error" for p in findings.problems)
        assert result.level.of_kind("spawn")
        protocol.encode(findings)


def test_the_top_view_looks_under_roofs_but_not_into_blocks():
    workshop = Workshop()
    result = made(OVER_MODEL | {"room": [box(10, 0, 12, 2, floor=0.25)]}, workshop)
    points = ((-5, 0), (7, 4), (4, 0), (11, 1), (30, 0))
    assert workshop.heights(result, points, None) == (0, 2, 0, 0.25, None)
    assert workshop.heights(result, points[1:2], 1) == (0,)
    x0, z0, x1, z1 = workshop.findings(result).backdrop.bounds
    pixels = np.asarray(Image.open(io.BytesIO(workshop.picture(None)))).astype(int)

    def shade(x, z):
        row, column = (z - z0) / (z1 - z0) * len(pixels), (x - x0) / (x1 - x0) * pixels.shape[1]
        return pixels[int(row), int(column), 0]

    assert shade(-5, 0) == shade(7, -4) == shade(-7, 4) < shade(7, 4) < shade(6, 4)
    assert pixels[0, 0, 3] == 0


@pytest.mark.parametrize(
    ("at", "said"),
    [([30, 0, 0], "no floor"), ([7, 0, 4], "inside a solid"), ([8.1, 0, 4], "in a wall")],
)
def test_a_spawn_is_checked_against_a_model(at, said):
    (found,) = problems(OVER_MODEL | {"entity": [{"kind": "spawn", "at": at}]})
    assert said in found.text


@pytest.mark.parametrize("kind", vocabulary().entities)
def test_a_switch_in_the_inspector_starts_as_the_entity_does(kind):
    fields = vocabulary().entities[kind].fields
    needed = {field.key: [2, 1, 2] for field in fields if field.required}
    thing = {**needed, "kind": kind, "name": "it", "at": [4, 1, 4]}
    defaults = {field.key: bool(field.default) for field in fields if field.type == "bool"}
    assert "protected" in defaults
    unsaid, said = (
        made({"room": [HALL], "entity": [SPAWN, table]}).trial.level.entities[1]
        for table in (thing, thing | defaults)
    )
    assert (unsaid.name, unsaid) == ("it", said)
