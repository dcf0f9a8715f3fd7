"""Hard-negative mining for the locator: collect its false positives in real pictures.

Random background patches rarely show a lamp or anything else that resembles a sign. So the
detector's own search is run with a low threshold, and its mistakes become training examples.
"""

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
from signsight_train.synthesis.camera import grayscale
from signsight_train.synthesis.rng import Rng

# A false positive: the picture, and the detector's box in it.
FalseAlarm = tuple[Street, Box]
# A search that runs the detector on a picture, and returns scored boxes.
Finder = Callable[[Picture, Locator, Thresholds], list[Proposal]]

# Lowest detection score at which a box is kept as a hard negative. It is far below the threshold
# used at inference, because near misses teach as much as false positives.
_MIN_HARD_NEGATIVE_SCORE = 0.12
# Highest score at which an unlabelled detection in a street scene is used as a negative. Detections
# that score higher are mostly real signs whose label is missing.
_MAX_STREET_NEGATIVE_SCORE = 0.8
# Smallest size, in pixels, at which an unlabelled detection in a street scene is used as a
# negative. Smaller signs have no labels, so a smaller detection may be right.
_MIN_STREET_NEGATIVE_SIZE = 14
# Size, in pixels (the square root of the area), to which a larger sign-free photo is shrunk before
# it is searched for the detector's false positives. It bounds the memory that the kept photos take.
_MAX_PHOTO_SIZE = 400
# Most of the detector's false positives, highest scores first, that are kept as hard negatives from
# one photo without signs.
_MAX_NEGATIVES_PER_PHOTO = 3
# Number of top-scoring detections in one street scene that are considered as hard negatives.
_MAX_CANDIDATES_PER_STREET = 20
# Scale of the image pyramid's finest level, relative to full size, when the detector searches a
# labelled street scene for hard negatives.
_STREET_SEARCH_SCALE = 0.7


def false_alarms_in_street(street: Street, locator: Locator, find: Finder) -> list[FalseAlarm]:
    """Return the locator's detections in a labelled scene that touch none of its signs.

    Very confident and very small detections are left out, since they may be unlabelled signs.
    """
    found = _proposals(street.pixels, locator, find, _STREET_SEARCH_SCALE)
    return [
        (street, box)
        for box, score in found[:_MAX_CANDIDATES_PER_STREET]
        if score < _MAX_STREET_NEGATIVE_SCORE and box.size >= _MIN_STREET_NEGATIVE_SIZE
        if not any(box.intersection(sign).area for sign in street.signs)
    ]


def false_alarms_in_photo(
    scene: Scene, locator: Locator, find: Finder, rng: Rng
) -> list[FalseAlarm]:
    """Return the locator's top detections in a photo without signs, all false positives.

    The photo is first recoloured, rotated and stretched at random, so that each call finds new
    mistakes. The boxes refer to that altered photo, which is returned with each of them.
    """
    picture = Picture(scene.file.read_bytes())
    pixels = picture.resized(min(_MAX_PHOTO_SIZE / picture.bounds.size, 1))
    if rng.chance(0.2):
        pixels = grayscale(pixels)
    elif rng.chance(0.4):
        pixels = pixels[..., rng.sample(range(3), 3)]
    if rng.chance(0.3):
        pixels = np.rot90(pixels, rng.randint(1, 3))
    stretch = rng.log_uniform(0.75, 1.33)
    pixels = resize(np.ascontiguousarray(pixels), math.ceil(pixels.shape[1] * stretch), len(pixels))
    found = _proposals(pixels, locator, find, rng.uniform(0.5, 1))[:_MAX_NEGATIVES_PER_PHOTO]
    photo = Street(scene, pixels)
    return [(photo, box) for box, _ in found]


def lowest_scores_first(network: Session, pictures: list[Pixels]) -> list[int]:
    """Return the pictures' indices, sorted by the highest objectness in each, lowest first."""
    scores = run_in_batches(network, np.array(pictures, np.float32))[..., 0].max(axis=(1, 2))
    return [*map(int, np.argsort(scores))]


def _proposals(pixels: Pixels, locator: Locator, find: Finder, scale: float) -> list[Proposal]:
    """Detect signs with `find` at a low score threshold, and return the boxes, best first."""
    thresholds = Thresholds(proposal_scale=scale, min_proposal=_MIN_HARD_NEGATIVE_SCORE)
    found = find(Picture(pixels), locator, thresholds)
    return [each for each in found if each.score > _MIN_HARD_NEGATIVE_SCORE]
