"""From Keras to ONNX, with proof that both give the same answers."""

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from signsight.primitives.arrays import Floats
from signsight.runtime.session import Session
from signsight_train.errors import TrainingError

_TOLERANCE = 1e-3


def to_onnx(model: keras.Model, inputs: Floats) -> bytes:
    signature = [tf.TensorSpec(model.input_shape, tf.float32, name="pictures")]
    # `from_keras` does not understand Keras 3.
    forward = tf.function(
        lambda batch: model(batch, training=False), input_signature=signature, autograph=False
    )
    graph, _ = tf2onnx.convert.from_function(forward, signature, opset=17)
    exported: bytes = graph.SerializeToString()
    check_agreement(model, exported, inputs)
    return exported


def check_agreement(model: keras.Model, exported: bytes, inputs: Floats) -> None:
    expected = keras.tree.flatten(model(inputs, training=False))
    for ours, theirs in zip(Session(exported).run(inputs), expected, strict=True):
        error = np.abs(ours - theirs.numpy()).max() / max(np.abs(theirs.numpy()).max(), 1)
        if not error <= _TOLERANCE:
            raise TrainingError(f"The ONNX export differs from the Keras model by {error:.2g}.")


def feature_maps(model: keras.Model) -> keras.Model | None:
    """The same network, giving what each convolution layer makes of the picture."""
    maps = [layer.output for layer in model.layers if isinstance(layer, keras.layers.ReLU)]
    return keras.Model(model.input, maps) if maps else None
