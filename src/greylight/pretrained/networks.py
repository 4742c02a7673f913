"""Loads a model, its ControlNets and its LoRAs with diffusers, and checks that they fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import diffusers
import torch
import transformers

from greylight.errors import GreylightError
from greylight.pretrained.hub import INDEX, Found, read_json
from greylight.pretrained.quiet import quietly
from greylight.pretrained.seamless import wrap_round
from greylight.pretrained.settings import Lora

SAFELY = {"use_safetensors": True, "local_files_only": True}
SHARED_WITH_UNET = ("cross_attention_dim", "block_out_channels", "layers_per_block")
CAUSE_CHARACTERS = 160  # of a library's message, some of which list every tensor


@dataclass(frozen=True, eq=False)
class Networks:
    family: str  # how the names of diffusers' pipelines for it begin
    base: Any  # the text-to-image pipeline, whose parts the others share
    control_nets: list[Any]


@contextmanager
def reported(name: str, failure: str) -> Iterator[None]:
    """Keep the libraries quiet, and shorten their errors."""
    try:
        with quietly(diffusers.utils.logging, transformers.utils.logging):
            yield
    except GreylightError:
        raise
    except Exception as error:  # a damaged or foreign model can fail in any way
        cause = " ".join(str(error).split())[:CAUSE_CHARACTERS] or type(error).__name__
        raise GreylightError(f"{name}: {failure}\nThe cause: {cause}") from error


@lru_cache(maxsize=1)
def load_networks(
    model: Found, controls: tuple[Found, ...], loras: tuple[Found, ...], seamless: bool
) -> Networks:
    device, dtype = _best_device()
    is_xl = "XL" in read_json(model.path / INDEX)["_class_name"]
    family = "StableDiffusionXL" if is_xl else "StableDiffusion"
    with reported(model.weights.name, "cannot be loaded. Save or download it again."):
        base = getattr(diffusers, f"{family}Pipeline").from_pretrained(
            model.path, variant=model.variant, torch_dtype=dtype, trust_remote_code=False, **SAFELY
        )
        if base.unet.config.in_channels != base.vae.config.latent_channels:
            raise GreylightError(
                f"{model.weights.name}: this model inpaints or upscales. Give a text-to-image one."
            )
        base.to(device)
    nets = [_control_net(found, base.unet, model.weights.name) for found in controls]
    _add_loras(base, loras, model.weights.name)
    if seamless:
        for network in (base.unet, base.vae, *nets):
            wrap_round(network)
    return Networks(family, base, nets)


def _best_device() -> tuple[str, torch.dtype]:
    if torch.cuda.is_available():
        return "cuda", torch.float16
    return "mps" if torch.backends.mps.is_available() else "cpu", torch.float32


def _control_net(found: Found, unet: Any, model: str) -> Any:
    with reported(found.weights.name, "cannot be loaded. Save or download it again."):
        net = diffusers.ControlNetModel.from_pretrained(
            found.path, variant=found.variant, torch_dtype=unet.dtype, **SAFELY
        )
        for key in SHARED_WITH_UNET:
            if str(net.config[key]).strip("[]()") != str(unet.config[key]).strip("[]()"):
                raise GreylightError(
                    f"{found.weights.name}: this ControlNet does not fit {model} (its {key} "
                    "differs).\nName one made for that model, as --control KIND=NAME, or give "
                    "--control none."
                )
        return net.to(unet.device)


def _add_loras(base: Any, loras: tuple[Found, ...], model: str) -> None:
    weights = {}
    for index, found in enumerate(loras):
        lora, adapter = found.weights, f"lora{index}"
        assert isinstance(lora, Lora)
        failure = f"this is not a LoRA for {model}. Check which model it was trained on."
        with reported(lora.name, failure):
            base.load_lora_weights(
                found.path.parent, weight_name=found.path.name, adapter_name=adapter, **SAFELY
            )
            # diffusers only logs a LoRA of which no tensor was used.
            if not any(adapter in names for names in base.get_list_adapters().values()):
                raise GreylightError(f"{lora.name}: {failure}")
            weights[adapter] = lora.weight
            base.set_adapters(list(weights), list(weights.values()))
