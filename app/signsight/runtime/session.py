"""onnxruntime sessions that say where they really run."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any, Literal, TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from signsight.errors import ModelError
from signsight.primitives.arrays import Floats

Provider: TypeAlias = Literal["auto", "cpu", "cuda"]
Network: TypeAlias = Callable[[NDArray[Any]], Floats]  # It takes (batch, height, width, channels).

_BATCH = 16  # A larger one takes more memory, and is no faster on a CPU.
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_FATAL = 4  # A level of onnxruntime's log. Its errors also arrive as exceptions.
_DTYPES: dict[str, type[np.generic]] = {
    "tensor(uint8)": np.uint8,
    "tensor(float16)": np.float16,
    "tensor(float)": np.float32,
}


class Session:
    """One network with one input. It has one thread unless asked: services scale by processes."""

    def __init__(
        self,
        model: bytes,
        provider: Provider = "cpu",
        keep_buffers: bool = False,
        fp32_twin: bytes | None = None,
        threads: int = 1,
    ) -> None:
        """CUDA gets `fp32_twin` in place of `model`, since it has no int8 convolution.

        `keep_buffers` saves page faults, but holds on to the memory of the largest input.
        """
        on_cuda = None if provider == "cpu" else _working_on_cuda(fp32_twin or model)
        if on_cuda is None and provider == "cuda":
            raise ModelError(
                "CUDA is not usable here. It needs a GPU, CUDA 13, cuDNN 9 and onnxruntime-gpu in "
                "place of onnxruntime. Or choose the provider auto or cpu."
            )
        self._session = on_cuda or _build(model, [_CPU], keep_buffers, threads)
        self._input = self._session.get_inputs()[0].name
        self._dtype = _input_dtype(self._session)
        self._outputs = [output.name for output in self._session.get_outputs()]
        self.provider: Literal["cpu", "cuda"] = "cuda" if on_cuda else "cpu"

    @property
    def input_shape(self) -> tuple[int | str | None, ...]:
        return tuple(self._session.get_inputs()[0].shape)

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self._session.get_modelmeta().custom_metadata_map)

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        feed = {self._input: batch.astype(self._dtype, copy=False)}
        outputs: list[NDArray[Any]] = self._session.run(self._outputs, feed)
        return outputs

    def __call__(self, batch: NDArray[Any]) -> NDArray[Any]:
        """The output of a network that has just one."""
        return self.run(batch)[0]


def run_in_batches(network: Network, inputs: NDArray[Any], size: int = _BATCH) -> Floats:
    if len(inputs) <= size:
        return network(inputs)
    return np.concatenate([network(inputs[at : at + size]) for at in range(0, len(inputs), size)])


def _build(
    model: bytes, providers: list[Any], keep_buffers: bool = False, threads: int = 1
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Idle between calls.
    options.log_severity_level = _FATAL
    options.enable_cpu_mem_arena, options.enable_mem_pattern = keep_buffers, False
    try:
        return onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
    except Exception as error:  # onnxruntime's exceptions share no base class.
        cause = " ".join(str(error).split())
        raise ModelError(f"onnxruntime cannot load the network: {cause}") from error


def _input_dtype(session: onnxruntime.InferenceSession) -> type[np.generic]:
    declared = session.get_inputs()[0].type
    if declared not in _DTYPES:
        raise ModelError(f"The network takes {declared}, but pictures come as bytes or floats.")
    return _DTYPES[declared]


def _working_on_cuda(model: bytes) -> onnxruntime.InferenceSession | None:
    """onnxruntime may list CUDA, fail to load it and go on in silence, so try a real run."""
    if _CUDA not in onnxruntime.get_available_providers():
        return None
    cuda = (_CUDA, {"use_tf32": "0"})  # TF32 rounds more coarsely, which changes the answers.
    try:
        with redirect_stdout(sys.stderr):  # It prints what it misses, and stdout carries results.
            onnxruntime.preload_dlls()  # Finds CUDA where pip installs it.
        session = _build(model, [cuda, _CPU])
        given = session.get_inputs()[0]
        shape = [side if isinstance(side, int) else 16 for side in given.shape]
        session.run(None, {given.name: np.zeros(shape, _input_dtype(session))})
    except Exception:
        return None
    return session if session.get_providers()[0] == _CUDA else None
