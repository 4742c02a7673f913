"""A level as plain data, from a sender who may lie."""

import random
import struct
import zlib
from dataclasses import replace
from hashlib import sha256
from math import nan
from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image
from world.rigs import FLOOR, level_of, spawn

import greylight as gl
from greylight.level import parcel
from greylight.level.parcel import looks
from greylight.level.value import Choice, Entity, Game, Light, Material, Mesh, Node, Texture, Tuning
from greylight.materials.mapfiles import read_maps
from greylight.scene.style import load_style
from greylight.world.saves import fingerprint

FIXTURES = Path(__file__).parents[1] / "fixtures"
BARE = level_of(FLOOR, spawn((0.0, 0.0, 0.0)))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def assert_same(a, b):
    assert fingerprint(a) == fingerprint(b)
    for name in ("name", "entities", "sun", "sky", "seed", "strength", "game"):
        assert getattr(a, name) == getattr(b, name)
    assert len({node.mesh for node in a.nodes}) == len({node.mesh for node in b.nodes})
    assert_equal(a.nodes, b.nodes)


def assert_equal(a, b):
    if isinstance(a, Node | Mesh | Material | Texture):
        assert_equal(tuple(vars(a).values()), tuple(vars(b).values()))
    elif isinstance(a, tuple):
        for one, other in zip(a, b, strict=True):
            assert_equal(one, other)
    else:
        assert np.array_equal(a, b)


@pytest.mark.parametrize("name", ["vault", "alley"])
def test_a_built_in_level_comes_back_whole_without_its_paths(name, cache):
    level = gl.load_level(name)
    back = parcel.unpack(parcel.pack(level), "a test")
    assert_same(level, back)
    assert back.style == level.style and back.files == () and not cache.exists()


def test_textures_colours_and_instances_come_back():
    draw = np.random.default_rng(0)
    texture = Texture(draw.integers(0, 256, (3, 5, 4), np.uint8), False, "t")
    normals, uvs, colors = (draw.random((4, n), np.float32) for n in (3, 2, 4))
    material = Material(color_texture=texture, emissive_texture=texture, alpha_mode="mask")
    mesh = replace(FLOOR, material=material, normals=normals, uvs=uvs, colors=colors)
    nodes = tuple(Node(f"n{id}", id, mesh, draw.random((3, 4)), solid=id == 1) for id in (1, 2))
    level = replace(BARE, nodes=nodes)
    assert_same(level, parcel.unpack(parcel.pack(level), "a test"))


def test_a_style_file_and_chosen_textures_travel_as_contents(tmp_path, cache):
    home = tmp_path / "private-folder"
    (home / "set").mkdir(parents=True)
    (home / "low.toml").write_text('base = "dungeon"\nbloom = 0.2\n[fog]\ndensity = 0.1\n')
    (home / "own.toml").write_text('base = "low.toml" # private-remark\n[fog]\ncolor = "#f00"\n')
    draw = np.random.default_rng(0)
    for name in ("set/mur é.png", "set/mur é_rough.png", "one.png"):
        Image.fromarray(draw.integers(0, 256, (32, 32, 3), np.uint8)).save(home / name)
    (home / "set/recipe.toml").write_text('prompt = "private-prompt"\nsize_m = 0.7\n')
    (home / "set/notes.txt").write_text("private-notes")
    own, tuning = str(home / "own.toml"), Tuning(scale=2.0, color=(0.1, 0.2, 0.3))
    choices = (
        Choice("a", texture=home / "set", style=own, tuning=tuning),
        Choice("b", texture=home / "one.png"),
        Choice("c", texture=home / "lost.png"),
        Choice("d", prompt="brick", seed=3, style="dungeon"),
        Choice("e", prompt="for another file", style=str(home / "low.toml")),
    )
    data = parcel.pack(replace(BARE, style=own, choices=choices))
    back = parcel.unpack(data, "a test")
    assert b"private" not in data
    assert load_style(back.style) == msgspec.structs.replace(load_style(own), base="dungeon")
    a, b, c, d = back.choices
    assert (a.style, a.tuning, d) == (back.style, tuning, choices[3]) and not c.texture.exists()
    assert all(Path(p).is_relative_to(cache) for p in (back.style, a.texture, b.texture, c.texture))
    for got, sent in ((a, choices[0]), (b, choices[1])):
        assert_equal(*(tuple(vars(read_maps(choice.texture)).values()) for choice in (got, sent)))


def test_version_1_still_opens():
    back = parcel.unpack((FIXTURES / "parcel-1.parcel").read_bytes(), "a test")
    assert fingerprint(back) == fingerprint(gl.load_level(FIXTURES / "level-1-game.toml"))
    assert load_style(back.style).bloom == 0.25 and back.strength == 0.5
    assert read_maps(back.choices[0].texture).albedo.mean() > 0
    assert any(entity.light for entity in back.entities)


def with_mesh(**changes):
    return replace(BARE, nodes=(Node("n", 1, replace(FLOOR, **changes)),))


def with_entity(kind="prop", id=7, **changes):
    entity = Entity("e", kind, id, **{"at": (0.0, 0.0, 0.0), **changes})
    return replace(BARE, entities=(*BARE.entities, entity))


