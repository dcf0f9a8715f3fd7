"""Assemble the training batches of the locator (the sign detector).

A training image is a patch of a labelled photo, a real sign's crop pasted onto a background, a
synthetic scene, or a negative. Mining before each epoch collects the locator's false positives and
the drawings that it misses, and lets it estimate bounding boxes for the crops.
"""

import math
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
from signsight_train.datasets.scenes import NON_SIGN_KINDS, Scene
from signsight_train.datasets.training_data import TrainingData
from signsight_train.locator import mining
from signsight_train.locator.crops import BoxedCrop, with_estimated_boxes
from signsight_train.locator.drawn import DrawnFrames
from signsight_train.locator.frames import FILLED, SEARCH, Frame, Framing, batch_size
from signsight_train.locator.targets import targets
from signsight_train.synthesis.backgrounds import Backgrounds, Street, procedural_image
from signsight_train.synthesis.camera import (
    at_low_resolution,
    grayscale,
    lamplit,
    overexposed,
    photograph,
    underexposed,
)
from signsight_train.synthesis.panels import find_design, is_bus_stop, outline_of_zone
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock
from signsight_train.synthesis.wear import add_occlusion

# Most labelled street scenes that are searched for the detector's false positives (hard-negative
# mining) before each training epoch.
_MAX_MINED_STREETS = 80
# Most photos without signs that are searched for the detector's false positives (hard-negative
# mining) before each training epoch.
_MAX_MINED_PHOTOS = 2000
# Number of small sign-free images that the detector scores before each training epoch. The
# highest-scoring ones become hard negatives.
_MINED_THUMBNAIL_COUNT = 1280
# Number of sign crops for which the detector estimates a bounding box before each epoch, so that
# they can be pasted into training images.
_PSEUDO_LABEL_COUNT = 4000
# Most of the detector's false positives in photos without signs that are kept as hard negatives.
# Each holds its photo in memory, so the oldest are dropped.
_MAX_PHOTO_FALSE_ALARMS = 4000
# Number of small sign-free images, those with the highest detection scores, that are kept as hard
# negatives for an epoch.
_HARD_THUMBNAIL_COUNT = 150
# Most synthetic signs that are scored before each epoch, to find those that the detector misses.
_MAX_MINED_DRAWINGS = 1280
# Number of synthetic signs, those with the lowest detection scores, that are oversampled for an
# epoch.
_HARD_DRAWING_COUNT = 120
# Smallest size, in pixels, at which a direction board, a traffic device or a sign of unknown class
# in a street scene is a positive example for the detector. A smaller one is a blur that could be
# anything, so the loss ignores it.
_MIN_INDISTINCT_SIGN_SIZE = 24
# Probability that a training patch for the detector's second stage (the refiner) imitates an upload
# that is cropped tightly to its sign, by repeating the edge pixels round the sign.
_TIGHT_CROP_PROBABILITY = 0.15
# Probability that a training patch for the detector's second stage (the refiner) imitates a sign
# that touches, or is cut off by, the edge of a larger picture.
_PICTURE_EDGE_PROBABILITY = 0.07
# Probability that stickers, graffiti, leaves or the like are painted over a sign in the detector's
# training images, as augmentation.
_OCCLUSION_PROBABILITY = 0.25
# Size, in pixels, that a sign in the detector's training images must exceed for augmentation to
# paint stickers or leaves over it. A smaller sign would be hidden.
_MIN_OCCLUDED_SIGN_SIZE = 20
# Probability that augmentation rotates a whole training image for the detector, as by a phone that
# is not held level.
_ROLL_PROBABILITY = 0.25
# Largest angle, in degrees either way, by which augmentation rotates a training image for the
# detector. The distribution is triangular, so small angles are the most frequent.
_MAX_ROLL_DEGREES = 35
# Probability that augmentation dims a whole training image for the detector and gives it the colour
# cast of a street lamp.
_LAMPLIGHT_PROBABILITY = 0.06
# Probability that augmentation makes a training image for the detector very dark.
_UNDEREXPOSURE_PROBABILITY = 0.09
# Probability that augmentation brightens a training image for the detector until white faces clip.
_OVEREXPOSURE_PROBABILITY = 0.06
# Largest factor by which a sign is upsampled in the detector's 64-pixel training patches. It is a
# little above 2, the most that inference upsamples a small sign for the second stage (the refiner).
_MAX_PATCH_ENLARGEMENT = 2.2
# Largest factor by which a real sign is upsampled in the 96-pixel training images of the proposal
# network, the detector's first stage, which scans whole pictures.
_MAX_SEARCH_ENLARGEMENT = 1.3
# A training image shows a region of at most this many times its photo's size. The rest is filled
# with repeated edge pixels, and much of that would become a cue for a sign.
_MAX_PART_OF_SMALL_PHOTO = 1.5
# When sign crops are chosen to be pasted into the detector's training images, a crop of a class
# with n photos has the sampling weight n ** -0.5, so that rare classes are seen more often.
_CLASS_BALANCE_EXPONENT = 0.5


