"""Made-up frames for the locator: drawn signs on poles, with plates, among look-alikes."""

import math
from itertools import product

import numpy as np

from signsight.catalogue import GERMANY
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.locator.crops import BoxedCrop
from signsight_train.locator.frames import SEARCH, Frame, Framing
from signsight_train.synthesis import panels, sprites, wear
from signsight_train.synthesis.camera import backlight
from signsight_train.synthesis.decoys import traffic_light
from signsight_train.synthesis.designs.paint import on_yellow
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock

_ZONE_SHARE = 0.14  # Of the drawn signs. It has to outweigh all the discs that are signs.
_OVERLOOKED_SHARE, _BUS_STOP_SHARE, _OPEN_SHAPE_SHARE = 0.15, 0.05, 0.09
_COMMON_SHARE = 0.2  # These are drawn as often as they are photographed.
_BACKLIT_SHARE, _ON_BEAM_SHARE, _WALL_SHARE = 0.22, 0.15, 0.006
_DECOY_SHARE, _ON_BOARD_SHARE, _WITH_LIGHT_SHARE = 0.2, 0.04, 0.07


class DrawnFrames:
    def __init__(self, stock: Stock, minor_signs: bool, photo_labels: list[int]) -> None:
        self._minor_signs, self._decoys = minor_signs, stock.decoys
        known = [sprite for each in stock.known.values() for sprite in each]
        every = known + stock.other
        signs = ([each for each in kind if not each.is_plate] for kind in (known, stock.other))
        self._signs = [kind for kind in signs if kind]
        designs = (stock.known[label] for label in photo_labels if label in stock.known)
        self._common = [each for each in designs if not each[0].is_minor]
        self._plates = [each for each in every if each.is_plate]
        self._zones = [each for each in every if each.meaning and each.meaning.is_zone]
        self._bus_stops = [each for each in every if panels.is_bus_stop(each)]
        open_shapes = [each for each in known if each.is_open and not each.is_minor]
        at_home = [each for each in open_shapes if each.drawing and each.drawing.country == GERMANY]
        self._open_shapes = [each for each in (open_shapes, at_home) if each]
        self.main_signs = [each for each in known if not each.is_minor]
        self.overlooked: list[Sprite] = []  # Those that the network now scores lowest.
        self.discs: list[BoxedCrop] = []  # Photographed speed limits, to print on zone signs.

    def __bool__(self) -> bool:
        return bool(self._signs)

    def paint(self, canvas: Pixels, framing: Framing, rng: Rng) -> Frame:
        frame = Frame(canvas)
        if self.main_signs and rng.chance(_ON_BOARD_SHARE):
            sprite = rng.choice(self.main_signs)
            box = framing.place(math.sqrt(sprite.aspect), rng)
            panels.paint_direction_board(canvas, box, rng)
            sprite.paste(canvas, box, rng, steepness=0.1)
            return frame
        if self.main_signs and framing == SEARCH and rng.chance(_WALL_SHARE):
            return self._wall(canvas, rng)
        light = backlight(canvas, rng) if rng.chance(_BACKLIT_SHARE) else None
        placed: list[tuple[Sprite, Box]] = []
        for number in range(framing.pole_count(rng)):
            pole = self._pole(rng)
            boxes = _stacked(pole, framing if number == 0 else framing.off_centre(), rng)
            if any(_overlap(box, other) for box in boxes for _, other in placed):
                continue
            self._mount(canvas, pole[0], boxes[0], rng)
            placed += zip(pole, boxes, strict=True)
        for sprite, box in placed:
            steepness = rng.choice((0.1, 0.3) if sprite.is_plate else (0.2, 0.5, 1.3))
            sprite.dimmed(light).paste(canvas, box, rng, steepness)
            if box.size > 20 and rng.chance(0.2):
                wear.wear(canvas, box, rng)
            if not sprite.is_decoy and (self._minor_signs or not sprite.is_minor):
                frame.signs.append(box)
        return frame

    def _wall(self, canvas: Pixels, rng: Rng) -> Frame:
        """Rows of small signs, as on a poster. From afar they would pass for a texture."""
        size, shown = rng.log_uniform(7.5, 18), rng.choices(self.main_signs, k=rng.choice((1, 9)))
        if rng.chance(0.6):
            canvas[:] = rng.gray(200)
        pitch = size * rng.uniform(1.05, 1.5)
        across, down = (np.arange(rng.uniform(0, pitch), side, pitch) for side in canvas.shape[:2])
        boxes = [Box.around(x, y, size, size) for x, y in product(across.tolist(), down.tolist())]
        for box in boxes:
            rng.choice(shown).paste(canvas, box, rng, steepness=0)
        return Frame(canvas, boxes)

    def _pole(self, rng: Rng) -> list[Sprite]:
        """What hangs on one pole, from the top down."""
        if self._decoys and rng.chance(_DECOY_SHARE):
            return [rng.choice(self._decoys)]
        if self._bus_stops and rng.chance(_BUS_STOP_SHARE):
            return [rng.choice(self._bus_stops)]
        signs = [self._sign(rng) for _ in range(rng.choice((1, 1, 1, 1, 2)))]
        count = rng.choice((0, 0, 0, 0, 1, 1, 1, 2, 3)) if self._plates else 0
        pole = signs + rng.choices(self._plates, k=count)
        if rng.chance(_WITH_LIGHT_SHARE):
            pole.insert(rng.choice((0, len(pole))), Sprite.of(traffic_light(rng)).as_decoy())
        return pole

    def _sign(self, rng: Rng) -> Sprite:
        if self.overlooked and rng.chance(_OVERLOOKED_SHARE):
            return rng.choice(self.overlooked)
        if self._open_shapes and rng.chance(_OPEN_SHAPE_SHARE):
            return rng.choice(rng.choice(self._open_shapes))
        if self._zones and rng.chance(_ZONE_SHARE):
            return self._zone(rng)
        is_common = self._common and rng.chance(_COMMON_SHARE)
        sign = rng.choice(rng.choice(self._common if is_common else self._signs))
        return sign._replace(rgba=on_yellow(sign.rgba, rng)) if rng.chance(0.08) else sign

    def _zone(self, rng: Rng) -> Sprite:
        zone = rng.choice(self._zones)
        if not (self.discs and panels.is_speed_zone(zone) and rng.chance(0.7)):
            return zone
        disc = rng.choice(self.discs)
        return panels.with_photographed_disc(zone, disc.pixels, disc.sign)

    def _mount(self, canvas: Pixels, sprite: Sprite, box: Box, rng: Rng) -> None:
        if rng.chance(_ON_BEAM_SHARE):
            panels.paint_beam(canvas, box, rng)
        sprites.mount(canvas, sprite, box, rng)
        if panels.is_bus_stop(sprite) and rng.chance(0.8):
            panels.paint_timetable_panel(canvas, box, rng)
        elif sprite.drawing and not sprite.is_minor and rng.chance(0.04):
            panels.paint_backing_board(canvas, box, rng)


def _stacked(pole: list[Sprite], framing: Framing, rng: Rng) -> list[Box]:
    """A box for each, one below the other. Any of them may be the one that is framed."""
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
    return one.intersection(other).area > 0.05 * min(one.area, other.area)
