"""Depth from one picture, by any model that transformers' `AutoModelForDepthEstimation` loads."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.pretrained.hub import CONFIG, Found, find_network, read_json
from greylight.pretrained.quiet import quietly
from greylight.pretrained.settings import Weights

# Indoors and out, quick on a CPU, and the only size of its family under a licence for any use.
DEFAULT_MODEL = "depth-anything/Depth-Anything-V2-Small-hf"
NEEDED = ("torch", "transformers", "huggingface_hub")
METRIC_TYPES = ("zoedepth", "depth_pro", "glpn")  # Depth Anything says so in its own settings
_SAFELY = {"local_files_only": True, "trust_remote_code": False}


@dataclass(frozen=True, eq=False)
class Estimate:
    values: Array  # (H, W) float32: metres, or else inverse depth of unknown scale and offset
    is_metric: bool
    fov: float | None  # horizontal, in degrees, from a model that estimates it
    weights: Weights  # with its revision or hash, and its licence


def estimate_depth(picture: Array, name: str = DEFAULT_MODEL) -> Estimate:
    """`picture` is (H, W, 3) uint8 sRGB. `name` is a folder, or OWNER/NAME on the hub."""
    missing = [package for package in NEEDED if not find_spec(package)]
    if missing:
        raise GreylightError(
            f"A depth model needs the `diffusion` extra, and {missing[0]} is not installed.\n"
            'Run: pip install "greylight[diffusion]". Or give a map with --depth.'
        )
    found = find_network(Weights(name=name))
    config = read_json(found.path / CONFIG)

    from transformers.utils import logging

    try:
        with quietly(logging):
            result = _run(found, picture)
    except GreylightError:
        raise
    except Exception as error:  # each model raises its own types
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise GreylightError(
            f"{name}: this does not run as a depth model ({cause}).\nTry {DEFAULT_MODEL}."
        ) from None
    values = result["predicted_depth"].float().cpu().numpy().reshape(picture.shape[:2])
    if not (np.isfinite(values).all() and (values > 0).any()):
        raise GreylightError(f"{name}: it gave no usable depth. Try {DEFAULT_MODEL}.")
    is_metric = config.get("depth_estimation_type") == "metric"
    is_metric |= config.get("model_type") in METRIC_TYPES
    fov = result.get("field_of_view")
    return Estimate(values, is_metric, None if fov is None else float(fov), found.weights)


def _run(found: Found, picture: Array) -> dict[str, Any]:
    import torch
    from transformers import AutoModelForDepthEstimation
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    model, loading = AutoModelForDepthEstimation.from_pretrained(
        found.path,
        variant=found.variant,
        dtype=torch.float32,
        use_safetensors=True,
        output_loading_info=True,
        **_SAFELY,
    )
    # DPT's checkpoints lack one residual layer, which it never calls.
    if any("layers.0.residual_layer1" not in key for key in loading["missing_keys"]):
        raise GreylightError(f"{found.weights.name}: some weights are missing. Download it again.")
    processor = AutoImageProcessor.from_pretrained(found.path, **_SAFELY)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = processor(images=Image.fromarray(picture), return_tensors="pt").to(device)
    with torch.inference_mode():
        outputs = model.to(device)(**inputs)
        # ZoeDepth pads the picture, and needs its size to cut the padding off again.
        sizes = "source_sizes" if model.config.model_type == "zoedepth" else "target_sizes"
        return processor.post_process_depth_estimation(outputs, **{sizes: [picture.shape[:2]]})[0]
