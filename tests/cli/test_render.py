"""What `greylight render` writes, read back and checked against the library and the geometry."""

import base64
import json
from pathlib import Path

import av
import numpy as np
import pytest
from hosting import TWO_ROOMS
from PIL import Image

import greylight as gl
from greylight.capture.folder import Capture

SMALL = ["--size", "96x64"]
TOUR = ["--seconds", "0.5", "--fps", "12"]


@pytest.fixture
def render(greylight):
    def run(out, *flags):
        result = greylight("render", TWO_ROOMS, "--out", out, *SMALL, *flags)
        assert result.status == 0, result.err
        assert out in result.out

    return run


def read_png(path):
    with Image.open(path) as image:
        return np.array(image)


def test_a_compared_still_is_the_librarys_two_pictures(render):
    render("a.png", "--compare", "--camera", "1,1.5,3", "--target", "5,1,1", "--fov", "70")
    level, camera = gl.load_level(TWO_ROOMS), gl.Camera((1, 1.5, 3), (5, 1, 1), fov=70)
    halves = np.hsplit(read_png("a.png"), 2)
    for look, half in zip(["classic", "neural"], halves, strict=True):
        with gl.Renderer(level, size=(96, 64), look=look) as renderer:
            np.testing.assert_array_equal(half, renderer.draw(gl.World(level), camera).image)
    assert (halves[0] != halves[1]).any()


def test_a_way_through_a_missing_folder_replaces_nothing(greylight):
    Path("mine").mkdir()
    Path("mine/keep.txt").write_text("kept")
    assert greylight("render", TWO_ROOMS, "--out", "nope/../mine", *SMALL).status == 2
    with pytest.raises(gl.GreylightError, match="no folder nope"):
        gl.World(gl.load_level(TWO_ROOMS)).save("nope/../mine/keep.txt")
    assert Path("mine/keep.txt").read_text() == "kept"


def test_the_video_the_still_and_the_capture_show_one_tour(render):
    for out in ["a.mp4", "a.png", "frames"]:
        render(out, *TOUR, "--look", "classic")
    images = [frame.image for frame in Capture("frames")]
    with av.open("a.mp4") as container:
        assert container.duration / av.time_base == pytest.approx(0.5)
        filmed = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(images) == len(filmed) == 6
    assert np.abs(np.subtract(filmed, images, dtype=float)).mean() < 4
    assert (images[0] != images[-1]).any()
    np.testing.assert_array_equal(read_png("a.png"), images[0])


def test_a_captures_depth_cameras_and_motion_agree(render):
    render("frames", *TOUR, "--compare")
    capture = Capture("frames")
    before, frame = capture[2], capture[3]
    assert frame.look == "neural"
    assert Path("frames", capture.manifest.frames[3].classic).is_file()

    pixels = np.stack(np.meshgrid(np.arange(96), np.arange(64)), axis=-1) + 0.5
    focal = np.array([48, -48]) / np.tan(np.radians(frame.camera.fov) / 2)
    rays = np.dstack([(pixels - (48, 32)) / focal, np.ones((64, 96))])
    points = frame.camera.position + (rays * frame.depth[..., None]) @ frame.camera.axes
    assert points[..., 1].min() == pytest.approx(0, abs=0.06)  # the floor

    seen = (points - before.camera.position) @ before.camera.axes.T
    motion = seen[..., :2] / seen[..., 2:] * focal + (48, 32) - pixels
    assert np.median(np.abs(frame.motion - motion)) < 0.1 * np.median(np.abs(motion))


def test_a_levels_texture_is_not_overwritten_and_a_missing_one_is_a_warning(greylight):
    corners = np.array([(-9, 0, 9), (9, 0, 9), (0, 0, -9)], np.float32).tobytes()
    floor = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}
    uri = "data:application/octet-stream;base64," + base64.b64encode(corners).decode()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [floor]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "tiles.png"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": type}
            for type in ("VEC3", "VEC2")
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": uri}],
    }
    Path("floor.gltf").write_text(json.dumps(document))
    result = greylight("render", "floor.gltf", "--out", "a.png", *SMALL, "--look", "classic")
    assert result.status == 0
    assert "warning: " in result.err and "tiles.png" in result.err

    Image.new("RGB", (4, 4), "teal").save("tiles.png")
    result = greylight("render", "floor.gltf", "--out", "tiles.png")
    assert result.status == 2
    assert "overwrite the input" in result.err
    assert read_png("tiles.png").shape == (4, 4, 3)
