"""Paint synthetic training images for the locator, with exact bounding boxes.

Drawn signs hang on poles, alone or stacked with supplementary plates. Sign-like objects are
painted without a box, and so serve as negatives. Signs on direction boards are marked as such.
"""

import math
from itertools import product

import numpy as np

from signsight.catalogue import GERMANY
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.locator.crops import BoxedCrop
from signsight_train.locator.frames import SEARCH, Frame, Framing
from signsight_train.synthesis import panels, sprites
from signsight_train.synthesis.camera import backlight, night
from signsight_train.synthesis.decoys import traffic_light
from signsight_train.synthesis.designs.paint import on_yellow
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock

# Probability that a synthetic sign is a zone sign: a panel with a disc on it. It is high because
# the detector must learn to box the panel, although most discs are signs of their own.
_ZONE_PROBABILITY = 0.14
# Probability that a synthetic patch for the refiner (the detector's second stage) is a close-up of
# the disc on a speed-zone sign. Such patches are used only if the training data has no photos of
# zone signs, because with both the refiner can extend a speed limit's box towards its plate.
_ZONE_CLOSE_UP_PROBABILITY = 0.15
# Probability that a sign in a synthetic training image is chosen from the drawings that the
# detector scored lowest in the last round of hard-example mining.
_OVERLOOKED_PROBABILITY = 0.15
# Probability that a pole in the detector's synthetic training images carries a bus-stop sign. The
# detector must learn to box the round sign without the timetable panel behind it.
_BUS_STOP_PROBABILITY = 0.05
# Probability that a synthetic sign is a see-through shape, such as a level crossing's cross, of
# which the detector tends to box only a part.
_OPEN_SHAPE_PROBABILITY = 0.09
# Probability that the class of a sign in the detector's synthetic training images is sampled by its
# frequency among the real photos, which favours the signs that are common on roads.
_PHOTO_FREQUENCY_PROBABILITY = 0.2
# Probability that a synthetic daytime training image for the detector shows dark signs against a
# bright background, as if facing the sun.
_BACKLIT_PROBABILITY = 0.22
# Probability that a synthetic training image for the detector shows its signs at night, in the
# light of street lamps.
_NIGHT_PROBABILITY = 0.14
# Probability that a sign in the detector's synthetic training images is mounted on a larger blank
# board, which its target box excludes.
_BACKING_BOARD_PROBABILITY = 0.08
# Probability that a gantry, a barrier or a thick post is painted behind a sign in the detector's
# synthetic training images, so that it learns to find signs in front of a bar.
_ON_BEAM_PROBABILITY = 0.15
# Probability that a synthetic training image for the detector is a dense grid of dozens of small
# signs, like a poster, which could otherwise pass for a texture.
_SIGN_GRID_PROBABILITY = 0.006
# Probability that a pole in the detector's synthetic training images carries a hard negative (a
# sign-like object such as a lamp) in place of signs.
_DECOY_PROBABILITY = 0.2
# Probability that a synthetic image shows a sign printed on a direction board, which the detector
# must tell from a sign that applies where it stands.
_DIRECTION_BOARD_PROBABILITY = 0.07
# Probability that a pole in the detector's synthetic training images also carries a traffic light,
# as a hard negative above or below its signs.
_TRAFFIC_LIGHT_PROBABILITY = 0.07
# In the detector's synthetic training images, objects on two poles may overlap by at most this
# fraction of the smaller one's area, so that no labelled sign is hidden.
_MAX_POLE_OVERLAP = 0.05


