"""The main path: locate, crop, classify."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from signsight.box import Box
from signsight.errors import InputError
from signsight.model.arrangement import PLAIN_CATEGORIES, arrange
from signsight.model.classifier import Classifier
from signsight.model.folder import Manifest
from signsight.model.locator import COARSE_REACH, Locator, Sighting
from signsight.model.recognition import RECOGNIZED, Recognition
from signsight.picture.picture import Picture

MARGIN = 1.2  # The classifier learned from crops with a tenth of the sign to spare on each side.

_OTHER_MARGINS = (1.08, 1.32)  # A tenth closer and wider: within the framings that training shows.
_CROP_SIDE = 256  # A picture up to this size may well be a tight crop.
_FILLS = 0.55  # Of the frame's size. With a smaller sign, the classifier cannot read the whole.
_CLOSE_UP = 0.25  # Of the frame's size. A picture has few things this large, so few false alarms.
_IS_OUTLINE = 0.7  # IoU from which a named box is the sign's outline, and not room around it.
_OVERLOOKED = 0.01  # About how often the locator misses a sign that fills a large picture.
_MOSTLY = 0.5
_PLATE_ROOM = 1.5  # Below a sign, in its widths: enough for two plates.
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
        wholes = dict(zip(small, self._read_whole(small), strict=True))
        return [self._answer(picture, wholes.get(picture)) for picture in pictures]

    def detect(self, picture: Picture) -> list[Recognition]:
        """Every sign, the most prominent first."""
        if signs := self._fine_search(picture):
            return signs
        whole = self._unlocated(picture)
        return [whole] if whole.recognized else []

    def in_box(self, picture: Picture, box: Box) -> Recognition:
        """The sign that `box` outlines or, if it leaves room, the most prominent sign within."""
        box = _within(box, picture.bounds)
        sightings = [
            Sighting(box if seen.iou(box) > _IS_OUTLINE else seen, score)
            for seen, score in self._sightings_near(picture, box)
        ]
        signs = self._signs(picture, sightings, box)
        inside = (sign for sign in signs if sign.box.share_inside(box) > _MOSTLY)
        return next(inside, None) or self._read_sightings(picture, [Sighting(box, 0)])[0]

    def _answer(self, picture: Picture, whole: Recognition | None) -> Recognition:
        if whole and self._is_sure(whole):
            return whole
        subject = self._subject(picture)
        return _reconciled(subject, whole) if whole and whole.recognized else subject

    def _subject(self, picture: Picture) -> Recognition:
        """The most prominent sign. The fine search is left out if it could find none larger."""
        signs = self._signs(picture, self._locator.coarse(picture)) if self._locator else []
        reach = COARSE_REACH * min(picture.bounds.width, picture.bounds.height)
        if not (signs and (signs[0].recognized or signs[0].box.size >= reach)):
            signs = self._fine_search(picture)
        return signs[0] if signs else self._unlocated(picture)

    def _unlocated(self, picture: Picture) -> Recognition:
        """The picture as a whole. A large one in which the locator sees nothing is no crop."""
        (whole,) = self._read_whole([picture])
        return whole if _is_small(picture) or not self._locator else whole.doubted(_OVERLOOKED)

    def _fine_search(self, picture: Picture) -> list[Recognition]:
        return self._signs(picture, self._locator.fine(picture)) if self._locator else []

    def _sightings_near(self, picture: Picture, box: Box) -> list[Sighting]:
        """From a search of `box` alone, and of the room below it where plates would hang."""
        frame = box.grown(MARGIN)
        frame = frame._replace(height=frame.height + _PLATE_ROOM * frame.width)
        part = Picture(picture.crop(frame, _BOX_DETAIL))
        across, down = frame.width / part.bounds.width, frame.height / part.bounds.height
        sightings = [
            Sighting(seen.scaled(across, down).moved(frame.x, frame.y), score)
            for seen, score in (self._locator.coarse(part) if self._locator else [])
        ]
        return [each for each in sightings if each.box.share_inside(picture.bounds) > _MOSTLY]

    def _signs(
        self, picture: Picture, sightings: list[Sighting], frame: Box | None = None
    ) -> list[Recognition]:
        """Those that have a name, and those that the locator alone is sure of."""
        readings = self._read_sightings(picture, sightings)
        signs = (self._weighed(each, frame or picture.bounds) for each in readings)
        sure = self._thresholds.sure_sighting
        return arrange([s for s in signs if s.recognized or s.score >= sure], self._classes)

    def _weighed(self, sign: Recognition, frame: Box) -> Recognition:
        """Where one network is in doubt, the other has to be sure, or the sign loses its name."""
        is_plain = self._classes[sign.best].category in PLAIN_CATEGORIES
        needed = self._thresholds.sure_plain if is_plain else self._thresholds.sure_together
        is_sure_close_up = sign.box.size >= _CLOSE_UP * frame.size and self._is_sure(sign)
        if is_sure_close_up or not sign.recognized or sign.score * sign.confidence >= needed:
            return sign
        return sign.doubted(sign.score * RECOGNIZED / needed)

    def _is_sure(self, reading: Recognition) -> bool:
        return reading.confidence >= self._thresholds.sure_class

    def _read_sightings(self, picture: Picture, sightings: list[Sighting]) -> list[Recognition]:
        # In the whole pixels that a result reports, so that naming its box gives the same crop.
        bounds, frame = picture.bounds, self._classifier.preprocessing.frame
        boxes = [each.box.intersection(bounds).rounded() for each in sightings]
        readings = self._read((picture, frame(box.grown(MARGIN))) for box in boxes)
        return [
            replace(self._best_framed(picture, box, reading), box=box, score=sighting.score)
            for reading, box, sighting in zip(readings, boxes, sightings, strict=True)
        ]

    def _best_framed(self, picture: Picture, box: Box, reading: Recognition) -> Recognition:
        if reading.is_plausible and not self._is_sure(reading):
            reading = _averaged(reading, *self._second_looks(picture, box))
        # A picture that its sign fills is often cut better than our box.
        fills = box.size >= _FILLS * picture.bounds.size
        return _surest(reading, *self._read_whole([picture] if fills else []))

    def _second_looks(self, picture: Picture, box: Box) -> list[Recognition]:
        """A closer and a wider one. In a single look, half a pixel can turn a 5 into a 6."""
        frame = self._classifier.preprocessing.frame
        return self._read((picture, frame(box.grown(margin))) for margin in _OTHER_MARGINS)

    def _read_whole(self, pictures: Sequence[Picture]) -> list[Recognition]:
        return self._read((picture, picture.bounds) for picture in pictures)

    def _read(self, parts: Iterable[tuple[Picture, Box]]) -> list[Recognition]:
        """Crop every part, then classify them in one batch."""
        preprocessing = self._classifier.preprocessing
        boxes, views = [], []
        for picture, box in parts:
            boxes.append(box)
            views.append(preprocessing.view(picture.crop(box, 2 * preprocessing.size)))
        if not views:
            return []
        rows = self._classifier.probabilities(views)
        return [Recognition(*each) for each in zip(boxes, views, rows, strict=True)]


def _reconciled(sign: Recognition, whole: Recognition) -> Recognition:
    """Of two readings that agree, the surer one alone would overstate."""
    agree = sign.recognized and sign.best == whole.best
    return _averaged(sign, whole) if agree else _surest(sign, whole)


def _averaged(first: Recognition, *others: Recognition) -> Recognition:
    rows = [each.probabilities for each in (first, *others)]
    return replace(first, probabilities=np.mean(rows, axis=0))


def _surest(*readings: Recognition) -> Recognition:
    return max(readings, key=lambda reading: reading.confidence)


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
