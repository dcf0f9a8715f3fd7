import os

import onnxruntime
import pytest

from signsight.runtime.cores import usable_cores
from tests.cli.support import STREET, assert_stops_with_one_line, predict
from tests.support import model_copy, python, run

DAMAGE = {
    "no manifest": lambda folder: (folder / "model.json").unlink(),
    "half a manifest": lambda folder: (folder / "model.json").write_text("{"),
    "no locator": lambda folder: (folder / "locator.onnx").unlink(),
    "other weights": lambda folder: (folder / "classifier.onnx").write_bytes(b"0"),
    "other explainer": lambda folder: (folder / "explain.onnx").write_bytes(b"0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_stops_start_up(tmp_path, damage):
    DAMAGE[damage](folder := model_copy(tmp_path / "model"))
    outcome = run("signsight", "serve", "--port", 0, "--workers", 2, model_dir=folder)
    assert_stops_with_one_line(outcome, str(folder))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 99}, "newer"), ({"none_output": False}, "does not fit")],
)
def test_a_manifest_that_does_not_fit_stops_start_up(tmp_path, change, cause):
    folder = model_copy(tmp_path / "model", **change)
    assert_stops_with_one_line(run("signsight", "serve", "--port", 0, "--model-dir", folder), cause)


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA")
def test_the_cuda_provider_refuses_to_start_without_cuda():
    assert_stops_with_one_line(run("signsight", "serve", "--port", 0, "--provider", "cuda"), "CUDA")


def test_a_bad_variable_is_named():
    assert_stops_with_one_line(run("signsight", "serve", port="tcp://x"), "SIGNSIGHT_PORT")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "belgian"], "Choose from gtsrb"),
        (["--min-confidence", "90"], "from 0.5 to 1"),
        (["--min-confidence", "nan"], "from 0.5 to 1"),
        (["--fps", "0"], "--fps"),
        (["--detect", "--no-locate"], "--no-locate"),
        (["--annotate", STREET], "File exists"),
    ],
)
def test_a_bad_option_stops_predict_before_its_first_row(options, cause):
    assert_stops_with_one_line(predict(STREET, "--format", "csv", *options), cause)


def test_the_commands_are_declared_before_any_library_starts_its_threads():
    python("import sys, signsight.cli.main; assert 'numpy' not in sys.modules")


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "1600000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_workers_follow_the_affinity_and_the_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores
