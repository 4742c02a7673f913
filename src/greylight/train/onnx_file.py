"""Writing a trained network as ONNX."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from greylight.files import replacing


def write_onnx(
    network: nn.Module, inputs: Mapping[str, Tensor], output: str, path: Path,
    notes: Mapping[str, str] | None = None, *, free: dict[str, dict[int, str]] | None = None,
    fold: bool = True,
) -> None:  # fmt: skip
    """`free` names the axes that may have any length: by default, pictures' heights and widths."""
    if free is None:
        pictures = [name for name, values in inputs.items() if values.ndim == 4]
        free = {name: {2: "height", 3: "width"} for name in (*pictures, output)}
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the newer exporter needs another package, for no gain
        torch.onnx.export(
            network.cpu().eval(), tuple(inputs.values()), scratch, input_names=list(inputs),
            output_names=[output], opset_version=17, dynamo=False, do_constant_folding=fold,
            dynamic_axes=free,
        )  # fmt: skip
        if notes:
            model = onnx.load(scratch)
            onnx.helper.set_model_props(model, dict(notes))
            onnx.save(model, scratch)
