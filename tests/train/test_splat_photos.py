"""Posed photographs: every format gives the true cameras, and bad files give clear errors."""

import json
from functools import partial

import numpy as np
import posed_photos as made
import pytest
from PIL import Image

from greylight.errors import GreylightError
from greylight.metrics.psnr import psnr
from greylight.train.splats.config import Config
from greylight.train.splats.photos.album import PhotoSource, read_poses
from greylight.train.splats.photos.bearings import way_up
from greylight.train.splats.photos.lenses import lens_of

WRITERS = {
    "text": partial(made.write_colmap, binary=False, k1=0.3),
    "binary": partial(made.write_colmap, binary=True, k1=-0.3),
    "transforms": partial(made.write_transforms, k1=0.3),
    "matrices": made.write_matrices,
    "reduced": partial(made.write_matrices, reduced=4),
}


def footage_of(folder, warnings=None, config=None, **options):
    source = PhotoSource(
        read_poses(folder, (warnings if warnings is not None else []).append), **options
    )
    return source.footage(config or Config(), folder, lambda *_: None)


@pytest.mark.parametrize("kind", WRITERS)
def test_each_view_is_what_its_pinhole_sees_with_y_up(kind, tmp_path):
    warnings = []
    footage = footage_of(WRITERS[kind](tmp_path), warnings)
    assert (len(footage.taught), len(footage.held_out)) == (7, 2)
    assert len(warnings) == (kind == "reduced")
    for view, true in zip(footage.taught, made.cameras()[1:], strict=False):
        assert np.allclose(view.camera.eye, true.eye, atol=1e-6)
        assert psnr(view.pixels[..., :3], made.photograph(view.camera)) > 34


@pytest.mark.parametrize("kind", ["text", "binary", "matrices"])
def test_the_start_lies_on_the_floor_in_its_colours(kind, tmp_path):
    """COLMAP gives points; the matrices give none, so a sweep must find them."""
    start = footage_of(WRITERS[kind](tmp_path)).start(3000)
    x, y, z = start.positions.T
    assert 400 <= len(start) <= 3000 and np.median(np.abs(y)) < 0.04
    assert np.median(np.abs(start.colors - made.floor_color(x, z))) < 0.03


def test_size_scale_and_up_are_obeyed(tmp_path):
    config = Config(size=(48, 16), held_out=1)
    footage = footage_of(made.write_transforms(tmp_path), config=config, up="-z", scale=2.0)
    view = footage.held_out[0]
    assert view.pixels.shape == (24, 32, 4) and len(footage.taught) == 8
    assert view.camera.eye[1] == pytest.approx(-2 * made.cameras()[0].eye[1])


def test_up_is_found_though_some_cameras_lie_on_their_sides():
    rotations = np.array([camera.rotation for camera in made.cameras()])
    rotations[::3] = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]) @ rotations[::3]
    tilt = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    assert way_up(rotations @ tilt.T) @ tilt[:, 1] > 0.999


def test_a_fisheye_spaces_angles_evenly():
    lens = lens_of("OPENCV_FISHEYE", (200, 200), [100, 100, 100, 100, 0, 0, 0, 0], "here")
    assert lens.bent(np.tan([0.5, 1.0]), np.zeros(2))[0] == pytest.approx([150, 200])


def swap(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new))


def mirror(path):
    top = json.loads(path.read_text())
    top["frames"][1]["transform_matrix"] = np.diag([1, 1, -1, 1]).tolist()
    path.write_text(json.dumps(top))


@pytest.mark.parametrize(
    ("kind", "name", "damage", "message"),
    [
        (
            "binary",
            "sparse/0/images.bin",
            lambda p: p.write_bytes(p.read_bytes()[:-9]),
            "cut short",
        ),
        ("binary", "sparse/0/points3D.bin", lambda p: p.write_bytes(b"\xff" * 80), "cut short"),
        ("text", "sparse/0/cameras.txt", swap(b"SIMPLE_RADIAL", b"FOV"), "txt:2: .*undistorter"),
        ("text", "sparse/0/cameras.txt", swap(b" 0.3", b""), "txt:2: .*Export"),
        ("text", "sparse/0/cameras.txt", swap(b"0.3", b"nan"), "not finite"),
        ("text", "sparse/0/cameras.txt", swap(b"7 S", b"8 S"), "cameras.txt lacks"),
        ("text", "images", lambda p: p.rename(p.with_name("other")), "not found"),
        ("text", "images/shot 3.png", lambda p: p.unlink(), "shot 3.png: no such file"),
        ("text", "images/shot 3.png", lambda p: Image.new("L", (40, 40)).save(p), "is 40×40"),
        ("transforms", "transforms.json", swap(b"camera_angle_x", b"other"), "fl_x"),
        ("transforms", "transforms.json", swap(b"frames", b"other"), "frames"),
        ("transforms", "transforms.json", mirror, "shot 1.png is not a rotation"),
        ("transforms", "transforms.json", lambda p: p.unlink(), "Pose the photographs"),
        ("matrices", "shot 2_P.txt", lambda p: p.write_text("1 2 3"), "three rows of four"),
        ("matrices", "shot 2_P.txt", lambda p: p.write_text("nan " * 12), "three rows of four"),
        ("matrices", "shot 2.png", lambda p: p.write_text("text"), "not a picture"),
    ],
)
def test_a_bad_file_is_named(kind, name, damage, message, tmp_path):
    damage(WRITERS[kind](tmp_path) / name)
    with pytest.raises(GreylightError, match=message):
        footage_of(tmp_path)


def test_the_corpus_matrices_are_scaled_to_their_photographs(corpus):
    warnings = []
    footage = footage_of(corpus / "splats/buddha13", warnings)
    assert "4 times" in warnings[0] and (len(footage.taught), len(footage.held_out)) == (11, 2)
    for view in footage.taught:
        assert np.allclose(view.camera.centre, np.divide(view.camera.size, 2), atol=2)
