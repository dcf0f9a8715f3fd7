"""Make a picture of each class, by which people can check an answer at a glance.

A class's picture is its drawing if it has one. Otherwise the class's clearest photos are aligned
with each other and averaged.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.Image import Resampling

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.designs.design import without_caption

# Side, in pixels, of the square picture that a model folder keeps for each class.
_PICTURE_SIDE = 192
# Side, in pixels, at which a class's photos are aligned and averaged. Few crops are much larger.
_MEAN_SIDE = 64
# Number of palette colours in a class's picture, if that is a drawing. It is enough for a sign's
# few colours and their smoothed edges, and makes the file far smaller.
_PALETTE_COLOURS = 24
# Fewest training photos that are averaged into the thumbnail that illustrates a class. With fewer,
# a user's individual photos could be recognized in the mean.
_MIN_AVERAGED_PHOTOS = 5
# Most training photos that are averaged into the thumbnail that illustrates a class. More would
# blur the mean.
_MAX_AVERAGED_PHOTOS = 24
# OpenCV's ECC image alignment stops after 30 iterations, or once the correlation gains under 0.001.
_ECC_STOP_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)
# Most training photos of one class that are ranked by size and contrast, to pick those that are
# averaged into the class's thumbnail. The limit bounds the time taken.
_MAX_RANKED_PHOTOS = 2000


def class_pictures(data: TrainingData) -> dict[int, Pixels]:
    """Return a picture of each class by label: its RGBA drawing, or else its RGB mean photo.

    A class with no drawing and few photos gets no picture, since their mean would reveal them.
    """
    photos: dict[int, list[Sample]] = defaultdict(list)
    for photo in data.photos:
        photos[photo.label].append(photo)
    drawings = {drawing.label: drawing for drawing in reversed(data.drawings)}
    means = {
        label: _mean_photo(some)
        for label, some in photos.items()
        if label not in drawings and len(some) >= _MIN_AVERAGED_PHOTOS
    }
    pictures = means | {label: without_caption(drawing.rgba) for label, drawing in drawings.items()}
    return {label: pictures[label] for label in sorted(pictures.keys() - {UNKNOWN})}


def write_pictures(pictures: dict[int, Pixels], folder: Path) -> None:
    """Write each class's picture into `folder` as LABEL.png, scaled and padded to one square."""
    folder.mkdir()
    for label, pixels in pictures.items():
        picture = ImageOps.pad(Image.fromarray(pixels), (_PICTURE_SIDE,) * 2, Resampling.LANCZOS)
        if picture.has_transparency_data:
            picture = picture.quantize(_PALETTE_COLOURS)
        picture.save(folder / f"{label}.png", optimize=True)


def _mean_photo(photos: list[Sample]) -> Pixels:
    """Average the clearest photos of one class, after aligning them twice to their own mean."""
    ranked = sorted(photos[:_MAX_RANKED_PHOTOS], key=_clarity, reverse=True)
    clearest = ranked[:_MAX_AVERAGED_PHOTOS]
    views = [
        _contrast_stretched(resize(photo.pixels, _MEAN_SIDE, _MEAN_SIDE)) for photo in clearest
    ]
    mean = _mean(views)
    for _ in range(2):
        mean = _mean([_aligned(view, mean) for view in views])
    return _contrast_stretched(mean.astype(np.uint8))


def _mean(views: list[Pixels]) -> Floats:
    return np.asarray(np.mean(views, axis=0), np.float32)


def _clarity(photo: Sample) -> float:
    """Score how clear a photo is: its height in pixels, up to a cap, times its contrast."""
    return min(len(photo.pixels), _MEAN_SIDE) * float(photo.pixels[::4, ::4].std())


def _contrast_stretched(rgb: Pixels) -> Pixels:
    return as_pixels(cv2.normalize(rgb, np.empty_like(rgb), 0, 255, cv2.NORM_MINMAX))


def _aligned(view: Pixels, mean: Floats) -> Pixels:
    """Warp the photo `view` onto the image `mean`, by the affine transform that ECC estimates."""
    warp: cv2.typing.MatLike = np.eye(2, 3, dtype=np.float32)
    # ECC fails on a photo that is too unlike the mean. That photo is left unwarped.
    with suppress(cv2.error):
        grays = mean.mean(axis=2), view.mean(axis=2, dtype=np.float32)
        warp = cv2.findTransformECC(*grays, warp.copy(), cv2.MOTION_AFFINE, _ECC_STOP_CRITERIA)[1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = _MEAN_SIDE, _MEAN_SIDE
    return as_pixels(cv2.warpAffine(view, warp, size, None, flags, cv2.BORDER_REPLICATE))
