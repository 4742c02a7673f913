import json
import shutil
from pathlib import Path

import av
import engine_frames as engines
import numpy as np
import OpenEXR
import pytest
from engine_frames import BLOCK_ID, UNGRADED, planes, srgb, walk, write_exr
from PIL import Image

from greylight.capture.folder import Capture
from greylight.capture.foreign.clip import Clip
from greylight.capture.foreign.pictures import write_png
from greylight.metrics.psnr import psnr, tone_mapped_psnr

WALK = walk(3)
CLIP = Path("clip")
PLANES = "--clip", f"{engines.NEAR},{engines.FAR}"
CYCLES = Path(__file__).parents[1] / "capture" / "cycles"  # by Blender 4.5: see its README


def contents(folder=Path()):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def enhanced(greylight, *options, source=CLIP):
    result = greylight("enhance", source, "--out", "out", "--style", UNGRADED, *options)
    assert result.status == 0, result.err
    return list(Capture("out")), result.err


def refusal(greylight, *options, source=CLIP, out="out"):
    """What it says, having changed no file."""
    before = contents()
    result = greylight("enhance", source, "--out", out, *options)
    assert result.status == 2
    assert contents() == before
    lines = [line for line in result.err.splitlines() if not line.startswith("Reading ")]
    assert len(lines) <= 2
    return " ".join(lines).replace("\\", "/")


@pytest.fixture(scope="module")
def expected():
    enhance = engines.pipeline()
    return [enhance(one.passes()) for one in WALK]


@pytest.mark.parametrize(
    ("write", "preset"),
    [
        (engines.as_capture, "greylight"),
        (engines.as_blender, "blender"),
        (engines.as_unity, "unity"),
        (engines.as_unity_parts, "unity"),
        (engines.as_unreal, "unreal"),
    ],
)
def test_each_engines_layout_is_recognised_and_gives_the_same_pictures(
    greylight, expected, write, preset
):
    write(CLIP, WALK)
    before = contents(CLIP)
    frames, said = enhanced(greylight, *PLANES * (preset == "unity"))
    assert said.startswith(f"Reading {preset} frames of 112×64")
    assert "other way" not in said and "warning" not in said
    for frame, made in zip(frames, expected, strict=True):
        assert psnr(frame.image, made.image) > 42
        assert tone_mapped_psnr(frame.radiance, made.light) > 42
    assert contents(CLIP) == before


def test_unreals_cameras_are_read_in_its_own_axes(greylight):
    engines.as_unreal(CLIP, WALK)
    pose = Clip(CLIP)[2].pose
    np.testing.assert_allclose(pose.axes, WALK[2].camera.axes, atol=1e-5)
    np.testing.assert_allclose(pose.position / 100, WALK[2].camera.position, atol=1e-5)


def test_pngs_in_a_folder_for_each_pass(greylight):
    engines.as_pngs(CLIP, WALK)
    shown = engines.pipeline()(WALK[0].passes(color=srgb(WALK[0].color)))
    frames, said = enhanced(greylight, *PLANES)
    assert "no motion vectors and no cameras" in said
    assert psnr(frames[0].image, shown.image) > 40


def test_frames_that_cycles_rendered_come_3_db_nearer_to_its_full_render(greylight):
    frames, said = enhanced(greylight, source=CYCLES / "direct")
    assert said.startswith("Reading blender") and "other way" not in said
    direct, full = Clip(CYCLES / "direct")[0].color, Clip(CYCLES / "full")[0].color
    assert tone_mapped_psnr(frames[0].radiance, full) > tone_mapped_psnr(direct, full) + 3


def test_a_capture_from_render_keeps_its_cameras_and_its_protected_pixels(greylight):
    options = "--look", "classic", "--size", "96x54", "--seconds", 0.1, "--fps", 20
    assert greylight("render", "vault", "--out", CLIP, *options).status == 0
    hud = np.zeros((54, 96), bool)
    hud[40:, 10:50] = True
    for path in CLIP.glob("*.exr"):
        channels = OpenEXR.File(str(path), separate_channels=True).channels()
        write_exr(
            path, {name: c.pixels for name, c in channels.items()} | {"hud": hud.astype("f2")}
        )
    for ours, source in zip(enhanced(greylight)[0], Capture(CLIP), strict=True):
        assert ours.camera == source.camera
        np.testing.assert_array_equal(ours.image[hud], source.image[hud])
        np.testing.assert_array_equal(ours.radiance[hud], source.radiance[hud])
        assert 15 < psnr(ours.image[~hud], source.image[~hud]) < 50
    graded_only = enhanced(greylight, "--strength", 0, "--style", "plain")[0]
    assert psnr(graded_only[0].image, Capture(CLIP)[0].image) > 35  # its exposure is found


