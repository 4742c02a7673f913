"""Choosing a map, and WADs that are odd, damaged or too large."""

import io
import os
import re
import struct

import numpy as np
import pytest
from PIL import Image
from wadfiles import FORMATS, Sketch, art, box, corridor, wad

import greylight as gl
from greylight import limits
from greylight.level import parcel
from greylight.level.dice import Dice

FUZZ_ROUNDS = int(os.environ.get("GREYLIGHT_FUZZ_ROUNDS", "80"))


def busy():
    """A little of everything."""
    sketch = corridor(
        (128, {"wall": "HALVES", "below": "RAMP"}),
        (16, {"ceiling": 0}),
        (128, {"above": "F_SKY1", "special": 5}),
        (64, {"floor": 64, "tag": 1}),
        (64, {"floor": 16, "tag": 2}),
    )
    sketch.room(box(32, 16, 64, 48), floor=16, inside=0)
    sketch.line((128, 64), (128, -64), special=12, flags=0x400)
    sketch.line((144, -64), (144, 64), special=26)
    sketch.line((32, 16), (32, 48), middle="GRILLE", flags=1)
    sketch.line((272, 64), (272, -64), special=62, tag=1, flags=0x400)
    sketch.line((0, -64), (0, 64), special=23, args=(2, 8, 16), flags=0x400)
    sketch.line((400, 64), (400, -64), special=11)
    for number, kind in enumerate((5, 2012, 2028, 11)):
        sketch.thing(kind, 40 + 60 * number, -20)
    return sketch


def load(folder, data, **options):
    (folder / "a.wad").write_bytes(data)
    return gl.load_level(folder / "a.wad", **options)


def refusal(folder, data, **options):
    with pytest.raises(gl.GreylightError) as caught:
        load(folder, data, **options)
    assert "a.wad" in str(caught.value) and str(caught.value).count("\n") <= 1
    return str(caught.value)


def with_lump(lumps, name, change):
    return wad([(own, change(data) if own == name else data) for own, data in lumps])


def test_the_map_is_chosen_by_name(tmp_path):
    lumps = [
        lump
        for number, format in enumerate(FORMATS)
        for lump in corridor((128 * (number + 1), {})).lumps(format, f"E1M{number + 1}")
    ]
    first = load(tmp_path, wad(lumps))
    assert np.ptp(first.vertices[:, 0]) == 4
    assert any("--map chooses another: E1M2, E1M3." in note.text for note in first.notes)
    assert np.ptp(load(tmp_path, wad(lumps), map="e1m3").vertices[:, 0]) == 12
    assert "no map 'E1N2'. Did you mean 'E1M2'?" in refusal(tmp_path, wad(lumps), map="e1n2")
    (tmp_path / "a.toml").write_text('source = "a.wad"\nmap = "E1M2"\n')
    assert np.ptp(gl.load_level(tmp_path / "a.toml").vertices[:, 0]) == 8


def test_udmf_as_people_save_it(tmp_path):
    lumps = busy().lumps("udmf")

    def untidy(data):
        text = data.decode().replace("vertex\n", "Vertex // {0}\n").replace("v1 =", "V1/* ; */=")
        text = text.replace("128.0", "1.28e2").replace("= 160;", "= 0xA0;").replace("true", "TRUE")
        text = text.replace("thing\n{", 'thing{comment="a \\"}\\" // é";user_x=-.5;')
        return ("\ufeff" + text + "future { a = b; }// end").replace("\n", "\r\n").encode()

    tidy, other = load(tmp_path, wad(lumps)), load(tmp_path, with_lump(lumps, "TEXTMAP", untidy))
    assert np.array_equal(tidy.vertices, other.vertices) and tidy.entities == other.entities


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("x = 0.0;", "x = 0.0", "TEXTMAP line 4: 'x = 0.0' is not"),
        ("x = 0.0;", "", "TEXTMAP line 2: this vertex has no `x`"),
        ("x = 0.0;", "x = nan;", "`x` is nan, not a number"),
        ("x = 0.0;", "x = 1e9;", "within ±262,144"),
        ("x = 0.0;", 'x = "1";', '`x` is "1"'),
        ("x = 0.0;", "a {", "this vertex has no closing }"),
        ("x = 0.0;", "/* x", "'/* x' is not"),
        ("vertex", "} vertex", "line 2: this } closes nothing"),
        ("v1 = 0;", "v1 = -2;", "linedef 0: it names vertex -2"),
    ],
)
def test_bad_udmf_names_its_line(tmp_path, old, new, said):
    data = with_lump(
        busy().lumps("udmf"), "TEXTMAP", lambda text: text.replace(old.encode(), new.encode(), 1)
    )
    assert said in refusal(tmp_path, data)


def test_damaged_files_say_what_is_wrong(tmp_path):
    lumps = busy().lumps()
    whole = wad(lumps)
    for data, said in [
        (b"", ""),
        (b"Hello, this is no WAD", "does not begin as a Doom WAD"),
        (b"WAD2" + whole[4:], "Quake's textures"),
        (whole[:-5], "cut short"),
        (whole[:4] + struct.pack("<i", 2**30) + whole[8:], "the limit is 131,072"),
        (whole[:-12] + struct.pack("<i", 2**30) + whole[-8:], "SECTORS lies outside the file"),
        (wad(art()), "holds no map"),
        (wad(lumps[:-1]), "MAP01: it has no SECTORS lump"),
        (with_lump(lumps, "LINEDEFS", lambda data: data[:-1]), "not whole records of 14"),
        (with_lump(lumps, "LINEDEFS", lambda data: b""), "enclose no sector"),
        (with_lump(lumps, "SECTORS", lambda data: data[:26]), "it names sector"),
        (
            with_lump(lumps, "VERTEXES", lambda data: bytes(4 * 131_073)),
            "over the limit of 131,072",
        ),
    ]:
        assert said in refusal(tmp_path, data)
    assert "Leave --up out" in refusal(tmp_path, whole, up="y")


