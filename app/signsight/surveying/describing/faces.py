"""Decide what a tracked sign and its supplementary plates say, from its best views.

The scan of a drive only classifies. Here the best crops of each sign go through the whole model
again, OCR included, and the results vote. A survey is never surer than a single picture: a plate
that good views show is kept, and it counts as unread unless the views agree on what it says.
"""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from PIL import Image

from signsight.catalogue import SignClass, meaning_of
from signsight.catalogue.osm.notation import has_sides
from signsight.catalogue.reading import Reading
from signsight.model.model import Model
from signsight.model.results.result import Result, as_understood
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.tracking.observations import Observation

# OCR reads at most this many of a tracked sign's best crops. Further ones are too small to show a
# supplementary plate.
_MAX_VIEWS = 4
# A supplementary plate with a clear outline in one of this many best views of a tracked sign is
# kept, even if no other view shows it.
_TRUSTED_VIEWS = 2
# A supplementary plate has a clear outline if the sign detector's objectness reaches this value.
# A fainter one may be a wall or a window that passes behind the pole.
_MIN_CLEAR_OBJECTNESS = 0.5
# A faint supplementary plate that only one view of a tracked sign shows is dropped if at least this
# many other views lack it.
_MIN_OUTVOTING_VIEWS = 2
# To save time, OCR of a tracked sign's crops stops once this many give the same complete result for
# the sign and its supplementary plates.
_MIN_AGREEING_VIEWS = 2
# A supplementary plate on which no text was read keeps the class from its best view only if that
# class has this share of the weighted vote among the views that classify it: two to one.
_MIN_PLATE_CLASS_SHARE = 0.66


class FaceLabel(NamedTuple):
    """The class of a sign or a plate, and what was read on it."""

    class_id: int | None  # None if it is not recognized.
    reading: Reading = Reading()


class _PlateTally(NamedTuple):
    """How many plates one view shows below a sign."""

    suspected: int  # Every detected plate, however low its objectness.
    outlined: int  # The plates whose objectness shows a clear outline.
    recognized: int  # The plates that have a class or were understood.

    @classmethod
    def of(cls, plates: Sequence[tuple[float, bool]]) -> "_PlateTally":
        """Count plates, each given as its objectness and whether it was recognized."""
        outlined = sum(objectness >= _MIN_CLEAR_OBJECTNESS for objectness, _ in plates)
        return cls(len(plates), outlined, sum(is_recognized for _, is_recognized in plates))


class _ReadView(NamedTuple):
    """The model's result for one crop of a sign."""

    sign: FaceLabel
    plates: list[FaceLabel]  # From the top down.
    tally: _PlateTally
    weight: float  # The view's weight in a vote, which grows with the sign's size in pixels.


_UNREAD_PLATE = FaceLabel(None)


class FaceReader:
    """Reads a sign's best views with the model, and merges the results."""

    def __init__(self, model: Model, crop: Callable[[int], Crop]) -> None:
        """`crop` returns the stored crop with a detection's number."""
        self._model, self._crop = model, crop

    def labels(
        self, sign: SignClass, best_first: Sequence[Observation], country: str | None
    ) -> list[FaceLabel]:
        """Return the label of a sign, and then those of its plates from the top down.

        Args:
            sign: The class that the scan gave the sign.
            best_first: The sign's observations, the clearest first.
            country: The country to whose signs the classes are limited, if any.
        """
        best = best_first[:_MAX_VIEWS]
        scanned_plates = _plate_count([_scanned_tally(each, sign) for each in best])
        needs_reading = is_foreign(sign, self._model, country) or _has_more_to_read(sign, country)
        if not (scanned_plates or needs_reading):
            return [FaceLabel(sign.class_id)]
        views: list[_ReadView] = []
        for observation in best:
            result = self._read(observation, country)
            view = _read_view(result, observation.weight)
            views.append(view)
            agreeing = sum((each.sign, each.plates) == (view.sign, view.plates) for each in views)
            is_whole = result.complete and len(view.plates) >= scanned_plates
            if is_whole and agreeing >= _MIN_AGREEING_VIEWS:
                break
        return [_sign_label(views, sign.class_id), *_plate_labels(views, scanned_plates)]

    def _read(self, observation: Observation, country: str | None) -> Result:
        """Run the model on an observation's stored crop, with the sign's bounding box given."""
        region, jpeg = self._crop(observation.detection.crop)
        width, height = Image.open(io.BytesIO(jpeg)).size
        box = observation.detection.box.moved(-region.x, -region.y)
        box = box.scaled(width / region.width, height / region.height)
        return self._model.predict(jpeg, box=box.rounded(), country=country)


def is_foreign(sign: SignClass, model: Model, country: str | None) -> bool:
    """Tell whether a country that the model takes has no sign of this class."""
    return country is not None and not model.vocabulary(country).has(sign.class_id)


