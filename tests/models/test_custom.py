"""A user's own network: how it is fed, tiled and refused."""

import numpy as np
import pytest
from onnx_files import FREE, blurring, negative, node, onnx, repeating, save

from greylight.errors import GreylightError
from greylight.models.custom import CustomModel
from greylight.models.network import SHIPPED

IMAGE = np.random.default_rng(0).integers(0, 256, (75, 131, 3), np.uint8)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my model.onnx"


def applied(path, **more):
    return CustomModel(path).apply({"image": IMAGE, **more}).astype(int)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"shape": ("n", "h", "w", 3)},
        {"shape": (3, "h", "w")},
        {"shape": (1, 3, 32, 48)},
        {"shape": (1, 224, 224, 3)},
        {"shape": (1, 3, 32, "w")},
        {"shape": ("n", "c", "h", "w")},
        {"shape": ("n", "h", "w", "c"), "layout": "nhwc"},
        {"dtype": np.float16},
        {"dtype": np.uint8, "white": 255},
        {"white": 255},
        {"white": 0, "range": "[-1, 1]"},
        {"white": 0},
        {"white": 100, "greylight.range": "0..100"},
        {"white": 251, "Image.NominalPixelRange": "NominalRange_16_235"},
        {"channels": "BGR", "author": "someone"},
    ],
    ids=str,
)
def test_every_usual_form_of_a_model_gives_the_same_picture(path, form):
    assert np.array_equal(applied(negative(path, **form)), 255 - IMAGE)


@pytest.mark.parametrize("notes", [{"channels": "BGR"}, {"Image.BitmapPixelFormat": "Bgr8"}])
def test_bgr_is_turned_round_on_the_way_in_and_out(path, notes):
    first_only = np.float32([1, 0, 0]).reshape(3, 1, 1)
    save(path, [node("Mul", ["x", "k"], ["y"])], None, {"k": first_only}, notes)
    assert np.array_equal(applied(path), IMAGE * (0, 0, 1))


def test_the_output_can_have_a_range_of_its_own(path):
    notes = {"range": "0,1", "output_range": "0,4"}
    save(path, [node("Mul", ["x", "k"], ["y"])], None, {"k": np.float32(4)}, notes)
    assert np.array_equal(applied(path), IMAGE)


def test_the_weights_may_lie_in_a_file_beside_the_graph(path):
    whole = applied(blurring(path, 15))
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="my.data")
    assert np.array_equal(applied(path), whole)
    path.with_name("my.data").unlink()
    with pytest.raises(GreylightError, match="not a usable ONNX model"):
        applied(path)


def test_floats_in_give_floats_out(path):
    made = CustomModel(negative(path)).apply({"image": IMAGE / 255})
    assert made.dtype == np.float32 and made == pytest.approx(1 - IMAGE / 255, abs=1e-6)


@pytest.mark.parametrize("shape", [FREE, (1, 3, 40, 40)])
def test_the_scale_is_found(path, shape):
    assert CustomModel(repeating(path, 3, shape)).scale == 3
    assert np.array_equal(applied(path), IMAGE.repeat(3, 0).repeat(3, 1))


def test_a_model_of_lightness_alone_keeps_the_colours(path):
    model, flat = CustomModel(repeating(path, 2, (1, 1, "h", "w"))), np.uint8([200, 40, 90])
    assert (model.apply({"image": np.tile(flat, (20, 30, 1))}) == flat).all()
    grey = IMAGE[..., :1].repeat(3, 2)
    assert np.array_equal(model.apply({"image": grey}), grey.repeat(2, 0).repeat(2, 1))


def test_tiles_give_what_the_whole_frame_does(path):
    whole = applied(blurring(path, 7))
    assert np.abs(applied(blurring(path, 7, tile="48", overlap="16")) - whole).max() <= 1
    assert np.abs(applied(blurring(path, 7, (1, 3, 48, 64))) - whole).max() <= 1
    assert np.abs(applied(blurring(path, 7, tile="48", overlap="0")) - whole).max() > 30


