"""`signsight-train compare`: train several recipes, or a grid of settings, and rank them.

Each variant is trained with several seeds. Finished runs are reused, so an interrupted comparison
resumes. The results are written as comparison.csv and comparison.html.
"""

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
from signsight_train.commands.run import Run, default_locator, load_recipe_and_parent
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

_REFIT_KEY = "training.refit_epochs"
# Number of single-picture inferences that `compare` times for each classifier. The median is
# reported as its latency.
_LATENCY_REPEATS = 200


@dataclass
class Variant:
    """One recipe at one point of the settings grid: a row of the comparison."""

    settings: list[str]  # The grid point, as KEY=VALUE texts.
    repeats: list[Recipe]  # One recipe for each run. They differ only in the seed.
    parent: ParentModel | None


def plan(
    recipes: list[str], fixed: dict[str, Any], grid: dict[str, Any], repeats: int
) -> list[Variant]:
    """List a variant for each recipe and grid point, validating all before any training.

    Args:
        recipes: Names of built-in recipes, or TOML files.
        fixed: Settings that all variants share, by dotted key.
        grid: The list of values to try for each dotted key.
        repeats: How many seeds each variant is trained with.
    """
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise TrainingError(f"--grid {key} needs a list of values, as in '{key}=[1, 2]'.")
    if fixed.get(_REFIT_KEY) or any(grid.get(_REFIT_KEY, [])):
        raise TrainingError(
            f"{_REFIT_KEY} trains on the validation pictures, by which `compare` ranks. "
            "Compare without it, then `fit` the winner."
        )
    fixed, variants = fixed | {_REFIT_KEY: 0}, []
    for name, values in itertools.product(recipes, itertools.product(*grid.values())):
        point = dict(zip(grid, values, strict=True))
        first, parent = load_recipe_and_parent(name, fixed | point)
        seeds = range(first.training.seed, first.training.seed + repeats)
        variants.append(
            Variant(
                [f"{key}={json.dumps(value)}" for key, value in point.items()],
                [
                    load_recipe_and_parent(name, fixed | point | {"training.seed": n})[0]
                    for n in seeds
                ],
                parent,
            )
        )
    return variants


def compare(variants: list[Variant], data: list[Path], out: Path, command: str) -> None:
    """Train all variants on `data`, rank them by validation accuracy, and write the tables.

    `command` is the command line that the model cards quote.
    """
    dataset = read_datasets(data)
    data_hash, locator = dataset_fingerprint(dataset), default_locator(None, dataset)

    def train_or_reuse(recipe: Recipe, parent: ParentModel | None) -> Path:
        """Return the model folder of one run, training the model unless the folder exists.

        The folder is named by a hash of the recipe and the data, so only an identical run is
        reused.
        """
        folder = out / "runs" / checksum(f"{recipe!r}{data_hash}".encode())[:12]
        if not (folder / MANIFEST).exists():
            keras.utils.clear_session()
            run = Run(recipe, Sources(data), recipe.name, command, parent, locator)
            fit(run, dataset, Workspace(folder, replace=False, marker=MANIFEST))
        return folder

    rows = []
    for number, variant in enumerate(variants, 1):
        title = " ".join((variant.repeats[0].name, *variant.settings))
        say(f"Variant {number} of {len(variants)}: {title}")
        rows.append(
            _table_row(
                variant, [train_or_reuse(recipe, variant.parent) for recipe in variant.repeats]
            )
        )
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


def _table_row(variant: Variant, folders: list[Path]) -> dict[str, Any]:
    """Summarize a variant's runs: mean and standard deviation of accuracy, size and timings."""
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
    """Time the classifier in float32, and also in int8 if the model was quantized.

    Every model gets a float32 time, so that one column is comparable across all recipes.
    """
    saved, fp32 = model.read(CLASSIFIER), model.fp32_twin(CLASSIFIER)
    shape = model.manifest.preprocessing.shape
    return {
        "latency_ms": _latency_ms(fp32 or saved, shape),
        "latency_int8_ms": _latency_ms(saved, shape) if fp32 else None,
    }


def _latency_ms(onnx: bytes, shape: tuple[int, ...]) -> float:
    """Return the median milliseconds that an ONNX network takes for one input on one thread."""
    network, inputs = Session(onnx, keep_buffers=True), np.zeros((1, *shape), np.float32)
    times = timeit.repeat(lambda: network(inputs), number=1, repeat=_LATENCY_REPEATS)
    return round(statistics.median(times) * 1000, 3)
