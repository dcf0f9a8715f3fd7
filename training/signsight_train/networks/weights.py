"""Take a trained network's weights back out of its ONNX file, to go on training it."""

import keras
import numpy as np
import onnx
from keras import layers
from onnx import numpy_helper

from signsight.primitives.arrays import Floats
from signsight_train.errors import TrainingError

Layer = tuple[Floats, Floats]  # Kernel in Keras's order, and bias.


def read_layers(network: bytes) -> list[Layer]:
    """Each convolution and dense layer in order, with its batch norm folded in."""
    graph = onnx.load_from_string(network).graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    found: list[Layer] = []
    for node in graph.node:
        given = [values[name] for name in node.input if name in values]
        settings = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            values[node.output[0]] = _dequantized(*given, axis=settings.get("axis", 1))
        elif node.op_type == "Cast" and given:
            values[node.output[0]] = given[0].astype(np.float32)
        elif node.op_type in ("Conv", "Gemm", "MatMul"):
            kernel = given[0].transpose(2, 3, 1, 0) if node.op_type == "Conv" else given[0]
            kernel = kernel.T if settings.get("transB") else kernel
            found.append((kernel, given[1] if given[1:] else np.zeros(kernel.shape[-1], "f")))
        elif node.op_type == "Add" and found and given:  # The bias of a MatMul.
            found[-1] = found[-1][0], found[-1][1] + given[0].ravel()
    return found


def weighted_layers(model: keras.Model) -> list[keras.Layer]:
    return [each for each in model.layers if isinstance(each, layers.Conv2D | layers.Dense)]


def widened(trained: list[Layer], model: keras.Model) -> list[Layer]:
    """Give each layer as many units as it has in `model`, without a change in what it computes.

    An added unit starts as a copy of an old one, and the next layer pays it no heed yet.
    """
    wider, old_inputs, added_inputs = [], trained[0][0].shape[-2], 0
    for (kernel, bias), layer in zip(trained, weighted_layers(model), strict=True):
        by_input = kernel.reshape(-1, old_inputs, len(bias))  # Flatten puts the channels last, too.
        padded = np.pad(by_input, ((0, 0), (0, added_inputs), (0, 0)))
        units = np.arange(layer.kernel.shape[-1]) % len(bias)
        wider.append((padded[..., units].reshape(layer.kernel.shape), bias[units]))
        old_inputs, added_inputs = len(bias), len(units) - len(bias)
    return wider


def restore(model: keras.Model, trained: list[Layer], inputs: Floats) -> None:
    """Make `model` compute what `trained` does. Its batch norms adapt to `inputs`."""
    weighted = weighted_layers(model)
    if [tuple(each.kernel.shape) for each in weighted] != [kernel.shape for kernel, _ in trained]:
        raise TrainingError(
            "The model to start from has other layers than the recipe. Its metrics.json names them."
        )
    norms = [each for each in model.layers if isinstance(each, layers.BatchNormalization)]
    normalized = [pair for pair in zip(weighted, trained, strict=True) if not pair[0].use_bias]
    for layer, (kernel, bias) in zip(weighted, trained, strict=True):
        layer.set_weights([kernel, bias] if layer.use_bias else [kernel])
    for norm, (_, (_, bias)) in zip(norms, normalized, strict=True):
        ones = np.ones_like(bias)
        norm.set_weights([ones, bias, 0 * ones, ones - norm.epsilon])
    outputs = keras.Model(model.input, [norm.input for norm in norms])(inputs) if norms else []
    for norm, (layer, weights), seen in zip(
        norms, normalized, keras.tree.flatten(outputs), strict=True
    ):
        _unfold(layer, norm, weights, np.asarray(seen))


def _unfold(layer: layers.Layer, norm: layers.Layer, weights: Layer, seen: Floats) -> None:
    """Split one layer into a kernel of the usual size and a batch norm that undoes nothing."""
    kernel, bias = weights
    # A learning rate suits kernels of about the length that they start with.
    gain = 1 / np.maximum(np.sqrt((kernel**2).sum(axis=(0, 1, 2))), 1e-6)
    mean, variance = seen.mean(axis=(0, 1, 2)), seen.var(axis=(0, 1, 2)) * gain**2
    layer.set_weights([kernel * gain])
    norm.set_weights([np.sqrt(variance + norm.epsilon) / gain, bias + mean, mean * gain, variance])


def _dequantized(levels: Floats, scale: Floats, zero: Floats, *, axis: int) -> Floats:
    shape = [-1 if each == axis % levels.ndim else 1 for each in range(levels.ndim)]
    return (levels.astype(np.float32) - zero.reshape(shape)).astype(np.float32) * scale.reshape(
        shape
    )
