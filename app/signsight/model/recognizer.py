"""The main path: locate, crop, classify."""

from signsight.box import Box
from signsight.errors import InputError
from signsight.model.classifier import Classifier
from signsight.model.folder import CLASSIFIER, LOCATOR, ModelFolder
from signsight.model.locator import SURE, Locator, Sighting
from signsight.model.recognition import Recognition
from signsight.model.session import Provider, Session
from signsight.picture.picture import Picture

MARGIN = 1.2  # The classifier learned from crops with a tenth of the sign to spare on each side.

_CROP_SIDE = 256  # A picture up to this size may well be a tight crop.
_BEYOND_DOUBT = 0.9
_COARSE_REACH = 0.1  # The coarse pass sees every sign from this share of the short side up.
_COARSE_DECODE = 300  # At this short side, such a sign still has the 32 pixels to be read.


class Recognizer:
    def __init__(self, folder: ModelFolder, provider: Provider = "cpu") -> None:
        session = Session(folder.read(CLASSIFIER), provider, keep_buffers=True)
        self.folder, self.provider = folder, session.provider
        self.classifier = Classifier(session, folder.manifest)
        self._locator: Locator | None = None
        if folder.has(LOCATOR):
            self._locator = Locator(Session(folder.read(LOCATOR), self.provider))

    def recognize(
        self, picture: Picture, locate: bool = True, box: Box | None = None
    ) -> Recognition:
        """The most prominent sign, or the one in `box`, or else the picture as a whole."""
        if box:
            return self._in_named_box(picture, box)
        if not (locate and self._locator):
            return self._whole(picture)
        bounds = picture.bounds
        whole = self._whole(picture) if max(bounds.width, bounds.height) <= _CROP_SIDE else None
        if whole and is_final(whole, locate):
            return whole
        picture.decode(_COARSE_DECODE)
        signs = self._signs(picture, self._locator.coarse(picture))
        if signs and signs[0].recognized and not _fills(signs[0].box, bounds):
            return signs[0]
        whole = whole or self._whole(picture)
        if not whole.recognized and not _settles_it(signs, bounds):
            signs = self._signs(picture, self._locator.fine(picture))
        return _surer(signs[0], whole) if signs else whole

    def detect(self, picture: Picture) -> list[Recognition]:
        """Every sign, the most prominent first."""
        signs = self._signs(picture, self._locator.fine(picture)) if self._locator else []
        whole = self._whole(picture)
        if signs:
            return [_surer(signs[0], whole), *signs[1:]]
        return [whole] if whole.recognized else []

    def _signs(self, picture: Picture, sightings: list[Sighting]) -> list[Recognition]:
        """Classify what the locator saw, and keep what either network vouches for."""
        kept: list[tuple[Recognition, float]] = []
        for box, score in sorted(sightings, key=lambda sighting: -sighting.box.area):
            if any(_is_part(box, score, *larger) for larger in kept):
                continue
            sign = self._classify(picture, box, MARGIN)
            if score >= SURE or sign.confidence >= _BEYOND_DOUBT:
                kept.append((sign, score))
        return sorted((sign for sign, _ in kept), key=lambda sign: -sign.prominence)

    def _in_named_box(self, picture: Picture, box: Box) -> Recognition:
        bounds = picture.bounds
        inside = box.intersection(bounds)
        if not inside.area:
            raise InputError(
                f"The box lies outside the picture, which is {bounds.width} x {bounds.height} "
                "pixels when upright. Send box=x,y,width,height in those pixels."
            )
        # A client may name the sign's outline, or a part with room around the sign.
        readings = (self._classify(picture, inside, margin) for margin in (MARGIN, 1))
        return max(readings, key=lambda reading: reading.confidence)

    def _whole(self, picture: Picture) -> Recognition:
        return self._classify(picture, picture.bounds, 1)

    def _classify(self, picture: Picture, box: Box, margin: float) -> Recognition:
        preprocessing = self.classifier.preprocessing
        view = preprocessing.view(picture.crop(box.grown(margin), detail=2 * preprocessing.size))
        probabilities = self.classifier.probabilities([view])[0]
        return Recognition(box.intersection(picture.bounds), view, probabilities)


def is_final(whole: Recognition, locate: bool) -> bool:
    """Whether the answer for a small picture as a whole leaves nothing for the locator to do."""
    return not locate or (whole.confidence >= _BEYOND_DOUBT and max(whole.box) <= _CROP_SIDE)


def _settles_it(signs: list[Recognition], bounds: Box) -> bool:
    """Whether no smaller sign could be more prominent than the first of these."""
    reach = _COARSE_REACH * min(bounds.width, bounds.height)
    return bool(signs) and (signs[0].recognized or signs[0].box.size >= reach)


def _is_part(box: Box, score: float, larger: Recognition, larger_score: float) -> bool:
    """The 0 of a 30 is round too."""
    return box.share_inside(larger.box) > 0.7 and (larger.recognized or larger_score > score)


def _fills(box: Box, frame: Box) -> bool:
    return box.size >= 0.55 * frame.size


def _surer(sign: Recognition, whole: Recognition) -> Recognition:
    """A picture that is already a crop is often framed better than our box."""
    if sign.confidence >= whole.confidence:
        return sign
    if _fills(sign.box, whole.box):
        return Recognition(sign.box, whole.view, whole.probabilities)
    return whole if whole.confidence >= _BEYOND_DOUBT and not sign.recognized else sign
