"""Write report.html for one model, beside its metrics.json and mistakes.csv.

This module prepares the data, and the template model.html lays it out. All pictures and charts are
embedded in the page.
"""

import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from signsight import Model
from signsight.picture.annotate import png_data_url
from signsight_train.report import charts, thumbnails
from signsight_train.report.findings import Findings
from signsight_train.report.pages import render
from signsight_train.scoring.crops import ScoredCrops
from signsight_train.scoring.figures import Mistake, ScoredSet, reliability

REPORT = "report.html"

# Most classes for which the HTML report shows a confusion matrix. A larger one would fit no screen
# and be nearly empty.
_MAX_CONFUSION_MATRIX_CLASSES = 50
_MAX_CONFUSED_PAIRS = 15  # The report lists this many of the most often confused class pairs.
_MAX_SAMPLE_PICTURES = 25  # The report shows this many random crops with their predictions.


def write_report(folder: Path, model: Model, findings: Findings) -> None:
    """Write report.html into `folder`, with metrics.json and the CSV files that it links to."""
    findings.write(folder)
    page = render(
        "model.html",
        manifest=model.manifest,
        names=[each.name for each in findings.classes],
        findings=findings,
        against=findings.against,
        sections=[_section(scored) for scored in findings.sets],
        inside=_feature_map_example(model, findings.sets),
        charts=charts,
        thumbnails=thumbnails,
        model_input=lambda case: png_data_url(model.predict(case.read()).view),
    )
    (folder / REPORT).write_text(page, "utf-8", "backslashreplace")


def _section(scored: ScoredSet) -> dict[str, Any]:
    """Prepare the template's data for one scored set: its mistakes by kind and its class scores."""
    by_kind: dict[str, list[Mistake]] = defaultdict(list)
    for mistake in scored.mistakes():
        by_kind[mistake.kind].append(mistake)
    return {
        "scored": scored,
        "mistakes": by_kind,
        "classes": scored.per_class(),
        "of_crops": isinstance(scored, ScoredCrops),
        "crops": _crop_details(scored)
        if isinstance(scored, ScoredCrops) and scored.known
        else None,
    }


def _crop_details(scored: ScoredCrops) -> dict[str, Any]:
    """Prepare a crop set's example pictures, confusion matrix and reliability diagram."""
    shuffled = random.Random(0).sample(scored.known, len(scored.known))
    labels = sorted({label for pair in scored.confusion for label in pair})
    counted = scored.confusion.most_common()
    return {
        "samples": {outcome.truth: outcome.case for outcome in shuffled},
        "grid": shuffled[:_MAX_SAMPLE_PICTURES],
        "matrix": labels if len(labels) <= _MAX_CONFUSION_MATRIX_CLASSES else [],
        "pairs": [(count, *pair) for pair, count in counted if pair[0] != pair[1]][
            :_MAX_CONFUSED_PAIRS
        ],
        "reliability": reliability([each.confidence_and_correctness for each in scored.known]),
    }


def _feature_map_example(model: Model, sets: list[ScoredSet]) -> dict[str, Any] | None:
    """Return the network's input and feature maps for its most confident correct crop, if any."""
    outcomes = [each for scored in sets if isinstance(scored, ScoredCrops) for each in scored.known]
    if not outcomes:
        return None
    case = max(outcomes, key=lambda each: (each.right, each.confidence)).case
    explained = model.explain(case.read())
    maps = [png_data_url(sheet) for sheet in explained.feature_maps]
    return {"case": case, "view": png_data_url(explained.result.view), "maps": maps}