def test_a_mask_picture_and_protected_ids_are_left_untouched(greylight):
    engines.as_capture(CLIP, WALK)
    overlay = np.zeros((64, 112, 4), np.uint8)
    overlay[:10, :, 3] = 255
    Image.fromarray(overlay).save("hud.png")
    frames, _ = enhanced(greylight, "--mask", "hud.png", "--protect", BLOCK_ID)
    for frame, one in zip(frames, WALK, strict=True):
        kept = (one.ids == BLOCK_ID) | (overlay[..., 3] > 0)
        np.testing.assert_array_equal((frame.radiance == one.color).all(-1), kept)


def test_the_format_pages_manifest_is_read(greylight):
    page = (Path(__file__).parents[2] / "docs" / "capture.md").read_text("utf-8")
    one = walk(1, size=(640, 360))[0]
    write_exr(CLIP / "buffers.000000.exr", planes("", one.depth, "Z"))
    write_png(CLIP / "color.000000.png", srgb(one.color))
    (CLIP / "capture.json").write_text(page.split("```json")[1].split("```")[0])
    (frame,), _ = enhanced(greylight, "--strength", 0)
    assert frame.camera.target == (8, 1.2, 4)
    np.testing.assert_array_equal(frame.image, srgb(one.color))


def test_a_video_with_the_input_beside_it(greylight, expected):
    engines.as_capture(CLIP, WALK)
    result = greylight("enhance", CLIP, "--out", "a.mp4", "--compare", "--style", UNGRADED)
    assert result.out == "Wrote a.mp4 (3 frames)\n"
    with av.open("a.mp4") as video:
        assert video.streams.video[0].average_rate == 24
        *_, last = (frame.to_ndarray(format="rgb24") for frame in video.decode(video=0))
    left, right = np.hsplit(last, 2)
    assert psnr(right, expected[2].image) > 30 > psnr(left, expected[2].image)


def test_one_16_bit_frame_keeps_its_bits(greylight):
    picture = srgb(WALK[0].color, np.uint16)
    write_png(Path("shot.png"), picture)
    write_exr(Path("far.exr"), planes("", WALK[0].depth, "Y"))
    options = "--pass", "depth=far", "--strength", 0, "--style", UNGRADED
    assert greylight("enhance", "shot.png", "--out", "out.png", *options).status == 0
    with av.open("out.png") as file:
        np.testing.assert_array_equal(next(file.decode()).to_ndarray(format="rgb48le"), picture)


def test_a_users_model_runs_last(greylight, expected):
    from onnx_files import negative

    engines.as_capture(CLIP, WALK[:1])
    frames, _ = enhanced(greylight, "--model", negative(Path("negative.onnx")))
    np.testing.assert_array_equal(frames[0].image, 255 - expected[0].image)


def test_upscaling_doubles_the_size(greylight, expected):
    engines.as_capture(CLIP, WALK[:1])
    doubled = enhanced(greylight, "--upscale")[0][0].image
    assert psnr(np.asarray(Image.fromarray(doubled).reduce(2)), expected[0].image) > 32


def test_a_result_inside_the_clips_folder_is_not_read_as_input(greylight):
    engines.as_blender(CLIP, WALK[:1])
    results = []
    for _ in range(2):
        assert greylight("enhance", CLIP, "--out", CLIP / "enhanced").status == 0
        results.append(contents())
    assert results[0] == results[1]


def test_a_missing_pass_is_named_with_the_engines_switch(greylight):
    write_exr(CLIP / "0001.exr", planes("ViewLayer.Combined.", WALK[0].color))
    assert "clip/0001.exr: the depth pass is missing" in (said := refusal(greylight))
    assert "Tick Z" in said


def test_a_pass_that_a_later_frame_lacks(greylight):
    engines.as_blender(CLIP, WALK)
    write_exr(CLIP / "0003.exr", planes("ViewLayer.Combined.", WALK[0].color))
    assert "clip/0003.exr: the depth pass (ViewLayer.Depth) is missing" in refusal(greylight)


