"""LPIPS, on VGG-16, for the benchmarks that compare pictures.

VGG's weights come from the hub. The linear layers' come from their authors' package, of which
nothing else is used: pip install --no-deps lpips
"""

from importlib.metadata import PackageNotFoundError, distribution

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # VGG's numbers for its layers
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Lpips:
    def __init__(self):
        try:
            linear = distribution("lpips").locate_file("lpips/weights/v0.1/vgg.pth")
        except PackageNotFoundError:
            raise SystemExit("LPIPS needs its weights. Run: pip install --no-deps lpips") from None
        self._linear = torch.load(linear, map_location="cpu", weights_only=True)
        self._vgg = load_file(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"))

    @torch.inference_mode()
    def features(self, picture):
        """Of an (H, W, 3) picture from 0 to 1."""
        x = torch.from_numpy(((picture - MEAN) / SPREAD).astype(np.float32)).permute(2, 0, 1)[None]
        found = []
        for layers in STAGES:
            x = functional.max_pool2d(x, 2) if found else x
            for layer in layers:
                weight, bias = (self._vgg[f"features.{layer}.{n}"] for n in ("weight", "bias"))
                x = functional.conv2d(x, weight, bias, padding=1).relu()
            found.append(functional.normalize(x, dim=1, eps=1e-10))
        return found

    @torch.inference_mode()
    def distance(self, first, second):
        """Between the features of two pictures."""
        return sum(
            ((a - b).square() * self._linear[f"lin{n}.model.1.weight"]).sum(1).mean().item()
            for n, (a, b) in enumerate(zip(first, second, strict=True))
        )
