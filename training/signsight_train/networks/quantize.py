"""Weights of fewer bits: 8 halve a network's time on a CPU, and 16 halve its file."""

import logging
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

_INT8_AGREEMENT = 0.995


def to_int8(exported: bytes, calibration: Floats, validation: Floats) -> bytes:
    """The classifier with 8-bit weights, unless that changes its answers."""
    small: bytes = quantized(exported, calibration, _classifier_floats).SerializeToString()
    before, after = (run_in_batches(Session(m), validation).argmax(1) for m in (exported, small))
    agreement = float(np.mean(before == after))
    say(f"8-bit weights give the same answer on {agreement:.2%} of the validation pictures.")
    if agreement < _INT8_AGREEMENT:
        say("That is too few, so the model keeps its 32-bit weights.")
        return exported
    return small


def stored_in_halves(exported: bytes) -> bytes:
    """It still computes in 32 bits: onnxruntime widens the kernels as it loads them."""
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
    floats: Callable[[onnx.ModelProto], list[str]],
    **options: Any,
) -> onnx.ModelProto:
    """`floats` names the nodes to leave alone. `options` are the quantizer's extra ones."""
    from onnxruntime import quantization  # Only after `signsight` has turned its telemetry off.

    logging.getLogger().setLevel(logging.ERROR)  # The quantizer advises through the root logger.
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(exported)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        model = onnx.load(source)
        # Reduced range: without VNNI, a CPU saturates on full-range products.
        quantization.quantize_static(
            model,
            target,
            _Batches(calibration),
            nodes_to_exclude=floats(model),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options=options,
        )
        return onnx.load(target)


def _classifier_floats(model: onnx.ModelProto) -> list[str]:
    """The last layer too: in 8 bits, the logits would move in steps and often tie."""
    dense = [node.name for node in model.graph.node if node.op_type in ("Gemm", "MatMul")]
    return _keep_first_stage_in_floats(model) + dense[-1:]


def _keep_first_stage_in_floats(model: onnx.ModelProto) -> list[str]:
    """Name the nodes to leave alone: on one channel, 8 bits are three times slower than floats."""
    nodes = list(model.graph.node)
    kinds = [node.op_type for node in nodes]
    first = kinds.index("Conv") if "Conv" in kinds else 0
    if kinds[first : first + 4] != ["Conv", "Relu", "MaxPool", "Conv"]:
        return []
    # A second ReLU changes nothing, but stops onnxruntime from moving the rounding above the pool.
    pool, following = nodes[first + 2 : first + 4]
    model.graph.node.insert(first + 3, helper.make_node("Relu", pool.output, ["fence"], "fence"))
    following.input[0] = "fence"
    return [node.name for node in model.graph.node[: first + 4]]


class _Batches:
    def __init__(self, inputs: Floats) -> None:
        self._batches: Iterator[Floats] = (inputs[i : i + 64] for i in range(0, len(inputs), 64))

    def get_next(self) -> dict[str, Floats] | None:
        batch = next(self._batches, None)
        return None if batch is None else {"pictures": batch}
