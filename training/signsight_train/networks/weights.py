"""Read a trained network's weights from its ONNX file back into Keras, for fine-tuning.

The file may hold float32, float16 or int8 weights, with batch normalization folded into the
convolutions. This module dequantizes them, can widen the layers, and unfolds the normalization.
"""

import keras
import numpy as np
import onnx
from keras import layers
from onnx import numpy_helper

from signsight.primitives.arrays import Floats
from signsight_train.errors import TrainingError

Layer = tuple[Floats, Floats]  # A layer's kernel, in Keras's axis order, and its bias.


def read_layers(network: bytes) -> list[Layer]:
    """Return the float32 kernel and bias of each convolution and dense layer of an ONNX model.

    The layers are in the graph's order. Any batch normalization is already folded into them.
    """
    graph = onnx.load_from_string(network).graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    found: list[Layer] = []
    for node in graph.node:
        constants = [values[name] for name in node.input if name in values]
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            values[node.output[0]] = _dequantized(*constants, axis=attributes.get("axis", 1))
        elif node.op_type == "Cast" and constants:
            values[node.output[0]] = constants[0].astype(np.float32)
        elif node.op_type in ("Conv", "Gemm", "MatMul"):
            kernel = constants[0].transpose(2, 3, 1, 0) if node.op_type == "Conv" else constants[0]
            kernel = kernel.T if attributes.get("transB") else kernel
            bias = constants[1] if constants[1:] else np.zeros(kernel.shape[-1], "f")
            found.append((kernel, bias))
        # An Add with a constant operand is the bias of the MatMul before it.
        elif node.op_type == "Add" and found and constants:
            found[-1] = found[-1][0], found[-1][1] + constants[0].ravel()
    return found


def weighted_layers(model: keras.Model) -> list[keras.Layer]:
    """Return the model's convolution and dense layers, in order."""
    return [each for each in model.layers if isinstance(each, layers.Conv2D | layers.Dense)]


def widened(trained: list[Layer], model: keras.Model) -> list[Layer]:
    """Pad each trained layer to the width that it has in `model`, preserving the network's output.

    An added unit starts as a copy of an existing one, and its weights in the next layer are zero.
    """
    wider, old_inputs, added_inputs = [], trained[0][0].shape[-2], 0
    for (kernel, bias), layer in zip(trained, weighted_layers(model), strict=True):
        # A dense kernel after Flatten reshapes like a convolution's, since channels vary fastest in
        # both.
        by_input = kernel.reshape(-1, old_inputs, len(bias))
        padded = np.pad(by_input, ((0, 0), (0, added_inputs), (0, 0)))
        units = np.arange(layer.kernel.shape[-1]) % len(bias)
        wider.append((padded[..., units].reshape(layer.kernel.shape), bias[units]))
        old_inputs, added_inputs = len(bias), len(units) - len(bias)
    return wider


def restore(model: keras.Model, trained: list[Layer], inputs: Floats) -> None:
    """Load `trained` layers, whose batch normalization is folded in, into the Keras `model`.

    The model then computes the same function. Its batch-normalization statistics are measured on
    the batch `inputs`, so that training does not start with a jump.

    Raises:
        TrainingError: If the kernels' shapes differ from the model's.
    """
    weighted = weighted_layers(model)
    if [tuple(each.kernel.shape) for each in weighted] != [kernel.shape for kernel, _ in trained]:
        raise TrainingError(
            "The model to start from has other layers than the recipe. Its metrics.json names them."
        )
    norms = [each for each in model.layers if isinstance(each, layers.BatchNormalization)]
    normalized = [pair for pair in zip(weighted, trained, strict=True) if not pair[0].use_bias]
    for layer, (kernel, bias) in zip(weighted, trained, strict=True):
        layer.set_weights([kernel, bias] if layer.use_bias else [kernel])
    # At first each batch normalization only adds the bias, so that its inputs can be measured.
    for norm, (_, (_, bias)) in zip(norms, normalized, strict=True):
        ones = np.ones_like(bias)
        norm.set_weights([ones, bias, 0 * ones, ones - norm.epsilon])
    outputs = keras.Model(model.input, [norm.input for norm in norms])(inputs) if norms else []
    for norm, (layer, weights), activations in zip(
        norms, normalized, keras.tree.flatten(outputs), strict=True
    ):
        _unfold_batch_norm(layer, norm, weights, np.asarray(activations))


def _unfold_batch_norm(
    layer: layers.Layer, norm: layers.Layer, weights: Layer, activations: Floats
) -> None:
    """Split a folded (kernel, bias) into a convolution and a batch normalization that equal it.

    `activations` are the folded kernel's outputs on typical inputs, without the bias. They give the
    normalization its mean and variance.
    """
    kernel, bias = weights
    # Scale each filter to unit length. The learning rate suits filters of about that length, which
    # is the one that they have when freshly initialized.
    gain = 1 / np.maximum(np.sqrt((kernel**2).sum(axis=(0, 1, 2))), 1e-6)
    mean, variance = activations.mean(axis=(0, 1, 2)), activations.var(axis=(0, 1, 2)) * gain**2
    layer.set_weights([kernel * gain])
    norm.set_weights([np.sqrt(variance + norm.epsilon) / gain, bias + mean, mean * gain, variance])


def _dequantized(levels: Floats, scale: Floats, zero: Floats, *, axis: int) -> Floats:
    """Convert quantized integers to float32, given a scale and a zero point along `axis`."""
    shape = [-1 if each == axis % levels.ndim else 1 for each in range(levels.ndim)]
    centred = (levels.astype(np.float32) - zero.reshape(shape)).astype(np.float32)
    return centred * scale.reshape(shape)
