"""8-bit weights for the classifier, which more than halve its time on a CPU."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from signsight.arrays import Floats
from signsight.model.session import Session
from signsight_train.batches import run_in_batches
from signsight_train.console import say

_INT8_AGREEMENT = 0.995


def to_int8(exported: bytes, calibration: Floats, validation: Floats) -> bytes:
    """The classifier with 8-bit weights, unless that changes its answers."""
    logging.getLogger().setLevel(logging.ERROR)  # The quantizer advises through the root logger.
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(exported)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        model = onnx.load(source)
        floats = _keep_first_stage_in_floats(model)
        # Reduced range: without VNNI, a CPU saturates on full-range products.
        quantization.quantize_static(
            model,
            target,
            _Batches(calibration),
            nodes_to_exclude=floats,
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


def _keep_first_stage_in_floats(model: onnx.ModelProto) -> list[str]:
    """Name the nodes to leave alone: on one channel, 8 bits are three times slower than floats."""
    nodes = list(model.graph.node)
    kinds = [node.op_type for node in nodes]
    first = kinds.index("Conv") if "Conv" in kinds else 0
    if kinds[first : first + 4] != ["Conv", "Relu", "MaxPool", "Conv"]:
        return []
    # A second ReLU changes nothing, but stops onnxruntime from moving the rounding above the pool.
    pool, following = nodes[first + 2 : first + 4]
    model.graph.node.insert(
        first + 3, onnx.helper.make_node("Relu", pool.output, ["fence"], "fence")
    )
    following.input[0] = "fence"
    return [node.name for node in model.graph.node[: first + 4]]


class _Batches(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: Floats) -> None:
        self._batches: Iterator[Floats] = (inputs[i : i + 64] for i in range(0, len(inputs), 64))

    def get_next(self) -> dict[str, Floats] | None:
        batch = next(self._batches, None)
        return None if batch is None else {"pictures": batch}