LIES = {
    "an index past the end": with_mesh(triangles=np.array([[0, 1, 4]])),
    "an index below zero": with_mesh(triangles=np.array([[0, 1, -1]])),
    "a NaN vertex": with_mesh(positions=FLOOR.positions * nan),
    "a far vertex": with_mesh(positions=FLOOR.positions * 1e300),
    "too few normals": with_mesh(normals=np.ones((1, 3))),
    "a NaN colour": with_mesh(material=Material(color=(nan, 0.0, 0.0))),
    "a player's id": replace(BARE, nodes=(Node("n", 1_000_000, FLOOR),)),
    "no such class": replace(BARE, nodes=(Node("n", 1, FLOOR, surface_class="x"),)),
    "a shared id": with_entity(id=100),
    "a NaN place": with_entity(at=(nan, 0.0, 0.0)),
    "a lamp of darkness": with_entity("lamp", light=Light((0.0, 0.0, 0.0), intensity=-1.0)),
    "a lift that stands": with_entity("lift"),
    "no such target": with_entity("switch", targets=("\x1b[2J",)),
    "a target that cannot be set off": with_entity("switch", targets=("start",)),
    "no such key": with_entity("door", key="x"),
    "negative health": replace(BARE, game=Game(health=-1)),
    "too strong": replace(BARE, strength=nan),
    "a wild scale": replace(BARE, choices=(Choice("n", tuning=Tuning(scale=0.0)),)),
}


@pytest.mark.parametrize("lie", LIES)
def test_what_no_level_can_hold_is_refused(lie):
    with pytest.raises(gl.GreylightError, match="a test: its level is damaged") as error:
        parcel.unpack(parcel.pack(LIES[lie]), "a test")
    assert str(error.value).isprintable()


def dressed(picture_name="_a.png", **fields):
    hash = sha256(b"pixels").digest()
    look = msgspec.msgpack.decode(looks.pack(BARE)[0]) | fields
    look["textures"] = [{"pictures": {picture_name: hash}, "is_folder": False}]
    return parcel.dressed(BARE, msgspec.msgpack.encode(look), {hash: b"pixels"}, "a test")


@pytest.mark.parametrize(
    "name",
    ["../a.png", "_/../../a.png", "/tmp/_a.png", "_..\\a.png", "CON.png", "_a.py", "_a.png\n"],
)
def test_a_pictures_name_cannot_lead_out_of_the_cache(name, tmp_path):
    with pytest.raises(gl.GreylightError, match="no plain name"):
        dressed(name)
    assert not list(tmp_path.iterdir())
    dressed()
    assert len(list(tmp_path.glob("cache/parcels/*/_a.png"))) == 1


def test_a_style_cannot_name_one_of_the_receivers_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("mine", "mine.toml", str(tmp_path / "mine.toml")):
        Path(name).write_text("")
        level = dressed(style=name)
        assert level.style is None and "has no style" in level.warnings[0]
        for text in (f'base = "{name}"', f'"b\\u0061se" = "{name}"', f'#\rbase = "{name}"'):
            with pytest.raises(gl.GreylightError, match="damaged"):
                dressed(style="", style_text=text)


def reshaped(change):
    plain = zlib.decompress(parcel.packing.pack(BARE))
    end = 4 + struct.unpack_from("<I", plain)[0]
    index = msgspec.msgpack.decode(plain[4:end])
    change(index)
    head = msgspec.msgpack.encode(index)
    return zlib.compress(struct.pack("<I", len(head)) + head + plain[end:])


def test_sizes_are_refused_before_they_are_inflated():
    for change in (
        lambda index: index["meshes"][0].__setitem__(0, 2**31 - 1),
        lambda index: index["textures"].extend([[16384, 16384, True, ""]] * 2),
    ):
        with pytest.raises(gl.GreylightError, match="too large"):
            parcel.bare(reshaped(change), "a test")
    with pytest.raises(gl.GreylightError, match="too large"):
        parcel.bare(zlib.compress(b"\xff" * 2**20), "a test")


def test_damage_gives_an_error_or_a_level_that_plays():
    level = gl.load_level(FIXTURES / "level-1-game.toml")
    data, draw, played = parcel.pack(level), random.Random(0), 0
    for bad in (b"", data[:30], data[:-1], data[:-9] + b"x" + data[-8:]):
        with pytest.raises(gl.GreylightError, match="damaged"):
            parcel.unpack(bad, "a test")
    with pytest.raises(gl.GreylightError, match="Upgrade"):
        parcel.unpack(data.replace(b"level 1", b"level 2", 1), "a test")
    plain = zlib.decompress(parcel.packing.pack(level))
    for _ in range(300):
        bad = bytearray(plain)
        bad[draw.randrange(len(bad))] = draw.choice([0, 0x7F, 0xFF, draw.randrange(256)])
        try:
            world = gl.World(parcel.bare(zlib.compress(bad, 1), "a test"))
            world.join("ada")
        except gl.GreylightError:
            continue
        world.step({"ada": gl.Input(forward=1.0, fire=True, use=True)})
        played += 1
    assert 30 < played < 280
