"""Depth Anything's own architecture, tiny and with random weights: the plumbing, not the depth."""

import json

import numpy as np
import pytest

from greylight.errors import GreylightError
from greylight.pretrained.depth import estimate_depth

transformers = pytest.importorskip("transformers")
PICTURE = np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8)


def saved(folder, kind="relative"):
    backbone = transformers.Dinov2Config(
        hidden_size=8,
        num_hidden_layers=4,
        num_attention_heads=1,
        image_size=56,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=8,
        neck_hidden_sizes=[4] * 4,
        fusion_hidden_size=4,
        head_hidden_size=4,
        depth_estimation_type=kind,
        max_depth=20 if kind == "metric" else 1,
    )
    model = transformers.DepthAnythingForDepthEstimation(config)
    model.head.conv3.bias.data.fill_(1)
    model.save_pretrained(folder)
    processor = {
        "image_processor_type": "DPTImageProcessor",
        "size": {"height": 56, "width": 56},
        "keep_aspect_ratio": True,
        "ensure_multiple_of": 14,
    }
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return str(folder)


@pytest.mark.parametrize(("kind", "value"), [("relative", 1), ("metric", 20 / (1 + np.exp(-1)))])
def test_a_model_gives_a_map_of_the_pictures_size(tmp_path, kind, value):
    estimate = estimate_depth(PICTURE, saved(tmp_path, kind))
    assert estimate.values == pytest.approx(np.full((40, 60), value), rel=0.01)
    assert estimate.is_metric == (kind == "metric") and estimate.weights.sha256


def test_other_models_and_pickled_weights_are_refused(tmp_path):
    saved(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(GreylightError, match="does not run as a depth model"):
        estimate_depth(PICTURE, str(tmp_path))
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(GreylightError, match="no safetensors"):
        estimate_depth(PICTURE, str(tmp_path))
