"""The locator as ONNX, written node by node.

A converter repeats pixels with Tile and Reshape between transposes, which stay in floats and
cost as much as several convolutions.
"""

import keras
import numpy as np
import onnx
from keras import layers
from onnx import TensorProto, helper, numpy_helper

from signsight.arrays import Floats
from signsight_train.export import check_agreement
from signsight_train.locator.network import LEVEL_STEP, MIDDLE_LEVEL
from signsight_train.quantize import quantized

_LEVELS, _CELLS = "levels", "cells"


def export_locator(model: keras.Model, inputs: Floats) -> tuple[bytes, bytes]:
    """In 8 bits for a CPU, and in floats. Both take bytes: (pictures, height, width, 3)."""
    exported = float_locator(model)
    check_agreement(model, exported, inputs[:4])
    scaled = ((inputs - MIDDLE_LEVEL) * LEVEL_STEP).transpose(0, 3, 1, 2)
    as_given = {"scale": np.array(LEVEL_STEP, "f"), "zero_point": np.array(MIDDLE_LEVEL, "u1")}
    small = quantized(
        _body(model).SerializeToString(),
        scaled,
        lambda _: [_CELLS, "head"],  # In 8 bits, a box would move in steps of several pixels.
        TensorQuantOverrides={"pictures": [as_given]},
    )
    return _taking_bytes(small, is_quantized=True), exported


def float_locator(model: keras.Model) -> bytes:
    return _taking_bytes(_body(model), is_quantized=False)


def _body(model: keras.Model) -> onnx.ModelProto:
    """From scaled floats, channels first, to the cells."""
    nodes, constants, names = [], {"twice": np.array([1, 1, 2, 2], "f")}, {}
    for layer in model.layers[1:]:
        given = [names.get(id(each), "pictures") for each in keras.tree.flatten(layer.input)]
        name = "head" if layer is model.layers[-1] else layer.name
        if isinstance(layer, layers.Conv2D):
            constants |= {
                f"{name}.{part}": w for part, w in zip("wb", _folded(model, layer), strict=True)
            }
            nodes.append(_convolution(layer, name, given[0]))
        elif isinstance(layer, layers.UpSampling2D):
            nodes.append(helper.make_node("Resize", [*given, "", "twice"], [name], name))
        elif isinstance(layer, layers.ReLU | layers.Add):
            kind = "Add" if isinstance(layer, layers.Add) else "Relu"
            nodes.append(helper.make_node(kind, given, [name], name))
        else:  # Batch norm is folded into its convolution, and the rescaling comes first.
            name = given[0]
        names[id(layer.output)] = name
    nodes.append(helper.make_node("Transpose", ["head"], [_CELLS], _CELLS, perm=[0, 2, 3, 1]))
    graph = helper.make_graph(
        nodes,
        "locator",
        [helper.make_tensor_value_info("pictures", TensorProto.FLOAT, ["n", 3, "height", "width"])],
        [helper.make_tensor_value_info(_CELLS, TensorProto.FLOAT, ["n", "rows", "columns", 5])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])


def _convolution(layer: layers.Conv2D, name: str, given: str) -> onnx.NodeProto:
    padding = layer.kernel_size[0] - layer.strides[0]  # As Keras pads an even side for "same".
    pads = [padding // 2] * 2 + [padding - padding // 2] * 2
    inputs = [given, f"{name}.w", f"{name}.b"]
    return helper.make_node("Conv", inputs, [name], name, strides=layer.strides, pads=pads)


def _folded(model: keras.Model, layer: layers.Conv2D) -> tuple[Floats, Floats]:
    kernel, *bias = layer.get_weights()
    if not bias:
        norm = next(each for each in model.layers[1:] if each.input is layer.output)
        gamma, beta, mean, variance = norm.get_weights()
        gain = gamma / np.sqrt(variance + norm.epsilon)
        kernel, bias = kernel * gain, [beta - mean * gain]
    return kernel.transpose(3, 2, 0, 1), bias[0]


def _taking_bytes(model: onnx.ModelProto, is_quantized: bool) -> bytes:
    """Feed it the picture's own bytes, which are the first layer's 8-bit input as they stand."""
    graph = model.graph
    first = next(node for node in graph.node if "pictures" in node.input)
    front = [helper.make_node("Transpose", ["rgb"], [_LEVELS], perm=[0, 3, 1, 2])]
    if is_quantized:
        front[0].output[0] = first.output[0]
        graph.node.remove(first)
    else:
        graph.initializer.extend(
            numpy_helper.from_array(np.array(value, "f"), name)
            for name, value in (("middle", MIDDLE_LEVEL), ("step", LEVEL_STEP))
        )
        front += [
            helper.make_node("Cast", [_LEVELS], ["floats"], to=TensorProto.FLOAT),
            helper.make_node("Sub", ["floats", "middle"], ["centred"]),
            helper.make_node("Mul", ["centred", "step"], ["pictures"]),
        ]
    for node in reversed(front):
        graph.node.insert(0, node)
    shape = ["n", "height", "width", 3]
    graph.input[0].CopyFrom(helper.make_tensor_value_info("rgb", TensorProto.UINT8, shape))
    content: bytes = model.SerializeToString()
    return content
