"""`signsight-train compare`: several recipes, or a grid of settings, side by side."""

import csv
import itertools
import json
import statistics
import timeit
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from signsight.model.folder import CLASSIFIER, MANIFEST, ModelFolder, checksum
from signsight.runtime.session import Session
from signsight.text.escaping import spreadsheet_cell
from signsight_train.commands.fit import fit
from signsight_train.commands.run import Run, default_locator, with_parent
from signsight_train.commands.workspace import Workspace, dataset_fingerprint
from signsight_train.console import say
from signsight_train.datasets.layouts import read_datasets
from signsight_train.datasets.sources import Sources
from signsight_train.errors import TrainingError
from signsight_train.networks.parent import ParentModel
from signsight_train.recipes.recipe import Recipe
from signsight_train.report.findings import read_metrics
from signsight_train.report.pages import render
from signsight_train.scoring.ranking import Estimate, verdicts

_REFIT = "training.refit_epochs"


@dataclass
class Variant:
    settings: list[str]  # Its point of the grid, as KEY=VALUE.
    repeats: list[Recipe]  # The same but for the seed.
    parent: ParentModel | None


def plan(
    recipes: list[str], fixed: dict[str, Any], grid: dict[str, Any], repeats: int
) -> list[Variant]:
    """Every recipe at every point of the grid. Mistakes show here, before any training."""
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise TrainingError(f"--grid {key} needs a list of values, as in '{key}=[1, 2]'.")
    if fixed.get(_REFIT) or any(grid.get(_REFIT, [])):
        raise TrainingError(
            f"{_REFIT} trains on the validation pictures, by which `compare` ranks. "
            "Compare without it, then `fit` the winner."
        )
    fixed, variants = fixed | {_REFIT: 0}, []
    for name, values in itertools.product(recipes, itertools.product(*grid.values())):
        point = dict(zip(grid, values, strict=True))
        first, parent = with_parent(name, fixed | point)
        seeds = range(first.training.seed, first.training.seed + repeats)
        variants.append(
            Variant(
                [f"{key}={json.dumps(value)}" for key, value in point.items()],
                [with_parent(name, fixed | point | {"training.seed": n})[0] for n in seeds],
                parent,
            )
        )
    return variants


def compare(variants: list[Variant], data: list[Path], out: Path, command: str) -> None:
    dataset = read_datasets(data)
    pictures, locator = dataset_fingerprint(dataset), default_locator(None, dataset)

    def trained(recipe: Recipe, parent: ParentModel | None) -> Path:
        """Named by its settings and data, so that a finished run is found again, and no other."""
        folder = out / "runs" / checksum(f"{recipe!r}{pictures}".encode())[:12]
        if not (folder / MANIFEST).exists():
            keras.utils.clear_session()
            run = Run(recipe, Sources(data), recipe.name, command, parent, locator)
            fit(run, dataset, Workspace(folder, replace=False, marker=MANIFEST))
        return folder

    rows = []
    for number, variant in enumerate(variants, 1):
        title = " ".join((variant.repeats[0].name, *variant.settings))
        say(f"Variant {number} of {len(variants)}: {title}")
        rows.append(_row(variant, [trained(recipe, variant.parent) for recipe in variant.repeats]))
    estimates = [
        Estimate(row["validation_accuracy"], row["validation_pictures"], row["validation_spread"])
        for row in rows
    ]
    for row, verdict in zip(rows, verdicts(estimates), strict=True):
        row["verdict"] = verdict
        say(f"{row['recipe']} {row['settings']}: {row['validation_accuracy']:.2%}, {verdict}.")
    with (out / "comparison.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(rows[0])
        table.writerows(map(spreadsheet_cell, row.values()) for row in rows)
    listed = zip(rows, (variant.settings for variant in variants), strict=True)
    (out / "comparison.html").write_text(render("comparison.html", rows=listed), "utf-8")
    say(f"Wrote {out / 'comparison.csv'} and {out / 'comparison.html'}.")


def _row(variant: Variant, folders: list[Path]) -> dict[str, Any]:
    runs = [read_metrics(folder) for folder in folders]
    row: dict[str, Any] = {
        "recipe": variant.repeats[0].name,
        "settings": ", ".join(variant.settings),
    }
    for name in ("validation", "test"):
        sets = [run["sets"][name] for run in runs if "accuracy" in run["sets"].get(name, {})]
        scores = [each["accuracy"] for each in sets]
        row[f"{name}_accuracy"] = round(statistics.mean(scores), 4) if scores else None
        row[f"{name}_spread"] = round(statistics.stdev(scores), 4) if len(scores) > 1 else None
    return row | {
        "validation_pictures": runs[0]["sets"]["validation"]["pictures"],
        "runs": len(runs),
        "parameters": runs[0]["training"]["parameters"],
        "training_seconds": round(statistics.mean(run["training"]["seconds"] for run in runs), 1),
        **_latencies(ModelFolder(folders[0])),
        "folder": f"runs/{folders[0].name}",
    }


def _latencies(model: ModelFolder) -> dict[str, float | None]:
    """Every model is timed in floats, so that the column compares like with like."""
    saved, fp32 = model.read(CLASSIFIER), model.fp32_twin(CLASSIFIER)
    shape = model.manifest.preprocessing.shape
    return {
        "latency_ms": _latency_ms(fp32 or saved, shape),
        "latency_int8_ms": _latency_ms(saved, shape) if fp32 else None,
    }


def _latency_ms(onnx: bytes, shape: tuple[int, ...]) -> float:
    """The network alone, on one picture and one thread."""
    network, inputs = Session(onnx, keep_buffers=True), np.zeros((1, *shape), np.float32)
    times = timeit.repeat(lambda: network(inputs), number=1, repeat=200)
    return round(statistics.median(times) * 1000, 3)
