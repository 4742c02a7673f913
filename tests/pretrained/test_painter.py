"""Random weights paint noise, but each input must reach it, and tiles must wrap exactly."""

import shutil
from dataclasses import replace
from itertools import combinations

import diffusers
import numpy as np
import pytest
import tiny_diffusion as tiny
import torch
from PIL import Image
from safetensors.torch import save_file

from greylight.errors import GreylightError
from greylight.pretrained.painter import Job, Withheld, load_painter
from greylight.pretrained.settings import (
    CONTROL_NETS,
    SAMPLERS,
    Settings,
    parse_controls,
    parse_lora,
    parse_model,
)

RNG = np.random.default_rng(0)
START, OTHER, *PICTURES = RNG.integers(0, 256, (5, 64, 64, 3), np.uint8)
NOISE = RNG.standard_normal((8, 8, 4), np.float32)
JOB = Job("red brick", (64, 64), 1, dict(zip(CONTROL_NETS, PICTURES, strict=True)))
OVER = replace(JOB, start=START, denoise=0.7)


def painter(model=None, kinds=(), loras=(), net=None, seamless=False, **more):
    settings = Settings(
        model=parse_model(str(model or tiny.model())),
        controls=parse_controls([f"{kind}={net or tiny.control_net()}" for kind in kinds]),
        loras=tuple(parse_lora(str(lora)) for lora in loras),
        **{"steps": 3} | more,
    )
    return load_painter(settings, seamless)


def apart(a, b):
    return np.abs(a.astype(int) - b).mean()


def test_it_paints_what_diffusers_alone_does():
    net = diffusers.ControlNetModel.from_pretrained(tiny.control_net())
    kind = diffusers.StableDiffusionControlNetImg2ImgPipeline
    expected = kind.from_pretrained(tiny.model(), controlnet=net)(
        JOB.prompt,
        Image.fromarray(START),
        Image.fromarray(JOB.controls["edges"]),
        strength=0.7,
        num_inference_steps=3,
        guidance_scale=4,
        negative_prompt="moss",
        controlnet_conditioning_scale=1.0,
        generator=torch.Generator().manual_seed(1),
    ).images[0]
    ours = painter(kinds=["edges"], sampler="own", guidance=4, negative="moss").paint(OVER)
    np.testing.assert_array_equal(ours, np.array(expected))


@pytest.mark.parametrize("job", [JOB, OVER], ids=["from nothing", "over a picture"])
def test_every_input_changes_the_picture(job):
    usual = painter(kinds=CONTROL_NETS)
    picture = usual.paint(job)
    np.testing.assert_array_equal(usual.paint(job), picture)
    changes = [{"prompt": "wet stone"}, {"seed": 2}, {"noise": NOISE}]
    changes += [{"controls": {**job.controls, kind: OTHER}} for kind in CONTROL_NETS]
    changes += [{"start": OTHER}, {"denoise": 1.0}] if job is OVER else []
    for change in changes:
        assert apart(usual.paint(replace(job, **change)), picture) > 0.2, list(change)
    for setting in {"negative": "moss"}, {"guidance": 2}, {"steps": 5}:
        assert apart(painter(kinds=CONTROL_NETS, **setting).paint(job), picture) > 0.2, setting


def test_each_sampler_is_its_own():
    """But for Euler's method and DDIM, which are one method in two sets of variables."""
    pictures = {name: painter(sampler=name).paint(OVER) for name in SAMPLERS}
    alike = [{a, b} for a, b in combinations(SAMPLERS, 2) if apart(pictures[a], pictures[b]) < 1]
    assert alike == [{"euler", "ddim"}]


def test_a_lora_counts_by_its_weight_in_either_format():
    plain, tuned = painter().paint(JOB), painter(loras=[tiny.lora()]).paint(JOB)
    assert apart(plain, tuned) > 1
    assert apart(painter(loras=[f"{tiny.lora()}:0"]).paint(JOB), plain) < 0.01
    halves = [f"{tiny.lora(kohya)}:0.5" for kohya in (False, True)]
    assert apart(painter(loras=halves).paint(JOB), tuned) < 0.01


