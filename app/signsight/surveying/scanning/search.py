"""Detect the signs in one frame or photo, and reduce them to the records that a scan stores.

Nothing is read here: OCR runs later, on the few best views of each tracked sign.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from signsight.model.model import Model
from signsight.model.results.query import Query
from signsight.model.results.result import Result, Signs
from signsight.model.search import Search
from signsight.model.thresholds import Thresholds
from signsight.picture import Picture
from signsight.primitives.box import Box
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.scanning.detections import UNKNOWN_PANEL, Detection, PlateDetection

# A search for near signs looks at a frame as if it had this many pixels. In Full HD it then takes a
# sixth of the detector's time, and finds the signs of about 30 pixels or more.
_NEAR_SEARCH_PIXELS = 800 * 450
# A video's frames are searched like photos if they have at most this many pixels. That costs
# little, and a sign has few good views in such frames.
_MAX_SMALL_FRAME_PIXELS = 960 * 540
# A detection's classes with a lower probability than this are not stored, to keep the cache small.
_MIN_CLASS_PROBABILITY = 0.01
# A box that the model rejected is still passed to the sign tracker if its top class has at least
# this probability, so that triangulation can later confirm a sign in deep shade.
_MIN_WEAK_CONFIDENCE = 0.03
# A low-confidence box is not passed to the sign tracker if it overlaps a box that is already kept
# by this share of the smaller one's area, since it is then a duplicate.
_MAX_WEAK_OVERLAP = 0.3


class Found(NamedTuple):
    """The signs in one picture, each with its crop. The crops have no ids until they are stored."""

    signs: Sequence[tuple[Detection, Crop]] = ()
    truncated: bool = False


class _FrameSearch(Search):
    """A search for all signs in a large frame of a video."""

    @property
    def is_rough(self) -> bool:
        """Each box is classified from one crop, since all views of a sign vote on its class."""
        return True


class _NearSearch(_FrameSearch):
    """A search for the larger signs only. They are still classified at full resolution."""

    def scales(self, thresholds: Thresholds) -> list[float]:
        """Return the levels of the image pyramid, of which the finest is coarser than usual."""
        pixels = min(thresholds.search_pixels, _NEAR_SEARCH_PIXELS)
        return super().scales(thresholds.model_copy(update={"search_pixels": pixels}))


def find_in_photo(model: Model, photo: Picture) -> Found:
    """Detect and crop all signs in a photo."""
    return _find(model, Search.for_scene(photo))


def find_in_frame(model: Model, frame: Picture, near_only: bool) -> Found:
    """Detect and crop the signs in a video's frame.

    With `near_only`, small signs may be missed to save time. That does not apply to a small frame
    or a panorama, in which even near signs are small.
    """
    if frame.is_panorama or frame.pixel_count <= _MAX_SMALL_FRAME_PIXELS:
        return find_in_photo(model, frame)
    return _find(model, (_NearSearch if near_only else _FrameSearch).for_scene(frame))


def _find(model: Model, search: Search) -> Found:
    picture = search.picture
    (results,) = model.pipeline.run([search], Query(model.vocabulary(None), read=False))
    signs = [
        (_detection(sign, shown_on), Crop.of(picture, [each.box for each in (sign, *sign.plates)]))
        for outer in _with_weak_detections(results)
        for sign, shown_on in _with_contents(outer)
    ]
    return Found(signs, results.truncated)


def _with_weak_detections(results: Signs) -> list[Result]:
    """Return the accepted signs, plus the low-confidence boxes that overlap none of them.

    A sign in deep shade scores low in every frame. Its boxes are tracked anyway, so that
    triangulation can confirm it later. A box that passed for an unrecognized plate may be such a
    sign too.
    """
    kept = [each for each in results if each.sign_found]
    for faint in sorted(results.faint, key=lambda each: -each.confidence):
        plates = [plate for sign in kept for plate in sign.plates if plate.recognized]
        taken = (each.box for each in (*kept, *plates))
        if faint.confidence >= _MIN_WEAK_CONFIDENCE and all(
            _are_apart(faint.box, box) for box in taken
        ):
            kept.append(faint)
    return kept


def _are_apart(one: Box, other: Box) -> bool:
    """Return whether two boxes overlap too little to show the same sign."""
    return one.intersection(other).area < _MAX_WEAK_OVERLAP * min(one.area, other.area)


def _with_contents(
    sign: Result, shown_on: int | None = None
) -> Iterator[tuple[Result, int | None]]:
    """Yield a sign and then the signs that it shows, each with the class of the board it is on."""
    yield sign, shown_on
    for shown in sign.contains:
        board = sign.predictions[0].class_id if sign.recognized else UNKNOWN_PANEL
        yield from _with_contents(shown, board)


def _detection(sign: Result, shown_on: int | None) -> Detection:
    """Reduce a model's result to the compact record that a scan stores."""
    classes = {
        each.class_id: each.probability
        for each in sign.predictions
        if each.probability >= _MIN_CLASS_PROBABILITY
    }
    plates = [
        PlateDetection(
            plate.box, plate.predictions[0].class_id if plate.recognized else None, plate.objectness
        )
        for plate in sign.plates
    ]
    return Detection(sign.box, classes, plates, 0, sign.sign_found, shown_on)
