"""What a sign and its plates say. Its best views are read, and must agree."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PIL import Image

from signsight.catalogue import SignClass, meaning_of
from signsight.catalogue.osm.notation import has_sides
from signsight.catalogue.reading import Reading
from signsight.model.model import Model
from signsight.model.results.result import Result
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.tracking.observations import Observation

_PLATE_VIEWS = 5  # A plate is small, so only the best few views show it.
_PLATE_SHARE = 0.35  # Of those views' weight: for a plate to hang there, and to have a name.
_CLEAR_MAJORITY = 0.66  # Of the views that name a plate.
_MOST_READ, _ENOUGH_READ = 4, 2  # Views.


class FaceLabel(NamedTuple):
    class_id: int | None  # None if it is not recognized.
    reading: Reading = Reading()


class FaceReader:
    def __init__(self, model: Model, crop: Callable[[int], Crop]) -> None:
        self._model, self._crop = model, crop

    def labels(
        self, sign: SignClass, best_first: Sequence[Observation], country: str | None
    ) -> list[FaceLabel]:
        """On the sign, and then on its plates from the top down."""
        scanned = [sign.class_id, *_plates(best_first[:_PLATE_VIEWS])]
        is_foreign = country is not None and not sign.occurs_in(country)
        if len(scanned) == 1 and not is_foreign and not _has_more_to_read(sign, country):
            return [FaceLabel(sign.class_id)]
        views: list[list[FaceLabel]] = []
        for observation in best_first[:_MOST_READ]:
            result = self._read(observation, country)
            faces = [result, *result.plates] if len(result.plates) == len(scanned) - 1 else [result]
            views.append([_label(each) for each in faces])
            is_whole = result.complete and len(faces) == len(scanned)
            if is_whole and views.count(views[-1]) >= _ENOUGH_READ:
                break
        return [
            _agreed([view[rank] for view in views if rank < len(view)], class_id)
            for rank, class_id in enumerate(scanned)
        ]

    def _read(self, observation: Observation, country: str | None) -> Result:
        region, jpeg = self._crop(observation.detection.crop)
        width, height = Image.open(io.BytesIO(jpeg)).size
        box = observation.detection.box.moved(-region.x, -region.y)
        box = box.scaled(width / region.width, height / region.height)
        return self._model.predict(jpeg, box=box.rounded(), country=country)


def _has_more_to_read(sign: SignClass, country: str | None) -> bool:
    """A speed counts, since reading tells it from a weight."""
    meaning = meaning_of(sign)
    return bool(meaning and (meaning.carries or meaning.speed_kmh)) or has_sides(sign, country)


def _label(result: Result) -> FaceLabel:
    return FaceLabel(result.predictions[0].class_id if result.recognized else None, result.reading)


def _agreed(votes: list[FaceLabel], scanned: int | None) -> FaceLabel:
    """A reading that another view contradicts is none."""
    read = [each for each in votes if each.reading]
    if read and all(each.reading.agrees_with(read[0].reading) for each in read):
        return Counter(read).most_common(1)[0][0]
    return FaceLabel(_majority(Counter(each.class_id for each in votes), scanned))


def _majority(votes: Counter[int | None], scanned: int | None) -> int | None:
    """The scan's class holds if a view confirms it, and no other class has more views."""
    rivals = (count for class_id, count in votes.items() if class_id is not None)
    is_outvoted = scanned is not None and max(rivals, default=0) > votes[scanned]
    holds = not votes or (scanned in votes and not is_outvoted)
    return scanned if holds else votes.most_common(1)[0][0]


def _plates(views: Sequence[Observation]) -> list[int | None]:
    """Their class ids, from the top down."""
    least = _PLATE_SHARE * sum(view.weight for view in views)
    counts = sorted({len(view.detection.plates) for view in views}, reverse=True)
    count = next(
        count
        for count in counts
        if sum(view.weight for view in views if len(view.detection.plates) >= count) >= least
    )
    whole = [view for view in views if len(view.detection.plates) == count]
    return [_plate_name(whole, rank) for rank in range(count)]


def _plate_name(views: Sequence[Observation], rank: int) -> int | None:
    names: dict[int, float] = {}
    for view in views:
        if (class_id := view.detection.plates[rank].class_id) is not None:
            names[class_id] = names.get(class_id, 0) + view.weight
    total = sum(view.weight for view in views)
    least = max(_PLATE_SHARE * total, _CLEAR_MAJORITY * sum(names.values()))
    return next((class_id for class_id, weight in names.items() if weight >= least), None)
