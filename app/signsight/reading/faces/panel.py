"""Make a `Face` from the crop of a rectangular sign, whether its print is dark or light."""

from collections.abc import Iterator

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels
from signsight.reading.faces.face import Face, with_even_contrast
from signsight.reading.faces.ink import is_dark_on_light
from signsight.reading.faces.outline import SQUARE, find_panel, panel_view
from signsight.reading.ocr.engine import Ocr

# An outline found in a rectangular sign's crop must span this fraction of the bounding box's
# height. A lower one may be only one of two plates in that box.
_MIN_FACE_HEIGHT = 0.7
# A sign whose outline is within this fraction of the crop's width from the crop's left or right
# edge may be cut off there.
_MAX_EDGE_DISTANCE = 0.02
# On a side where the picture may cut a sign off, each text line needs this many letter heights of
# free space. Otherwise the sign is not read, since a digit may be missing.
_MIN_ROOM = 0.15


def find_face(
    ocr: Ocr,
    crop: Pixels,
    fill: float | None,
    gray: Pixels | None = None,
    has_known_end: bool = False,
) -> Face:
    """Rectify a rectangular sign and detect its lines.

    Args:
        ocr: The OCR networks.
        crop: An RGB image with the sign in its middle.
        fill: The fraction of the crop's width and height that the sign's bounding box takes up, or
            None if the sign was not located. If no outline of about that size is found, the box
            stands in for the face, so that no part of the sign is left out.
        gray: The gray version of `crop` to use if the ink is dark. The default is its luminance.
        has_known_end: Whether the text shows by its last word, such as a unit, that it is whole.

    Returns:
        The face. It has no lines if the picture ends within one, since "1500 m" would then look
        like "500 m".
    """
    if gray is None:
        gray = as_pixels(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))
    inverted = as_pixels(255 - cv2.extractChannel(crop, 0))  # Blue and green are darkest in red.
    size = np.array(gray.shape[::-1], np.float32)
    box = np.asarray((1 + (fill or 1) * SQUARE) * size / 2, np.float32)
    min_height = (fill or 0) * len(gray) * _MIN_FACE_HEIGHT

    def candidates() -> Iterator[tuple[Pixels, Floats]]:
        for each in (gray, inverted):
            corners = find_panel(each)
            if corners is not None and np.ptp(corners[:, 1]) >= min_height:
                yield panel_view(each, corners), corners
        yield from ((panel_view(each, box), box) for each in (gray, inverted))

    dark_on_light = (each for each in candidates() if is_dark_on_light(each[0]))
    view, corners = next(dark_on_light, None) or (panel_view(gray, box), box)
    face = Face.of(panel_view(crop, corners), with_even_contrast(view), ocr)
    left, right = corners[[0, 3], 0].mean() / size[0], corners[[1, 2], 0].mean() / size[0]
    for line in face.lines:
        reach = line.width / 2 + _MIN_ROOM * line.height
        is_cut_on_left = left < _MAX_EDGE_DISTANCE and line.x < reach
        is_cut_on_right = right > 1 - _MAX_EDGE_DISTANCE and line.x > view.shape[1] - reach
        if is_cut_on_left or (is_cut_on_right and not has_known_end):
            return face._replace(lines=[])
    return face
