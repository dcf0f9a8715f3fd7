import onnxruntime
import pytest

from signsight.errors import ModelError
from signsight.model.session import Session

CUDA = "CUDAExecutionProvider"


@pytest.fixture
def network(recognizer):
    return recognizer.folder.read("classifier.onnx")


@pytest.fixture
def cuda_listed_but_broken(monkeypatch):
    """As with onnxruntime-gpu and no driver: the session silently runs on the CPU."""
    real = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA])
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda model, options, *_, **__: real(model, options, ["CPUExecutionProvider"]),
    )
    return real


@pytest.mark.usefixtures("cuda_listed_but_broken")
def test_auto_reports_the_cpu_when_cuda_is_only_listed(network):
    assert Session(network, "auto").provider == "cpu"


@pytest.mark.usefixtures("cuda_listed_but_broken")
def test_cuda_refuses_to_run_on_the_cpu(network):
    with pytest.raises(ModelError, match="CUDA is not usable"):
        Session(network, "cuda")


def test_auto_takes_cuda_when_the_session_says_that_it_runs_there(
    network, cuda_listed_but_broken, monkeypatch
):
    monkeypatch.setattr(cuda_listed_but_broken, "get_providers", lambda _: [CUDA])
    assert Session(network, "auto").provider == "cuda"
    assert Session(network, "cpu").provider == "cpu"
