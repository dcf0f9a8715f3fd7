"""Handle signs that are printed on a larger panel: bus stops, zone signs and direction boards.

The `paint_` functions draw such a panel in place, behind a bounding box that is given in pixels.
The other functions combine photos with drawings, or find the sign in a photo of its panel by
template matching. Their boxes are in fractions of the photo's width and height.
"""

import math

import cv2
import numpy as np

from signsight.catalogue import GERMANY, Kind
from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite, fill

# (Background, text) RGB colours of the direction boards in the detector's synthetic training
# images. They are yellow, blue, green and white.
_BOARD_COLORS = (
    ((235, 185, 30), (20, 20, 20)),
    ((25, 80, 165), (235, 235, 235)),
    ((20, 115, 75), (235, 235, 235)),
    ((230, 230, 230), (20, 20, 20)),
)
# Ranges of the horizontal and the vertical distance from a sign that is printed on a synthetic
# direction board to each edge of that board, in multiples of the sign's size.
_BOARD_REACH_RANGES = (1.6, 4.5), (0.8, 3.5)
# Ranges of the horizontal and the vertical distance from a sign that is printed on a synthetic
# direction board to each random word on that board, in multiples of the sign's size.
_WORD_OFFSET_RANGES = (1.45, 1.9), (0.6, 1.8)
# The box (x, y, width, height) of the round sign that is printed on a German zone sign, such as "30
# Zone", in fractions of the panel's sides. It converts between the disc's box and the panel's.
_ZONE_DISC_BOX = Box(0.175, 0.06, 0.65, 0.65)
# Side, in pixels, to which a photo and a zone sign's drawing are shrunk before they are correlated,
# to tell whether a detected box covers the whole panel or only the disc on it.
_ZONE_THUMBNAIL_SIDE = 20
# Side, in pixels, to which the photo of a bus-stop panel is resized before template matching
# searches it for the round sign, whose box becomes a pseudo-label for the detector.
_SEARCH_IMAGE_SIDE = 56
# Lowest normalized cross-correlation at which a match of a sign's drawing in a photo of its panel
# is accepted as the sign's bounding box, a pseudo-label for the detector. Weaker matches are mostly
# not the sign.
_MIN_TEMPLATE_CORRELATION = 0.6