def test_a_kohya_lora_reaches_the_text_encoder(tmp_path):
    torch.manual_seed(0)
    stem, path = "lora_te_text_model_encoder_layers_0_mlp_fc1", tmp_path / "words.safetensors"
    down, up = torch.randn(2, tiny.WIDTH), torch.randn(16, 2)
    tensors = {"lora_down.weight": down, "lora_up.weight": up, "alpha": torch.tensor(2.0)}
    save_file({f"{stem}.{name}": tensor for name, tensor in tensors.items()}, path)
    plain = painter().paint(JOB)
    assert apart(painter(loras=[path]).paint(JOB), plain) > 0.2
    assert apart(painter(loras=[f"{path}:0"]).paint(JOB), plain) < 0.01


def test_seamless_painting_commutes_with_a_shift_round_the_tile():
    def shifted(picture, pixels=(16, 32)):
        return np.roll(picture, pixels, (0, 1))

    job = replace(OVER, noise=NOISE)
    controls = {kind: shifted(picture) for kind, picture in job.controls.items()}
    moved = replace(job, start=shifted(START), controls=controls, noise=shifted(NOISE, (2, 4)))
    for seamless in (True, False):
        made = painter(kinds=["depth"], loras=[tiny.lora()], seamless=seamless)
        for start in ({}, {"start": None}):
            first, second = (made.paint(replace(each, **start)) for each in (job, moved))
            error = apart(shifted(first), second)
            assert error < 0.01 if seamless else error > 2, (seamless, start)


def test_xl_paints_with_its_own_control_net_and_refuses_another():
    made = painter(tiny.xl_model(), ["depth"], net=tiny.control_net(xl=True))
    for job in (JOB, replace(OVER, noise=NOISE)):
        assert apart(made.paint(job), made.paint(replace(job, controls={"depth": OTHER}))) > 0.2
    with pytest.raises(GreylightError, match="does not fit"):
        painter(tiny.xl_model(), ["depth"])


def test_the_canvas_has_the_models_area_and_the_pictures_shape():
    assert painter().canvas(1) == (64, 64)
    assert painter(resolution=256).canvas(16 / 9) == (336, 192)
    assert painter().latent_shape((336, 192)) == (24, 42, 4)


def test_words_that_have_no_effect_are_pointed_out():
    assert painter(negative="moss").cautions("brick") == []
    cautions = painter(negative="moss", guidance=1).cautions("brick " * 30)
    assert "first 77 tokens" in cautions[0] and "guidance is over 1" in cautions[1]


def test_a_models_safety_checker_is_obeyed():
    with pytest.raises(Withheld):
        painter(tiny.prudish_model()).paint(JOB)


def test_damaged_and_foreign_weights_get_a_short_error(tmp_path):
    damaged = shutil.copytree(tiny.model(), tmp_path / "damaged")
    (damaged / "unet/diffusion_pytorch_model.safetensors").write_bytes(b"half a download")
    foreign, unused = tmp_path / "foreign.safetensors", tmp_path / "unused.safetensors"
    save_file({"weight": torch.ones(2)}, foreign)
    save_file({f"transformer.q.lora_{side}.weight": torch.ones(2, 2) for side in "AB"}, unused)
    for arguments, message in [
        ({"model": damaged}, "damaged: cannot be loaded"),
        ({"loras": [foreign]}, "foreign.safetensors: this is not a LoRA"),
        ({"loras": [unused]}, "unused.safetensors: this is not a LoRA"),
    ]:
        with pytest.raises(GreylightError, match=message) as caught:
            painter(**arguments)
        assert len(str(caught.value).splitlines()) <= 2
