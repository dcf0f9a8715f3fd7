"""`signsight-train calibrate`: fit a model folder's decision again, as `fit` does at its end."""

import shutil
import tempfile
from pathlib import Path

from signsight import load
from signsight.model.folder import LOCATOR, MANIFEST, ModelFolder, checksum
from signsight_train.commands.cards import pass_on_cards
from signsight_train.console import say
from signsight_train.datasets.sources import Sources, gather
from signsight_train.decision.fit import fit_decision
from signsight_train.errors import TrainingError
from signsight_train.locator.saved import OPTIONAL_FILES, SavedLocator


def calibrate(
    folder: Path, scenes: Path, negatives: list[Path], locator: SavedLocator | None
) -> None:
    model = ModelFolder(folder)
    if not (locator or model.has(LOCATOR)):
        raise TrainingError(f"{folder} has no locator, so there is nothing to weigh.")
    _, held_out = gather(Sources([], None, scenes, negatives), model.manifest.classes, ([], []))
    # On a copy, so that a run which fails leaves no new locator with the old one's thresholds.
    with tempfile.TemporaryDirectory() as scratch:
        staged = shutil.copytree(folder, Path(scratch, "model"))
        if locator:
            _install(locator, staged)
        fit_decision(staged, held_out.scenes, held_out.empty_scenes)
        if locator:
            _install(locator, folder)
        shutil.copyfile(staged / MANIFEST, folder / MANIFEST)
    say(f"{folder} is now version {load(folder, 'cpu').version}.")


def _install(locator: SavedLocator, folder: Path) -> None:
    manifest = ModelFolder(folder).manifest
    for name in OPTIONAL_FILES:  # Or parts of the old locator would work on with the new one.
        manifest.checksums.pop(name, None)
        (folder / name).unlink(missing_ok=True)
    for name, content in locator.networks.items():
        (folder / name).write_bytes(content)
        manifest.checksums[name] = checksum(content)
    (folder / MANIFEST).write_text(manifest.as_json(), "utf-8")
    if not locator.folder.samefile(folder):
        pass_on_cards([locator.folder], folder)
