"""Small ONNX files with known answers, as a user's own networks."""

import numpy as np
import pytest

onnx = pytest.importorskip("onnx", reason="needs the train extra")
node = onnx.helper.make_node
FREE = (1, 3, "h", "w")


def save(path, nodes, inputs=None, constants=None, notes=None, dtype=np.float32):
    """The graph takes `x` unless `inputs` gives shapes by name, and gives `y`."""
    kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    value = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        nodes,
        "own",
        [value(name, kind, shape) for name, shape in (inputs or {"x": FREE}).items()],
        [value("y", kind, None)],
        [onnx.numpy_helper.from_array(np.asarray(v), k) for k, v in (constants or {}).items()],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)
    onnx.helper.set_model_props(model, notes or {})
    onnx.save(model, path)
    return path


def negative(path, shape=FREE, white=1.0, dtype=np.float32, **notes):
    nodes = [node("Sub", ["white", "x"], ["y"])]
    return save(path, nodes, {"x": shape}, {"white": dtype(white)}, notes, dtype)


def repeating(path, scale, shape=FREE, **notes):
    nodes = [node("Resize", ["x", "", "scales"], ["y"], mode="nearest")]
    return save(path, nodes, {"x": shape}, {"scales": np.float32([1, 1, scale, scale])}, notes)


def blurring(path, side, shape=FREE, **notes):
    """Its zero padding darkens the rim of whatever it is given."""
    nodes = [node("Conv", ["x", "box"], ["y"], group=3, pads=[side // 2] * 4)]
    box = np.full((3, 1, side, side), 1 / side**2, np.float32)
    return save(path, nodes, {"x": shape}, {"box": box}, notes)
