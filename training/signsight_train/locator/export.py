"""The locator as ONNX, written node by node.

A converter repeats pixels with Tile and Reshape between transposes, which stay in floats and
cost as much as several convolutions.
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
from signsight_train.locator.network import LEVEL_STEP, MIDDLE_LEVEL
from signsight_train.networks.export import check_agreement
from signsight_train.networks.quantize import quantized, stored_in_halves

_INPUT, _SCALED, _HEAD, _CELLS = "rgb", "pictures", "head", "cells"
_CHANNELS_FIRST, _CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]
# On three channels, the first 8-bit convolution takes longer than all others together. It is ten
# times faster on groups of this many pixels side by side, read as one pixel of twelve channels.
_GROUP = 4


def export_locator(model: keras.Model, inputs: Floats) -> tuple[bytes, bytes]:
    """In 8 bits for a CPU, and in floats. Both take bytes: (pictures, height, width, 3)."""
    exported = float_locator(model)
    check_agreement(model, exported, inputs[:4])
    grouped = inputs.reshape(*inputs.shape[:2], -1, 3 * _GROUP).transpose(_CHANNELS_FIRST)
    as_given = {"scale": np.array(LEVEL_STEP, "f"), "zero_point": np.array(MIDDLE_LEVEL, "u1")}
    small = quantized(
        _Graph(model, _GROUP).to_model().SerializeToString(),
        (grouped - MIDDLE_LEVEL) * np.float32(LEVEL_STEP),
        lambda _: [_HEAD, _CELLS],  # In 8 bits, a box would move in steps of several pixels.
        TensorQuantOverrides={_SCALED: [as_given]},
    )
    # The picture's own bytes are the first layer's 8-bit input as they stand.
    rounding = next(node for node in small.graph.node if _SCALED in node.input)
    small.graph.node.remove(rounding)
    front = [
        helper.make_node("Reshape", [_INPUT, "in_groups"], ["grouped"]),
        helper.make_node("Transpose", ["grouped"], rounding.output, perm=_CHANNELS_FIRST),
    ]
    int8 = _taking_bytes(small, front, in_groups=np.array([0, 0, -1, 3 * _GROUP]))
    return int8, stored_in_halves(exported)


def float_locator(model: keras.Model) -> bytes:
    front = [
        helper.make_node("Transpose", [_INPUT], ["levels"], perm=_CHANNELS_FIRST),
        helper.make_node("Cast", ["levels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Sub", ["floats", "middle"], ["centred"]),
        helper.make_node("Mul", ["centred", "step"], [_SCALED]),
    ]
    middle, step = np.array(MIDDLE_LEVEL, "f"), np.array(LEVEL_STEP, "f")
    return _taking_bytes(_Graph(model, group=1).to_model(), front, middle=middle, step=step)


class _Graph:
    """From scaled floats, channels first and `group` pixels as one, to the cells."""

    def __init__(self, model: keras.Model, group: int) -> None:
        self._model, self._group = model, group
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        names: dict[int, str] = {}
        for layer in model.layers[1:]:
            given = [names.get(id(each), _SCALED) for each in keras.tree.flatten(layer.input)]
            names[id(layer.output)] = self._layer(layer, given)
        self._add("Transpose", [_HEAD], _CELLS, perm=_CHANNELS_LAST)

    def to_model(self) -> onnx.ModelProto:
        shapes: dict[str, list[str | int]] = {
            _SCALED: ["n", 3 * self._group, "h", "w"],
            _CELLS: ["n", "rows", "columns", 5],
        }
        given, cells = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name, shape in shapes.items()
        )
        graph = helper.make_graph(self._nodes, "locator", [given], [cells], self._constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])

    def _layer(self, layer: layers.Layer, given: list[str]) -> str:
        if isinstance(layer, layers.Conv2D):
            is_grouped = given == [_SCALED] and self._group > 1
            return self._grouped_block(layer) if is_grouped else self._block(layer, given[0])
        if isinstance(layer, layers.UpSampling2D):
            return self._add("Resize", [*given, "", np.array([1, 1, 2, 2], "f")], layer.name)
        if isinstance(layer, layers.Add):
            return self._add("Add", given, layer.name)
        return given[0]  # Batch norm and ReLU belong to their block, and the rescaling comes first.

    def _block(self, layer: layers.Conv2D, given: str) -> str:
        padding = layer.kernel_size[0] - layer.strides[0]  # As Keras pads an even side for "same".
        pads = [padding // 2] * 2 + [padding - padding // 2] * 2
        name = _HEAD if layer is self._model.layers[-1] else layer.name
        self._add("Conv", [given, *self._folded(layer)], name, strides=layer.strides, pads=pads)
        return name if name == _HEAD else self._add("Relu", [name], f"{name}.relu")

    def _grouped_block(self, layer: layers.Conv2D) -> str:
        """The same sums. A group gives a pixel for each stride, and may reach into the next."""
        kernel, bias = self._folded(layer)  # (filters, 3, rows, columns)
        side, stride = layer.kernel_size[0], layer.strides[0]
        starts = range(0, _GROUP, stride)
        groups = math.ceil((starts[-1] + side) / _GROUP)
        shifted = [np.pad(kernel, [(0, 0)] * 3 + [(x, groups * _GROUP - side - x)]) for x in starts]
        wide = np.concatenate(shifted).reshape(-1, 3, side, groups, _GROUP).transpose(0, 4, 1, 2, 3)
        weights = wide.reshape(-1, 3 * _GROUP, side, groups), np.tile(bias, len(starts))
        pads = [0, 0, side - stride, groups - 1]
        rows = self._add("Conv", [_SCALED, *weights], layer.name, strides=[stride, 1], pads=pads)
        rows = self._add("Relu", [rows], "groups")
        rows = self._add("Transpose", [rows], "groups.last", perm=_CHANNELS_LAST)
        singles = self._add("Reshape", [rows, np.array([0, 0, -1, len(bias)])], "singles.last")
        return self._add("Transpose", [singles], "singles", perm=_CHANNELS_FIRST)

    def _folded(self, layer: layers.Conv2D) -> tuple[Floats, Floats]:
        kernel, *bias = layer.get_weights()
        if not bias:
            norm = next(each for each in self._model.layers[1:] if each.input is layer.output)
            gamma, beta, mean, variance = norm.get_weights()
            gain = gamma / np.sqrt(variance + norm.epsilon)
            kernel, bias = kernel * gain, [beta - mean * gain]
        return kernel.transpose(3, 2, 0, 1), bias[0]

    def _add(self, kind: str, given: Sequence[str | NDArray[Any]], name: str, **how: Any) -> str:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in given]
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **how))
        return name

    def _constant(self, value: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def _taking_bytes(
    model: onnx.ModelProto, front: list[onnx.NodeProto], **constants: NDArray[Any]
) -> bytes:
    graph = model.graph
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    for node in reversed(front):
        graph.node.insert(0, node)
    shape: list[str | int] = ["n", "height", "width", 3]
    graph.input[0].CopyFrom(helper.make_tensor_value_info(_INPUT, TensorProto.UINT8, shape))
    content: bytes = model.SerializeToString()
    return content
