"""What gets between a sign and the camera. Each function paints onto the picture it is given."""

import cv2
import numpy as np

from app.recognition.box import Box
from app.recognition.preprocess import Pixels, resize
from training.synthesis import lettering
from training.synthesis.dice import Color, Dice


def wear(canvas: Pixels, sign: Box, dice: Dice) -> None:
    kinds = (_stickers, _stickers, _figure, _graffiti, _snow, _dirt, _leaves, _bar, watermark)
    dice.choice(kinds)(canvas, sign, dice)


def watermark(canvas: Pixels, sign: Box, dice: Dice) -> None:
    width, height = sign.width * dice.uniform(0.5, 1.4), sign.height * dice.uniform(0.1, 0.3)
    box = Box.around(*_spot(sign, dice, 0.4), width, height)
    color = dice.gray(200) if dice.chance(0.7) else dice.gray()
    lettering.stamp(canvas, lettering.word(dice), box, color, dice.uniform(0.25, 0.75))


def _stickers(canvas: Pixels, sign: Box, dice: Dice) -> None:
    count = dice.choice((1, 1, 2, 3, 5, 8))
    for _ in range(count):
        width, height = (sign.size * dice.uniform(0.08, 0.34 / count**0.25) for _ in range(2))
        shape = (_spot(sign, dice, 0.36), (width, height), dice.spread(30))
        if dice.chance(0.3):
            cv2.ellipse(canvas, shape, _paint(dice), cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(shape).astype("i4"), _paint(dice), cv2.LINE_AA)
        if dice.chance(0.5):
            print_box = Box.around(*shape[0], width * 0.7, height * 0.7)
            lettering.stamp(canvas, lettering.symbol(dice), print_box, _paint(dice))


def _figure(canvas: Pixels, sign: Box, dice: Dice) -> None:
    """Street art. Off-centre on a white face, where a central figure would make another sign."""
    x, y = _spot(sign, dice, 0.3)
    width, height = sign.width * dice.uniform(0.2, 0.42), sign.height * dice.uniform(0.25, 0.5)
    lettering.stamp(canvas, lettering.symbol(dice), Box.around(x, y, width, height), _paint(dice))


def _graffiti(canvas: Pixels, sign: Box, dice: Dice) -> None:
    area = Box.around(*_spot(sign, dice, 0.25), sign.width, sign.height)
    knots = np.array([[_spot(area, dice, 0.27)] for _ in range(dice.randint(3, 8))], np.float32)
    stroke = cv2.resize(knots, (1, 40), interpolation=cv2.INTER_CUBIC).astype("i4")
    thickness = max(round(sign.size * dice.uniform(0.015, 0.045)), 1)
    sprayed = cv2.polylines(canvas.copy(), [stroke], False, _paint(dice), thickness, cv2.LINE_AA)
    opacity = dice.uniform(0.5, 1)
    canvas[:] = cv2.addWeighted(sprayed, opacity, canvas, 1 - opacity, 0)


def _snow(canvas: Pixels, sign: Box, dice: Dice) -> None:
    """Drifts that cling to one side, and flakes all over."""
    slope = np.linspace(-1, 1, 32, dtype=np.float32)
    lean = slope[:, None] * dice.spread(1.8) + slope * dice.spread(1.0)
    cover = _blotches(dice, dice.randint(3, 10)) * 0.7 + lean + dice.noise(32, 32)[..., 0] * 0.3
    mask = ((cover - dice.uniform(0.3, 1.1)) * dice.uniform(200, 600)).clip(0, 255).astype("u1")
    snow = dice.gray(min(int(canvas.max()), 235))
    lettering.stamp(canvas, mask, sign.grown(1.08), snow, dice.uniform(0.7, 1))


def _dirt(canvas: Pixels, sign: Box, dice: Dice) -> None:
    mask = (_blotches(dice, dice.randint(4, 24)) * 150).clip(0, 255).astype("u1")
    lettering.stamp(canvas, mask, sign, dice.near(dice.gray(), 25), dice.uniform(0.25, 0.6))


def _leaves(canvas: Pixels, sign: Box, dice: Dice) -> None:
    angle = dice.uniform(0, 2 * np.pi)
    x, y = sign.centre
    x, y = x + np.cos(angle) * sign.width * 0.42, y + np.sin(angle) * sign.height * 0.42
    bush, green = Box.around(x, y, sign.width, sign.height), dice.near((60, 85, 45), 40)
    for _ in range(dice.randint(4, 16)):
        size = sign.size * dice.uniform(0.08, 0.24)
        leaf = (_spot(bush, dice, 0.26), (size, size / 2), dice.uniform(0, 180))
        cv2.ellipse(canvas, leaf, dice.near(green, 25), cv2.FILLED, cv2.LINE_AA)


def _bar(canvas: Pixels, sign: Box, dice: Dice) -> None:
    """A branch or a post across the sign, or something large over its edge."""
    x, y = _spot(sign, dice, 0.45)
    off_centre = np.hypot(x - sign.centre[0], y - sign.centre[1]) / sign.size
    thickness = sign.size * dice.uniform(0.02, 0.05 + 0.3 * off_centre**2)
    angle = np.degrees(np.arctan2(y - sign.centre[1], x - sign.centre[0])) + dice.spread(25)
    corners = cv2.boxPoints(((x, y), (thickness, sign.size * 2), float(angle))).astype("i4")
    cv2.fillConvexPoly(canvas, corners, dice.near(dice.gray(10, 170), 20), cv2.LINE_AA)


def _spot(box: Box, dice: Dice, reach: float) -> tuple[float, float]:
    x, y = box.centre
    return x + dice.spread(reach) * box.width, y + dice.spread(reach) * box.height


def _paint(dice: Dice) -> Color:
    return dice.choice((dice.gray(0, 50), dice.gray(200), dice.color()))


def _blotches(dice: Dice, count: int) -> Pixels:
    return resize(dice.noise(count, count)[..., 0].copy(), 32, 32)
