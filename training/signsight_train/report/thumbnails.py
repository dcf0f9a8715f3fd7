"""Make thumbnails of scored pictures for a report.

Each is returned as a JPEG data URL, so that the HTML page needs no other file.
"""

import base64

import cv2

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Case

# Longer side, in pixels, of the thumbnails of scored pictures in the HTML evaluation report.
_THUMBNAIL_SIDE = 128
# The evaluation report's thumbnail of a detection shows its surroundings: a square whose side is
# this many times the bounding box's longer side.
_CONTEXT_FACTOR = 3
# RGB colour (orange) in which bounding boxes are drawn on the evaluation report's thumbnails.
_BOX_COLOUR = (255, 140, 0)
# JPEG quality, from 0 to 100, of the evaluation report's thumbnails. The page embeds many of them,
# so they must be small.
_JPEG_QUALITY = 80


def thumbnail(case: Case, side: int = _THUMBNAIL_SIDE) -> str:
    """Return the whole picture as a JPEG data URL, at most `side` pixels wide and high."""
    return _whole(Picture(case.read()), side)


def with_box(case: Case, box: Box | None) -> str:
    """Return the region around `box`, with the box drawn in, as a JPEG data URL.

    The whole picture is returned unmarked if there is no box, or if the box is the whole picture.
    """
    picture = Picture(case.read())
    if box is None or box == picture.bounds:
        return _whole(picture, _THUMBNAIL_SIDE)
    span = _CONTEXT_FACTOR * max(box.width, box.height)
    part = Box.around(*box.centre, span, span).intersection(picture.bounds)
    scale = _THUMBNAIL_SIDE / max(part.width, part.height)
    _, _, width, height = Box(0, 0, part.width, part.height).scaled(scale, scale).corners()
    pixels = resize(picture.crop(part, _THUMBNAIL_SIDE), width, height)
    left, top, right, bottom = box.moved(-part.x, -part.y).scaled(scale, scale).corners()
    cv2.rectangle(pixels, (left - 1, top - 1), (right, bottom), _BOX_COLOUR, 2)
    return _jpeg_url(pixels)


def _whole(picture: Picture, side: int) -> str:
    """Shrink a picture to at most `side` pixels wide and high, and return it as a JPEG data URL."""
    longest = max(picture.bounds.width, picture.bounds.height)
    return _jpeg_url(picture.resized(min(side / longest, 1)))


def _jpeg_url(rgb: Pixels) -> str:
    options = cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1
    file = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1]
    return "data:image/jpeg;base64," + base64.b64encode(file.tobytes()).decode()
