import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from made_frames import made_frame
from PIL import Image

from greylight.capture.exr import LAYERS
from greylight.capture.folder import Capture, encoded, write_capture
from greylight.errors import GreylightError

VERSION_1 = Path(__file__).with_name("version_1")  # made_frame(0) and (1); never write it again


def write(folder, *seeds):
    write_capture(folder, (encoded(made_frame(seed)) for seed in seeds), fps=24)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_holds(folder, *seeds):
    capture = Capture(folder)
    for frame, seed in zip(capture, seeds, strict=True):
        made = made_frame(seed)
        assert (frame.camera, frame.look) == (made.camera, made.look)
        for name in ["image", *LAYERS]:
            np.testing.assert_array_equal(getattr(frame, name), getattr(made, name), strict=True)


def test_every_buffer_comes_back_as_it_was_written(tmp_path):
    write(tmp_path / "deep" / "clip", 3, 4, 5)
    assert_holds(tmp_path / "deep" / "clip", 3, 4, 5)
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["clip"]


def test_version_1_still_reads():
    assert_holds(VERSION_1, 0, 1)


def test_a_shorter_capture_replaces_a_longer_one_whole(tmp_path):
    write(tmp_path / "clip", 0, 1, 2)
    write(tmp_path / "clip", 7)
    assert_holds(tmp_path / "clip", 7)
    assert len(contents(tmp_path)) == 3


@pytest.mark.parametrize("is_capture", [False, True])
def test_a_folder_that_holds_someones_file_is_left_alone(tmp_path, is_capture):
    if is_capture:
        write(tmp_path, 0)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(GreylightError, match="new or empty folder"):
        write(tmp_path, 1)
    assert contents(tmp_path) == before


def test_an_interruption_leaves_the_old_capture_and_no_scraps(tmp_path):
    def interrupted():
        yield encoded(made_frame(5))
        raise KeyboardInterrupt

    write(tmp_path / "clip", 0)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write_capture(tmp_path / "clip", interrupted(), fps=24)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", ["clip", "new"])
def test_a_failed_swap_leaves_the_old_capture(tmp_path, monkeypatch, failing):
    write(tmp_path / "clip", 0)
    before, rename = contents(tmp_path), Path.replace

    def flaky(path, target):
        if path.name == failing:
            raise OSError(5, "Input/output error")
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", flaky)
    with pytest.raises(GreylightError, match="cannot be written: Input/output"):
        write(tmp_path / "clip", 1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ("greylight-capture", "other", "format is not"),
        ("color.000000.png", "../color.png", r"frames\[0\].color"),
        ("75", "500", "fov"),
        ("{", "", "Render the capture again"),
    ],
)
def test_a_bad_manifest_is_named_with_its_cause(tmp_path, old, new, message):
    path = shutil.copytree(VERSION_1, tmp_path / "clip") / "capture.json"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(GreylightError, match=f"capture.json: .*{message}"):
        Capture(tmp_path / "clip")


@pytest.mark.parametrize("kept", [None, 0, 0.5, 0.7])
@pytest.mark.parametrize(("file", "buffer"), [("color*0.png", "image"), ("buffers*0.exr", "ids")])
def test_a_missing_or_cut_file_is_named(tmp_path, file, buffer, kept):
    path = next(shutil.copytree(VERSION_1, tmp_path / "clip").glob(file))
    data = path.read_bytes()
    path.unlink()
    if kept is not None:
        path.write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(GreylightError, match=path.name):
        getattr(Capture(tmp_path / "clip")[0], buffer)


@pytest.mark.parametrize("buffer", ["image", "depth"])
def test_a_frame_of_another_size_is_refused(tmp_path, buffer):
    path = shutil.copytree(VERSION_1, tmp_path / "clip") / "capture.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"size": [9, 6]}))
    with pytest.raises(GreylightError, match="is 8×6, not 9×6"):
        getattr(Capture(tmp_path / "clip")[0], buffer)


def test_the_classic_twin_is_a_second_picture(tmp_path):
    write_capture(tmp_path, [encoded(made_frame(0), made_frame(1))], fps=24)
    with Image.open(tmp_path / Capture(tmp_path).manifest.frames[0].classic) as image:
        np.testing.assert_array_equal(image, made_frame(1).image)
