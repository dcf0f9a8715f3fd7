"""`signsight-train evaluate`: score a model on pictures that it has not seen."""

import json
from pathlib import Path

from signsight.model.folder import MANIFEST, ModelFolder
from signsight.model.recognizer import Recognizer
from signsight_train.console import say
from signsight_train.datasets.gtsdb import read_scenes
from signsight_train.errors import TrainingError
from signsight_train.report.model import METRICS, REPORT, Findings, write_report
from signsight_train.scoring.cases import generated_cases, labelled_cases, negative_cases
from signsight_train.scoring.predictors import LocalPredictor, Predictor, ServerPredictor
from signsight_train.scoring.scores import score, score_scenes


def evaluate(
    model_dir: Path,
    data: list[Path],
    negatives: Path | None,
    scenes: Path | None,
    url: str | None,
    out: Path,
) -> Findings:
    if (out / MANIFEST).exists():
        raise TrainingError(
            f"{out} is a model folder with its own {METRICS}. Choose another --out."
        )
    recognizer = Recognizer(ModelFolder(model_dir))
    manifest = recognizer.folder.manifest
    predictor: Predictor = (
        ServerPredictor(url, manifest.version) if url else LocalPredictor(recognizer)
    )
    names = [path.resolve().stem for path in data]
    sets = {
        name if names.count(name) == 1 else str(path): labelled_cases(path, manifest.classes)
        for name, path in zip(names, data, strict=True)
    }
    if negatives:
        sets["negatives"] = negative_cases(negatives)
    if manifest.none_output:
        sets["generated"] = generated_cases()
    findings = Findings(
        [score(name, cases, predictor, len(manifest.classes)) for name, cases in sets.items()],
        score_scenes(read_scenes(scenes).test, predictor) if scenes else None,
        _training_record(model_dir),
    )
    if empty := [scored.name for scored in findings.sets if not scored.outcomes]:
        raise TrainingError(f"There is no readable picture in {empty[0]}.")
    out.mkdir(parents=True, exist_ok=True)
    write_report(out, recognizer, findings)
    findings.announce()
    say(f"Wrote {out / METRICS} and {out / REPORT}.")
    return findings


def _training_record(model_dir: Path) -> dict[str, object] | None:
    """The layers and curves that `fit` left beside the model."""
    file = model_dir / METRICS
    return json.loads(file.read_bytes()).get("training") if file.is_file() else None
