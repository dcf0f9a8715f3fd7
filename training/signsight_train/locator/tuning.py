"""Fine-tune a trained locator on the bounding boxes in a user's photos.

Users label only the signs that they care about. So unlabelled regions are distilled from the
original locator, the teacher, and the signs that it found before are still detected. Training
samples from small patches that are cut once, which bounds the memory.
"""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from signsight.model.folder import LOCATOR, REFINER
from signsight.model.networks.locator import SIGN_SIZES
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, resize
from signsight.primitives.box import Box
from signsight.runtime.session import Session
from signsight_train.console import in_parallel
from signsight_train.datasets.scenes import Scene
from signsight_train.locator.examples import wanted_boxes
from signsight_train.locator.frames import Frame, batch_size
from signsight_train.locator.network import Widths
from signsight_train.locator.saved import SavedLocator
from signsight_train.locator.targets import IGNORED_CELL, targets
from signsight_train.locator.training import LocatorTraining
from signsight_train.networks.loop import Batch
from signsight_train.networks.weights import read_layers
from signsight_train.synthesis.camera import photograph
from signsight_train.synthesis.rng import Rng

# Side, in pixels, of the patches that are cut once from a user's photos to fine-tune the detector.
# It leaves room for random crops of 96 pixels.
_PATCH_SIDE = 120
# Roughly the most patches that are cut round the labelled signs in a user's photos to fine-tune the
# detector. They take about 195 MB, however many or large the photos are.
_MAX_SIGN_PATCHES = 4500
# Roughly the most patches that are cut at random places in a user's photos, as background for
# fine-tuning the detector. They take about 85 MB.
_MAX_BACKGROUND_PATCHES = 2000
# Most patches for fine-tuning the detector that are cut round one labelled sign, and also the most
# that are cut at random places in one photo.
_MAX_PATCHES_PER_SIGN_OR_PHOTO = 4
# The detector is fine-tuned for at most this many optimizer steps per labelled sign in the user's
# photos. More steps would overfit a small set.
_MAX_STEPS_PER_SIGN = 2
# Number of epochs into which the detector's fine-tuning steps are divided. A checkpoint is saved
# after each.
_EPOCHS = 4
# For each of the detector's two networks, the probability that a fine-tuning batch has images with
# a side of 64 pixels and not of 96. The refiner (the second stage) only ever sees patches of 64.
_SMALL_IMAGE_PROBABILITY = {LOCATOR: 0.3, REFINER: 1}
# Peak learning rate for fine-tuning the detector on a user's photos.
_LEARNING_RATE = 0.001
# In fine-tuning, an unlabelled grid cell to which the original detector (the teacher) gives an
# objectness above 0.2 may hold a sign, so it is not trained as background.
_MIN_TEACHER_LOGIT_TO_IGNORE = logit(0.2)
# In fine-tuning, an unlabelled grid cell to which the original detector (the teacher) gives an
# objectness above 0.7 is trained as a sign, with the teacher's box as its target.
_MIN_TEACHER_LOGIT_FOR_POSITIVE = logit(0.7)


class Patch(NamedTuple):
    """A square part of a user's photo, with the labelled signs' boxes in the patch's own pixels."""

    pixels: Pixels
    signs: list[Box]