@pytest.mark.parametrize(
    ("write", "file", "cause"),
    [
        (engines.as_blender, "0002.exr", "a gap in the color pass's numbering"),
        (engines.as_unity, "aov_image_001_Depth_0002.exr", "a gap in the depth pass's numbering"),
        (engines.as_pngs, "normal/1.png", "a gap in the normal pass's numbering"),
        (engines.as_pngs, "color/3.png", "a gap in the color pass's numbering"),
        (engines.as_capture, "1.exr", "no such file"),
    ],
)
def test_a_missing_frame_is_named(greylight, write, file, cause):
    write(CLIP, WALK)
    (CLIP / file).unlink()
    assert f"clip/{file}: " in (said := refusal(greylight))
    assert cause in said


@pytest.mark.parametrize(
    ("write", "file"), [(engines.as_blender, "0002.exr"), (engines.as_pngs, "depth/2.png")]
)
def test_mixed_sizes_are_named(greylight, write, file):
    write(CLIP, WALK)
    write(Path("small"), walk(2, size=(64, 36)))
    shutil.copy(Path("small") / file, CLIP / file)
    assert f"clip/{file}: is 64×36, but " in refusal(greylight)


@pytest.mark.parametrize("out", ["out", "out.mp4"])
@pytest.mark.parametrize("name", ["color", "depth", "normal", "motion"])
def test_nan_pixels_are_named_and_leave_no_output(greylight, name, out):
    shots = walk(2)
    getattr(shots[1], name)[5, 7:10] = np.nan
    engines.as_blender(CLIP, shots)
    said = refusal(greylight, out=out)
    assert f"clip/0002.exr: the {name} is NaN at x=7, y=5, and at 2 more pixels" in said


@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
@pytest.mark.parametrize(
    ("write", "file"), [(engines.as_blender, "0002.exr"), (engines.as_pngs, "depth/2.png")]
)
def test_a_file_that_is_cut_short_is_named(greylight, write, file, kept):
    write(CLIP, WALK[:2])
    data = (CLIP / file).read_bytes()
    (CLIP / file).write_bytes(data[: int(kept * len(data))])
    assert f"clip/{file}: this is not a whole" in refusal(greylight)


def test_an_unfit_model_is_named(greylight):
    from onnx_files import negative

    engines.as_capture(CLIP, WALK[:1])
    Path("text.onnx").write_text("no model")
    assert "text.onnx: is not a usable ONNX model" in refusal(greylight, "--model", "text.onnx")
    assert "list.onnx: " in refusal(greylight, "--model", negative(Path("list.onnx"), (1, 10)))
    negative(Path("enhance.onnx"))
    assert "enhance.onnx: takes ['x'], where" in refusal(greylight, "--models", ".")


@pytest.mark.parametrize("out", ["clip", "clip/color", "clip/depth/3.png", "link", "hud.png"])
def test_the_source_is_never_overwritten(greylight, out):
    engines.as_pngs(CLIP, WALK)
    Path("link").symlink_to(CLIP, target_is_directory=True)
    Image.new("L", engines.SIZE).save("hud.png")
    assert f"{out}: " in refusal(greylight, "--mask", "hud.png", out=out)


@pytest.mark.parametrize("source", ["clip", "clip/capture.json", "clip/0.exr"])
def test_a_capture_is_never_replaced_by_its_own_result(greylight, source):
    engines.as_capture(CLIP, WALK)
    assert "would overwrite the input" in refusal(greylight, source=source, out="clip/")


@pytest.mark.parametrize("out", ["clip", "clip/color/1.png", "clip/color/"])
def test_a_path_through_a_folder_that_is_not_there_hides_no_source(greylight, out):
    engines.as_pngs(CLIP, WALK[:1])
    refusal(greylight, out=f"new/../{out}")


def test_one_frame_of_a_capture_has_its_camera_and_replaces_none_of_its_files(greylight):
    engines.as_capture(CLIP, WALK)
    told = json.loads((CLIP / "capture.json").read_text())
    told["frames"][1]["color"] = "shown.png"
    write_png(CLIP / "shown.png", srgb(WALK[1].color))
    (CLIP / "capture.json").write_text(json.dumps(told))
    for name in ("shown.png", "1.exr"):
        (passes,) = Clip(CLIP / name)
        np.testing.assert_array_equal(passes.pose.position, WALK[1].camera.position)
    assert "would overwrite" in refusal(greylight, source="clip/0.exr", out="clip/shown.png")