def test_a_network_that_halves_its_picture_gets_sides_that_divide_and_tiles_on_its_grid(path):
    nodes = [
        node("AveragePool", ["x"], ["small"], kernel_shape=[8, 8], strides=[8, 8]),
        node("Resize", ["small", "", "scales"], ["back"], mode="nearest"),
        node("Max", ["x", "back"], ["y"]),
    ]
    constants = {"scales": np.float32([1, 1, 8, 8])}
    whole = applied(save(path, nodes, None, constants))
    assert whole.shape == IMAGE.shape and (whole >= IMAGE).all() and (whole > IMAGE).any()
    assert np.abs(applied(save(path, nodes, None, constants, {"tile": "44"})) - whole).max() <= 1


def test_buffers_are_found_by_the_inputs_names_or_stacked_as_the_metadata_says(path):
    depth = np.full(IMAGE.shape[:2], 2, np.float32)
    depth[0] = np.inf
    wanted = IMAGE / 2 * np.isfinite(depth)[..., None]
    save(path, [node("Div", ["rgb", "Depth_m"], ["y"])], {"Depth_m": (1, 1, "h", "w"), "rgb": FREE})
    assert CustomModel(path).needs == ("depth", "image")
    assert np.abs(applied(path, depth=depth) - wanted).max() <= 0.5
    with pytest.raises(GreylightError, match=r"my model\.onnx: needs depth"):
        applied(path)

    nodes = [node("Split", ["x", "parts"], ["a", "b"], axis=1), node("Div", ["a", "b"], ["y"])]
    notes = {"inputs": "image, depth"}
    save(path, nodes, {"x": (1, 4, "h", "w")}, {"parts": np.int64([3, 1])}, notes)
    assert np.abs(applied(path, depth=depth) - wanted).max() <= 0.5


def classifier(path):
    return save(path, [node("ReduceMean", ["x"], ["y"], axes=[2, 3], keepdims=0)])


UNFIT = {
    "no such file": lambda path: None,
    "not a usable ONNX model": lambda path: path.write_bytes(b"PK\x03\x04 a torch checkpoint"),
    "gives float32 values of shape [1, 3], which is no picture": classifier,
    "has shape [1, 77], which is no picture": lambda path: negative(path, (1, 77)),
    "takes 9 channels": lambda path: negative(path, (1, 9, "h", "w")),
    "takes 4 pictures at once": lambda path: negative(path, (4, 3, "h", "w")),
    "takes pictures of 9000×9000": lambda path: negative(path, (1, 3, 9000, 9000)),
    "is a tensor(int64)": lambda path: negative(path, dtype=np.int64),
    "not finite": lambda path: negative(path, white=np.nan),
    "turns 64×64 into 96×96": lambda path: repeating(path, 1.5),
    "turns 64×64 into 32×32": lambda path: repeating(path, 0.5),
    "must be 4, as its metadata says": lambda path: repeating(path, 2, **{"greylight.scale": "4"}),
    "range = 'wide'": lambda path: negative(path, range="wide"),
    "layout = 'CHWN'": lambda path: negative(path, layout="CHWN"),
    "no buffer colour": lambda path: negative(path, inputs="colour"),
    "none of its inputs is the image": lambda path: negative(path, inputs="albedo"),
    "the key greylight.tiles": lambda path: negative(path, **{"greylight.tiles": "64"}),
    "only one can be the image": lambda path: save(
        path, [node("Add", ["content", "style"], ["y"])], {"content": FREE, "style": FREE}
    ),
}


@pytest.mark.parametrize("cause", UNFIT)
def test_an_unfit_model_is_refused_with_its_name_and_the_cause(path, cause):
    UNFIT[cause](path)
    with pytest.raises(GreylightError) as raised:
        CustomModel(path)
    assert str(raised.value).startswith(str(path)) and cause.lower() in str(raised.value).lower()


def test_one_of_our_own_networks_is_sent_to_the_right_flag():
    with pytest.raises(GreylightError, match="Give its folder as --models"):
        CustomModel(SHIPPED / "upscale.onnx")
