"""Training pictures for the locator: real streets, real crops, drawn signs and look-alikes."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from signsight.catalogue import PLATE, Kind, is_minor, meanings_under
from signsight.model.networks.locator import Locator, Patch
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, resize
from signsight.primitives.box import Box
from signsight.runtime.session import Session
from signsight_train.datasets.scenes import NO_SIGNS, Scene
from signsight_train.datasets.training_data import TrainingData
from signsight_train.locator import mining
from signsight_train.locator.crops import BoxedCrop, boxed
from signsight_train.locator.drawn import DrawnFrames
from signsight_train.locator.frames import FILLED, SEARCH, Frame, Framing, batch_size
from signsight_train.locator.targets import targets
from signsight_train.synthesis.backgrounds import Backgrounds, Street, generated
from signsight_train.synthesis.camera import colorless, from_afar, photograph
from signsight_train.synthesis.panels import find_design, is_bus_stop, outline_of_zone
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock

_MINED_STREETS, _MINED_PHOTOS, _MINED_THUMBNAILS, _BOXED_CROPS = 80, 2000, 1280, 4000  # An epoch.
_PHOTO_ALARMS_KEPT, _LOOK_ALIKES_KEPT = 4000, 150
_TRIED_DRAWINGS, _OVERLOOKED_KEPT = 1280, 120
_PLAIN_BLUR = 24  # In pixels. A smaller board or device is a blur that could be anything.
_TIGHT_CROPS, _AT_THE_EDGE = 0.15, 0.07  # Of the patches.
_MAX_ENLARGEMENT = 2.2  # The service enlarges a small sign up to twice.


def wanted_boxes(scene: Scene, minor_signs: bool) -> list[Box]:
    """What the locator is to find in a scene."""
    others = [(box, kind) for box, kind in scene.others if kind not in NO_SIGNS]
    return [box for box, _ in scene.signs] + [
        box for box, kind in others if minor_signs or not is_minor(kind)
    ]


class LocatorExamples:
    def __init__(self, data: TrainingData, stock: Stock) -> None:
        self._data, self._minor_signs, self._known = data, data.has_minor_signs, stock.known
        streets = [Street(scene) for scene in data.scenes]
        self._backgrounds = Backgrounds(streets, data.negatives)
        self._drawn = DrawnFrames(stock, self._minor_signs, [each.label for each in data.photos])
        self._speed_limits = data.labels_of_kind(Kind.SPEED_LIMIT)
        self._empty_scenes = data.empty_scenes
        self._real = [(each, box) for each in streets for box in self._clear_in(each)]
        self._real_decoys = [
            (street, box)
            for street in streets
            for box, _ in street.scene.others
            if box not in self._wanted_in(street)
        ]
        counts = Counter(photo.label for photo in data.photos)
        self._crop_odds = list(accumulate(counts[photo.label] ** -0.5 for photo in data.photos))
        self._crops: list[BoxedCrop] = []
        self._street_alarms: list[mining.FalseAlarm] = []
        self._photo_alarms: list[mining.FalseAlarm] = []
        self._look_alikes: list[Pixels] = []

    def mine(self, locator: Locator, find: mining.Finder, network: Session, rng: Rng) -> None:
        """Collect what fools the locator now, and what its `network` in training overlooks."""
        for street in rng.some(self._backgrounds.streets, _MINED_STREETS):
            self._street_alarms += mining.in_street(street, locator, find)
        for scene in rng.some(self._empty_scenes, _MINED_PHOTOS):
            self._photo_alarms += mining.in_photo(scene, locator, find, rng)
        del self._photo_alarms[:-_PHOTO_ALARMS_KEPT]
        pictures = [self._no_sign(rng, FILLED.side) for _ in range(_MINED_THUMBNAILS)]
        order = mining.lowest_scores_first(network, pictures)
        self._look_alikes = [pictures[index] for index in order[-_LOOK_ALIKES_KEPT:]]
        if tried := rng.some(self._drawn.main_signs, _TRIED_DRAWINGS):
            order = mining.lowest_scores_first(network, [self._alone(each, rng) for each in tried])
            self._drawn.overlooked = [tried[index] for index in order[:_OVERLOOKED_KEPT]]
        if self._data.photos:
            self._box_crops(locator, rng)

    def batch(self, kinds: Sequence[Sequence[Framing]], rng: Rng) -> tuple[Floats, Floats]:
        kind = rng.choice(kinds)
        framings = rng.choices(kind, k=batch_size(kind[0].side))
        frames = [self.frame(framing, rng) for framing in framings]
        wanted = [targets(each.signs, each.unchecked, len(each.pixels)) for each in frames]
        return np.array([each.pixels for each in frames], np.float32), np.array(wanted)

    def frame(self, framing: Framing, rng: Rng) -> Frame:
        kinds: list[tuple[Callable[[Framing, Rng], Frame], float, object]] = [
            (partial(self._around, self._real), 0.2, self._real),
            (partial(self._around, self._real_decoys), 0.04, self._real_decoys),
            (partial(self._around, self._street_alarms), 0.07, self._street_alarms),
            (partial(self._around, self._photo_alarms), 0.24, self._photo_alarms),
            (self._look_alike, 0.04, self._look_alikes),
            (lambda framing, rng: Frame(self._no_sign(rng, framing.side)), 0.04, True),
            (self._whole_picture, 0.05, framing.is_centred and self._backgrounds.streets),
            (self._with_crop, 0.27 if self._minor_signs else 0.12, self._crops),
            (self._with_drawings, 0.33, self._drawn),
        ]
        odds = [share if source else 0 for _, share, source in kinds]
        frame = rng.choices(kinds, odds)[0][0](framing, rng)
        frame.pixels = photograph(frame.pixels, rng, harshness=0.4)
        if framing.is_patch and rng.chance(_TIGHT_CROPS):
            frame = frame.cut_to(_subject_of(frame).grown(rng.uniform(0.95, 1.3)))
        elif framing.is_patch and rng.chance(_AT_THE_EDGE):
            frame = frame.cut_to(_picture_ending_at(_subject_of(frame), rng))
        if rng.chance(0.17):
            frame.pixels = colorless(frame.pixels)
        return frame.mirrored() if rng.chance(0.5) else frame

    def _box_crops(self, locator: Locator, rng: Rng) -> None:
        photos = rng.choices(self._data.photos, cum_weights=self._crop_odds, k=_BOXED_CROPS)
        self._crops = [*filter(None, map(self._corrected, boxed(photos, locator)))]
        self._drawn.discs = [crop for crop in self._crops if crop.label in self._speed_limits]

    def _corrected(self, crop: BoxedCrop) -> BoxedCrop | None:
        """The network's own box may be a zone's disc or a bus stop's panel. The design decides."""
        if crop.label not in self._known:
            return crop
        design = self._known[crop.label][0]
        if design.meaning and design.meaning.is_zone:
            return crop._replace(sign=outline_of_zone(crop.pixels, crop.sign, design))
        if is_bus_stop(design):
            sign = find_design(crop.pixels, design)
            return sign and crop._replace(sign=sign, is_alone=True)
        return None if design.is_open else crop  # Of a cross, it boxes one arm.

    def _alone(self, sprite: Sprite, rng: Rng) -> Pixels:
        canvas = self._backgrounds.any(rng, FILLED.side)
        sprite.paste(canvas, FILLED.place(sprite.aspect**0.5, rng), rng, steepness=0.2)
        return canvas

    def _wanted_in(self, street: Street) -> list[Box]:
        return wanted_boxes(street.scene, self._minor_signs)

    def _clear_in(self, street: Street) -> list[Box]:
        """The wanted boxes, but for those from which the network would learn to fire on blurs."""
        blurs = [
            box
            for box, kind in street.scene.others
            if box.size < _PLAIN_BLUR
            and (kind == "sign" or (is_minor(kind) and not _is_plate(kind)))
        ]
        return [box for box in self._wanted_in(street) if box not in blurs]

    def _around(self, things: list[tuple[Street, Box]], framing: Framing, rng: Rng) -> Frame:
        """A patch of a real picture that holds one of `things`."""
        street, thing = rng.choice(things)
        enlargement = 1.3 if framing == SEARCH else _MAX_ENLARGEMENT
        scale = framing.size(rng, at_most=thing.size * enlargement) / thing.size
        squeeze = _squeeze(rng) ** 0.5
        across, down = scale * squeeze, scale / squeeze
        shown = framing.somewhere(thing.width * across, thing.height * down, rng)
        corner = thing.x - shown.x / across, thing.y - shown.y / down
        part = Box(*corner, framing.side / across, framing.side / down).rounded()
        frame = Frame(street.patch(part, framing.side))
        across, down = framing.side / part.width, framing.side / part.height
        clear = self._clear_in(street)
        for box in self._wanted_in(street):
            boxes = frame.signs if box in clear else frame.unchecked
            boxes.append(box.moved(-part.x, -part.y).scaled(across, down))
        return frame

    def _whole_picture(self, framing: Framing, rng: Rng) -> Frame:
        """The service also asks whether the picture itself is a sign. A street is none."""
        picture = Picture(rng.choice(self._backgrounds.streets).overview(rng, 2 * framing.side))
        return Frame(Patch.cut(picture, picture.bounds).pixels)

    def _look_alike(self, framing: Framing, rng: Rng) -> Frame:
        return Frame(resize(rng.choice(self._look_alikes), framing.side, framing.side))

    def _no_sign(self, rng: Rng, side: int) -> Pixels:
        kind, backgrounds = rng.random(), self._backgrounds
        if kind < 0.25 and backgrounds.streets:
            return backgrounds.street(rng, side)
        if kind < 0.75 and backgrounds.negatives:
            return resize(rng.choice(backgrounds.negatives).pixels, side, side)
        return generated(rng, side)

    def _with_crop(self, framing: Framing, rng: Rng) -> Frame:
        canvas, crop = self._backgrounds.any(rng, framing.side), rng.choice(self._crops)
        span = min(framing.size(rng) / crop.sign.size, 1.6 * framing.side, 2 * len(crop.pixels))
        if rng.chance(0.4):  # Or the edge of a pasted patch would give the sign away.
            empty = crop._replace(pixels=self._no_sign(rng, 64))
            empty.paste(canvas, framing.off_centre().somewhere(span, span, rng), rng)
        place = framing.somewhere(span * _squeeze(rng), span, rng)
        sign = crop.paste(canvas, place, rng)
        return Frame(_softened(canvas, framing, rng), [sign], [] if crop.is_alone else [place])

    def _with_drawings(self, framing: Framing, rng: Rng) -> Frame:
        frame = self._drawn.paint(self._backgrounds.any(rng, framing.side), framing, rng)
        frame.pixels = _softened(frame.pixels, framing, rng)
        return frame