def test_a_later_frame_of_a_capture_with_no_colour_is_named(greylight):
    write_exr(CLIP / "z.exr", planes("", WALK[0].depth, "Z"))
    write_png(CLIP / "a.png", srgb(WALK[0].color))
    frames = [{"buffers": "z.exr", "color": "a.png"}, {"buffers": "z.exr"}]
    head = {"format": "greylight-capture", "version": 1, "size": engines.SIZE, "fps": 30}
    (CLIP / "capture.json").write_text(json.dumps(head | {"frames": frames}))
    assert "capture.json: frames[1] names no color" in refusal(greylight)


@pytest.mark.parametrize("name", ["frame_", "Image"])
def test_a_folder_names_its_pass_whatever_its_files_are_called(greylight, name):
    engines.as_pngs(CLIP, WALK[:2])
    for path in list(CLIP.glob("*/*.png")):
        path.rename(path.with_name(name + path.name))
    for source, count in ((CLIP, 2), (CLIP / "color" / f"{name}2.png", 1)):
        clip = Clip(source)
        assert (sorted(clip.passes), len(clip)) == (["albedo", "color", "depth", "normal"], count)
    (CLIP / "depth").rename(CLIP / "far")
    assert Clip(CLIP, chosen={"depth": "far"})[0].depth.dtype == np.uint16


def test_an_exr_files_picture_is_its_display_window(greylight):
    def part(name, channels, left, top):
        height, width = next(iter(channels.values())).shape
        corners = [(0, 0), (111, 63)], [(left, top), (left + width - 1, top + height - 1)]
        shown, held = (tuple(np.array(corner, "i4") for corner in box) for box in corners)
        return OpenEXR.Part({"displayWindow": shown, "dataWindow": held}, channels, name)

    color, depth = WALK[0].color, WALK[0].depth
    overscanned = part("Beauty", planes("", np.pad(color, [(3, 3), (5, 5), (0, 0)])), -5, -3)
    cropped = part("Depth", planes("", depth[9:50, 4:100], "Z"), 4, 9)
    OpenEXR.File([overscanned, cropped]).write("a.exr")
    (passes,) = Clip("a.exr")
    np.testing.assert_array_equal(passes.color, color)
    np.testing.assert_array_equal(passes.depth, np.pad(depth[9:50, 4:100], [(9, 14), (4, 12)]))


def test_a_pass_that_is_not_wanted_stops_nothing(greylight):
    engines.as_pngs(CLIP, WALK[:2])
    shutil.copytree(CLIP / "normal", CLIP / "motion")
    write_png(CLIP / "ids" / "7.png", srgb(WALK[0].color))
    (CLIP / "color").rename(CLIP / "shot")
    assert "--pass motion=none" in refusal(greylight)
    assert "motion" not in enhanced(greylight, "--pass", "motion=none")[1].splitlines()[0]


def test_a_hud_that_is_wholly_clear_masks_nothing(greylight):
    engines.as_blender(CLIP, WALK[:1])
    Image.new("RGBA", engines.SIZE, (255, 255, 255, 0)).save(CLIP / "hud.png")
    assert not Clip(CLIP)[0].mask.any()


def test_a_depth_that_shows_nothing_is_warned_of(greylight):
    write_exr(CLIP / "1.exr", planes("", WALK[0].color) | planes("", -WALK[0].depth, "Z"))
    assert "warning: clip: the depth is all sky" in enhanced(greylight)[1]


def test_one_frame_never_replaces_its_neighbour(greylight):
    engines.as_pngs(CLIP, WALK)
    for path in list(CLIP.glob("*/*.png")):
        path.rename(CLIP / f"{path.parent.name}.{path.name}")
    said = refusal(greylight, source="clip/color.1.png", out="clip/color.2.png")
    assert "would overwrite the input" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "unreel"], "unreal"),
        (["--pass", "depht=Z"], "no such pass"),
        (["--pass", "albedo=Paint"], "the albedo pass is missing"),
        (["--protect", "3"], "the ids pass is missing"),
        (["--clip", "5"], "give NEAR,FAR"),
        (["--mask", "none.png"], "none.png: no such file"),
        (["--mask", __file__], "only PNG and EXR files are read"),
        (["--pass", "depth=none"], "cannot be left out"),
    ],
)
def test_a_bad_option_is_named(greylight, options, message):
    engines.as_blender(CLIP, WALK[:1])
    assert message in refusal(greylight, *options)
