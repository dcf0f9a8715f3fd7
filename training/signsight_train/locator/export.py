"""Export a locator network to ONNX by writing its graph node by node.

A general converter would express the upsampling as Tile and Reshape between transposes. Those nodes
are not quantized, and cost as much as several convolutions. Writing the graph here also lets the
int8 network read a picture's bytes directly.
"""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import onnx
from keras import layers
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from signsight.primitives.arrays import Floats
from signsight_train.locator.network import INPUT_SCALE, INPUT_ZERO_POINT
from signsight_train.networks.export import check_agreement
from signsight_train.networks.quantize import quantized, with_float16_weights

# Name of the ONNX tensor that takes the uint8 RGB pictures.
_INPUT = "rgb"
# Name of the ONNX tensor with the normalized, channels-first pictures that the first layer reads.
_SCALED = "pictures"
# Name of the ONNX node, and of its output, for the detector's final 1x1 convolution.
_HEAD = "head"
# Name of the ONNX output, which holds an objectness logit and a box for each grid cell.
_CELLS = "cells"
# Axis permutation from NHWC to NCHW.
_CHANNELS_FIRST = [0, 3, 1, 2]
# Axis permutation from NCHW to NHWC.
_CHANNELS_LAST = [0, 2, 3, 1]
# Number of horizontally adjacent RGB pixels that the int8 detector's first convolution reads as one
# pixel of twelve channels. That is ten times faster: on three channels, this convolution takes
# longer than all the others together.
_GROUP_WIDTH = 4


def export_locator(model: keras.Model, inputs: Floats) -> tuple[bytes, bytes]:
    """Export a locator network as two ONNX files: int8 for CPUs, and floating-point.

    Both take uint8 pictures of shape (pictures, height, width, 3). `inputs` are typical pictures,
    which verify the export and calibrate the quantization.
    """
    exported = float_locator(model)
    check_agreement(model, exported, inputs[:4])
    grouped = inputs.reshape(*inputs.shape[:2], -1, 3 * _GROUP_WIDTH).transpose(_CHANNELS_FIRST)
    input_quantization = {
        "scale": np.array(INPUT_SCALE, "f"),
        "zero_point": np.array(INPUT_ZERO_POINT, "u1"),
    }
    int8_model = quantized(
        _Graph(model, _GROUP_WIDTH).to_model().SerializeToString(),
        (grouped - INPUT_ZERO_POINT) * np.float32(INPUT_SCALE),
        # The head stays in float32, because quantized boxes would move in steps of several pixels.
        lambda _: [_HEAD, _CELLS],
        TensorQuantOverrides={_SCALED: [input_quantization]},
    )
    # With the scale and zero point fixed above, a picture's bytes already are the quantized input.
    # So a reshape and a transpose replace the input's QuantizeLinear node.
    quantize_node = next(node for node in int8_model.graph.node if _SCALED in node.input)
    int8_model.graph.node.remove(quantize_node)
    input_nodes = [
        helper.make_node("Reshape", [_INPUT, "in_groups"], ["grouped"]),
        helper.make_node("Transpose", ["grouped"], quantize_node.output, perm=_CHANNELS_FIRST),
    ]
    int8 = _with_uint8_input(
        int8_model, input_nodes, in_groups=np.array([0, 0, -1, 3 * _GROUP_WIDTH])
    )
    return int8, with_float16_weights(exported)


