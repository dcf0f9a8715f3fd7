"""Hard negatives: what a locator takes for a sign. Random patches rarely hold a lamp."""

import math
from collections.abc import Callable

import numpy as np

from signsight.model.networks.locator import Locator, Proposal
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box
from signsight.runtime.session import Session, run_in_batches
from signsight_train.datasets.scenes import Scene
from signsight_train.synthesis.backgrounds import Street
from signsight_train.synthesis.camera import colorless
from signsight_train.synthesis.rng import Rng

FalseAlarm = tuple[Street, Box]
Finder = Callable[[Picture, Locator, Thresholds], list[Proposal]]

_FAINT = 0.12  # Near misses are as instructive as false alarms.
_UNMARKED_SIGN = 0.8  # From this score, something unlabelled in a street is mostly a sign.
_SMALLEST_LABELLED = 14  # In pixels. A street's smaller signs have no box.
_PHOTO_SIDE = 400  # A larger photo is reduced to this, which bounds the memory.
_MOST_PER_PHOTO, _MOST_PER_STREET = 3, 20
_STREET_SCALE = 0.7


def in_street(street: Street, locator: Locator, find: Finder) -> list[FalseAlarm]:
    return [
        (street, box)
        for box, score in _proposals(street.pixels, locator, find, _STREET_SCALE)[:_MOST_PER_STREET]
        if score < _UNMARKED_SIGN and box.size >= _SMALLEST_LABELLED
        if not any(box.intersection(sign).area for sign in street.signs)
    ]


def in_photo(scene: Scene, locator: Locator, find: Finder, rng: Rng) -> list[FalseAlarm]:
    """Search a photo without signs. It is altered first, so that it yields new mistakes."""
    picture = Picture(scene.file.read_bytes())
    pixels = picture.resized(min(_PHOTO_SIDE / picture.bounds.size, 1))
    if rng.chance(0.2):
        pixels = colorless(pixels)
    elif rng.chance(0.4):
        pixels = pixels[..., rng.sample(range(3), 3)]
    if rng.chance(0.3):
        pixels = np.rot90(pixels, rng.randint(1, 3))
    stretch = rng.log_uniform(0.75, 1.33)
    pixels = resize(np.ascontiguousarray(pixels), math.ceil(pixels.shape[1] * stretch), len(pixels))
    found = _proposals(pixels, locator, find, rng.uniform(0.5, 1))[:_MOST_PER_PHOTO]
    photo = Street(scene, pixels)
    return [(photo, box) for box, _ in found]


def lowest_scores_first(network: Session, pictures: list[Pixels]) -> list[int]:
    """The pictures' indices, by how much of a sign the network sees in each."""
    scores = run_in_batches(network, np.array(pictures, np.float32))[..., 0].max(axis=(1, 2))
    return [*map(int, np.argsort(scores))]


def _proposals(pixels: Pixels, locator: Locator, find: Finder, scale: float) -> list[Proposal]:
    """As the service finds and scores them, the surest first."""
    thresholds = Thresholds(proposal_scale=scale, min_proposal=_FAINT)
    found = find(Picture(pixels), locator, thresholds)
    return [each for each in found if each.score > _FAINT]