def tune_locator(
    scenes: list[Scene], start: SavedLocator, most_steps: int, checkpoints: Path
) -> dict[str, bytes]:
    """Fine-tune each network of a locator on labelled photos.

    Args:
        scenes: The photos and their bounding boxes.
        start: The trained locator, which is also the teacher for unlabelled regions.
        most_steps: The most training steps for each network. Few labelled signs get fewer steps.
        checkpoints: The folder for checkpoints.

    Returns:
        The fine-tuned networks' ONNX files, by file name.
    """
    patches = _cut_patches(scenes)
    tuned: dict[str, bytes] = {}
    steps = min(most_steps, _MAX_STEPS_PER_SIGN * sum(len(scene.signs) for scene in scenes))
    for stage in start.stages:
        teacher = Session(weights := start.weights(stage), keep_buffers=True)
        batch = partial(_batch, patches, teacher, _SMALL_IMAGE_PROBABILITY[stage])
        layers = read_layers(weights)
        training = LocatorTraining(stage, Widths.of(layers), batch, layers)
        training.run(_EPOCHS, max(steps // _EPOCHS, 1), _LEARNING_RATE, checkpoints)
        tuned |= training.export()
    return tuned


def _batch(patches: list[Patch], teacher: Session, small_share: float, rng: Rng) -> Batch:
    """Make a batch of augmented images, with targets from their labels and from the teacher.

    `small_share` is the probability that the images have a side of 64 pixels and not of 96.
    """
    side = 64 if rng.chance(small_share) else 96
    examples = [_example(rng.choice(patches), rng, side) for _ in range(batch_size(side))]
    pictures = np.array([each.pixels for each in examples], np.float32)
    return pictures, np.array([*map(_targets, examples, teacher(pictures))])


def _cut_patches(scenes: list[Scene]) -> list[Patch]:
    """Cut patches round the labelled signs and at random places, within a fixed total budget."""
    signs = sum(len(wanted_boxes(scene, minor_signs=True)) for scene in scenes)
    per_sign = min(_MAX_SIGN_PATCHES / signs, _MAX_PATCHES_PER_SIGN_OR_PHOTO)
    per_scene = min(_MAX_BACKGROUND_PATCHES / len(scenes), _MAX_PATCHES_PER_SIGN_OR_PHOTO)

    def of_scene(scene: Scene) -> list[Patch]:
        rng, picture = Rng(scene.file.name), Picture(scene.file.read_bytes())
        boxes = wanted_boxes(scene, minor_signs=True)
        frames = [
            _region_round(box, rng)
            for box in boxes
            for _ in range(_randomly_rounded(per_sign, rng))
        ]
        frames += [
            _random_region(picture.bounds, rng) for _ in range(_randomly_rounded(per_scene, rng))
        ]
        return [_patch(picture, frame, boxes) for frame in frames]

    return [patch for each in in_parallel(of_scene, scenes, "Cutting patches") for patch in each]


def _randomly_rounded(count: float, rng: Rng) -> int:
    """Round `count` up or down at random, so that the expected result equals `count`."""
    return int(count + rng.random())


def _region_round(sign: Box, rng: Rng) -> Box:
    """Choose a square round `sign` that, once resized, shows it at a random detectable size.

    The sign is enlarged by at most 1.3, unless it needs more to reach the smallest such size.
    """
    smallest, largest = SIGN_SIZES
    span = (
        _PATCH_SIDE
        * sign.size
        / rng.log_uniform(smallest, np.clip(1.3 * sign.size, smallest, largest))
    )
    return Box.around(*sign.centre, span, span).rounded()


def _random_region(bounds: Box, rng: Rng) -> Box:
    """Choose a square of random size, centred anywhere within a photo's `bounds`."""
    span = rng.log_uniform(_PATCH_SIDE, max(bounds.size / 2, _PATCH_SIDE))
    x, y = rng.uniform(0, bounds.width), rng.uniform(0, bounds.height)
    return Box.around(x, y, span, span).rounded()


def _patch(picture: Picture, frame: Box, boxes: list[Box]) -> Patch:
    """Cut the region `frame` out of a photo as a patch, with the boxes that reach into it."""
    pixels = resize(picture.crop(frame, _PATCH_SIDE), _PATCH_SIDE, _PATCH_SIDE)
    return Patch(pixels, _boxes_in(frame, boxes, _PATCH_SIDE))


def _boxes_in(frame: Box, boxes: list[Box], side: int) -> list[Box]:
    """Return the boxes that overlap `frame`, in pixels of that region once resized to `side`."""
    scale = side / frame.width, side / frame.height
    inside = (box for box in boxes if box.intersection(frame).area)
    return [box.moved(-frame.x, -frame.y).scaled(*scale) for box in inside]


def _example(patch: Patch, rng: Rng, side: int) -> Frame:
    """Make a training image of `side` pixels from a patch: crop, augment and perhaps mirror it."""
    width, height = (round(side * rng.uniform(0.88, 1.12)) for _ in "wh")
    x, y = rng.randint(0, _PATCH_SIDE - width), rng.randint(0, _PATCH_SIDE - height)
    pixels = resize(patch.pixels[y : y + height, x : x + width], side, side)
    signs = _boxes_in(Box(x, y, width, height), patch.signs, side)
    example = Frame(photograph(pixels, rng, harshness=0.4), signs)
    return example.mirrored() if rng.chance(0.5) else example


def _targets(example: Frame, teacher_cells: Floats) -> Floats:
    """Return an image's per-cell targets, using the teacher's outputs in unlabelled regions.

    An unlabelled cell becomes a positive if the teacher is confident of a sign there. It is ignored
    if the teacher is unsure, and otherwise stays a negative.
    """
    side = len(example.pixels)
    cells = targets(example.signs, [], side)
    is_unmarked = (cells[..., 0] == 0) & (targets([], example.signs, side)[..., 0] == 0)
    maybe, surely = (
        is_unmarked & (teacher_cells[..., 0] > level)
        for level in (_MIN_TEACHER_LOGIT_TO_IGNORE, _MIN_TEACHER_LOGIT_FOR_POSITIVE)
    )
    cells[maybe, 0] = IGNORED_CELL
    cells[surely, 0], cells[surely, 1:5] = 1, teacher_cells[surely, 1:5]
    # Users' labels do not say whether a sign is printed on a board, so the teacher says it.
    cells[..., 5 : teacher_cells.shape[-1]] = expit(teacher_cells[..., 5:])
    return cells
