"""A small picture of each class, by which people can check an answer at a glance."""

from collections import defaultdict
from contextlib import suppress

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.drawings import Drawing
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.designs.design import Design
from signsight_train.synthesis.geometry import rescaled

_SIDE = 64
_FEWEST_AVERAGED = 5  # From this many, no single photo can be made out.
_AVERAGED = 24  # More would blur the mean.
_ALIGNMENT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)


def class_pictures(data: TrainingData) -> dict[int, Pixels]:
    """A class's drawing or, if it has none, the mean of its aligned photos.

    A class with few photos gets no picture, since their mean would give them away.
    """
    photos: dict[int, list[Sample]] = defaultdict(list)
    for photo in data.photos:
        photos[photo.label].append(photo)
    drawings = {drawing.label: drawing for drawing in reversed(data.drawings)}
    means = {
        label: _mean_photo(some)
        for label, some in photos.items()
        if label not in drawings and len(some) >= _FEWEST_AVERAGED
    }
    pictures = means | {label: _thumbnail(drawing) for label, drawing in drawings.items()}
    return {label: pictures[label] for label in sorted(pictures.keys() - {UNKNOWN})}


def _thumbnail(drawing: Drawing) -> Pixels:
    rgba = Design.of(drawing).rgba
    return rescaled(rgba, _SIDE / max(rgba.shape[:2]))


def _mean_photo(photos: list[Sample]) -> Pixels:
    clearest = sorted(photos[:2000], key=_clarity, reverse=True)[:_AVERAGED]
    views = [_stretched(resize(photo.pixels, _SIDE, _SIDE)) for photo in clearest]
    mean = _mean(views)
    for _ in range(2):
        mean = _mean([_aligned(view, mean) for view in views])
    return _stretched(mean.astype(np.uint8))


def _mean(views: list[Pixels]) -> Floats:
    return np.asarray(np.mean(views, axis=0), np.float32)


def _clarity(photo: Sample) -> float:
    return min(len(photo.pixels), _SIDE) * float(photo.pixels[::4, ::4].std())


def _stretched(rgb: Pixels) -> Pixels:
    return as_pixels(cv2.normalize(rgb, np.empty_like(rgb), 0, 255, cv2.NORM_MINMAX))


def _aligned(view: Pixels, mean: Floats) -> Pixels:
    warp: cv2.typing.MatLike = np.eye(2, 3, dtype=np.float32)
    with suppress(cv2.error):  # It is too unlike the others, and stays as it is.
        grays = mean.mean(axis=2), view.mean(axis=2, dtype=np.float32)
        warp = cv2.findTransformECC(*grays, warp.copy(), cv2.MOTION_AFFINE, _ALIGNMENT)[1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return as_pixels(cv2.warpAffine(view, warp, (_SIDE, _SIDE), None, flags, cv2.BORDER_REPLICATE))
