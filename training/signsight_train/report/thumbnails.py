"""Small pictures for a report, as data URLs."""

import base64

import cv2

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Case

_SIDE = 128
_SURROUNDINGS = 3  # Times a box's longer side.
_ORANGE = (255, 140, 0)


def thumbnail(case: Case, side: int = _SIDE) -> str:
    return _whole(Picture(case.read()), side)


def with_box(case: Case, box: Box | None) -> str:
    """The box in its surroundings."""
    picture = Picture(case.read())
    if box is None or box == picture.bounds:
        return _whole(picture, _SIDE)
    span = _SURROUNDINGS * max(box.width, box.height)
    part = Box.around(*box.centre, span, span).intersection(picture.bounds)
    scale = _SIDE / max(part.width, part.height)
    _, _, width, height = Box(0, 0, part.width, part.height).scaled(scale, scale).corners()
    pixels = resize(picture.crop(part, _SIDE), width, height)
    left, top, right, bottom = box.moved(-part.x, -part.y).scaled(scale, scale).corners()
    cv2.rectangle(pixels, (left - 1, top - 1), (right, bottom), _ORANGE, 2)
    return _jpeg_url(pixels)


def _whole(picture: Picture, side: int) -> str:
    longest = max(picture.bounds.width, picture.bounds.height)
    return _jpeg_url(picture.resized(min(side / longest, 1)))


def _jpeg_url(rgb: Pixels) -> str:
    options = cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1
    file = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1]
    return "data:image/jpeg;base64," + base64.b64encode(file.tobytes()).decode()
