import os
import re
from random import Random

import numpy as np
import pytest
from mapfiles import VALVE, box, entity, room, start, text

import greylight as gl
from greylight import limits

ROUNDS = int(os.environ.get("GREYLIGHT_FUZZ_ROUNDS", 120))
THINGS = (
    start(),
    entity("light", origin=(0, 0, 99), _color="1 0.5 0", targetname="lamp", wait=0.5, delay=5),
    entity("light", origin=(9, 0, 99), mangle="0 -90 0", angle=30, light=400),
    entity("func_door", box((99, 0, 0), (107, 64, 96)), angle=90, targetname="café", lip=4),
    entity("func_plat", box((-99, 0, 56), (-35, 64, 64)), height=56, speed=99),
    entity("trigger_once", box((0, 0, 0), (9, 9, 9), "trigger"), target="café", message="Olé"),
    entity("item_health", origin=(50, -50, 0), spawnflags=1),
    entity("func_group", box((0, 99, 0), (64, 200, 16), "*lava1"), _tb_type="_tb_group", _tb_id=1),
)
PLAIN = text(room(), *THINGS, wad="a.wad", _sunlight=200, _sun_mangle="10 -50 0")
MATRIX = "( ( 0.03125 0 0 ) ( 0 0.03125 -0 ) )"


def as_primitives(source):
    source = re.sub(r"\) (\S+) 0 0 0 1 1", rf") {MATRIX} \1 0 0 0", source)
    return re.sub(r"\{\n((?:\(.*\n)+)\}", r"{\nbrushDef\n{\n\1}\n}", source)


SAVED = {
    "a byte-order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.encode("utf-16"),
    "Latin-1": PLAIN.encode("latin-1"),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "DOS's end mark": PLAIN + "\x1a",
    "no last newline": PLAIN.rstrip(),
    "comments": PLAIN.replace("\n", ' // a "b" { (\n').replace("1 //", "1 /* } */ ; //"),
    "tabs": PLAIN.replace(") ", ")\t").replace("\n(", "\n\t  ("),
    "tight": PLAIN.replace("( ", "(").replace(" )", ")").replace("1 1\n", "1 1"),
    "exponents": PLAIN.replace("256 ", "2.56e+02 ").replace(" 0 )", " -0.0 )"),
    "Valve 220": PLAIN.replace("0 0 0 1 1", VALVE),
    "NaN alignment": PLAIN.replace("0 0 0 1 1", "[ -nan 1.#QNAN inf 0 ] [0 -1 0 0] 1e-05 .5 -1"),
    "Quake 2": PLAIN.replace("0 0 0 1 1", "0 0 0 1 1 0 0 0"),
    "Quake 3 Valve": PLAIN.replace("0 0 0 1 1", f"{VALVE} 134217728 0 0"),
    "Hexen 2": PLAIN.replace("0 0 0 1 1", "0 0 0 1 1 -1"),
    "brushDef": as_primitives(PLAIN),
    "quoted textures": PLAIN.replace(" wall ", ' "wall" '),
    "a Windows folder": PLAIN.replace("a.wad", "C:\\new\\wads\\"),
    "escaped quotes": PLAIN.replace("a.wad", 'the \\"best\\" wad'),
    "capitals": PLAIN.replace("func_door", "FUNC_DOOR").replace('"origin"', '"Origin"'),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_map_as_really_saved_is_the_same_level(read, how):
    plain, level = read(PLAIN), read(SAVED[how], "Mön 1.MAP")
    assert level.entities == plain.entities and level.sun == plain.sun
    assert [node.name for node in level.nodes] == [node.name for node in plain.nodes]
    assert level.vertices.tobytes() == plain.vertices.tobytes()


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('"my stuff/old wall 2"', "my stuff/old wall 2"),
        ("old wall", "old wall"),
        ("base\\wall", "base/wall"),
        ('"6\\" pipe"', '6" pipe'),
        ("128_grey", "128_grey"),
        ("{grate}", "{grate}"),
        ('""', "unnamed"),
    ],
)
@pytest.mark.parametrize("tail", ["0 0 0 1 1", VALVE])
def test_texture_names(built, written, name, tail):
    (node,) = built([box((0, 0, 0), (9, 9, 9), written, tail)]).nodes
    assert node.mesh.material.name == name