class DrawnFrames:
    """Paints synthetic signs onto backgrounds, to train the locator.

    Attributes:
        main_signs: The sprites of the model's classes, without boards, devices and plates.
        overlooked: The sprites that the detector currently scores lowest. Mining sets this list.
        discs: Photographed speed limits to print on drawn zone signs. Mining sets this list too.
    """

    def __init__(self, stock: Stock, minor_signs: bool, photo_labels: list[int]) -> None:
        """Sort the sprites (RGBA cut-outs of drawn signs) into the groups that are sampled.

        Args:
            stock: The rendered sprites.
            minor_signs: Whether boards, devices and supplementary plates get bounding boxes.
            photo_labels: The label of each real photo, which tells how common each class is.
        """
        self._minor_signs, self._decoys = minor_signs, stock.decoys
        known = [sprite for each in stock.known.values() for sprite in each]
        every = known + stock.other
        signs = ([each for each in kind if not each.is_plate] for kind in (known, stock.other))
        self._signs = [kind for kind in signs if kind]
        designs = (stock.known[label] for label in photo_labels if label in stock.known)
        self._common = [each for each in designs if not each[0].is_minor]
        self._plates = [each for each in every if each.is_plate]
        self._zones = [each for each in every if each.meaning and each.meaning.is_zone]
        has_zone_photos = any(each[0].meaning and each[0].meaning.is_zone for each in self._common)
        self._unseen_zones = [] if has_zone_photos else [*filter(panels.is_speed_zone, every)]
        self._bus_stops = [each for each in every if panels.is_bus_stop(each)]
        open_shapes = [each for each in known if each.is_open and not each.is_minor]
        german = [each for each in open_shapes if each.drawing and each.drawing.country == GERMANY]
        self._open_shapes = [each for each in (open_shapes, german) if each]
        self.main_signs = [each for each in known if not each.is_minor]
        self.overlooked: list[Sprite] = []
        self.discs: list[BoxedCrop] = []

    def __bool__(self) -> bool:
        """Whether there are any drawn signs to paint."""
        return bool(self._signs)

    def paint(self, canvas: Pixels, framing: Framing, rng: Rng) -> Frame:
        """Paint random signs onto `canvas` in place, and return it with the boxes to detect."""
        frame = Frame(canvas)
        if self.main_signs and rng.chance(_DIRECTION_BOARD_PROBABILITY):
            sprite = rng.choice(self.main_signs)
            box = framing.place(math.sqrt(sprite.aspect), rng)
            board = panels.paint_direction_board(canvas, box, rng)
            sprite.paste(canvas, box, rng, steepness=0.1)
            # The board's outline is learned from real boards, so the loss ignores its other cells.
            return Frame(canvas, [box], [board] if self._minor_signs else [], on_board=True)
        if self.main_signs and framing == SEARCH and rng.chance(_SIGN_GRID_PROBABILITY):
            return self._grid_of_signs(canvas, rng)
        if self._unseen_zones and framing.is_patch and rng.chance(_ZONE_CLOSE_UP_PROBABILITY):
            return self._zone_close_up(canvas, framing, rng)
        light = None
        if rng.chance(_NIGHT_PROBABILITY):
            light = night(canvas, rng)
        elif rng.chance(_BACKLIT_PROBABILITY):
            light = backlight(canvas, rng)
        placed: list[tuple[Sprite, Box]] = []
        for number in range(framing.pole_count(rng)):
            pole = self._pole(rng)
            boxes = _stacked_boxes(pole, framing if number == 0 else framing.off_centre(), rng)
            if any(_overlap(box, other) for box in boxes for _, other in placed):
                continue
            self._mount(canvas, pole[0], boxes[0], rng)
            placed += zip(pole, boxes, strict=True)
        for sprite, box in placed:
            steepness = rng.choice((0.1, 0.3) if sprite.is_plate else (0.2, 0.5, 1, 1.6))
            sprite.dimmed(light).paste(canvas, box, rng, steepness)
            if not sprite.is_decoy and (self._minor_signs or not sprite.is_minor):
                frame.signs.append(box)
        return frame

    def _grid_of_signs(self, canvas: Pixels, rng: Rng) -> Frame:
        """Paint rows of small signs, as on a poster, which could otherwise pass for a texture."""
        size, shown = rng.log_uniform(7.5, 18), rng.choices(self.main_signs, k=rng.choice((1, 9)))
        if rng.chance(0.6):
            canvas[:] = rng.gray(200)
        pitch = size * rng.uniform(1.05, 1.5)
        across, down = (np.arange(rng.uniform(0, pitch), side, pitch) for side in canvas.shape[:2])
        boxes = [Box.around(x, y, size, size) for x, y in product(across.tolist(), down.tolist())]
        for box in boxes:
            rng.choice(shown).paste(canvas, box, rng, steepness=0)
        return Frame(canvas, boxes)

    def _zone_close_up(self, canvas: Pixels, framing: Framing, rng: Rng) -> Frame:
        """Paint a close-up of a speed-zone sign's disc, labelled with the whole panel's box.

        The proposal network often finds only the disc. The refiner must then widen that box, or
        the zone is taken for a speed limit.
        """
        zone = self._with_real_disc(rng.choice(self._unseen_zones), rng)
        panel = panels.panel_round(framing.place(rng.uniform(0.8, 1.05), rng))
        sprites.paint_mounting(canvas, zone, panel, rng)
        zone.paste(canvas, panel, rng, steepness=rng.choice((0.2, 0.5, 1)))
        return Frame(canvas, [panel])

    def _pole(self, rng: Rng) -> list[Sprite]:
        """Choose the cut-outs of signs and other objects for one synthetic pole, top first."""
        if self._decoys and rng.chance(_DECOY_PROBABILITY):
            return [rng.choice(self._decoys)]
        if self._bus_stops and rng.chance(_BUS_STOP_PROBABILITY):
            return [rng.choice(self._bus_stops)]
        signs = [self._sign(rng) for _ in range(rng.choice((1, 1, 1, 1, 2)))]
        count = rng.choice((0, 0, 0, 0, 1, 1, 1, 2, 3)) if self._plates else 0
        pole = signs + rng.choices(self._plates, k=count)
        if rng.chance(_TRAFFIC_LIGHT_PROBABILITY):
            pole.insert(rng.choice((0, len(pole))), Sprite.of(traffic_light(rng)).as_decoy())
        return pole

    def _sign(self, rng: Rng) -> Sprite:
        """Choose one drawn sign's cut-out, favouring the kinds that the detector finds hard."""
        if self.overlooked and rng.chance(_OVERLOOKED_PROBABILITY):
            return rng.choice(self.overlooked)
        if self._open_shapes and rng.chance(_OPEN_SHAPE_PROBABILITY):
            return rng.choice(rng.choice(self._open_shapes))
        if self._zones and rng.chance(_ZONE_PROBABILITY):
            return self._with_real_disc(rng.choice(self._zones), rng)
        is_common = self._common and rng.chance(_PHOTO_FREQUENCY_PROBABILITY)
        sign = rng.choice(rng.choice(self._common if is_common else self._signs))
        return sign._replace(rgba=on_yellow(sign.rgba, rng)) if rng.chance(0.08) else sign

    def _with_real_disc(self, zone: Sprite, rng: Rng) -> Sprite:
        """Usually replace a drawn speed zone's disc by a photo. Other zone signs stay as drawn."""
        if not (self.discs and panels.is_speed_zone(zone) and rng.chance(0.7)):
            return zone
        disc = rng.choice(self.discs)
        return panels.with_photographed_disc(zone, disc.pixels, disc.sign)

    def _mount(self, canvas: Pixels, sprite: Sprite, box: Box, rng: Rng) -> None:
        """Paint what may lie behind the sign at `box`: a beam, a pole, a timetable or a board."""
        if rng.chance(_ON_BEAM_PROBABILITY):
            panels.paint_beam(canvas, box, rng)
        sprites.paint_mounting(canvas, sprite, box, rng)
        if panels.is_bus_stop(sprite) and rng.chance(0.8):
            panels.paint_timetable_panel(canvas, box, rng)
        elif sprite.drawing and not sprite.is_minor and rng.chance(_BACKING_BOARD_PROBABILITY):
            panels.paint_backing_board(canvas, box, rng)