def wanted_boxes(scene: Scene, minor_signs: bool) -> list[Box]:
    """Return the bounding boxes in a scene that the locator should detect.

    Boards, devices and supplementary plates are included only if `minor_signs` is true. Traffic
    lights and sign backs never are.
    """
    others = [(box, kind) for box, kind in scene.others if kind not in NON_SIGN_KINDS]
    return [box for box, _ in scene.signs] + [
        box for box, kind in others if minor_signs or not is_minor(kind)
    ]


class LocatorExamples:
    """The source of the locator's training batches, with hard-example mining."""

    def __init__(self, data: TrainingData, stock: Stock, mining_share: float) -> None:
        """Decode the scenes. `mining_share` (0 to 1) scales the number of pictures to mine."""
        self._mining_share = mining_share
        self._data, self._minor_signs, self._known = data, data.has_minor_signs, stock.known
        streets = [Street(scene) for scene in data.scenes]
        self._backgrounds = Backgrounds(streets, data.negatives)
        self._drawn = DrawnFrames(stock, self._minor_signs, [each.label for each in data.photos])
        self._speed_limits = data.labels_of_kind(Kind.SPEED_LIMIT)
        self._empty_scenes = data.empty_scenes
        self._real_signs = [
            (each, box) for each in streets for box in self._trainable_boxes_in(each)
        ]
        self._signs_abroad = [
            (street, box) for street in map(Street, data.abroad) for box in sorted(street.signs)
        ]
        self._real_decoys = [
            (street, box)
            for street in streets
            for box, _ in street.scene.others
            if box not in self._wanted_in(street)
        ]
        counts = Counter(photo.label for photo in data.photos)
        weights = (counts[photo.label] ** -_CLASS_BALANCE_EXPONENT for photo in data.photos)
        self._cumulative_weights = list(accumulate(weights))
        self._crops: list[BoxedCrop] = []
        self._street_alarms: list[mining.FalseAlarm] = []
        self._photo_alarms: list[mining.FalseAlarm] = []
        self._hard_negatives: list[Pixels] = []

    def mine(self, locator: Locator, find: mining.Finder, network: Session, rng: Rng) -> None:
        """Collect hard negatives and missed drawings, and estimate boxes for a new set of crops.

        Args:
            locator: The whole detector, with its current weights.
            find: The search whose false positives are collected.
            network: The one network of the detector that is being trained.
            rng: The source of the random choices.
        """
        for street in rng.sample_up_to(self._backgrounds.streets, self._scaled(_MAX_MINED_STREETS)):
            self._street_alarms += mining.false_alarms_in_street(street, locator, find)
        for scene in rng.sample_up_to(self._empty_scenes, self._scaled(_MAX_MINED_PHOTOS)):
            self._photo_alarms += mining.false_alarms_in_photo(scene, locator, find, rng)
        del self._photo_alarms[:-_MAX_PHOTO_FALSE_ALARMS]
        count, kept = self._scaled(_MINED_THUMBNAIL_COUNT), self._scaled(_HARD_THUMBNAIL_COUNT)
        pictures = [self._no_sign(rng, FILLED.side) for _ in range(count)]
        order = mining.lowest_scores_first(network, pictures)
        self._hard_negatives = [pictures[index] for index in order[-kept:]]
        if tried := rng.sample_up_to(self._drawn.main_signs, self._scaled(_MAX_MINED_DRAWINGS)):
            order = mining.lowest_scores_first(
                network, [self._on_background(each, rng) for each in tried]
            )
            self._drawn.overlooked = [
                tried[index] for index in order[: self._scaled(_HARD_DRAWING_COUNT)]
            ]
        if self._data.photos:
            self._pseudo_label_crops(locator, rng)

    def batch(self, kinds: Sequence[Sequence[Framing]], rng: Rng) -> tuple[Floats, Floats]:
        """Return a batch of images and their per-cell targets.

        One of `kinds` is chosen for the whole batch, and one of its framings for each image. The
        images have the shape (batch, side, side, 3), with levels from 0 to 255.
        """
        kind = rng.choice(kinds)
        framings = rng.choices(kind, k=batch_size(kind[0].side))
        frames = [self.frame(framing, rng) for framing in framings]
        wanted = [targets(f.signs, f.unchecked, len(f.pixels), f.on_board) for f in frames]
        return np.array([each.pixels for each in frames], np.float32), np.array(wanted)

    def frame(self, framing: Framing, rng: Rng) -> Frame:
        """Make one augmented training image with its boxes, from a source chosen by weight."""
        # Each row holds a function that makes an image, its weight, and the data that it needs.
        kinds: list[tuple[Callable[[Framing, Rng], Frame], float, object]] = [
            (partial(self._real_patch, self._real_signs), 0.22, self._real_signs),
            (self._patch_abroad, 0.11, self._signs_abroad),
            (partial(self._real_patch, self._real_decoys), 0.04, self._real_decoys),
            (partial(self._real_patch, self._street_alarms), 0.07, self._street_alarms),
            (partial(self._real_patch, self._photo_alarms), 0.24, self._photo_alarms),
            (self._hard_negative, 0.04, self._hard_negatives),
            (lambda framing, rng: Frame(self._no_sign(rng, framing.side)), 0.04, True),
            (self._whole_picture, 0.05, framing.is_centred and self._backgrounds.streets),
            (self._with_crop, 0.3 if self._minor_signs else 0.16, self._crops),
            (self._with_drawings, 0.33, self._drawn),
        ]
        weights = [share if source else 0 for _, share, source in kinds]
        frame = rng.choices(kinds, weights)[0][0](framing, rng)
        frame = _as_a_phone_sees(frame, rng)
        if framing.is_patch and rng.chance(_TIGHT_CROP_PROBABILITY):
            frame = frame.cut_to(_central_box(frame).grown(rng.uniform(0.95, 1.3)))
        elif framing.is_patch and rng.chance(_PICTURE_EDGE_PROBABILITY):
            frame = frame.cut_to(_picture_ending_at(_central_box(frame), rng))
        if rng.chance(0.17):
            frame.pixels = grayscale(frame.pixels)
        return frame.mirrored() if rng.chance(0.5) else frame

    def _scaled(self, count: int) -> int:
        """Scale down a number of pictures for hard-example mining to suit a short training run."""
        return math.ceil(count * self._mining_share)

    def _pseudo_label_crops(self, locator: Locator, rng: Rng) -> None:
        """Sample sign crops, and let the locator estimate the bounding box that each one lacks."""
        photos = rng.choices(
            self._data.photos,
            cum_weights=self._cumulative_weights,
            k=self._scaled(_PSEUDO_LABEL_COUNT),
        )
        self._crops = [*filter(None, map(self._corrected, with_estimated_boxes(photos, locator)))]
        self._drawn.discs = [crop for crop in self._crops if crop.label in self._speed_limits]

    def _corrected(self, crop: BoxedCrop) -> BoxedCrop | None:
        """Correct a crop's estimated box with its class's drawing, or return None to drop it.

        The locator may have boxed only the disc of a zone sign, or the whole panel of a bus stop.
        """
        if crop.label not in self._known:
            return crop
        design = self._known[crop.label][0]
        if design.meaning and design.meaning.is_zone:
            return crop._replace(sign=outline_of_zone(crop.pixels, crop.sign, design))
        if is_bus_stop(design):
            sign = find_design(crop.pixels, design)
            return sign and crop._replace(sign=sign, is_alone=True)
        # The locator tends to box only one arm of a cross, so crops of such open shapes are
        # dropped.
        return None if design.is_open else crop

    def _on_background(self, sprite: Sprite, rng: Rng) -> Pixels:
        """Paste one drawn sign onto a random background, framed about as tightly as a crop."""
        canvas = self._backgrounds.any(rng, FILLED.side)
        sprite.paste(canvas, FILLED.place(sprite.aspect**0.5, rng), rng, steepness=0.2)
        return canvas

    def _wanted_in(self, street: Street) -> list[Box]:
        """Return the boxes in a street scene that this locator should detect."""
        return wanted_boxes(street.scene, self._minor_signs)

    def _trainable_boxes_in(self, street: Street) -> list[Box]:
        """Return a scene's boxes to detect, except tiny boards, devices and unknown signs.

        Those objects are mere blurs, and training on them would teach the network to fire on any
        blur.
        """
        blurs = [
            box
            for box, kind in street.scene.others
            if box.size < _MIN_INDISTINCT_SIGN_SIZE
            and (kind == "sign" or (is_minor(kind) and not _is_plate(kind)))
        ]
        return [box for box in self._wanted_in(street) if box not in blurs]

    def _real_patch(self, objects: list[tuple[Street, Box]], framing: Framing, rng: Rng) -> Frame:
        """Cut a training image round a random one of `objects`, at a random scale and offset.

        Each object is a real picture and a box in it, which may be a sign or a hard negative.
        """
        street, subject = rng.choice(objects)
        part = _part_round(subject, framing, rng)
        trainable = self._trainable_boxes_in(street)
        blurs = [box for box in self._wanted_in(street) if box not in trainable]
        return _frame_of(street, part, framing.side, trainable, blurs)

    def _patch_abroad(self, framing: Framing, rng: Rng) -> Frame:
        """Cut a training image round a sign in a photo from outside Germany.

        Those photos are only partly labelled, so the loss ignores everything but the boxed signs.
        """
        street, subject = rng.choice(self._signs_abroad)
        part = _part_round(subject, framing, rng, _MAX_PART_OF_SMALL_PHOTO * street.bounds.size)
        return _frame_of(street, part, framing.side, sorted(street.signs), [part])

    def _whole_picture(self, framing: Framing, rng: Rng) -> Frame:
        """Make a negative from a whole street, since inference also scores the whole picture."""
        picture = Picture(rng.choice(self._backgrounds.streets).overview(rng, 2 * framing.side))
        return Frame(Patch.cut(picture, picture.bounds).pixels)

    def _hard_negative(self, framing: Framing, rng: Rng) -> Frame:
        """Return one of the mined sign-free images, resized to the training image's side."""
        return Frame(resize(rng.choice(self._hard_negatives), framing.side, framing.side))

    def _no_sign(self, rng: Rng, side: int) -> Pixels:
        """Return a square without a sign: a street patch, an unrelated photo or a pattern."""
        kind, backgrounds = rng.random(), self._backgrounds
        if kind < 0.25 and backgrounds.streets:
            return backgrounds.street(rng, side)
        if kind < 0.75 and backgrounds.negatives:
            return resize(rng.choice(backgrounds.negatives).pixels, side, side)
        return procedural_image(rng, side)

    def _with_crop(self, framing: Framing, rng: Rng) -> Frame:
        """Paste a real sign's crop onto a random background, labelled with its estimated box."""
        canvas, crop = self._backgrounds.any(rng, framing.side), rng.choice(self._crops)
        span = min(framing.size(rng) / crop.sign.size, 1.6 * framing.side, 2 * len(crop.pixels))
        # Also paste a patch without a sign. Otherwise the network would learn to detect the seam.
        if rng.chance(0.4):
            empty = crop._replace(pixels=self._no_sign(rng, 64))
            empty.paste(canvas, framing.off_centre().random_box(span, span, rng), rng)
        place = framing.random_box(span * _random_squeeze(rng), span, rng)
        sign = crop.paste(canvas, place, rng)
        return Frame(
            _randomly_upsampled(canvas, framing, rng), [sign], [] if crop.is_alone else [place]
        )

    def _with_drawings(self, framing: Framing, rng: Rng) -> Frame:
        """Paint synthetic signs onto a random background."""
        frame = self._drawn.paint(self._backgrounds.any(rng, framing.side), framing, rng)
        frame.pixels = _randomly_upsampled(frame.pixels, framing, rng)
        return frame


