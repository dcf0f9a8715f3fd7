"""What gets between a sign and the camera. Each function paints onto the picture it is given."""

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Color, Rng


def wear(canvas: Pixels, sign: Box, rng: Rng) -> None:
    kinds = (_stickers, _stickers, _figure, _graffiti, _snow, _dirt, _leaves, _bar, watermark)
    rng.choice(kinds)(canvas, sign, rng)


def watermark(canvas: Pixels, sign: Box, rng: Rng) -> None:
    width, height = sign.width * rng.uniform(0.5, 1.4), sign.height * rng.uniform(0.1, 0.3)
    box = Box.around(*_spot(sign, rng, 0.4), width, height)
    color = rng.gray(200) if rng.chance(0.7) else rng.gray()
    lettering.stamp(canvas, lettering.word(rng), box, color, rng.uniform(0.25, 0.75))


def _stickers(canvas: Pixels, sign: Box, rng: Rng) -> None:
    count = rng.choice((1, 1, 2, 3, 5, 8))
    for _ in range(count):
        width, height = (sign.size * rng.uniform(0.08, 0.34 / count**0.25) for _ in range(2))
        shape = (_spot(sign, rng, 0.36), (width, height), rng.spread(30))
        if rng.chance(0.3):
            cv2.ellipse(canvas, shape, _paint(rng), cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(shape).astype("i4"), _paint(rng), cv2.LINE_AA)
        if rng.chance(0.5):
            print_box = Box.around(*shape[0], width * 0.7, height * 0.7)
            lettering.stamp(canvas, lettering.symbol(rng), print_box, _paint(rng))


def _figure(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Street art. Off-centre on a white face, where a central figure would make another sign."""
    x, y = _spot(sign, rng, 0.3)
    width, height = sign.width * rng.uniform(0.2, 0.42), sign.height * rng.uniform(0.25, 0.5)
    lettering.stamp(canvas, lettering.symbol(rng), Box.around(x, y, width, height), _paint(rng))


def _graffiti(canvas: Pixels, sign: Box, rng: Rng) -> None:
    area = Box.around(*_spot(sign, rng, 0.25), sign.width, sign.height)
    knots = np.array([[_spot(area, rng, 0.27)] for _ in range(rng.randint(3, 8))], np.float32)
    stroke = cv2.resize(knots, (1, 40), interpolation=cv2.INTER_CUBIC).astype("i4")
    thickness = max(round(sign.size * rng.uniform(0.015, 0.045)), 1)
    sprayed = cv2.polylines(canvas.copy(), [stroke], False, _paint(rng), thickness, cv2.LINE_AA)
    opacity = rng.uniform(0.5, 1)
    canvas[:] = cv2.addWeighted(sprayed, opacity, canvas, 1 - opacity, 0)


def _snow(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Drifts that cling to one side, and flakes all over."""
    slope = np.linspace(-1, 1, 32, dtype=np.float32)
    lean = slope[:, None] * rng.spread(1.8) + slope * rng.spread(1.0)
    cover = _blotches(rng, rng.randint(3, 10)) * 0.7 + lean + rng.noise(32, 32)[..., 0] * 0.3
    mask = ((cover - rng.uniform(0.3, 1.1)) * rng.uniform(200, 600)).clip(0, 255).astype("u1")
    snow = rng.gray(min(int(canvas.max()), 235))
    lettering.stamp(canvas, mask, sign.grown(1.08), snow, rng.uniform(0.7, 1))


def _dirt(canvas: Pixels, sign: Box, rng: Rng) -> None:
    mask = (_blotches(rng, rng.randint(4, 24)) * 150).clip(0, 255).astype("u1")
    lettering.stamp(canvas, mask, sign, rng.near(rng.gray(), 25), rng.uniform(0.25, 0.6))


def _leaves(canvas: Pixels, sign: Box, rng: Rng) -> None:
    angle = rng.uniform(0, 2 * np.pi)
    x, y = sign.centre
    x, y = x + np.cos(angle) * sign.width * 0.42, y + np.sin(angle) * sign.height * 0.42
    bush, green = Box.around(x, y, sign.width, sign.height), rng.near((60, 85, 45), 40)
    for _ in range(rng.randint(4, 16)):
        size = sign.size * rng.uniform(0.08, 0.24)
        leaf = (_spot(bush, rng, 0.26), (size, size / 2), rng.uniform(0, 180))
        cv2.ellipse(canvas, leaf, rng.near(green, 25), cv2.FILLED, cv2.LINE_AA)


def _bar(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """A branch or a post across the sign, or something large over its edge."""
    x, y = _spot(sign, rng, 0.45)
    off_centre = np.hypot(x - sign.centre[0], y - sign.centre[1]) / sign.size
    thickness = sign.size * rng.uniform(0.02, 0.05 + 0.3 * off_centre**2)
    angle = np.degrees(np.arctan2(y - sign.centre[1], x - sign.centre[0])) + rng.spread(25)
    corners = cv2.boxPoints(((x, y), (thickness, sign.size * 2), float(angle))).astype("i4")
    cv2.fillConvexPoly(canvas, corners, rng.near(rng.gray(10, 170), 20), cv2.LINE_AA)


def _spot(box: Box, rng: Rng, reach: float) -> tuple[float, float]:
    x, y = box.centre
    return x + rng.spread(reach) * box.width, y + rng.spread(reach) * box.height


def _paint(rng: Rng) -> Color:
    return rng.choice((rng.gray(0, 50), rng.gray(200), rng.color()))


def _blotches(rng: Rng, count: int) -> Floats:
    return rng.smooth_noise(count, 32, 32)[..., 0]
