import pytest

from greylight.capture.output import Output
from greylight.errors import GreylightError


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "kind"),
    [("a.mp4", "video"), ("new/A.PNG", "still"), ("frames", "capture"), ("take.2/", "capture")],
)
def test_the_name_decides_what_is_written(text, kind):
    assert Output.at(text).kind == kind


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.gif", "cannot write .gif files"),
        ("file", "this is a file"),
        ("file/a.png", "not a folder"),
        ("loop/a.png", "not a folder"),
        ("folder.png", "not a file"),
        (".", "the folder that you are in"),
        ("x" * 300 + ".png", "too long"),
    ],
)
def test_a_place_that_cannot_be_written_is_refused(tmp_path, text, message):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(GreylightError, match=message):
        Output.at(text)


def test_an_input_is_recognised_through_a_link(tmp_path):
    (tmp_path / "bricks.png").write_text("a texture")
    (tmp_path / "old.png").write_text("an earlier still")
    (tmp_path / "link").symlink_to(tmp_path)
    Output.at("link/old.png").protect([tmp_path / "bricks.png"])
    with pytest.raises(GreylightError, match=r"overwrite the input bricks\.png"):
        Output.at("link/bricks.png").protect([tmp_path / "bricks.png"])