def _subject_of(frame: Frame) -> Box:
    """The sign in its middle, or else the place where one would be."""
    middle = Box(0, 0, len(frame.pixels), len(frame.pixels)).grown(0.5)
    return next((each for each in frame.signs if each.iou(middle) > 0.25), middle)


def _picture_ending_at(sign: Box, rng: Rng) -> Box:
    """A far larger picture, one of whose edges runs through the sign or just past it."""
    (x, y), kept = rng.choice(((1, 0), (1, 0), (-1, 0), (-1, 0), (0, 1))), rng.uniform(0.52, 1.1)
    picture = sign.grown(21)
    return picture.moved(x * (11 - kept) * sign.width, y * (11 - kept) * sign.height)


def _squeeze(rng: Rng) -> float:
    """The share of its width that a photographed sign keeps, as if seen from further aside."""
    return rng.log_uniform(0.5, 1.1) if rng.chance(0.25) else 1


def _is_plate(kind: str) -> bool:
    return kind == PLATE or any(each.is_plate for each in meanings_under(kind))


def _softened(pixels: Pixels, framing: Framing, rng: Rng) -> Pixels:
    """At times as the patch of a small sign is: enlarged, with no detail to show."""
    if not (framing.is_patch and rng.chance(0.4)):
        return pixels
    small = from_afar(pixels, round(framing.side / rng.uniform(1.2, _MAX_ENLARGEMENT)), rng)
    return resize(small, framing.side, framing.side)
