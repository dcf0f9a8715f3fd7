"""From Keras to ONNX, with proof that both give the same answers."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from onnxruntime import quantization

from app.recognition.preprocess import Floats
from app.recognition.session import Session
from training.console import say
from training.errors import TrainingError

_TOLERANCE = 1e-3
_INT8_AGREEMENT = 0.995


def to_onnx(model: keras.Model, inputs: Floats) -> bytes:
    signature = [tf.TensorSpec(model.input_shape, tf.float32, name="pictures")]
    # `from_keras` does not understand Keras 3.
    forward = tf.function(lambda batch: model(batch, training=False), input_signature=signature)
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


def to_int8(exported: bytes, calibration: Floats, validation: Floats) -> bytes:
    """The classifier with 8-bit weights, unless that changes its answers."""
    logging.getLogger().setLevel(logging.ERROR)  # The quantizer advises through the root logger.
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(exported)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        # Reduced range: without VNNI, a CPU saturates on full-range products.
        quantization.quantize_static(
            source,
            target,
            _Batches(calibration),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        small = target.read_bytes()
    before, after = (run_in_batches(Session(m), validation).argmax(1) for m in (exported, small))
    agreement = float(np.mean(before == after))
    say(f"8-bit weights give the same answer on {agreement:.2%} of the validation pictures.")
    if agreement < _INT8_AGREEMENT:
        say("That is too few, so the model keeps its 32-bit weights.")
        return exported
    return small


def run_in_batches(network: Callable[[Floats], Floats], inputs: Floats) -> Floats:
    return np.concatenate([network(inputs[i : i + 256]) for i in range(0, len(inputs), 256)])


def feature_maps(model: keras.Model) -> keras.Model | None:
    """The same network, giving what each convolution layer makes of the picture."""
    maps = [layer.output for layer in model.layers if isinstance(layer, keras.layers.ReLU)]
    return keras.Model(model.input, maps) if maps else None


class _Batches(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: Floats) -> None:
        self._batches: Iterator[Floats] = (inputs[i : i + 64] for i in range(0, len(inputs), 64))

    def get_next(self) -> dict[str, Floats] | None:
        batch = next(self._batches, None)
        return None if batch is None else {"pictures": batch}