def _part_round(subject: Box, framing: Framing, rng: Rng, max_size: float = math.inf) -> Box:
    """Choose a region of up to `max_size` pixels that shows `subject` as `framing` asks."""
    enlargement = _MAX_SEARCH_ENLARGEMENT if framing == SEARCH else _MAX_PATCH_ENLARGEMENT
    scale = framing.size(rng, at_most=subject.size * enlargement) / subject.size
    scale, squeeze = max(scale, framing.side / max_size), _random_squeeze(rng) ** 0.5
    scale_x, scale_y = scale * squeeze, scale / squeeze
    shown = framing.random_box(subject.width * scale_x, subject.height * scale_y, rng)
    corner = subject.x - shown.x / scale_x, subject.y - shown.y / scale_y
    return Box(*corner, framing.side / scale_x, framing.side / scale_y).rounded()


def _frame_of(
    street: Street, part: Box, side: int, signs: list[Box], unchecked: list[Box]
) -> Frame:
    """Resample a part of a photo to `side` pixels, and move the photo's boxes along with it."""

    def placed(box: Box) -> Box:
        return box.moved(-part.x, -part.y).scaled(side / part.width, side / part.height)

    return Frame(street.patch(part, side), [*map(placed, signs)], [*map(placed, unchecked)])


def _as_a_phone_sees(frame: Frame, rng: Rng) -> Frame:
    """Augment a training image at random with occluders, camera roll, bad light and lens flaws."""
    # An image without signs gets occluders too, or the network would take them for a sign's cue.
    for sign in frame.signs or [_central_box(frame)]:
        if sign.size > _MIN_OCCLUDED_SIGN_SIZE and rng.chance(_OCCLUSION_PROBABILITY):
            add_occlusion(frame.pixels, sign, rng)
    if rng.chance(_ROLL_PROBABILITY):
        frame = frame.rolled(rng.triangular(-_MAX_ROLL_DEGREES, _MAX_ROLL_DEGREES))
    if rng.chance(_LAMPLIGHT_PROBABILITY):
        frame.pixels = lamplit(frame.pixels, rng)
    elif rng.chance(_UNDEREXPOSURE_PROBABILITY):
        frame.pixels = underexposed(frame.pixels, rng)
    elif rng.chance(_OVEREXPOSURE_PROBABILITY):
        frame.pixels = overexposed(frame.pixels, rng)
    frame.pixels = photograph(frame.pixels, rng, harshness=0.4)
    return frame