def _stacked_boxes(pole: list[Sprite], framing: Framing, rng: Rng) -> list[Box]:
    """Lay out a pole's sprites from top to bottom, and return their boxes in image pixels.

    One random sprite gets the size and position that `framing` chooses, and the others follow it.
    """
    squeeze = rng.log_uniform(0.38, 1.4) if rng.chance(0.3) else 1
    boxes: list[Box] = []
    y = 0.0
    for sprite in pole:
        width = rng.uniform(0.75, 1.3) if boxes else 1
        height = min(width / sprite.aspect, 1.6) if len(pole) > 1 else width / sprite.aspect
        width = height * sprite.aspect * squeeze
        boxes.append(Box(rng.spread(0.04) - width / 2, y, width, height))
        y += height + rng.triangular(-0.03, 0.2, 0.02)
    framed = rng.choice(boxes)
    target = framing.place(math.sqrt(framed.width / framed.height), rng)
    scale = target.width / framed.width
    return [
        box.moved(-framed.x, -framed.y).scaled(scale, scale).moved(target.x, target.y)
        for box in boxes
    ]


def _overlap(one: Box, other: Box) -> bool:
    """Whether two boxes overlap by more than a small fraction of the smaller one."""
    return one.intersection(other).area > _MAX_POLE_OVERLAP * min(one.area, other.area)