def paint_timetable_panel(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a bus operator's panel behind the bus-stop sign at `sign`, with lines of text below."""
    width, margin = sign.width * rng.uniform(1.08, 1.6), sign.height * rng.uniform(0.05, 0.3)
    height = sign.height * rng.uniform(1.3, 3.2)
    panel = Box(sign.centre[0] - width / 2, sign.y - margin, width, height)
    if rng.chance(0.4):
        fill(canvas, panel.grown(1.08), rng.color())
    fill(canvas, panel, rng.jittered(rng.gray(130), 12))
    y = sign.bottom + 0.1 * sign.height
    while (line := sign.height * rng.uniform(0.12, 0.3)) < panel.bottom - y:
        row = Box(panel.x, y, panel.width, line)
        if rng.chance(0.3):
            fill(canvas, row, rng.color())
        lettering.stamp(canvas, lettering.word(rng), row.grown(0.7), rng.gray(0, 90))
        y += line


def paint_backing_board(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a yellow, white, gray or black backing board behind the box `sign`.

    The board is blank and the sign is in its middle, which tells it from a zone sign's panel.
    """
    color = rng.choice(((225, 240, 40), (245, 205, 30), rng.gray(200), rng.gray(10, 200)))
    board = Box.around(*sign.centre, *(side * rng.uniform(1.1, 1.7) for side in sign[2:]))
    fill(canvas, board, rng.jittered(color, 15))


def paint_direction_board(canvas: Pixels, sign: Box, rng: Rng) -> Box:
    """Paint a direction board round the box `sign`, and return the board's box.

    The board has place names, and usually roads, one of which runs through the sign or past it.
    """
    paper, ink = rng.choice(_BOARD_COLORS)
    left, top, right, bottom = (sign.size * rng.uniform(*each) for each in _BOARD_REACH_RANGES * 2)
    x, y = sign.centre
    board = Box(x - left, y - top, left + right, top + bottom)
    rim = sign.size * rng.uniform(0.05, 0.12)
    fill(canvas, Box.around(*board.centre, board.width + rim, board.height + rim), ink)
    fill(canvas, board, rng.jittered(paper, 20))
    if rng.chance(0.75):
        stroke, offset = sign.size * rng.uniform(0.2, 0.4), sign.size * rng.uniform(0.8, 1.4)
        shifts = rng.sample((0, rng.choice((-offset, offset))), 2)
        roads = Box.around(x + shifts[0], y, stroke, 999), Box.around(x, y + shifts[1], 999, stroke)
        for road in roads:
            fill(canvas, road.intersection(board.grown(0.9)), ink)
    for number in range(rng.randint(2, 5)):
        across, down = (rng.choice((-1, 1)) * rng.uniform(*each) for each in _WORD_OFFSET_RANGES)
        if not number:  # The first place name goes beside the sign, on the board's wider side.
            across, down = math.copysign(across, right - left), rng.spread(0.6)
        word = Box.around(x, y, 1.8 * sign.size, rng.uniform(0.35, 0.6) * sign.size)
        word = word.moved(across * sign.size, down * sign.size).intersection(board.grown(0.94))
        if word.area:
            lettering.stamp(canvas, lettering.word(rng), word, ink)
    return board


def paint_beam(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a gantry, a barrier or a thick post behind the box `sign`, often on a plain ground.

    The result resembles a road on a direction board, so the locator learns that a bar behind a sign
    is no reason to ignore the sign.
    """
    if rng.chance(0.5):
        plain = rng.jittered(rng.choice(((25, 80, 165), (60, 120, 200), rng.color())), 30)
        canvas[:] = cv2.addWeighted(canvas, 0.15, np.full_like(canvas, plain), 0.85, 0)
    thickness = sign.size * rng.uniform(0.08, 0.35)
    color = rng.choice((rng.gray(), rng.gray(215), rng.color()))
    across = Box.around(*sign.centre, 999, thickness).moved(0, sign.height * rng.spread(0.2))
    post = Box(sign.centre[0] - thickness / 2, sign.y - rng.choice((0, 999)), thickness, 1999)
    fill(canvas, rng.choice((across, across, post)), color)


def is_bus_stop(sprite: Sprite) -> bool:
    """Whether the sprite is a round bus-stop sign, as opposed to a design that is a whole panel."""
    return bool(sprite.meaning and sprite.meaning.key == "bus_stop") and 0.9 < sprite.aspect < 1.1


def is_speed_zone(sprite: Sprite) -> bool:
    """Whether the sprite is a German speed-zone sign, whose disc lies at a known position."""
    is_german = sprite.drawing and sprite.drawing.country == GERMANY
    return bool(is_german and sprite.meaning and sprite.meaning.kind is Kind.SPEED_ZONE)


def with_photographed_disc(panel: Sprite, photo: Pixels, disc: Box) -> Sprite:
    """Return a drawn zone sign whose disc is replaced by the photo of a real speed-limit sign.

    Without such images, a network would learn that only drawn discs belong to zone signs.

    Args:
        panel: A drawn German speed-zone sign.
        photo: An RGB crop of a speed-limit sign.
        disc: The sign's bounding box, in fractions of the photo's width and height.
    """
    rgba = panel.rgba.copy()
    left, top, right, bottom = _ZONE_DISC_BOX.scaled(rgba.shape[1], rgba.shape[0]).corners()
    face = resize(_crop(photo, disc), right - left, bottom - top)
    white = np.percentile(face, 85, axis=(0, 1)) + 1
    rows, columns = (np.linspace(-1, 1, side) for side in face.shape[:2])
    inside = np.hypot(rows[:, None], columns) < 1
    rgba[top:bottom, left:right, :3][inside] = (face * (250 / white)).clip(0, 255)[inside]
    return panel._replace(rgba=rgba)


def panel_round(disc: Box) -> Box:
    """Return the bounding box of the German zone sign whose disc has the box `disc`."""
    width, height = disc.width / _ZONE_DISC_BOX.width, disc.height / _ZONE_DISC_BOX.height
    return Box(disc.x - _ZONE_DISC_BOX.x * width, disc.y - _ZONE_DISC_BOX.y * height, width, height)


def outline_of_zone(photo: Pixels, found: Box, design: Sprite) -> Box:
    """Return the bounding box of a zone sign's whole panel, given a detection in its photo.

    The detection `found` may outline the panel, or only the disc on it. Both interpretations are
    cropped, and the one that correlates better with the drawing `design` wins. The boxes are in
    fractions of the photo's width and height.
    """

    def correlation(box: Box) -> float:
        small = (
            resize(each, _ZONE_THUMBNAIL_SIDE, _ZONE_THUMBNAIL_SIDE)
            for each in (_crop(photo, box), design.rgba[..., :3])
        )
        return float(cv2.matchTemplate(next(small), next(small), cv2.TM_CCOEFF_NORMED).item())

    return max(found, panel_round(found), key=correlation)


def find_design(photo: Pixels, design: Sprite) -> Box | None:
    """Find a square sign design in a photo of its panel, by template matching at 14 scales.

    Returns:
        The best match, in fractions of the photo's width and height, or None if it is too weak.
    """
    small = _weighted_ycrcb(resize(photo, _SEARCH_IMAGE_SIDE, _SEARCH_IMAGE_SIDE))
    face = np.where(design.rgba[..., 3:] > 127, design.rgba[..., :3], 255).astype(np.uint8)
    matches = []
    for side in np.geomspace(12, 0.9 * _SEARCH_IMAGE_SIDE, 14).round().astype(int).tolist():
        template = _weighted_ycrcb(resize(face, side, side))
        _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(small, template, cv2.TM_CCOEFF_NORMED))
        matches.append((best, Box(x, y, side, side)))
    best, box = max(matches)
    if best > _MIN_TEMPLATE_CORRELATION:
        return box.scaled(1 / _SEARCH_IMAGE_SIDE, 1 / _SEARCH_IMAGE_SIDE)
    return None


def _weighted_ycrcb(rgb: Pixels) -> cv2.typing.MatLike:
    """Convert RGB to YCrCb with the luma halved, so that colour outweighs black-and-white print."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) * np.array([0.5, 1, 1], np.float32)


def _crop(pixels: Pixels, relative_box: Box) -> Pixels:
    """Cut out a box that is given in fractions of the image's width and height."""
    box = relative_box.scaled(pixels.shape[1], pixels.shape[0])
    size = max(round(box.width), 1), max(round(box.height), 1)
    return np.asarray(cv2.getRectSubPix(pixels, size, box.moved(-0.5, -0.5).centre), np.uint8)
