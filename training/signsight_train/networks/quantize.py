"""Shrink ONNX networks by int8 quantization, or by storing their weights as float16.

Static int8 quantization halves a network's time on a CPU. Float16 storage halves its file, and
leaves the computation in float32.
"""

import logging
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from signsight.primitives.arrays import Floats
from signsight.runtime.session import Session, run_in_batches
from signsight_train.console import say

# Lowest fraction of validation pictures on which the int8 classifier must predict the same class as
# the float32 one. Below it, the model keeps its float32 weights.
_MIN_INT8_AGREEMENT = 0.995
# Two classes count as tied if the float32 network's logits for them differ by less than this, which
# is a factor of two in probability. Rounding may swap tied classes without making the model worse.
_TIE_MARGIN = math.log(2)


def to_int8(exported: bytes, calibration: Floats, validation: Floats) -> bytes:
    """Quantize an ONNX classifier to int8, unless that changes too many of its predictions.

    A swap between two classes that were nearly tied does not count as a change.

    Args:
        exported: The float32 classifier.
        calibration: Typical inputs, from which the activations' ranges are measured.
        validation: The inputs on which the two versions' predictions are compared.

    Returns:
        The int8 classifier, or `exported` unchanged.
    """
    small: bytes = quantized(exported, calibration, _classifier_float_nodes).SerializeToString()
    before, after = (run_in_batches(Session(m), validation) for m in (exported, small))
    chosen = before[np.arange(len(before)), after.argmax(1)]
    agreement = float(np.mean(before.max(1) - chosen < _TIE_MARGIN))
    say(f"8-bit weights give the same answer on {agreement:.2%} of the validation pictures.")
    if agreement < _MIN_INT8_AGREEMENT:
        say("That is too few, so the model keeps its 32-bit weights.")
        return exported
    return small


def with_float16_weights(exported: bytes) -> bytes:
    """Store an ONNX model's kernels as float16, which halves its file.

    The model still computes in float32: onnxruntime casts the kernels back as it loads them.
    """
    model = onnx.load_from_string(exported)
    for kernel in model.graph.initializer:
        if kernel.data_type == TensorProto.FLOAT and len(kernel.dims) > 1:
            name, values = kernel.name, numpy_helper.to_array(kernel).astype(np.float16)
            kernel.CopyFrom(numpy_helper.from_array(values, f"{name}.half"))
            cast = helper.make_node("Cast", [kernel.name], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    content: bytes = model.SerializeToString()
    return content


def quantized(
    exported: bytes,
    calibration: Floats,
    float_nodes: Callable[[onnx.ModelProto], list[str]],
    **options: Any,
) -> onnx.ModelProto:
    """Quantize an ONNX model to int8, statically and per channel.

    Args:
        exported: The float32 model, whose input is named "pictures".
        calibration: Typical inputs, from which the activations' ranges are measured.
        float_nodes: Given the model, returns the names of the nodes that must stay in float32.
        **options: The `extra_options` of onnxruntime's quantizer.
    """
    # This import is late, so that `signsight` has already turned onnxruntime's telemetry off.
    from onnxruntime import quantization

    # Silence the advice that the quantizer writes to the root logger.
    logging.getLogger().setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(exported)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        model = onnx.load(source)
        # `reduce_range` limits the weights to 7 bits. With all 8, the sums of products saturate on
        # CPUs that lack the VNNI instructions.
        quantization.quantize_static(
            model,
            target,
            _CalibrationReader(calibration),
            nodes_to_exclude=float_nodes(model),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options=options,
        )
        return onnx.load(target)


def _classifier_float_nodes(model: onnx.ModelProto) -> list[str]:
    """Name the classifier's nodes that stay in float32: its first stage and its last layer.

    Quantized logits would take few distinct values, and so would often tie.
    """
    dense = [node.name for node in model.graph.node if node.op_type in ("Gemm", "MatMul")]
    return _keep_first_stage_in_floats(model) + dense[-1:]


def _keep_first_stage_in_floats(model: onnx.ModelProto) -> list[str]:
    """Name the nodes of an initial Conv-ReLU-MaxPool stage, which are to stay in float32.

    On a single input channel, an int8 convolution is three times slower than a float32 one. This
    function also inserts a node into `model`. If the model has no such stage, it names nothing.
    """
    nodes = list(model.graph.node)
    kinds = [node.op_type for node in nodes]
    first = kinds.index("Conv") if "Conv" in kinds else 0
    if kinds[first : first + 4] != ["Conv", "Relu", "MaxPool", "Conv"]:
        return []
    # A second ReLU after the pooling changes no value, but it stops onnxruntime from moving the
    # next layer's quantization ahead of the pooling.
    pool, following = nodes[first + 2 : first + 4]
    model.graph.node.insert(first + 3, helper.make_node("Relu", pool.output, ["fence"], "fence"))
    following.input[0] = "fence"
    return [node.name for node in model.graph.node[: first + 4]]


class _CalibrationReader:
    """Feeds calibration inputs to onnxruntime's quantizer, in batches of 64."""

    def __init__(self, inputs: Floats) -> None:
        self._batches: Iterator[Floats] = (inputs[i : i + 64] for i in range(0, len(inputs), 64))

    def get_next(self) -> dict[str, Floats] | None:
        """Return the next batch by input name, or None after the last."""
        batch = next(self._batches, None)
        return None if batch is None else {"pictures": batch}