def test_patches_are_skipped_with_a_note(built):
    patch = "{\npatchDef2\n{\n{leaf\n( 3 3 0 0 0 )\n(\n( ( 0 0 0 0 0 ) )\n)\n}\n}\n"
    level = built([patch, box((0, 0, 0), (9, 9, 9))])
    assert len(level.triangles) == 12
    assert any("curved patches" in n.text and "line 5" in n.text for n in level.notes)


@pytest.mark.parametrize("primitives", [False, True])
def test_a_file_cut_anywhere_but_between_entities_is_an_error(read, primitives):
    whole = text([box((0, 0, 0), (9, 9, 9), tail="0 0 0 1 1")], start(), THINGS[1])
    whole = as_primitives(whole) if primitives else whole
    between = {found.end() - k for found in re.finditer(r"\}\n(?=//|\Z)", whole) for k in (0, 1)}
    for size in set(range(len(whole))) - between:
        with pytest.raises(gl.GreylightError, match=r"cut short|empty|no entities|expected '\{'"):
            read(whole[:size])
    with pytest.raises(gl.GreylightError):
        read(whole[: min(between)] + "\0" * 99)


def test_an_error_names_the_line(read):
    with pytest.raises(gl.GreylightError, match=r"test.map: line 9: expected a face.*found '\( x"):
        read(PLAIN.replace("( -272 -272 -16 )", "( x -272 -16 )", 1).replace("\n", "\r\n"))
    with pytest.raises(gl.GreylightError, match="Is this a Quake map"):
        read("Archive member included to satisfy reference\n")
    with pytest.raises(gl.GreylightError, match="no brushes to draw"):
        read(text([box((0, 0, 0), (9, 9, 9), "clip")]))


@pytest.mark.parametrize(
    "limit",
    [
        "MAX_MAP_BYTES", "MAX_MAP_ENTITIES", "MAX_MAP_KEYS", "MAX_BRUSHES", "MAX_BRUSH_SIDES",
        "MAX_MAP_SIDES", "MAX_MAP_PIECES",
    ],
)  # fmt: skip
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(gl.GreylightError, match="over"):
        read(PLAIN)


WORDS = (
    "0", "-1", "-2", "1", "0.001", "1e-300", "1e300", "999999", "-1048576", "nan", "{", "}", "(",
    ")", '"', "\\", "\n", "\0", "//", "/*", "sky", "clip", "*slime", "brushDef", "patchDef2",
    "func_button", "func_door_secret", "func_wall", "trigger_hurt", "trigger_changelevel",
    "trigger_relay", "item_key1", "misc_explobox", "light_globe", "_surface", "_sun", "target",
    "killtarget", "spawnflags", "angles", "_falloff", "_tb_group", "health", "wall", "lamp",
)  # fmt: skip


def test_a_fuzzed_map_is_a_playable_level_or_a_short_error(read):
    random, loaded = Random(5), 0
    for _ in range(ROUNDS):
        tokens = re.findall(r"[-+\w.*]+|.|\n", PLAIN)
        words = [k for k, token in enumerate(tokens) if token[-1].isalnum()]
        for _ in range(random.randint(1, 4)):
            at = random.choice(words) if random.random() < 0.9 else random.randrange(len(tokens))
            tokens[at] = random.choice(WORDS if random.random() < 0.6 else WORDS[:9])
        try:
            level = read("".join(tokens))
        except gl.GreylightError as error:
            assert "test.map" in str(error) and len(str(error).splitlines()) <= 2
            continue
        loaded += 1
        names = {entity.name for entity in level.entities}
        assert all(target in names for entity in level.entities for target in entity.targets)
        assert all(np.isfinite(node.mesh.positions).all() for node in level.nodes)
        assert all(0 < lamp.light.intensity < np.inf for lamp in level.of_kind("lamp"))
        world = gl.World(level)
        world.join("ada", at=(0, 0, 0))
        world.step({"ada": gl.Input(forward=1, use=True, fire=True)})
    assert ROUNDS / 10 < loaded < ROUNDS
