"""From answers to figures."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from signsight.arrays import Floats
from signsight.box import Box
from signsight.errors import InputError
from signsight.model.recognition import RECOGNIZED
from signsight_train.console import progress, say
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.gtsdb import Scene
from signsight_train.errors import TrainingError
from signsight_train.scoring.predictors import Predictor

_BINS = 15


class Outcome(NamedTuple):
    case: Case
    ranking: list[tuple[int, float]]  # Class and probability, likeliest first.

    @property
    def guess(self) -> int:
        return self.ranking[0][0]

    @property
    def confidence(self) -> float:
        return self.ranking[0][1]

    @property
    def right(self) -> bool:
        return self.guess == self.case.label

    @property
    def recognized(self) -> bool:
        return self.confidence >= RECOGNIZED


@dataclass
class Scored:
    name: str
    outcomes: list[Outcome]
    class_count: int

    @cached_property
    def known(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.case.label != UNKNOWN]

    @cached_property
    def confusion(self) -> Floats:
        """Counts by true class (rows) and predicted class (columns)."""
        counts = np.zeros((self.class_count, self.class_count), int)
        for outcome in self.known:
            counts[outcome.case.label, outcome.guess] += 1
        return counts

    def figures(self) -> dict[str, float]:
        known = self.known
        other = [outcome for outcome in self.outcomes if outcome.case.label == UNKNOWN]
        figures: dict[str, float] = {}
        if known:
            gaps = (count * abs(sure - right) for sure, right, count in self.reliability())
            figures |= {
                "pictures": len(known),
                "accuracy": _share([each.right for each in known]),
                "top5": _share([each.case.label in dict(each.ranking) for each in known]),
                "recognized": _share([each.recognized for each in known]),
                "recognized_and_right": _share([each.recognized and each.right for each in known]),
                "calibration_error": round(sum(gaps) / len(known), 5),
            }
        if other:
            accepted = _share([each.recognized for each in other])
            figures |= {"unknown_pictures": len(other), "unknown_recognized": accepted}
        return figures

    def reliability(self) -> list[tuple[float, float, int]]:
        """Mean confidence, accuracy and count in each occupied one of 15 equal bins."""
        sure, right = np.array([(each.confidence, each.right) for each in self.known]).T
        bins = np.minimum((sure * _BINS).astype(int), _BINS - 1)
        members = (bins == index for index in np.unique(bins))
        return [(float(sure[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]

    def per_class(self) -> list[dict[str, Any]]:
        confusion = self.confusion
        counts = (
            confusion.diagonal().tolist(),
            confusion.sum(0).tolist(),
            confusion.sum(1).tolist(),
        )
        return [
            {
                "class_id": label,
                "pictures": present,
                "precision": round(hits / claimed, 4) if claimed else None,
                "recall": round(hits / present, 4) if present else None,
            }
            for label, (hits, claimed, present) in enumerate(zip(*counts, strict=True))
        ]


def score(name: str, cases: list[Case], predictor: Predictor, class_count: int) -> Scored:
    outcomes = []
    for case in progress(cases, f"Scoring {name}"):
        try:
            predictions = predictor.predict(case.read())["predictions"]
        except (InputError, OSError) as error:
            say(f"Skipped {case.source if isinstance(case.source, Path) else 'a picture'}: {error}")
        else:
            outcomes.append(Outcome(case, [(p["class_id"], p["probability"]) for p in predictions]))
    return Scored(name, outcomes, class_count)


def score_scenes(scenes: list[Scene], predictor: Predictor) -> dict[str, float]:
    """A hit is recognized, of the right class, and overlaps an unclaimed sign by IoU 0.5."""
    if not scenes:
        raise TrainingError("--scenes has none of the test scenes, 600 to 899.")
    hits = claimed = 0
    for scene in progress(scenes, "Scoring scenes"):
        waiting = list(scene.signs)
        for sign in predictor.detect(scene.file.read_bytes()):
            if sign["recognized"]:
                box, guess = Box(**sign["box"]), sign["predictions"][0]["class_id"]
                matches = [true for true in waiting if true[1] == guess and true[0].iou(box) >= 0.5]
                if matches:
                    waiting.remove(matches[0])
                hits, claimed = hits + bool(matches), claimed + 1
    signs = sum(len(scene.signs) for scene in scenes)
    recall, precision = round(hits / max(signs, 1), 5), round(hits / max(claimed, 1), 5)
    return {"scenes": len(scenes), "signs": signs, "recall": recall, "precision": precision}


def _share(flags: list[bool]) -> float:
    return round(sum(flags) / len(flags), 5)
