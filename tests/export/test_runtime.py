"""`export --runtime`: the folder is enough to run the networks and the compose step elsewhere."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import run_shader

import greylight as gl
from greylight.export.runtime import folder as runtime
from greylight.export.runtime.vectors import make_vectors

FIXTURES = Path(__file__).parents[1] / "fixtures"
needs_glslang = pytest.mark.skipif(
    not shutil.which("glslangValidator"), reason="needs glslang: apt install glslang-tools"
)


@pytest.fixture(scope="module")
def vectors():
    return make_vectors(None)


@pytest.fixture(autouse=True)
def drawn_once(vectors, monkeypatch):
    monkeypatch.setattr(runtime, "make_vectors", lambda models: vectors)


@pytest.fixture
def folder(tmp_path):
    runtime.write_runtime(tmp_path / "runtime")
    return tmp_path / "runtime"


def step_of(folder, name):
    contract = json.loads((folder / "contract.json").read_bytes())
    step = contract["models"].get(name) or contract[name]
    return step, {key: run_shader.read(folder, entry) for key, entry in step["arrays"].items()}


def assert_within(got, wanted, tolerance):
    np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", ["enhance", "light", "upscale"])
def test_each_model_gives_its_vector_and_every_channel_is_described(folder, name):
    step, arrays = step_of(folder, name)
    session = onnxruntime.InferenceSession(folder / step["file"])
    (output,) = session.run([step["output"]], {key: arrays[key] for key in step["inputs"]})
    assert_within(output, arrays[step["output"]], step["tolerance"])
    assert output.std() > 10 * step["tolerance"]
    for key in (*step["inputs"], step["output"]):
        assert sum(count for count, _ in step["arrays"][key]["channels"]) == arrays[key].shape[1]


def share(a, b, floor):
    return (a - b) / (a + b + floor)


def paled(light):
    return np.maximum(light, 0.1 * light.max(-1, keepdims=True))


def test_the_contracts_formulas_make_the_light_networks_features(folder):
    _, given = step_of(folder, "light")
    solid = given["range"] > 0
    at = {key: value[solid] for key, value in given.items() if value.shape[:2] == solid.shape}
    level, ranges = at["hint_bounce"].mean(), at["range"][:, None]
    length, (spacing, height, seen) = at["hint_mirror"][:, 3:], np.hsplit(at["hint_quality"], 3)
    bounce, lobe, floor = paled(at["hint_bounce"]), paled(at["hint_lobe"]), 0.01 * level
    mirror = np.where(length > 0, paled(at["hint_mirror"][:, :3]), lobe)
    wanted = [
        np.log(bounce / level + 0.01),
        share(at["albedo"] * paled(at["lux"]) / np.pi, bounce, floor),
        2 * at["albedo"] - 1,
        share(mirror, lobe, floor),
        at["normal"] @ given["axes"][:2].T,
        (at["normal"] * (given["eye"] - at["position"])).sum(1, keepdims=True) / ranges,
        at["normal"][:, 1],
        (ranges - 5) / (ranges + 5),
        2 - 2 * at["roughness"],
        at["metallic"],
        np.ones_like(ranges),
        np.where(spacing > 0, 1, -1),
        2 * length / (length + ranges),
        share(lobe, bounce, floor).mean(1),
        *(spacing / (spacing + 1), 2 * height, 2 - 2 * seen),
    ]
    features = given["features"][0, :, : solid.shape[0], : solid.shape[1]][:, solid].T
    assert length.any()
    assert_within(features[:, np.r_[0:12, 15:29]], np.column_stack(wanted), 1e-3)


def test_the_contracts_formulas_make_the_enhance_networks_features_of_shape(folder):
    _, given = step_of(folder, "enhance")
    solid = given["position"][..., 2] > 0
    position, normal, albedo = (given[key][solid] for key in ("position", "normal", "albedo"))
    distance, typical = np.linalg.norm(position, axis=1), np.exp(np.log(position[:, 2]).mean())
    wanted = [
        2 * albedo - 1,
        normal[:, :2],
        -(normal * position).sum(1) / distance,
        position[:, 1] / distance,
        (distance - typical) / (distance + typical),
    ]
    features = given["features"][0][:, solid].T
    assert_within(features[:, np.r_[3:6, 18:23]], np.column_stack(wanted), 1e-3)


def test_the_contracts_formulas_enlarge_the_picture(folder):
    _, given = step_of(folder, "upscale")
    image, tones, fine = (given[key] / 255 for key in ("image", "tones", "fine_tones"))
    padded = np.pad(np.dstack([image, tones]), ((1, 1), (1, 1), (0, 0)), "edge")
    (height, width), answer = image.shape[:2], given["answer"][0].transpose(1, 2, 0)
    for quarter, (down, right) in enumerate(np.ndindex(2, 2)):
        corners = [(1, 1), (1, 2 * right), (2 * down, 1), (2 * down, 2 * right)]
        taps = np.array([padded[y : y + height, x : x + width] for y, x in corners])
        own, weights = fine[down::2, right::2], np.array([9, 3, 3, 1]).reshape(4, 1, 1, 1) / 16
        start = (weights * taps[..., :3]).sum(0)
        weights = weights / (1 + ((own[..., 3:] - taps[..., 6:]) / 0.03) ** 2)
        light = (weights * taps[..., :3]).sum(0) / (weights * (taps[..., 3:6] + 0.06)).sum(0)
        detail = np.minimum(light * (own[..., :3] + 0.06), 1) - start
        assert_within(given["features"][0, 8 + quarter], 10 * detail.mean(-1), 1e-3)
        added, gate = answer[..., 3 * quarter : 3 * quarter + 3], answer[..., 12 + quarter, None]
        wanted = np.clip(start + detail * (1 + gate) + added / 8, 0, 1) * 255
        assert np.abs(given["enlarged"][down::2, right::2] - wanted).max() < 0.6


@needs_glslang
@pytest.mark.parametrize(
    "arguments", ["-V compose.glsl", "-G compose.glsl", "-V -D -e main compose.hlsl"]
)
def test_the_shaders_compile_with_glslang(folder, arguments):
    command = ["glslangValidator", "-S", "comp", *arguments.split(), "-o", "out.spv"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "WARNING" not in done.stdout, done.stdout
    assert (folder / "out.spv").read_bytes()[:4] == bytes.fromhex("03022307")


@pytest.mark.parametrize("language", ["glsl", pytest.param("hlsl", marks=needs_glslang)])
def test_a_shader_reproduces_the_vectors_and_switches_off_clean(folder, tmp_path, language):
    command = [sys.executable, run_shader.__file__, folder, language, tmp_path / "drawn.npz"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (step, arrays), drawn = step_of(folder, "compose"), np.load(tmp_path / "drawn.npz")
    for name in ("light", "picture", "picture_off"):
        assert_within(drawn[name][..., :3], arrays[name], step["tolerance"])
        assert (drawn[name][..., 3] == run_shader.ALPHA).all()
    lit, kept = run_shader.rgba(arrays["lit"]), arrays["keep"] == 1
    assert np.array_equal(drawn["light_off"], lit)
    assert kept.any() and np.array_equal(drawn["light"][kept], lit[kept])
    assert np.array_equal(drawn["picture"][kept], drawn["picture_off"][kept])
    assert np.abs(arrays["light"] - arrays["lit"]).mean() > 20 * step["tolerance"]
    assert sum(count for count, _ in step["arrays"]["settings"]["fields"]) == 36


def test_it_lists_every_file_and_writes_again_beside_an_engines_own(folder):
    (folder / "light.onnx.meta").write_text("guid: 1")
    (folder / "compose.glsl").unlink()
    runtime.write_runtime(folder, models=folder)
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    listed = json.loads(files.pop("contract.json").read_bytes())["files"]
    assert files.pop("light.onnx.meta").read_text() == "guid: 1"
    assert listed == {name: hashlib.sha256(p.read_bytes()).hexdigest() for name, p in files.items()}


def test_it_replaces_the_files_of_format_1(tmp_path):
    folder = shutil.copytree(FIXTURES / "runtime-1", tmp_path / "runtime")
    runtime.write_runtime(folder)
    assert (folder / "compose.glsl").read_bytes() == (runtime.HERE / "compose.glsl").read_bytes()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("compose.hlsl", "// mine", "compose.hlsl: this file is yours, or you have changed it"),
        ("contract.json", '{"parties": 2}', "contract.json: Greylight did not write this"),
        ("contract.json", '{"format": 2, "files": {}}', "format 2 needs a newer Greylight"),
    ],
)
def test_it_never_replaces_a_users_work(folder, name, text, message):
    (folder / name).write_text(text)
    (folder / "light.onnx").unlink()
    with pytest.raises(gl.GreylightError, match=message):
        runtime.write_runtime(folder)
    assert (folder / name).read_text() == text and not (folder / "light.onnx").exists()


def test_a_path_through_a_folder_that_is_not_there_hides_no_work(tmp_path):
    (tmp_path / "contract.json").write_text("mine")
    with pytest.raises(gl.GreylightError, match="did not write this"):
        runtime.write_runtime(tmp_path / "new" / "..")


def test_a_file_or_an_unfit_model_is_refused(tmp_path):
    (tmp_path / "light.onnx").write_text("not a model")
    with pytest.raises(gl.GreylightError, match=r"light\.onnx: this is no folder"):
        runtime.write_runtime(tmp_path / "light.onnx")
    with pytest.raises(gl.GreylightError, match=r"light\.onnx: is not a usable ONNX model"):
        runtime.write_runtime(tmp_path / "out", models=tmp_path)
    assert not (tmp_path / "out").exists()
