"""A thin wrapper around onnxruntime's inference session.

It chooses between CUDA and the CPU by a trial run, reports which one is really in use, and converts
inputs to the type that the network takes.
"""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from signsight.errors import ModelError
from signsight.primitives.arrays import Floats
from signsight.runtime.shipped import shipped_model

Provider: TypeAlias = Literal["auto", "cpu", "cuda"]
# A function from a batch of images, shaped (batch, height, width, channels), to a network's output.
Network: TypeAlias = Callable[[NDArray[Any]], Floats]

# How many images go through a network at once. More take more memory, and are no faster on a CPU.
_MAX_BATCH_SIZE = 16
_CPU = "CPUExecutionProvider"
_CUDA = "CUDAExecutionProvider"
# CUDA is tested by running a network on a dummy input, which has this size along each dynamic axis.
# It is small, to be quick.
_TRIAL_AXIS_SIZE = 16
# The level at which onnxruntime logs only fatal errors. Other errors reach us as exceptions anyway.
_LOG_LEVEL_FATAL = 4
_DTYPES: dict[str, type[np.generic]] = {
    "tensor(uint8)": np.uint8,
    "tensor(float16)": np.float16,
    "tensor(float)": np.float32,
}


class Session:
    """An ONNX network with one input, loaded on the CPU or on CUDA.

    Args:
        model: The content of the ONNX file.
        provider: Where to run. "auto" takes CUDA if a trial run on it works, and else the CPU.
        keep_buffers: Whether to keep working memory between runs. This avoids page faults, but
            holds on to as much as the largest input needed.
        fp32_twin: A float32 version of an int8-quantized `model`. CUDA runs it instead, because
            CUDA has no int8 convolution.
        threads: CPU threads for one run. The default is one, since services scale by processes.

    Raises:
        ModelError: If the network cannot be loaded, or "cuda" is asked for and does not work.
    """

    def __init__(
        self,
        model: bytes,
        provider: Provider = "cpu",
        keep_buffers: bool = False,
        fp32_twin: bytes | None = None,
        threads: int = 1,
    ) -> None:
        on_cuda = None if provider == "cpu" else _try_cuda(fp32_twin or model)
        if on_cuda is None and provider == "cuda":
            raise ModelError(
                "CUDA is not usable here. It needs a GPU, CUDA 13, cuDNN 9 and onnxruntime-gpu in "
                "place of onnxruntime. Or choose the provider auto or cpu."
            )
        self._session = on_cuda or _build(model, [_CPU], keep_buffers, threads)
        self._input = self._session.get_inputs()[0].name
        self._dtype = _input_dtype(self._session)
        self.provider: Literal["cpu", "cuda"] = "cuda" if on_cuda else "cpu"

    @property
    def input_shape(self) -> tuple[int | str | None, ...]:
        """The shape of the network's input. A dynamic axis is a name or None."""
        return tuple(self._session.get_inputs()[0].shape)

    @property
    def metadata(self) -> dict[str, str]:
        """The custom key-value metadata that is stored in the ONNX file."""
        return dict(self._session.get_modelmeta().custom_metadata_map)

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        """Run the network on a batch, converted to its input type, and return all its outputs."""
        feed = {self._input: batch.astype(self._dtype, copy=False)}
        outputs: list[NDArray[Any]] = self._session.run(None, feed)
        return outputs

    def __call__(self, batch: NDArray[Any]) -> NDArray[Any]:
        """Run the network on a batch, and return its first output."""
        return self.run(batch)[0]


@cache
def shipped_network(name: str, provider: Provider, threads: int) -> Session:
    """Return the cached session of a network that all models share, such as "plate_finder".

    Raises:
        ModelError: If its file is missing or damaged.
    """
    file = shipped_model(name) / f"{name}.onnx"
    try:
        return Session(file.read_bytes(), provider, keep_buffers=True, threads=threads)
    except OSError as error:
        raise ModelError(
            f"Cannot read {file} ({error.strerror}). Install SignSight again."
        ) from error


def run_in_batches(network: Network, inputs: NDArray[Any], size: int = _MAX_BATCH_SIZE) -> Floats:
    """Run a network on `inputs`, at most `size` at a time, and concatenate the outputs."""
    if len(inputs) <= size:
        return network(inputs)
    return np.concatenate([network(inputs[at : at + size]) for at in range(0, len(inputs), size)])


def _build(
    model: bytes, providers: list[Any], keep_buffers: bool = False, threads: int = 1
) -> onnxruntime.InferenceSession:
    """Create an onnxruntime session on the given execution providers, or raise a ModelError."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # This entry makes the session's threads sleep between runs instead of busy-waiting.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = _LOG_LEVEL_FATAL
    options.enable_cpu_mem_arena, options.enable_mem_pattern = keep_buffers, False
    try:
        return onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
    except Exception as error:  # onnxruntime's exceptions share no base class.
        cause = " ".join(str(error).split())
        raise ModelError(f"onnxruntime cannot load the network: {cause}") from error


def _input_dtype(session: onnxruntime.InferenceSession) -> type[np.generic]:
    """Return the NumPy type of a network's input, or raise a ModelError if it is unsupported."""
    declared = session.get_inputs()[0].type
    if declared not in _DTYPES:
        raise ModelError(f"The network takes {declared}, but pictures come as bytes or floats.")
    return _DTYPES[declared]


def _try_cuda(model: bytes) -> onnxruntime.InferenceSession | None:
    """Return a session on CUDA if a trial run succeeds there, and otherwise None.

    onnxruntime may list CUDA as available, fail to load it, and silently fall back to the CPU.
    """
    if _CUDA not in onnxruntime.get_available_providers():
        return None
    cuda = (_CUDA, {"use_tf32": "0"})  # TF32 rounds more coarsely, which changes the answers.
    try:
        # preload_dlls finds the CUDA libraries that pip installed. It prints the missing ones,
        # which must not get among the results on stdout.
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
        session = _build(model, [cuda, _CPU])
        given = session.get_inputs()[0]
        shape = [side if isinstance(side, int) else _TRIAL_AXIS_SIZE for side in given.shape]
        session.run(None, {given.name: np.zeros(shape, _input_dtype(session))})
    except Exception:
        return None
    return session if session.get_providers()[0] == _CUDA else None
