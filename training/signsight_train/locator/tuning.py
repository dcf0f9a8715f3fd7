"""Teach a trained locator the boxes of a user's photos.

People mark only the signs that they care about. So where their labels are silent, the locator's
own first opinion stands.
"""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import logit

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
from signsight_train.locator.targets import targets
from signsight_train.locator.training import LocatorTraining
from signsight_train.networks.loop import Batch
from signsight_train.networks.weights import read_layers
from signsight_train.synthesis.camera import photograph
from signsight_train.synthesis.rng import Rng

_SIDE = 120  # Of a patch: a training frame, and room to move it.
_MOST_SIGN_PATCHES, _MOST_OTHER_PATCHES = 4500, 2000  # 280 MB, however many or large the photos.
_MOST_PER_THING = 4
_STEPS_PER_SIGN = 2  # More would only learn a few photos by heart.
_EPOCHS = 4
_SMALL_FRAMES = {LOCATOR: 0.3, REFINER: 1}  # The share that is as small as a crop or a patch.
_LEARNING_RATE = 0.001
_MAYBE_A_SIGN, _SURELY_A_SIGN = logit(0.2), logit(0.7)


class Patch(NamedTuple):
    pixels: Pixels
    signs: list[Box]


def tune_locator(
    scenes: list[Scene], start: SavedLocator, most_steps: int, checkpoints: Path
) -> dict[str, bytes]:
    """The tuned networks, by file name."""
    patches = _cut_patches(scenes)
    tuned: dict[str, bytes] = {}
    steps = min(most_steps, _STEPS_PER_SIGN * sum(len(scene.signs) for scene in scenes))
    for stage in start.stages:
        first_opinion = Session(weights := start.weights(stage), keep_buffers=True)
        batch = partial(_batch, patches, first_opinion, _SMALL_FRAMES[stage])
        layers = read_layers(weights)
        training = LocatorTraining(stage, Widths.of(layers), batch, layers)
        training.run(_EPOCHS, max(steps // _EPOCHS, 1), _LEARNING_RATE, checkpoints)
        tuned |= training.export()
    return tuned


def _batch(patches: list[Patch], first_opinion: Session, small_share: float, rng: Rng) -> Batch:
    side = 64 if rng.chance(small_share) else 96
    examples = [_example(rng.choice(patches), rng, side) for _ in range(batch_size(side))]
    pictures = np.array([each.pixels for each in examples], np.float32)
    return pictures, np.array([*map(_targets, examples, first_opinion(pictures))])


def _cut_patches(scenes: list[Scene]) -> list[Patch]:
    signs = sum(len(wanted_boxes(scene, minor_signs=True)) for scene in scenes)
    per_sign = min(_MOST_SIGN_PATCHES / signs, _MOST_PER_THING)
    per_scene = min(_MOST_OTHER_PATCHES / len(scenes), _MOST_PER_THING)

    def of_scene(scene: Scene) -> list[Patch]:
        rng, picture = Rng(scene.file.name), Picture(scene.file.read_bytes())
        boxes = wanted_boxes(scene, minor_signs=True)
        frames = [_frame_round(box, rng) for box in boxes for _ in range(_rounded(per_sign, rng))]
        frames += [_any_frame(picture.bounds, rng) for _ in range(_rounded(per_scene, rng))]
        return [_patch(picture, frame, boxes) for frame in frames]

    return [patch for each in in_parallel(of_scene, scenes, "Cutting patches") for patch in each]


def _rounded(count: float, rng: Rng) -> int:
    return int(count + rng.random())


def _frame_round(sign: Box, rng: Rng) -> Box:
    """One that shows the sign at any size that the network answers for, and hardly enlarged."""
    smallest, largest = SIGN_SIZES
    span = (
        _SIDE * sign.size / rng.log_uniform(smallest, np.clip(1.3 * sign.size, smallest, largest))
    )
    return Box.around(*sign.centre, span, span).rounded()


def _any_frame(bounds: Box, rng: Rng) -> Box:
    span = rng.log_uniform(_SIDE, max(bounds.size / 2, _SIDE))
    x, y = rng.uniform(0, bounds.width), rng.uniform(0, bounds.height)
    return Box.around(x, y, span, span).rounded()


def _patch(picture: Picture, frame: Box, boxes: list[Box]) -> Patch:
    pixels = resize(picture.crop(frame, _SIDE), _SIDE, _SIDE)
    return Patch(pixels, _seen_in(frame, boxes, _SIDE))


def _seen_in(frame: Box, boxes: list[Box], side: int) -> list[Box]:
    scale = side / frame.width, side / frame.height
    inside = (box for box in boxes if box.intersection(frame).area)
    return [box.moved(-frame.x, -frame.y).scaled(*scale) for box in inside]


def _example(patch: Patch, rng: Rng, side: int) -> Frame:
    width, height = (round(side * rng.uniform(0.88, 1.12)) for _ in "wh")
    x, y = rng.randint(0, _SIDE - width), rng.randint(0, _SIDE - height)
    pixels = resize(patch.pixels[y : y + height, x : x + width], side, side)
    signs = _seen_in(Box(x, y, width, height), patch.signs, side)
    example = Frame(photograph(pixels, rng, harshness=0.4), signs)
    return example.mirrored() if rng.chance(0.5) else example


def _targets(example: Frame, first_opinion: Floats) -> Floats:
    side = len(example.pixels)
    cells = targets(example.signs, [], side)
    is_unmarked = (cells[..., 0] == 0) & (targets([], example.signs, side)[..., 0] == 0)
    maybe, surely = (
        is_unmarked & (first_opinion[..., 0] > level) for level in (_MAYBE_A_SIGN, _SURELY_A_SIGN)
    )
    cells[maybe, 0] = -1
    cells[surely, 0], cells[surely, 1:] = 1, first_opinion[surely, 1:]
    return cells
