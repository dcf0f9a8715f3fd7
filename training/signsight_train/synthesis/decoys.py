"""Things that look like signs and are none. Each function gives an RGBA picture."""

import cv2
import numpy as np

from signsight.arrays import Pixels, as_pixels
from signsight.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Color, Rng

_LAMPS = ((255, 50, 40), (255, 175, 30), (40, 235, 170))
_SIDE = 96


def traffic_light(rng: Rng) -> Pixels:
    """A housing with one to three lamps, of which most are dark."""
    count, pitch = rng.choice((1, 1, 2, 3, 3, 3)), 40
    rim = rng.choice((0, 0, rng.randint(4, 14)))
    housing = rng.near(rng.choice((rng.gray(5, 60), rng.gray(5, 130), (30, 60, 45))), 8)
    rgba = np.full((count * pitch + 2 * rim, pitch + 2 * rim, 4), (*housing, 255), np.uint8)
    if rim:  # A backboard with a white edge.
        corner = rgba.shape[1] - 1, rgba.shape[0] - 1
        cv2.rectangle(rgba, (0, 0), corner, (*rng.gray(170), 255), rng.randint(3, 8))
    lit, radius = rng.randrange(count), rng.randint(12, 18)
    for number in range(count):
        centre = rim + pitch // 2, rim + pitch * number + pitch // 2
        cv2.circle(rgba, centre, radius + 2, (*rng.gray(0, 25), 255), 2, cv2.LINE_AA)
        cv2.circle(rgba, centre, radius, (*rng.near(housing, 20), 255), cv2.FILLED, cv2.LINE_AA)
        if number == lit:
            color = rng.near(_LAMPS[number] if count == 3 else rng.choice(_LAMPS), 30)
            _light_lamp(rgba, centre, radius, color, rng)
    return as_pixels(cv2.GaussianBlur(rgba, (5, 5), rng.uniform(0.3, 1.6)))


def sign_back(design: Pixels, rng: Rng) -> Pixels:
    """The bare metal of a sign of this shape, with its pole and clamps."""
    height, width = design.shape[:2]
    metal = rng.near(rng.gray(45, 200), 10)
    back = np.full((height, width, 3), metal, np.uint8)
    if rng.chance(0.4):  # A folded edge.
        outlines, _ = cv2.findContours(design[..., 3].copy(), cv2.RETR_EXTERNAL, 1)
        cv2.drawContours(back, outlines, -1, rng.near(metal, 45), rng.randint(3, 9))
    for row in rng.choice(((), (0.3, 0.7), (0.2, 0.8))):  # In gray, a middle one is a no entry.
        clamp = Box.around(width / 2, height * row, width * rng.uniform(0.3, 0.8), height * 0.05)
        cv2.rectangle(back, clamp.corners()[:2], clamp.corners()[2:], rng.gray(30, 190), cv2.FILLED)
    if rng.chance(0.85):
        x = round(width * rng.gauss(0.5, 0.04))
        cv2.line(back, (x, 0), (x, height), rng.gray(40, 210), rng.randint(7, 15))
    return np.dstack([back, design[..., 3]])


def speed_sticker(rng: Rng) -> Pixels:
    """What a lorry or trailer may drive at: a number in a black ring."""
    rgba = np.zeros((_SIDE, _SIDE, 4), np.uint8)
    centre, ring = (_SIDE // 2,) * 2, rng.randint(2, 8)
    cv2.circle(rgba, centre, _SIDE // 2 - 1, (*rng.gray(215), 255), cv2.FILLED, cv2.LINE_AA)
    radius = _SIDE // 2 - ring // 2 - rng.randint(1, 4)
    cv2.circle(rgba, centre, radius, (*rng.gray(0, 50), 255), ring, cv2.LINE_AA)
    number = rng.choice(("25", "30", "40", "50", "60", "60", "70", "80", "80", "90", "100", "100"))
    width = _SIDE * (rng.uniform(0.5, 0.68) + 0.08 * (len(number) - 2))
    box = Box.around(*centre, width, _SIDE * rng.uniform(0.36, 0.58))
    lettering.stamp(rgba, lettering.sign_text(number, rng), box, rng.gray(0, 40))
    return rgba


def _light_lamp(rgba: Pixels, centre: tuple[int, int], radius: int, color: Color, rng: Rng) -> None:
    if rng.chance(0.25):
        symbol = lettering.sign_text(rng.choice("←↑→"), rng, font="DejaVuSans-Bold")
        return lettering.stamp(rgba, symbol, Box.around(*centre, *(radius * 1.5,) * 2), color)
    cv2.circle(rgba, centre, radius, (*color, 255), cv2.FILLED, cv2.LINE_AA)
    if rng.chance(0.6):  # The camera burns out its middle, which leaves a coloured ring.
        core = round(radius * rng.uniform(0.3, 0.85))
        cv2.circle(rgba, centre, core, (*rng.near((250, 250, 235), 25), 255), -1, cv2.LINE_AA)
