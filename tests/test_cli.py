import csv
import json
import os

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from signsight.cores import usable_cores
from tests.support import ROOT, STOP, YIELD, crop, encoded, model_copy, photo, run, top


def lines(outcome):
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def test_a_folder_run_reports_a_bad_file_and_goes_on_in_order(tmp_path):
    (tmp_path / "more").mkdir()
    for number in range(20):
        (tmp_path / f"{number:02}.PNG").write_bytes(encoded(crop()))
    (tmp_path / "05.PNG").write_bytes(b"")
    (tmp_path / "more" / "download").write_bytes(encoded(crop("yield")))
    for stray in ("readme.txt", "._00.PNG", "Thumbs.db"):
        (tmp_path / stray).write_text("stray")
    outcome = run("signsight", "predict", tmp_path, "--format", "jsonl", "--workers", 2)
    answers = ["error" if "error" in line else top(line) for line in lines(outcome)]
    assert answers == [STOP] * 5 + ["error"] + [STOP] * 14 + [YIELD]
    assert (outcome.returncode, outcome.stderr) == (1, "1 of 21 files could not be read.\n")


def test_the_command_line_and_the_server_agree(client):
    file = ROOT / "examples" / "street.jpg"
    (line,) = lines(run("signsight", "predict", file, "--detect", "--format", "jsonl"))
    assert (
        line == {"filename": str(file)} | client.post("/detect", content=file.read_bytes()).json()
    )


def test_file_names_stay_text_in_terminals_and_spreadsheets(tmp_path):
    names = ["=cmd().png", "[red]\x1b[2J\n.png", os.fsdecode(b"\xff.png")]
    for name in names:
        (tmp_path / name).write_bytes(encoded(crop()))
    table = run("signsight", "predict", *names, cwd=tmp_path).stdout
    sheet = run("signsight", "predict", *names, "--format", "csv", cwd=tmp_path).stdout
    rows = list(csv.DictReader(sheet.splitlines()))
    assert r"[red]\x1b[2J\n.png" in table.splitlines()
    assert [row["filename"] for row in rows] == [
        "'=cmd().png",
        r"[red]\x1b[2J\n.png",
        r"\udcff.png",
    ]
    assert [row["name"] for row in rows] == ["Stop"] * 3


def test_annotated_copies_are_upright_and_never_replace_a_file(tmp_path):
    original = encoded(photo(), "JPEG", orientation=6)
    (tmp_path / "a.jpg").write_bytes(original)
    run("signsight", "predict", tmp_path / "a.jpg", "--detect", "--annotate", tmp_path)
    assert (tmp_path / "a.jpg").read_bytes() == original
    with Image.open(tmp_path / "a-2.jpg") as copy:
        assert copy.size == (800, 600)
        left_edge = np.asarray(copy, int)[140:160, 465:495]
    assert (np.abs(left_edge - (10, 125, 51)).sum(axis=2) < 120).any()


DAMAGE = {
    "no manifest": lambda folder: (folder / "model.json").unlink(),
    "half a manifest": lambda folder: (folder / "model.json").write_text("{"),
    "no locator": lambda folder: (folder / "locator.onnx").unlink(),
    "other weights": lambda folder: (folder / "classifier.onnx").write_bytes(b"0"),
    "other explainer": lambda folder: (folder / "explain.onnx").write_bytes(b"0"),
}


def assert_stops_with_one_line(outcome, cause):
    assert outcome.returncode == 1
    (line,) = (outcome.stdout + outcome.stderr).splitlines()
    assert cause in line


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_stops_start_up(tmp_path, damage):
    DAMAGE[damage](folder := model_copy(tmp_path / "model"))
    outcome = run("signsight", "serve", "--port", 0, "--workers", 2, model_dir=folder)
    assert_stops_with_one_line(outcome, str(folder))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 2}, "newer"), ({"none_output": False}, "does not fit")],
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
