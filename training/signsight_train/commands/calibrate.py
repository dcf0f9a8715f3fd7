"""`signsight-train calibrate`: refit the gate of an existing model folder.

The gate combines the locator's objectness with the classifier's confidence. It is fitted on
validation scenes and photos without signs, exactly as at the end of `fit`.
"""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from signsight import load
from signsight.catalogue import SignClass
from signsight.model.folder import LOCATOR, MANIFEST, ModelFolder, checksum
from signsight_train.commands.cards import copy_parent_cards
from signsight_train.console import say
from signsight_train.datasets.layouts import read_boxes
from signsight_train.datasets.scenes import Scene
from signsight_train.datasets.sources import Sources, read_sources
from signsight_train.decision.fit import fit_decision
from signsight_train.errors import TrainingError
from signsight_train.locator.saved import OPTIONAL_FILES, SavedLocator
from signsight_train.scoring.cases import translate_labels


def calibrate(
    folder: Path,
    scenes: Path,
    negatives: list[Path],
    locator: SavedLocator | None,
    exports: Sequence[Path] = (),
) -> None:
    """Refit the gate and the objectness threshold, and rewrite the folder's model.json.

    Args:
        folder: The model folder, which is changed in place.
        scenes: GTSDB's folder, whose validation scenes are used.
        negatives: Folders of pictures without signs.
        locator: A locator that replaces the model's own first, or None to keep that.
        exports: Further photos with boxes, whose validation parts are used.
    """
    model = ModelFolder(folder)
    if not (locator or model.has(LOCATOR)):
        raise TrainingError(f"{folder} has no locator, so there is nothing to weigh.")
    _, held_out = read_sources(
        Sources([], None, scenes, negatives), model.manifest.classes, ([], [])
    )
    for export in exports:
        held_out.scenes += _validation_photos(export, model.manifest.classes)
    # The fit runs on a copy, so that a failure cannot leave the new locator in the folder with the
    # old locator's thresholds.
    with tempfile.TemporaryDirectory() as scratch:
        staged = shutil.copytree(folder, Path(scratch, "model"))
        if locator:
            _install_locator(locator, staged)
        fit_decision(staged, held_out.scenes, held_out.empty_scenes)
        if locator:
            _install_locator(locator, folder)
        shutil.copyfile(staged / MANIFEST, folder / MANIFEST)
    say(f"{folder} is now version {load(folder, 'cpu').version}.")


def _validation_photos(export: Path, classes: list[SignClass]) -> list[Scene]:
    """Return an export's validation photos with the model's labels. Some signs may lack a box."""
    scenes = read_boxes(export)
    if not (scenes and scenes.validation):
        raise TrainingError(f"{export} has no validation part of photos with boxes.")
    labelled = scenes.relabelled(translate_labels(scenes.classes, classes, export))
    return [replace(each, boxes_every_sign=False) for each in labelled.validation]


def _install_locator(locator: SavedLocator, folder: Path) -> None:
    """Replace the locator in a model folder, and update its checksums and model cards."""
    manifest = ModelFolder(folder).manifest
    # Left-over files of the old locator, such as its refiner, would be run with the new one.
    for name in OPTIONAL_FILES:
        manifest.checksums.pop(name, None)
        (folder / name).unlink(missing_ok=True)
    for name, content in locator.networks.items():
        (folder / name).write_bytes(content)
        manifest.checksums[name] = checksum(content)
    (folder / MANIFEST).write_text(manifest.as_json(), "utf-8")
    if not locator.folder.samefile(folder):
        copy_parent_cards([locator.folder], folder)
