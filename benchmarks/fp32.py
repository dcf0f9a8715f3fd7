"""A 32-bit copy of the 8-bit classifier, for the peers."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper


def write_fp32_copy(source: Path, target: Path) -> None:
    model = onnx.load(source)
    graph = model.graph
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for node in list(graph.node):
        if node.op_type not in ("QuantizeLinear", "DequantizeLinear"):
            continue
        if node.input[0] in constants:
            weights, scale, zero = (constants[name].astype(np.float32) for name in node.input)
            axis = next((each.i for each in node.attribute if each.name == "axis"), 0)
            shape = [-1 if index == axis else 1 for index in range(weights.ndim)]
            restored = (weights - zero.reshape(shape)) * scale.reshape(shape)
            graph.initializer.append(numpy_helper.from_array(restored, node.output[0]))
            graph.node.remove(node)
        else:
            # The quantizer folded each ReLU into a range that starts at zero.
            is_relu = node.op_type == "QuantizeLinear" and not constants[node.input[2]].any()
            node.op_type = "Relu" if is_relu else "Identity"
            del node.input[1:], node.attribute[:]
    onnx.save(model, target)
