"""A room whose depth is known exactly: a floor, three walls and a red board, seen askew."""

from itertools import product
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from PIL import ExifTags, Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from greylight.errors import GreylightError
from greylight.splats.lift.depth_files import DepthMap, read_depth
from greylight.splats.lift.lifting import lift
from greylight.splats.lift.photo import Photo, read_photo

WIDTH, HEIGHT, EYE = 160, 120, np.array([0, 1.3, 0])
TURN = Rotation.from_euler("zx", [4, -12], degrees=True).as_matrix()
SURFACES = [(1, 0.0), (0, -3.0), (0, 3.0), (2, -7.0), (2, -3.0)]  # an axis, and the place on it
COLORS = np.uint8([[90] * 4, [0, 200, 0, 0], [0, 0, 200, 0], [230] * 4, [255, 0, 0, 0]]) | np.uint8(
    [0, 0, 0, 255]
)


def room():
    down, across = np.indices((HEIGHT, WIDTH)) + 0.5
    rays = np.dstack([across - WIDTH / 2, HEIGHT / 2 - down, np.full_like(down, -WIDTH / 2)])
    rays = rays / (WIDTH / 2) @ TURN.T
    depths = np.array([(place - EYE[axis]) / rays[..., axis] for axis, place in SURFACES])
    x, y, _ = (EYE + depths[-1][..., None] * rays).transpose(2, 0, 1)
    depths[-1][(np.abs(x) > 0.6) | (np.abs(y - 1.4) > 0.5)] = np.inf
    depths[depths < 0] = np.inf
    return Photo(COLORS[depths.argmin(axis=0)], fov=90), depths.min(axis=0), depths.argmin(axis=0)


PHOTO, DEPTH, SURFACE = room()
AXES, PLACES = np.array(SURFACES)[SURFACE.ravel()].T


def misses_m(splats):
    """How far each splat lies from the surface that its pixel saw."""
    return np.abs(splats.positions[np.arange(len(splats)), AXES.astype(int)] - PLACES)


def stretched(values, top):
    return np.rint((values - values.min()) / np.ptp(values) * top)


def test_exact_depth_gives_the_room_back_levelled_with_discs_on_its_surfaces():
    scene = lift(PHOTO, DepthMap(DEPTH, "metres"))
    splats = scene.splats
    assert scene.eye == pytest.approx(EYE, abs=0.002)
    assert scene.target == pytest.approx(EYE - TURN[:, 2], abs=0.002)
    assert np.quantile(misses_m(splats), 0.995) < 0.01
    facing = np.abs(splats.axes[np.arange(len(splats)), AXES.astype(int), 2])
    assert np.mean(facing > 0.99) > 0.97 and (splats.scales[:, 2] < splats.scales[:, 1] / 10).all()
    board = SURFACE.ravel() == 4
    assert splats.scales[board].max() < 0.04 and splats.colors[board, 0].min() > 0.99


def test_a_small_blurred_map_hangs_no_veil_behind_the_board():
    blurred = 1 / ndimage.gaussian_filter(1 / DEPTH, 0.6).reshape(60, 2, 80, 2).mean(axis=(1, 3))
    x, y, z = lift(PHOTO, DepthMap(blurred, "metres")).splats.positions.T
    assert ((np.abs(x) < 2.5) & (y > 0.3) & (z < -3.5) & (z > -6)).sum() < 5


