import random
import struct
import zlib

import pytest

import greylight as gl
from greylight.level import parcel
from greylight.level.levelfile import level_from_text
from greylight.level.load import BUILTIN_FOLDER
from greylight.level.parcel.patches import Shape, patch

TEXT = (BUILTIN_FOLDER / "alley.toml").read_text("utf-8")


@pytest.fixture(scope="module")
def shapes():
    moved = TEXT.replace("entity = [", "entity = [{ kind = 'prop', at = [1, 1, 1], size = 1 },", 1)
    assert moved != TEXT
    return [Shape.of(level_from_text(text, "alley")) for text in (TEXT, moved)]


def test_a_patch_gives_the_new_level_for_a_small_part_of_its_size(shapes):
    old, new = shapes
    lineage = parcel.Lineage(old.packed, "here")
    for before, after in [(old, new), (new, new), (new, old), (old, new)]:
        lineage.patch(data := patch(before, after))
        assert len(data) < (50 if before is after else len(after.packed) / 8)
    assert Shape.of(lineage.level()).blocks[1:] == new.blocks[1:]
    assert lineage.level().entities == parcel.bare(new.packed, "here").entities


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([(0, 2**31)], "too large"),
        ([(2**30, 1)], "not fit"),
        ([(-2, 1)], "not fit"),
        ([(-1, 9)], "short"),
    ],
)
def test_a_patch_cannot_ask_for_what_is_not_there(shapes, runs, cause):
    table = struct.pack("<I", len(runs)) + b"".join(struct.pack("<iI", *run) for run in runs)
    with pytest.raises(gl.GreylightError, match=cause):
        parcel.Lineage(shapes[0].packed, "here").patch(zlib.compress(table))


def test_a_damaged_patch_is_an_error_or_a_level(shapes):
    draw, plain, refused = random.Random(5), zlib.decompress(patch(*shapes)), 0
    for _ in range(30):
        damaged = bytearray(plain)
        damaged[draw.randrange(200)] ^= 1 << draw.randrange(8)
        lineage = parcel.Lineage(shapes[0].packed, "here")
        try:
            lineage.patch(zlib.compress(damaged))
            lineage.level()
        except gl.GreylightError:
            refused += 1
    assert refused > 10
