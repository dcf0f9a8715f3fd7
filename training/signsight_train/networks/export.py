"""Export a Keras model to ONNX with tf2onnx, and check that both give the same outputs."""

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from signsight.primitives.arrays import Floats
from signsight.runtime.session import Session
from signsight_train.errors import TrainingError

# Largest difference allowed between the ONNX and Keras outputs, as a fraction of the largest output
# (or of 1, if the outputs are smaller). It leaves room for float32 rounding.
_MAX_EXPORT_ERROR = 1e-3


def to_onnx(model: keras.Model, inputs: Floats) -> bytes:
    """Convert a Keras model to a serialized ONNX model, and verify it on the batch `inputs`.

    Raises:
        TrainingError: If the two models' outputs differ.
    """
    signature = [tf.TensorSpec(model.input_shape, tf.float32, name="pictures")]
    # tf2onnx's `from_keras` does not support Keras 3, so a traced function is converted instead.
    forward = tf.function(
        lambda batch: model(batch, training=False), input_signature=signature, autograph=False
    )
    graph, _ = tf2onnx.convert.from_function(forward, signature, opset=17)
    exported: bytes = graph.SerializeToString()
    check_agreement(model, exported, inputs)
    return exported


def check_agreement(model: keras.Model, exported: bytes, inputs: Floats) -> None:
    """Run a Keras model and its ONNX export on `inputs`, and compare their outputs.

    Raises:
        TrainingError: If an output differs by more than rounding explains, or is not a number.
    """
    expected = keras.tree.flatten(model(inputs, training=False))
    for onnx_output, keras_output in zip(Session(exported).run(inputs), expected, strict=True):
        reference = keras_output.numpy()
        error = np.abs(onnx_output - reference).max() / max(np.abs(reference).max(), 1)
        if not error <= _MAX_EXPORT_ERROR:
            raise TrainingError(f"The ONNX export differs from the Keras model by {error:.2g}.")


def feature_maps(model: keras.Model) -> keras.Model | None:
    """Return a model that outputs each convolution block's activations, if it has such blocks."""
    maps = [layer.output for layer in model.layers if isinstance(layer, keras.layers.ReLU)]
    return keras.Model(model.input, maps) if maps else None
