from pathlib import Path

import pytest
from exports import Export
from scenes import HALL_AND_VAULT

QUICK = ("--style", "plain", "--no-navmesh")


@pytest.fixture
def hall(greylight):
    Path("hall.toml").write_text(HALL_AND_VAULT)
    return "hall.toml"


def test_it_names_each_file_that_it_writes(greylight, hall):
    options = "--lighting", "baked", "--lightmap-size", 32, "--paths", 4, "--style", "plain"
    result = greylight("export", hall, "--out", "new/hall.glb", *options)
    assert (result.status, result.err) == (0, "")
    named = {Path(line.split()[1]) for line in result.out.splitlines()}
    assert named == set(Path("new").iterdir()) and len(named) == 4
    assert Export(Path("new/hall.glb")).manifest["lightmaps"]["paths"] == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "--out NAME.glb"),
        (("--out", "a.fbx"), "a.fbx: an export is a .glb"),
        (("--out", "hall.toml/a.glb"), "is not a folder"),
        (("--out", "a.glb", "--lighting", "bakd"), "Did you mean 'baked'?"),
        (("--out", "a.glb", "--paths", 64), "--paths applies only"),
        (("--out", "a.glb", "--texture-size", 0), "give 32 to 4096"),
        (("--out", "a.glb", "--style", "dungoen"), "'dungeon'"),
        (("--out", "a.glb", "--models", "nowhere", "--style", "dungeon"), "nowhere"),
    ],
)
def test_a_slip_gets_a_short_message_and_writes_nothing(greylight, hall, arguments, words):
    result = greylight("export", hall, *arguments)
    assert result.status == 2 and words in result.err and len(result.err.splitlines()) <= 2
    assert list(Path().iterdir()) == [Path(hall)]


def test_the_source_is_never_overwritten(greylight, hall):
    assert greylight("export", hall, "--out", "a.navmesh.glb", *QUICK).status == 0
    before = Path("a.navmesh.glb").read_bytes()
    Path("link.glb").symlink_to("a.navmesh.glb")
    Path("over.toml").write_text('source = "a.navmesh.glb"')
    for level in ("a.navmesh.glb", "over.toml"):
        for out in ("a.navmesh.glb", "link.glb", "a.glb"):
            result = greylight("export", level, "--out", out, *QUICK)
            assert result.status == 2 and "would overwrite the input" in result.err
    assert Path("a.navmesh.glb").read_bytes() == before
