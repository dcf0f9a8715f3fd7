"""Zone signs: a round sign on a white panel. Boxes here are in shares of their picture."""

import cv2
import numpy as np

from signsight.arrays import Pixels, resize
from signsight.box import Box
from signsight_train.synthesis.sprites import Sprite

_DISC = Box(0.175, 0.06, 0.65, 0.65)  # In shares of the panel.
_COMPARED_SIDE = 20


def with_photographed_disc(panel: Sprite, photo: Pixels, disc: Box) -> Sprite:
    """Or a network would learn that only a drawn disc can be part of a zone sign."""
    rgba = panel.rgba.copy()
    left, top, right, bottom = _DISC.scaled(rgba.shape[1], rgba.shape[0]).corners()
    face = resize(_part(photo, disc), right - left, bottom - top)
    white = np.percentile(face, 85, axis=(0, 1)) + 1
    rows, columns = (np.linspace(-1, 1, side) for side in face.shape[:2])
    inside = np.hypot(rows[:, None], columns) < 1
    rgba[top:bottom, left:right, :3][inside] = (face * (250 / white)).clip(0, 255)[inside]
    return panel._replace(rgba=rgba)


def outline_of_zone(photo: Pixels, found: Box, design: Sprite) -> Box:
    """The box that was found, or the panel round it: whichever looks more like the design."""
    width, height = found.width / _DISC.width, found.height / _DISC.height
    panel = Box(found.x - _DISC.x * width, found.y - _DISC.y * height, width, height)

    def likeness(box: Box) -> float:
        small = (
            resize(each, _COMPARED_SIDE, _COMPARED_SIDE)
            for each in (_part(photo, box), design.rgba[..., :3])
        )
        return float(cv2.matchTemplate(next(small), next(small), cv2.TM_CCOEFF_NORMED).item())

    return max(found, panel, key=likeness)


def _part(pixels: Pixels, shares: Box) -> Pixels:
    box = shares.scaled(pixels.shape[1], pixels.shape[0])
    size = max(round(box.width), 1), max(round(box.height), 1)
    return np.asarray(cv2.getRectSubPix(pixels, size, box.moved(-0.5, -0.5).centre), np.uint8)
