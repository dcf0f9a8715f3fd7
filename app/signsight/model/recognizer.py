"""The main path: locate, crop, classify."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from signsight.box import Box
from signsight.errors import InputError
from signsight.model.arrangement import arrange
from signsight.model.classifier import Classifier
from signsight.model.folder import Manifest
from signsight.model.locator import COARSE_REACH, Locator, Sighting
from signsight.model.recognition import Recognition
from signsight.picture.picture import Picture

MARGIN = 1.2  # The classifier learned from crops with a tenth of the sign to spare on each side.

_CROP_SIDE = 256  # A picture up to this size may well be a tight crop.
_FILLS = 0.55  # Of the frame's size. With a smaller sign, the classifier cannot read the whole.
_IS_OUTLINE = 0.7  # IoU from which a named box is the sign's outline, and not room around it.
_OVERLOOKED = 0.01  # About how often the locator misses a sign that fills a large picture.
_BOX_DETAIL = 200  # Pixels across a named box: enough to read a sign of a quarter of its size.


class Recognizer:
    def __init__(self, classifier: Classifier, locator: Locator | None, manifest: Manifest) -> None:
        self._classifier, self._locator = classifier, locator
        self._classes, self._thresholds = manifest.classes, manifest.thresholds

    def recognize(self, pictures: Sequence[Picture], locate: bool = True) -> list[Recognition]:
        """A small picture that the classifier is sure of is a crop. Any other is searched."""
        if not (locate and self._locator):
            return self._read_whole(pictures)
        small = [picture for picture in pictures if _is_small(picture)]
        crops = {
            picture: whole
            for picture, whole in zip(small, self._read_whole(small), strict=True)
            if whole.confidence >= self._thresholds.sure_class
        }
        return [crops.get(picture) or self._subject(picture) for picture in pictures]

    def detect(self, picture: Picture) -> list[Recognition]:
        """Every sign, the most prominent first."""
        signs = self._fine_search(picture)
        first = self._lead(picture, signs)
        return [first, *signs[1:]] if first.sign_found else []

    def in_box(self, picture: Picture, box: Box) -> Recognition:
        """The sign that `box` outlines or, if it leaves room, the most prominent sign within."""
        box = _within(box, picture.bounds)
        sightings = self._sightings_in(picture, box)
        outlines = [
            Sighting(box, score) for seen, score in sightings if seen.iou(box) > _IS_OUTLINE
        ]
        signs = self._signs(picture, outlines[:1] or sightings)
        return signs[0] if signs else self._read_sightings(picture, [Sighting(box, 0)])[0]

    def _subject(self, picture: Picture) -> Recognition:
        """The most prominent sign. The fine search is left out if it could find none larger."""
        signs = self._signs(picture, self._locator.coarse(picture)) if self._locator else []
        reach = COARSE_REACH * min(picture.bounds.width, picture.bounds.height)
        if not (signs and (signs[0].recognized or signs[0].box.size >= reach)):
            signs = self._fine_search(picture)
        return self._lead(picture, signs)

    def _lead(self, picture: Picture, signs: list[Recognition]) -> Recognition:
        """The first sign, or the picture as a whole where that is a crop and reads better."""
        fills = bool(signs) and signs[0].box.size >= _FILLS * picture.bounds.size
        may_be_crop = fills or _is_small(picture) or not self._locator
        if signs and not may_be_crop:
            return signs[0]
        (whole,) = self._read_whole([picture])
        if not may_be_crop:
            return replace(whole, probabilities=whole.probabilities * np.float32(_OVERLOOKED))
        if signs and (signs[0].confidence >= whole.confidence or not whole.recognized):
            return signs[0]
        return (
            replace(signs[0], view=whole.view, probabilities=whole.probabilities)
            if signs
            else whole
        )

    def _fine_search(self, picture: Picture) -> list[Recognition]:
        return self._signs(picture, self._locator.fine(picture)) if self._locator else []

    def _sightings_in(self, picture: Picture, box: Box) -> list[Sighting]:
        """Those whose centre is in `box`, from a search of that part alone."""
        frame = box.grown(MARGIN)
        part = Picture(picture.crop(frame, _BOX_DETAIL))
        across, down = frame.width / part.bounds.width, frame.height / part.bounds.height
        sightings = [
            Sighting(seen.scaled(across, down).moved(frame.x, frame.y), score)
            for seen, score in (self._locator.coarse(part) if self._locator else [])
        ]
        return [each for each in sightings if each.box.share_inside(box) > 0.5]

    def _signs(self, picture: Picture, sightings: list[Sighting]) -> list[Recognition]:
        """Classify what the locator saw, and keep what either network vouches for."""
        thresholds = self._thresholds
        credible = [
            each
            for each in self._read_sightings(picture, sightings)
            if each.score >= thresholds.sure_sighting or each.confidence >= thresholds.sure_class
        ]
        return arrange(credible, self._classes)

    def _read_sightings(self, picture: Picture, sightings: list[Sighting]) -> list[Recognition]:
        # In the whole pixels that a result reports, so that naming its box gives the same answer.
        boxes = [each.box.intersection(picture.bounds).rounded() for each in sightings]
        frame = self._classifier.preprocessing.frame
        readings = self._read((picture, frame(box.grown(MARGIN))) for box in boxes)
        return [
            replace(reading, box=box, score=sighting.score)
            for reading, box, sighting in zip(readings, boxes, sightings, strict=True)
        ]

    def _read_whole(self, pictures: Sequence[Picture]) -> list[Recognition]:
        return self._read((picture, picture.bounds) for picture in pictures)

    def _read(self, parts: Iterable[tuple[Picture, Box]]) -> list[Recognition]:
        """Crop every part, then classify them in one batch."""
        preprocessing = self._classifier.preprocessing
        boxes, views = [], []
        for picture, box in parts:
            boxes.append(box)
            views.append(preprocessing.view(picture.crop(box, 2 * preprocessing.size)))
        rows = self._classifier.probabilities(views) if views else []
        return [Recognition(*each) for each in zip(boxes, views, rows, strict=True)]


def _is_small(picture: Picture) -> bool:
    return max(picture.bounds.width, picture.bounds.height) <= _CROP_SIDE


def _within(box: Box, bounds: Box) -> Box:
    inside = box.intersection(bounds)
    if not inside.area:
        raise InputError(
            f"The box lies outside the picture, which is {bounds.width} x {bounds.height} "
            "pixels when upright. Send box=x,y,width,height in those pixels."
        )
    return inside
