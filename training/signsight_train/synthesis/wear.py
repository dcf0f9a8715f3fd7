"""Occlusion augmentation: stickers, graffiti, snow, dirt, leaves, branches and watermarks.

Each occluder is painted in place onto an RGB canvas, on or near a sign's bounding box.
"""

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Color, Rng


def add_occlusion(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint one random kind of occluder onto `canvas`, over the bounding box `sign`."""
    kinds = (_stickers, _stickers, _street_art, _graffiti, _snow, _dirt, _leaves, _bar, _watermark)
    rng.choice(kinds)(canvas, sign, rng)


def _watermark(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a translucent word across the sign, like a photo agency's watermark."""
    width, height = sign.width * rng.uniform(0.5, 1.4), sign.height * rng.uniform(0.1, 0.3)
    box = Box.around(*_random_point(sign, rng, 0.4), width, height)
    color = rng.gray(200) if rng.chance(0.7) else rng.gray()
    lettering.stamp(canvas, lettering.word(rng), box, color, rng.uniform(0.25, 0.75))


def _stickers(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint one to fourteen round or rectangular stickers onto the sign."""
    count = rng.choice((1, 1, 2, 3, 5, 8, 14))
    for _ in range(count):
        width, height = (sign.size * rng.uniform(0.08, 0.34 / count**0.25) for _ in range(2))
        shape = (_random_point(sign, rng, 0.36), (width, height), rng.spread(30))
        if rng.chance(0.3):
            cv2.ellipse(canvas, shape, _paint_color(rng), cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(
                canvas, cv2.boxPoints(shape).astype("i4"), _paint_color(rng), cv2.LINE_AA
            )
        if rng.chance(0.5):
            print_box = Box.around(*shape[0], width * 0.7, height * 0.7)
            lettering.stamp(canvas, lettering.symbol(rng), print_box, _paint_color(rng))


def _street_art(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a random pictogram at a random place on the sign, as street artists do.

    The position is random, because a pictogram in the centre of a white face makes another sign.
    """
    x, y = _random_point(sign, rng, 0.3)
    width, height = sign.width * rng.uniform(0.2, 0.42), sign.height * rng.uniform(0.25, 0.5)
    lettering.stamp(
        canvas, lettering.symbol(rng), Box.around(x, y, width, height), _paint_color(rng)
    )


def _graffiti(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint one translucent, curved stroke of spray paint across the sign."""
    area = Box.around(*_random_point(sign, rng, 0.25), sign.width, sign.height)
    knots = np.array(
        [[_random_point(area, rng, 0.27)] for _ in range(rng.randint(3, 8))], np.float32
    )
    stroke = cv2.resize(knots, (1, 40), interpolation=cv2.INTER_CUBIC).astype("i4")
    thickness = max(round(sign.size * rng.uniform(0.015, 0.045)), 1)
    sprayed = cv2.polylines(
        canvas.copy(), [stroke], False, _paint_color(rng), thickness, cv2.LINE_AA
    )
    opacity = rng.uniform(0.5, 1)
    canvas[:] = cv2.addWeighted(sprayed, opacity, canvas, 1 - opacity, 0)


def _snow(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint snow onto the sign: a drift that clings to one side, and scattered flakes."""
    slope = np.linspace(-1, 1, 32, dtype=np.float32)
    lean = slope[:, None] * rng.spread(1.8) + slope * rng.spread(1.0)
    cover = _blotches(rng, rng.randint(3, 10)) * 0.7 + lean + rng.noise(32, 32)[..., 0] * 0.3
    mask = ((cover - rng.uniform(0.3, 1.1)) * rng.uniform(200, 600)).clip(0, 255).astype("u1")
    snow = rng.gray(min(int(canvas.max()), 235))
    lettering.stamp(canvas, mask, sign.grown(1.08), snow, rng.uniform(0.7, 1))


def _dirt(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint translucent, grayish blotches onto the sign."""
    mask = (_blotches(rng, rng.randint(4, 24)) * 150).clip(0, 255).astype("u1")
    lettering.stamp(canvas, mask, sign, rng.jittered(rng.gray(), 25), rng.uniform(0.25, 0.6))


def _leaves(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a cluster of green leaves over one edge of the sign."""
    angle = rng.uniform(0, 2 * np.pi)
    x, y = sign.centre
    x, y = x + np.cos(angle) * sign.width * 0.42, y + np.sin(angle) * sign.height * 0.42
    bush, green = Box.around(x, y, sign.width, sign.height), rng.jittered((60, 85, 45), 40)
    for _ in range(rng.randint(4, 16)):
        size = sign.size * rng.uniform(0.08, 0.24)
        leaf = (_random_point(bush, rng, 0.26), (size, size / 2), rng.uniform(0, 180))
        cv2.ellipse(canvas, leaf, rng.jittered(green, 25), cv2.FILLED, cv2.LINE_AA)


def _bar(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a straight bar, such as a branch or a post, across the sign.

    The bar may be thicker the further it lies from the centre, where it hides less of the symbol.
    """
    x, y = _random_point(sign, rng, 0.45)
    off_centre = np.hypot(x - sign.centre[0], y - sign.centre[1]) / sign.size
    thickness = sign.size * rng.uniform(0.02, 0.05 + 0.3 * off_centre**2)
    angle = np.degrees(np.arctan2(y - sign.centre[1], x - sign.centre[0])) + rng.spread(25)
    corners = cv2.boxPoints(((x, y), (thickness, sign.size * 2), float(angle))).astype("i4")
    cv2.fillConvexPoly(canvas, corners, rng.jittered(rng.gray(10, 170), 20), cv2.LINE_AA)


def _random_point(box: Box, rng: Rng, reach: float) -> tuple[float, float]:
    """Choose a point that is offset from the box's centre by up to `reach` times its sides."""
    x, y = box.centre
    return x + rng.spread(reach) * box.width, y + rng.spread(reach) * box.height


def _paint_color(rng: Rng) -> Color:
    """Choose an RGB colour that is nearly black, nearly white or arbitrary, with equal odds."""
    return rng.choice((rng.gray(0, 50), rng.gray(200), rng.color()))


def _blotches(rng: Rng, count: int) -> Floats:
    """Return 32x32 values of smooth noise, with about `count` blotches along each side."""
    return rng.smooth_noise(count, 32, 32)[..., 0]
