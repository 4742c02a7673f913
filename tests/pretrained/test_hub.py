"""Finding models. The hub here is a folder: nothing goes over a network."""

import hashlib
import shutil
import subprocess
import sys
from fnmatch import fnmatch

import huggingface_hub
import pytest
import tiny_diffusion as tiny

from greylight.errors import GreylightError
from greylight.pretrained import painter
from greylight.pretrained.hub import find as find_all
from greylight.pretrained.settings import Settings, parse_controls, parse_lora, parse_model

COMMIT = "c0ffee" * 6


def find(weights):
    return find_all(weights)[weights]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves tmp_path/hub/OWNER/NAME into tmp_path/cache, as the client does."""

    def snapshot_download(repo, revision, allow_patterns):
        source, folder = tmp_path / "hub" / repo, tmp_path / "cache" / repo / COMMIT
        if not source.is_dir() or revision not in (None, "v2", COMMIT):
            raise huggingface_hub.errors.LocalEntryNotFoundError("A long\nstory")
        for file in filter(lambda path: path.is_file(), source.rglob("*")):
            name = file.relative_to(source).as_posix()
            if any(fnmatch(name, pattern) for pattern in allow_patterns):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, folder / name)
        return str(folder)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "hub"


def test_only_one_set_of_safetensors_is_fetched_and_its_revision_is_recorded(hub):
    repo = shutil.copytree(tiny.model(), hub / "ada/noise")
    spare = ["all.safetensors", "pipeline.py", "unet/diffusion_pytorch_model.bin"]
    spare += [f"unet/diffusion_pytorch_model.{kind}.safetensors" for kind in ("fp16", "non_ema")]
    for name in spare:
        (repo / name).write_text("large")
    asked = parse_model("ada/noise@v2")
    (model,) = painter.load_painter(Settings(model=asked)).settings.parts
    assert (model.revision, model.licence, model.sha256) == (COMMIT, "cc0-1.0", None)
    assert not any((find(asked).path / name).exists() for name in spare)


def test_a_mistyped_name_is_found_before_any_weights_are_fetched(hub, tmp_path):
    shutil.copytree(tiny.model(), hub / "ada/noise")
    with pytest.raises(GreylightError, match="ada/lroa"):
        find_all(parse_model("ada/noise"), parse_lora("ada/lroa"))
    assert not list((tmp_path / "cache").rglob("*.safetensors"))


def test_a_model_with_only_half_precision_files_loads(hub):
    shutil.copytree(tiny.model("fp16"), hub / "ada/half")
    made = painter.load_painter(Settings(model=parse_model("ada/half"), steps=1))
    assert made.paint(painter.Job("moss", (32, 16), 0)).shape == (16, 32, 3)


def test_a_lora_is_a_file_or_a_repositorys_only_one(hub):
    digest = hashlib.sha256(tiny.lora().read_bytes()).hexdigest()
    assert find(parse_lora(str(tiny.lora()))).weights.sha256 == digest
    (hub / "ada/lora").mkdir(parents=True)
    shutil.copy(tiny.lora(), hub / "ada/lora/a.safetensors")
    assert find(parse_lora("ada/lora:0.5")).path.name == "a.safetensors"
    shutil.copy(tiny.lora(), hub / "ada/lora/b.safetensors")
    assert find(parse_lora("ada/lora/b.safetensors@v2:0.5")).path.name == "b.safetensors"
    with pytest.raises(GreylightError, match=r"2 LoRA files.*ada/lora/a\.safetensors"):
        find(parse_lora("ada/lora"))


def test_what_is_missing_or_could_run_code_is_refused(hub, tmp_path):
    pickled, coded, flux = (shutil.copytree(tiny.model(), tmp_path / name) for name in "abc")
    weights = pickled / "vae/diffusion_pytorch_model.safetensors"
    weights.rename(weights.with_suffix(".bin"))
    tiny.edit_json(coded / "model_index.json", unet=["my_unet", "MyUNet"])
    tiny.edit_json(flux / "model_index.json", _class_name="FluxPipeline")
    for asked, message in [
        (parse_model("ada/nothing"), "the hub did not give it"),
        (parse_model("./nothing"), "no such file or folder"),
        (parse_model("a"), "vae/ has no safetensors"),
        (parse_model("b"), "unet is code of its own"),
        (parse_model("c"), "this is a FluxPipeline"),
        (parse_model(str(tiny.lora())), "this is one file"),
        (parse_model(str(tiny.control_net())), "no model_index.json"),
        (parse_controls(["depth=a/unet"])[0], "not a ControlNet"),
        (parse_lora("a/vae/diffusion_pytorch_model.bin"), "that is a .safetensors file"),
    ]:
        with pytest.raises(GreylightError, match=message) as caught:
            find(asked)
        assert len(str(caught.value).splitlines()) <= 2


def test_names_and_weights_are_told_apart():
    assert parse_lora(r"C:\loras\a.safetensors").name == r"C:\loras\a.safetensors"
    assert parse_lora(r"C:\loras\a.safetensors:-0.5").weight == -0.5
    usual, own = parse_controls(["normal:0.3", "edges=ada/lines@v2"])
    assert (usual.name, usual.weight) == ("lllyasviel/control_v11p_sd15_normalbae", 0.3)
    assert (own.kind, own.name, own.revision, own.weight) == ("edges", "ada/lines", "v2", 1)


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "diffusers", None)
    with pytest.raises(GreylightError, match=r"diffusers is not installed.\n.*\[diffusion\]"):
        painter.load_painter(Settings())


def test_playing_and_filming_import_no_torch():
    modules = ["web.server", "capture.film", "looks.restyle", "materials.diffusion", "cli"]
    code = "".join(f"import greylight.{name}\n" for name in modules)
    code += "import sys; print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"torch", "diffusers", "transformers", "huggingface_hub"} & {*result.stdout.split()}


def test_a_card_that_windows_saved_still_gives_its_licence(tmp_path):
    (tmp_path / "a.safetensors").write_bytes(b"weights")
    (tmp_path / "README.md").write_bytes(b"\xef\xbb\xbf---\r\nlicense: mit\r\n---\r\n")
    assert find(parse_lora(str(tmp_path))).weights.licence == "mit"