def float_locator(model: keras.Model) -> bytes:
    """Export a locator network as float32 ONNX that takes uint8 (pictures, height, width, 3)."""
    input_nodes = [
        helper.make_node("Transpose", [_INPUT], ["levels"], perm=_CHANNELS_FIRST),
        helper.make_node("Cast", ["levels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Sub", ["floats", "middle"], ["centred"]),
        helper.make_node("Mul", ["centred", "step"], [_SCALED]),
    ]
    middle, step = np.array(INPUT_ZERO_POINT, "f"), np.array(INPUT_SCALE, "f")
    return _with_uint8_input(
        _Graph(model, group=1).to_model(), input_nodes, middle=middle, step=step
    )


class _Graph:
    """Translates a Keras locator network into ONNX nodes.

    The graph takes normalized floats in NCHW order, with `group` adjacent pixels packed into the
    channels. It returns the output cells in NHWC order.
    """

    def __init__(self, model: keras.Model, group: int) -> None:
        self._model, self._group = model, group
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        names: dict[int, str] = {}
        for layer in model.layers[1:]:
            sources = [names.get(id(each), _SCALED) for each in keras.tree.flatten(layer.input)]
            names[id(layer.output)] = self._layer(layer, sources)
        self._add("Transpose", [_HEAD], _CELLS, perm=_CHANNELS_LAST)

    def to_model(self) -> onnx.ModelProto:
        """Wrap the nodes in an ONNX model whose batch size, height and width are dynamic."""
        shapes: dict[str, list[str | int]] = {
            _SCALED: ["n", 3 * self._group, "h", "w"],
            _CELLS: ["n", "rows", "columns", self._model.output.shape[-1]],
        }
        pictures, cells = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name, shape in shapes.items()
        )
        graph = helper.make_graph(self._nodes, "locator", [pictures], [cells], self._constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])

    def _layer(self, layer: layers.Layer, sources: list[str]) -> str:
        """Add the nodes for a Keras layer that reads `sources`, and return the output's name."""
        if isinstance(layer, layers.Conv2D):
            is_grouped = sources == [_SCALED] and self._group > 1
            return self._grouped_block(layer) if is_grouped else self._block(layer, sources[0])
        if isinstance(layer, layers.UpSampling2D):
            return self._add("Resize", [*sources, "", np.array([1, 1, 2, 2], "f")], layer.name)
        if isinstance(layer, layers.Add):
            return self._add("Add", sources, layer.name)
        # The other layers need no node. Batch normalization and ReLU are written with their
        # convolution, and the input is rescaled before this graph.
        return sources[0]

    def _block(self, layer: layers.Conv2D, source: str) -> str:
        """Add a convolution and, unless it is the last, its ReLU. Return the output's name."""
        # This equals Keras's "same" padding for an input whose sides are multiples of the stride.
        padding = layer.kernel_size[0] - layer.strides[0]
        pads = [padding // 2] * 2 + [padding - padding // 2] * 2
        name = _HEAD if layer is self._model.layers[-1] else layer.name
        self._add("Conv", [source, *self._folded(layer)], name, strides=layer.strides, pads=pads)
        return name if name == _HEAD else self._add("Relu", [name], f"{name}.relu")

    def _grouped_block(self, layer: layers.Conv2D) -> str:
        """Add the first convolution and its ReLU, rewritten for an input of grouped pixels.

        The result equals that of the ordinary convolution. One group yields an output pixel for
        each stride, so the kernel is repeated at each of their horizontal offsets, and may reach
        into the next group. The output is then reshaped to single pixels, and its name is returned.
        """
        # The kernel's shape is (filters, 3, rows, columns).
        kernel, bias = self._folded(layer)
        side, stride = layer.kernel_size[0], layer.strides[0]
        starts = range(0, _GROUP_WIDTH, stride)
        groups = math.ceil((starts[-1] + side) / _GROUP_WIDTH)
        shifted = [
            np.pad(kernel, [(0, 0)] * 3 + [(x, groups * _GROUP_WIDTH - side - x)]) for x in starts
        ]
        wide = (
            np.concatenate(shifted)
            .reshape(-1, 3, side, groups, _GROUP_WIDTH)
            .transpose(0, 4, 1, 2, 3)
        )
        weights = wide.reshape(-1, 3 * _GROUP_WIDTH, side, groups), np.tile(bias, len(starts))
        pads = [0, 0, side - stride, groups - 1]
        rows = self._add("Conv", [_SCALED, *weights], layer.name, strides=[stride, 1], pads=pads)
        rows = self._add("Relu", [rows], "groups")
        rows = self._add("Transpose", [rows], "groups.last", perm=_CHANNELS_LAST)
        singles = self._add("Reshape", [rows, np.array([0, 0, -1, len(bias)])], "singles.last")
        return self._add("Transpose", [singles], "singles", perm=_CHANNELS_FIRST)

    def _folded(self, layer: layers.Conv2D) -> tuple[Floats, Floats]:
        """Return a convolution's ONNX-ordered kernel and its bias, with batch norm folded in."""
        kernel, *bias = layer.get_weights()
        if not bias:
            norm = next(each for each in self._model.layers[1:] if each.input is layer.output)
            gamma, beta, mean, variance = norm.get_weights()
            gain = gamma / np.sqrt(variance + norm.epsilon)
            kernel, bias = kernel * gain, [beta - mean * gain]
        return kernel.transpose(3, 2, 0, 1), bias[0]

    def _add(
        self, kind: str, sources: Sequence[str | NDArray[Any]], name: str, **attributes: Any
    ) -> str:
        """Append an ONNX node of the type `kind`, and return `name`, its output's name too.

        Each of `sources` is a tensor's name, or an array that is stored as a constant.
        """
        inputs = [each if isinstance(each, str) else self._constant(each) for each in sources]
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _constant(self, value: NDArray[Any]) -> str:
        """Store an array as an ONNX initializer, and return its name."""
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def _with_uint8_input(
    model: onnx.ModelProto, input_nodes: list[onnx.NodeProto], **constants: NDArray[Any]
) -> bytes:
    """Give the model a uint8 NHWC input, which `input_nodes` convert, and serialize the model.

    `constants` are the initializers that those nodes use, by name.
    """
    graph = model.graph
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    for node in reversed(input_nodes):
        graph.node.insert(0, node)
    shape: list[str | int] = ["n", "height", "width", 3]
    graph.input[0].CopyFrom(helper.make_tensor_value_info(_INPUT, TensorProto.UINT8, shape))
    content: bytes = model.SerializeToString()
    return content
