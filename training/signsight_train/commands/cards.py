"""Keep model cards true: generate their tables of scores, and pass on those of parent models.

The tables are written from metrics.json, between two marker lines of the card. A model that holds
another model's weights gets a copy of that model's card, with its credits and licence terms.
"""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from signsight.model.folder import CARD, ModelFolder
from signsight_train.errors import TrainingError
from signsight_train.report.findings import METRICS, read_metrics, value_and_caption
from signsight_train.report.pages import render

_CARD_STEM = Path(CARD).stem
# Matches the generated part of a card, which lies between these two lines.
_GENERATED_PART = re.compile(r"(?<=<!-- From metrics.json -->\n).*(?=<!-- End -->\n)", re.DOTALL)
# These figures stay in metrics.json only, because the card's others say nearly the same.
_MINOR_FIGURES = ("top5", "recognized", "map50", "whole_frame_answers", "reading_ms")


def write_card(folder: Path, evaluations: list[Path]) -> None:
    """Replace the scores in a model's metrics.json by `evaluations`, and rewrite its card's tables.

    Each evaluation is a folder that `evaluate` wrote, and its name heads its rows. With none, the
    scores stay as they are.

    Raises:
        TrainingError: If the card has no place for the tables.
    """
    text, metrics = (folder / CARD).read_text("utf-8"), read_metrics(folder)
    if not _GENERATED_PART.search(text):
        raise TrainingError(f"{folder / CARD} needs <!-- From metrics.json --> and <!-- End -->.")
    if evaluations:
        metrics["model"]["version"] = ModelFolder(folder).manifest.version
        metrics["sets"] = {
            f"{each.name}: {name}": figures
            for each in evaluations
            for name, figures in read_metrics(each)["sets"].items()
        }
        (folder / METRICS).write_text(json.dumps(metrics, indent=1) + "\n")
    (folder / CARD).write_text(_GENERATED_PART.sub(lambda _: tables(metrics), text), "utf-8")


def tables(metrics: dict[str, Any]) -> str:
    """Return the scores and the weakest classes of a metrics.json as Markdown tables."""
    rows = {}
    for name, figures in metrics["sets"].items():
        subsets = {key: each for key, each in figures.items() if isinstance(each, dict)}
        rows[name] = _worded(figures)
        rows |= {f"{name}, {key.replace('_', ' ')}": _worded(subsets[key]) for key in subsets}
    return render("scores.md", version=metrics["model"]["version"], rows=rows, sets=metrics["sets"])


def _worded(figures: dict[str, Any]) -> str:
    """Word a set's main figures, as in "361 signs; 98.61% recall"."""
    numbers = ((key, each) for key, each in figures.items() if isinstance(each, int | float))
    shown = (value_and_caption(key, each) for key, each in numbers if key not in _MINOR_FIGURES)
    return "; ".join(map(" ".join, shown))


def copy_parent_cards(parents: Iterable[Path], folder: Path) -> list[str]:
    """Copy each parent's model card, and the cards that it inherited, into `folder`.

    Returns:
        The file names of all inherited cards in `folder`, such as MODEL_CARD.world.md.
    """
    for parent in parents:
        for card in parent.glob(f"{_CARD_STEM}*.md"):
            name = f"{_CARD_STEM}.{parent.resolve().name}.md" if card.name == CARD else card.name
            shutil.copyfile(card, folder / name)
    return sorted(card.name for card in folder.glob(f"{_CARD_STEM}.*.md"))
