"""Training pictures for the locator, and what each output cell should say about them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from signsight.arrays import Floats, Pixels, resize
from signsight.box import Box
from signsight.model.locator import SIGN_SIZES, STRIDE, Locator
from signsight.picture.picture import Picture
from signsight_train.batches import run_in_batches
from signsight_train.synthesis import sprites, wear
from signsight_train.synthesis.backgrounds import Backgrounds, Street, generated
from signsight_train.synthesis.camera import photograph
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Drawn, Sprite

_SMALLEST, _LARGEST = SIGN_SIZES


@dataclass
class LocatorExamples:
    backgrounds: Backgrounds
    drawn: Drawn
    photographed: dict[int, list[Sprite]]

    def __post_init__(self) -> None:
        streets = self.backgrounds.streets
        self._real = [(street, box) for street in streets for box, _ in street.signs]
        self._false_alarms: list[tuple[Street, Box]] = []
        self._look_alikes: list[Pixels] = []
        self._stocks = [
            stock
            for stock in (
                list(self.photographed.values()),
                list(self.drawn.known.values()),
                [self.drawn.other] if self.drawn.other else [],
            )
            if stock
        ]

    def mine(self, network: Callable[[Floats], Floats], epoch: int) -> None:
        """Collect what fools the network now. Random patches hardly ever hold a wheel or a lamp."""
        rng, backgrounds = Rng(f"mine/{epoch}"), self.backgrounds
        self._false_alarms = [
            (street, box)
            for street in rng.sample(backgrounds.streets, min(len(backgrounds.streets), 50))
            for box, score in Locator(network).fine(Picture(street.file.read_bytes()))
            # The surest are mostly real signs that GTSDB leaves unlabelled.
            if score < 0.95 and not any(sign.intersection(box).area for sign, _ in street.signs)
        ]
        pictures = [self._no_sign(rng, 64) for _ in range(2560)]
        scores = run_in_batches(network, np.array(pictures, np.float32))[..., 0].max(axis=(1, 2))
        self._look_alikes = [pictures[index] for index in np.argsort(scores)[-200:]]

    def batch(self, rng: Rng, size: int) -> tuple[Floats, Floats]:
        # The small frames teach signs that fill the picture, as at the coarsest scale.
        side, count = (64, size * 2) if rng.chance(0.4) else (96, size)
        examples = [self.example(rng, side) for _ in range(count)]
        pictures = np.array([pixels for pixels, _ in examples], np.float32)
        return pictures, np.array([targets(boxes, side) for _, boxes in examples])

    def example(self, rng: Rng, side: int) -> tuple[Pixels, list[Box]]:
        kind = rng.random()
        if kind < 0.14 and self._real:
            canvas, boxes = _around(*rng.choice(self._real), rng, side)
        elif kind < 0.26 and len(self._false_alarms) > 20:
            canvas, boxes = _around(*rng.choice(self._false_alarms), rng, side)
        elif kind < 0.31 and self.backgrounds.streets:
            canvas, boxes = self.backgrounds.street(rng, side), []
        elif kind < 0.38 and self._look_alikes:
            canvas, boxes = resize(rng.choice(self._look_alikes), side, side), []
        elif kind < 0.44:
            canvas, boxes = self._no_sign(rng, side), []
        else:
            canvas, boxes = self._composite(rng, side)
        canvas = photograph(canvas, rng, harshness=0.45)
        if rng.chance(0.07):
            canvas = cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        if rng.chance(0.5):
            return cv2.flip(canvas, 1), [box._replace(x=side - box.right) for box in boxes]
        return canvas, boxes

    def _no_sign(self, rng: Rng, side: int) -> Pixels:
        if self.backgrounds.negatives and rng.chance(0.7):
            return resize(rng.choice(self.backgrounds.negatives).pixels, side, side)
        return generated(rng, side)

    def _composite(self, rng: Rng, side: int) -> tuple[Pixels, list[Box]]:
        canvas = self.backgrounds.any(rng, side)
        if rng.chance(0.1):
            x, y, width = rng.uniform(0, side), rng.uniform(0, side), rng.uniform(14, 80)
            sprites.plate(canvas, Box.around(x, y, width, width * rng.uniform(0.3, 0.8)), rng)
        placed: list[tuple[Sprite, Box]] = []
        for _ in range(rng.choice((1, 1, 2) if side == 64 else (1, 2, 3, 5))):
            sprite = rng.choice(rng.choice(rng.choice(self._stocks)))
            box = _place(sprite, rng, side, placed[-1][1] if placed else None)
            if all(
                box.intersection(other).area < 0.05 * min(box.area, other.area)
                for _, other in placed
            ):
                placed.append((sprite, box))
                sprites.mount(canvas, box, rng)
        for sprite, box in placed:
            sprite.paste(canvas, box, rng, steepness=rng.choice((0.2, 0.5, 1.3)))
            if box.size > 20 and rng.chance(0.3):
                wear.wear(canvas, box, rng)
        return canvas, [box for _, box in placed]


def targets(boxes: list[Box], side: int) -> Floats:
    """Per cell: is a sign's centre near (1, 0, or -1 for either), and its offset and log size."""
    cells = np.zeros((side // STRIDE, side // STRIDE, 5), np.float32)
    centres = np.arange(side // STRIDE) + 0.5
    frame = Box(0, 0, side, side)
    for box in boxes:
        visible = box.share_inside(frame)
        if visible < 0.25 or not 0.7 * _SMALLEST < box.size < 1.4 * _LARGEST:
            continue  # Another scale's job. Here the network could only guess at the outline.
        in_cells = box.scaled(1 / STRIDE, 1 / STRIDE)
        across, down = np.meshgrid(in_cells.centre[0] - centres, in_cells.centre[1] - centres)
        distance = np.maximum(
            abs(across) / max(0.16 * in_cells.width, 0.6),
            abs(down) / max(0.16 * in_cells.height, 0.6),
        )
        cells[(distance <= 1.9) & (cells[..., 0] == 0), 0] = -1
        if visible > 0.65 and 0.9 * _SMALLEST <= box.size <= 1.1 * _LARGEST:
            near = distance <= 1
            cells[near] = 1, 0, 0, math.log(in_cells.width), math.log(in_cells.height)
            cells[near, 1], cells[near, 2] = across[near], down[near]
    return cells


def _around(street: Street, thing: Box, rng: Rng, side: int) -> tuple[Pixels, list[Box]]:
    """A patch that holds `thing`, at any size that the network answers for, and its signs."""
    size = rng.log_uniform(_SMALLEST, min(_LARGEST, side, max(thing.size * 1.6, _SMALLEST)))
    span = round(side * thing.size / size)
    x = round(thing.x - rng.random() * (span - thing.width))
    y = round(thing.y - rng.random() * (span - thing.height))
    boxes = [
        Box(box.x - x, box.y - y, box.width, box.height).scaled(side / span, side / span)
        for box, _ in street.signs
    ]
    return street.patch(Box(x, y, span, span), side), boxes


def _place(sprite: Sprite, rng: Rng, side: int, neighbour: Box | None) -> Box:
    aspect = sprite.aspect * (rng.log_uniform(0.5, 1.7) if rng.chance(0.3) else 1)
    if neighbour and rng.chance(0.4):  # Signs often share a pole.
        width = neighbour.width * rng.uniform(0.75, 1.15)
        y = neighbour.bottom + width / aspect * rng.uniform(0.48, 0.6)
        return Box.around(neighbour.centre[0], y, width, width / aspect)
    size = rng.uniform(28, 68) if side == 64 else rng.log_uniform(_SMALLEST, _LARGEST * 1.05)
    if side > 64 and rng.chance(0.1):
        size = rng.choice((rng.uniform(1.4, 3) * _LARGEST, rng.uniform(0.4, 0.7) * _SMALLEST))
    width, height = size * math.sqrt(aspect), size / math.sqrt(aspect)
    x, y = (
        side / 2 + rng.spread(abs(side - extent) / 2 + 0.1 * extent) for extent in (width, height)
    )
    return Box.around(x, y, width, height)