def test_a_tangle_is_refused_before_it_is_cut_up(tmp_path):
    sketch = corridor((128, {}))
    for n in range(150):
        sketch.line((n, -1), (n, 200), front=0, back=0)
        sketch.line((-1, n), (200, n), front=0, back=0)
    assert "crossings of lines are over the limit" in refusal(tmp_path, wad(sketch.lumps()))


@pytest.mark.parametrize(
    ("limit", "format"),
    [
        ("MAX_WAD_LINKS", "doom"),
        ("MAX_WAD_CORNERS", "doom"),
        ("MAX_ENTITIES", "doom"),
        ("MAX_WAD_NEAR_LINES", "doom"),
        ("MAX_WAD_TEXTURES", "doom"),
        ("MAX_WAD_RECORDS", "udmf"),
        ("MAX_UDMF_BYTES", "udmf"),
    ],
)
def test_each_limit_holds(tmp_path, monkeypatch, limit, format):
    monkeypatch.setattr(limits, limit, 3)
    assert "over the limit of 3" in refusal(tmp_path, wad(busy().lumps(format)))


@pytest.mark.parametrize("damage", [lambda data: data[:50], lambda data: b"\xff\x7f" + data[2:]])
def test_a_damaged_or_huge_picture_costs_only_its_texture(tmp_path, damage):
    level = load(tmp_path, with_lump([*busy().lumps(), *art()], "LEFT", damage))
    assert any("Could not read 1 texture, such as HALVES" in text for text in level.warnings)
    pictured = {n.mesh.material.name for n in level.nodes if n.mesh.material.color_texture}
    assert pictured == {"RAMP", "GRILLE"}


def test_a_png_is_a_texture(tmp_path):
    Image.new("RGB", (8, 4), (0, 255, 0)).save(png := io.BytesIO(), "PNG")
    extra = [("TX_START", b""), ("HALVES", png.getvalue()), ("TX_END", b"")]
    level = load(tmp_path, wad([*busy().lumps(), *extra]))
    material = next(n.mesh.material for n in level.nodes if n.name == "wall/HALVES")
    assert (material.color_texture.pixels // 4 == (0, 63, 0, 63)).all()


def loads_or_is_refused(folder, data):
    try:
        level = load(folder, data)
    except gl.GreylightError as error:
        assert "a.wad" in str(error) and str(error).count("\n") <= 1
        return False
    assert np.isfinite(level.vertices).all()
    assert all(np.isfinite([*e.at, *e.size, *e.slide]).all() for e in level.entities)
    assert all(0 <= e.light.intensity < 1e6 for e in level.of_kind("lamp"))
    assert len({e.name for e in level.entities}) == len(level.entities)
    assert parcel.unpack(parcel.pack(level), "a guest").entities == level.entities
    world = gl.World(level)
    world.join("ada")
    world.step({"ada": gl.Input(forward=1, use=True)})
    return True


@pytest.mark.parametrize("format", FORMATS)
def test_fuzzed_files_load_or_are_refused(tmp_path, format):
    lumps, loaded = [*busy().lumps(format), *art()], 0
    own = [name for name, data in lumps if data]
    words = b"0", b"-1", b"7", b"65535", b"1e-9", b"0.3", b"-200000", b"4e9", b"}", b'"', b"true"
    for seed in range(FUZZ_ROUNDS):
        dice = Dice(seed)

        def spoil(data, dice=dice):
            data = bytearray(data)
            for _ in range(dice.whole(1, 4)):
                if data.startswith(b"namespace"):
                    start, end = dice.pick([m.span() for m in re.finditer(rb"-?[\d.]+(?=;)", data)])
                    data[start:end] = dice.pick(words)
                else:
                    data[dice.whole(0, len(data) - 1)] = dice.pick((0, 1, 255, dice.whole(0, 255)))
            return bytes(data)

        name = dice.pick(own + (own[:1] * 10 if format == "udmf" else own[:5] * 2))
        data = spoil(wad(lumps)) if seed % 8 == 0 else with_lump(lumps, name, spoil)
        loaded += loads_or_is_refused(tmp_path, data)
    assert FUZZ_ROUNDS / 5 < loaded < FUZZ_ROUNDS


def test_fuzzed_outlines_load_or_are_refused(tmp_path):
    """Sound records that make no sense: crossing outlines, any heights and any specials."""
    for seed in range(FUZZ_ROUNDS // 3):
        dice, sketch = Dice(seed), Sketch()
        for _ in range(dice.whole(1, 6)):
            outline = [
                (37 * dice.whole(0, 9), 64 * dice.whole(0, 6)) for _ in range(dice.whole(2, 6))
            ]
            sketch.room(
                outline, dice.whole(-4, 4) * 16, dice.pick((0, 64, 128, -300)),
                inside=dice.pick((None, 0)),
                above=dice.pick(("F_SKY1", "TLITE6_5")), below=dice.pick(("F_SKY1", "A", "A")),
                tag=dice.pick((0, 1, 666)), special=dice.pick((0, 5, 11)),
            )  # fmt: skip
            sketch.thing(dice.pick((1, 11, 5, 44, 2011)), *outline[0])
        for keys in sketch.lines.values():
            keys |= {"special": dice.whole(0, dice.pick((141, 0x7FFF))), "tag": 1}
        loads_or_is_refused(tmp_path, wad(sketch.lumps()))