def _has_more_to_read(sign: SignClass, country: str | None) -> bool:
    """Return whether reading can add to a sign's class: a figure, words, arrows or a direction.

    A speed limit counts too, since OCR tells it from a weight limit.
    """
    meaning = meaning_of(sign)
    return bool(meaning and (meaning.carries or meaning.speed_kmh)) or has_sides(sign, country)


def _scanned_tally(observation: Observation, sign: SignClass) -> _PlateTally:
    """Count the plates that the scan found in a view.

    An unclassified plate below a zone sign is not counted, since it is usually the sign's own word
    "ZONE". The later OCR pass over the best crops decides whether a plate is there.
    """
    plates, meaning = observation.detection.plates, meaning_of(sign)
    if meaning and meaning.is_zone:
        plates = [each for each in plates if each.class_id is not None]
    return _PlateTally.of([(each.objectness, each.class_id is not None) for each in plates])


def _read_view(result: Result, weight: float) -> _ReadView:
    labels = [_understood(plate) for plate in result.plates]
    pairs = zip(result.plates, labels, strict=True)
    tally = _PlateTally.of([(plate.objectness, _is_recognized(label)) for plate, label in pairs])
    return _ReadView(_label(result), labels, tally, weight)


def _is_recognized(plate: FaceLabel) -> bool:
    """Tell whether a plate has a class, a meaning, a figure or hours. Mere words are not enough.

    They may be the bottom line of the sign itself, such as "ZONE", if its box is a little short.
    """
    return plate.class_id is not None or bool(replace(plate.reading, text=None))


def _label(result: Result) -> FaceLabel:
    return FaceLabel(result.predictions[0].class_id if result.recognized else None, result.reading)


def _understood(plate: Result) -> FaceLabel:
    """Return the class and reading of a supplementary plate that its sign's rule may rely on."""
    sign_class, reading = as_understood(plate)
    return FaceLabel(sign_class.class_id if sign_class else None, reading)


def _uncontradicted(labels: Sequence[FaceLabel]) -> FaceLabel | None:
    """Return the commonest label that has a reading, or None if there is none or two disagree."""
    read = [each for each in labels if each.reading]
    if read and all(each.reading.agrees_with(read[0].reading) for each in read):
        return Counter(read).most_common(1)[0][0]
    return None


def _sign_label(views: Sequence[_ReadView], scanned: int) -> FaceLabel:
    """Merge the views' labels for the main sign, whose class id in the scan was `scanned`.

    A reading that no view contradicts decides. Otherwise the scan's class holds if a view confirms
    it and no other class has more views, and the commonest label wins if not.
    """
    if read := _uncontradicted([view.sign for view in views]):
        return read
    votes = Counter(view.sign.class_id for view in views)
    most = max((count for class_id, count in votes.items() if class_id is not None), default=None)
    return FaceLabel(scanned if votes[scanned] == most else votes.most_common(1)[0][0])


def _plate_count(views: Sequence[_PlateTally]) -> int:
    """Return how many plates hang below a sign. The best view comes first in `views`.

    A plate counts if any view recognizes it or a trusted view shows its outline. Any other plate
    counts unless only one view shows it and at least two do not, as happens with background that
    passes behind the pole.
    """
    suspected = sorted(view.suspected for view in views)
    not_outvoted = suspected[-2] if len(views) > _MIN_OUTVOTING_VIEWS else suspected[-1]
    outlined = max(view.outlined for view in views[:_TRUSTED_VIEWS])
    return max(not_outvoted, outlined, *(view.recognized for view in views))


def _plate_labels(views: Sequence[_ReadView], scanned_plates: int) -> list[FaceLabel]:
    """Merge the views' plates, from the top down. The best view comes first in `views`.

    The sign gets at least as many plates as the scan found (`scanned_plates`). Those that neither
    the best view nor two others show are unread.
    """
    total = max(scanned_plates, _plate_count([view.tally for view in views]))
    views = [view._replace(plates=view.plates[:total]) for view in views]
    counts = [len(view.plates) for view in views]
    confirmed = max(count for count in counts if count == counts[0] or counts.count(count) > 1)
    voters = [view for view in views if len(view.plates) == confirmed]
    unconfirmed = total - confirmed
    return [_plate_label(voters, rank) for rank in range(confirmed)] + [_UNREAD_PLATE] * unconfirmed


def _plate_label(views: Sequence[_ReadView], rank: int) -> FaceLabel:
    """Merge the views' labels for the plate at this rank from the top. The best view comes first.

    If any view understood the plate, all such readings must agree. Otherwise the plate keeps a
    class only if the best view gives it and a clear majority concurs.
    """
    labels = [view.plates[rank] for view in views]
    if any(label.reading for label in labels):
        return _uncontradicted(labels) or _UNREAD_PLATE
    named = [view for view in views if view.plates[rank].class_id is not None]
    support = sum(view.weight for view in named if view.plates[rank] == labels[0])
    is_clear = support >= _MIN_PLATE_CLASS_SHARE * sum(view.weight for view in named)
    return labels[0] if is_clear else _UNREAD_PLATE