def _central_box(frame: Frame) -> Box:
    """Return the box of the sign at the image's centre, or a central box if there is none."""
    middle = Box(0, 0, len(frame.pixels), len(frame.pixels)).grown(0.5)
    return next((each for each in frame.signs if each.iou(middle) > 0.25), middle)


def _picture_ending_at(sign: Box, rng: Rng) -> Box:
    """Return the bounds of a far larger picture, with one edge through `sign` or just past it."""
    (x, y), kept = rng.choice(((1, 0), (1, 0), (-1, 0), (-1, 0), (0, 1))), rng.uniform(0.52, 1.1)
    # The picture starts centred on the sign, with 10 sign sizes to spare on each side. Moving it by
    # 11 would leave none of the sign inside, so moving it by 11 - kept leaves the fraction `kept`.
    picture = sign.grown(21)
    return picture.moved(x * (11 - kept) * sign.width, y * (11 - kept) * sign.height)


def _random_squeeze(rng: Rng) -> float:
    """Choose a factor on a sign's width that imitates a view from the side. It is usually 1."""
    return rng.log_uniform(0.5, 1.1) if rng.chance(0.25) else 1


def _is_plate(kind: str) -> bool:
    """Whether a scene's label (a category or a German sign code) denotes a supplementary plate."""
    return kind == PLATE or any(each.is_plate for each in meanings_under(kind))


def _randomly_upsampled(pixels: Pixels, framing: Framing, rng: Rng) -> Pixels:
    """Sometimes shrink a second-stage training patch and enlarge it, as for a tiny sign."""
    if not (framing.is_patch and rng.chance(0.4)):
        return pixels
    small = at_low_resolution(
        pixels, round(framing.side / rng.uniform(1.2, _MAX_PATCH_ENLARGEMENT)), rng
    )
    return resize(small, framing.side, framing.side)
