"""No GPU takes part here: these tests hold our side of the choice."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from signsight import Model, ModelError
from signsight.model.folder import CLASSIFIER
from signsight.runtime.session import Session
from tests.support import crop, photo

CUDA = "CUDAExecutionProvider"


@pytest.fixture
def network(model):
    return model.folder.read(CLASSIFIER)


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


@pytest.fixture
def cuda_stand_in(cuda_listed_but_broken, monkeypatch):
    """Sessions that run on the CPU, and say that it is CUDA."""
    monkeypatch.setattr(cuda_listed_but_broken, "get_providers", lambda _: [CUDA])


@pytest.mark.usefixtures("cuda_stand_in")
def test_auto_takes_cuda_when_the_session_says_that_it_runs_there(network):
    assert Session(network, "auto").provider == "cuda"
    assert Session(network, "cpu").provider == "cpu"


def one_step(operator, kind=TensorProto.FLOAT):
    given, made = (helper.make_tensor_value_info(name, kind, ["count"]) for name in "xy")
    graph = helper.make_graph([helper.make_node(operator, ["x"], ["y"])], "step", [given], [made])
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


@pytest.mark.usefixtures("cuda_stand_in")
@pytest.mark.parametrize(("provider", "answer"), [("cpu", 3), ("cuda", -3)])
def test_only_cuda_gets_the_fp32_twin(provider, answer):
    session = Session(one_step("Identity"), provider, fp32_twin=one_step("Neg"))
    assert session(np.array([3])).tolist() == [answer]


@pytest.mark.usefixtures("cuda_stand_in")
@pytest.mark.parametrize("kind", [TensorProto.UINT8, TensorProto.FLOAT])
def test_a_network_gets_the_type_that_it_declares(kind):
    session = Session(one_step("Identity", kind), "cuda")
    assert session(np.array([200], np.uint8)).dtype == helper.tensor_dtype_to_np_dtype(kind)


@pytest.mark.usefixtures("cuda_stand_in")
def test_a_model_set_up_for_cuda_finds_the_same_signs(model):
    pictures = [crop(), photo("yield")]
    on_cuda = Model(model.folder, "cuda")
    for found, expected in zip(*(m.predict_many(pictures) for m in (on_cuda, model)), strict=True):
        assert found.predictions[0].class_id == expected.predictions[0].class_id
        assert found.box.iou(expected.box) > 0.9