@pytest.mark.parametrize(
    ("name", "values", "kind", "within_m"),
    [
        ("a.npy", DEPTH[None].astype(np.float16), "metres", 0.02),
        ("a.exr", DEPTH.astype(np.float32), "metres", 0.01),
        ("a.tif", DEPTH.astype(np.float32), "metres", 0.01),
        ("a.png", (DEPTH * 1000).astype(np.uint16), "millimetres", 0.01),
        ("a.npy", 40 / DEPTH - 3, "inverse", 0.15),
        ("a.png", stretched(1 / DEPTH, 65535).astype(np.uint16), "inverse", 0.15),
        ("a.png", stretched(1 / DEPTH, 255).astype(np.uint8), "inverse", 0.15),
        ("a.png", stretched(DEPTH, 65535).astype(np.uint16), "relative", 0.15),
        ("a.png", stretched(DEPTH, 255).astype(np.uint8), "relative", 0.3),
    ],
)
def test_every_kind_of_map_is_recognised_and_gives_the_room(tmp_path, name, values, kind, within_m):
    path = tmp_path / name
    if name == "a.npy":
        np.save(path, values)
    elif name == "a.exr":
        OpenEXR.File({}, {"Layer.Depth.Z": values, "Layer.Combined.R": 0 * values}).write(str(path))
    else:
        Image.fromarray(values).save(path)
    depth = read_depth(path, PHOTO, None, [])
    assert depth.kind == kind
    assert np.quantile(misses_m(lift(PHOTO, depth, height_m=1.3).splats), 0.95) < within_m


def test_sky_is_a_backdrop_and_holes_stay_empty():
    depth = np.where(SURFACE == 3, np.inf, np.where(SURFACE == 4, 0, DEPTH))
    with_sky, bare = (lift(PHOTO, DepthMap(depth, "metres"), sky=s).splats for s in (True, False))
    assert len(with_sky) == (SURFACE != 4).sum() and with_sky.bounds[0, 2] < -25
    assert len(bare) == pytest.approx((SURFACE < 3).sum(), rel=0.01) and bare.bounds[0, 2] > -8


def test_with_no_floor_the_camera_is_left_level_and_it_says_so():
    scene = lift(PHOTO, DepthMap(np.ones((16, 16)), "inverse"))
    assert scene.splats.positions[:, 2] == pytest.approx(-3)
    assert any(kind == "warning" and "no floor" in text for kind, text in scene.notes)


def test_exif_turns_the_picture_and_its_map_and_gives_the_lens(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 26
    Image.fromarray(np.rot90(PHOTO.pixels[..., :3])).save(tmp_path / "a.jpg", exif=exif)
    np.save(tmp_path / "a.npy", np.rot90(DEPTH))
    photo = read_photo(tmp_path / "a.jpg", most_pixels=80 * 60)
    assert photo.fov == pytest.approx(67.3, abs=0.1)
    assert np.abs(photo.pixels - PHOTO.pixels[::2, ::2].astype(int)).mean() < 5
    assert read_depth(tmp_path / "a.npy", photo, None, []).values == pytest.approx(DEPTH)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_damaged_header_gives_a_message_or_a_picture(tmp_path, kind):
    exif, path, refused = Image.Exif(), tmp_path / "photo", 0
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "x"})
    exif[ExifTags.Base.XResolution] = 72.0
    Image.new("RGB", (24, 20)).save(path, kind, exif=exif.tobytes())
    whole = path.read_bytes()
    for at, byte in product(range(160), (1, 2, 5, 7)):
        path.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
        try:
            assert read_photo(path, 1000).pixels.shape[2] == 4
        except GreylightError:
            refused += 1
    assert 0 < refused < 600


def test_bad_maps_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("objects.npy", np.full((20, 20), None))
    np.save("zero.npy", np.zeros((20, 20)))
    Path("cut.npy").write_bytes(Path("zero.npy").read_bytes()[:-9])
    Image.fromarray(PHOTO.pixels).save("colour.png")
    Path("cut.png").write_bytes(Path("colour.png").read_bytes()[:200])
    Path("text.exr").write_text("depth")
    causes = {
        "objects": "Give numbers",
        "zero": "above 0",
        "cut": "cut short",
        "text": "not an EXR",
    }
    for path in Path().iterdir():
        with pytest.raises(GreylightError, match=causes.get(path.stem, "in colour")):
            read_depth(path, PHOTO, None, [])
