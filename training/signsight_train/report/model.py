"""metrics.json and report.html for one model."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from signsight.model.explainer import Explainer
from signsight.model.recognizer import Recognizer
from signsight.picture.annotate import png_data_url
from signsight.picture.picture import Picture
from signsight_train.console import say
from signsight_train.report import charts
from signsight_train.report.pages import render
from signsight_train.scoring.scores import Outcome, Scored

METRICS, REPORT = "metrics.json", "report.html"

_THUMBNAIL = 112
_MEANINGS = {
    "pictures": "pictures of known classes",
    "accuracy": "top-1",
    "top5": "top-5",
    "recognized": "recognized",
    "recognized_and_right": "recognized and right",
    "calibration_error": "calibration error",
    "unknown_pictures": "pictures of no known class",
    "unknown_recognized": "of those recognized",
}


@dataclass
class Findings:
    sets: list[Scored]
    scenes: dict[str, float] | None
    training: dict[str, Any] | None

    def summary(self) -> dict[str, list[tuple[str, str]]]:
        """Each set's figures in words, as (value, meaning)."""
        figures = {scored.name: scored.figures() for scored in self.sets}
        figures |= {"scenes": self.scenes} if self.scenes else {}
        return {
            name: [
                (
                    f"{value:,}" if isinstance(value, int) else f"{value:.2%}",
                    _MEANINGS.get(key, key),
                )
                for key, value in values.items()
            ]
            for name, values in figures.items()
        }

    def announce(self) -> None:
        for name, figures in self.summary().items():
            say(f"{name}: {', '.join(map(' '.join, figures))}")


def write_report(folder: Path, recognizer: Recognizer, findings: Findings) -> None:
    manifest = recognizer.folder.manifest
    metrics = {
        "model": {"name": manifest.name, "version": manifest.version},
        "sets": {
            scored.name: scored.figures()
            | ({"classes": scored.per_class()} if scored.known else {})
            for scored in findings.sets
        },
        "scenes": findings.scenes,
        "training": findings.training,
    }
    (folder / METRICS).write_text(json.dumps(metrics, indent=1) + "\n")
    page = render(
        "model.html",
        manifest=manifest,
        names=[each.name for each in manifest.classes],
        findings=findings,
        sections=[_section(scored) for scored in findings.sets],
        inside=_inside(recognizer, findings.sets[0]),
        charts=charts,
        thumbnail=_thumbnail,
    )
    (folder / REPORT).write_text(page, "utf-8")


def _section(scored: Scored) -> dict[str, Any]:
    mistakes = [each for each in scored.outcomes if not each.right]
    # For a picture of no class, every guess is wrong, but only a recognized one is a mistake.
    mistakes = [each for each in mistakes if each.recognized or each.case.label >= 0]
    confused = scored.confusion * (1 - np.eye(scored.class_count, dtype=int))
    pairs = [(int(confused[i, j]), int(i), int(j)) for i, j in np.argwhere(confused)]
    shuffled = random.Random(0).sample(scored.known, len(scored.known))
    return {
        "scored": scored,
        "samples": {outcome.case.label: outcome for outcome in shuffled},
        "grid": shuffled[:25],
        "mistakes": sorted(mistakes, key=lambda each: -each.confidence)[:12],
        "pairs": sorted(pairs, reverse=True)[:8],
    }


def _inside(recognizer: Recognizer, scored: Scored) -> dict[str, Any]:
    """The network's input and feature maps for a picture that it is sure of."""
    outcome = max(scored.outcomes, key=lambda each: (each.right, each.confidence))
    view = recognizer.recognize(Picture(outcome.case.read())).view
    sheets = Explainer(recognizer).feature_maps(view)
    return {"outcome": outcome, "view": png_data_url(view), "maps": [*map(png_data_url, sheets)]}


def _thumbnail(outcome: Outcome) -> str:
    picture = Picture(outcome.case.read())
    longest = max(picture.bounds.width, picture.bounds.height)
    return png_data_url(picture.resized(min(_THUMBNAIL / longest, 1)))
