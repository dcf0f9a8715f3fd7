"""Signs that are printed on something: a bus stop's panel, a zone's panel, a board.

A box in a photo is given in shares of that photo.
"""

import cv2
import numpy as np

from signsight.catalogue import GERMANY, Kind
from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite, fill

_BOARD_COLORS = (
    ((235, 185, 30), (20, 20, 20)),
    ((235, 185, 30), (20, 20, 20)),
    ((25, 80, 165), (235, 235, 235)),
)
_WORD_OFFSETS = (1.2, 1.8), (0.6, 1.8)  # From the sign's centre, across and down, in its sizes.
_DISC = Box(0.175, 0.06, 0.65, 0.65)  # A zone sign's disc, in shares of its panel.
_COMPARED_SIDE, _MATCHED_SIDE = 20, 56
_MIN_MATCH = 0.6  # Normalized correlation. Below it, the match is mostly something else.


def paint_timetable_panel(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """An operator's panel, with the bus stop sign at its top and lines of print below."""
    width, margin = sign.width * rng.uniform(1.08, 1.6), sign.height * rng.uniform(0.05, 0.3)
    height = sign.height * rng.uniform(1.3, 3.2)
    panel = Box(sign.centre[0] - width / 2, sign.y - margin, width, height)
    if rng.chance(0.4):
        fill(canvas, panel.grown(1.08), rng.color())
    fill(canvas, panel, rng.near(rng.gray(130), 12))
    y = sign.bottom + 0.1 * sign.height
    while (line := sign.height * rng.uniform(0.12, 0.3)) < panel.bottom - y:
        row = Box(panel.x, y, panel.width, line)
        if rng.chance(0.3):
            fill(canvas, row, rng.color())
        lettering.stamp(canvas, lettering.word(rng), row.grown(0.7), rng.gray(0, 90))
        y += line


def paint_backing_board(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """A plain board that makes a sign stand out, as at road works and schools."""
    color = rng.choice(((225, 240, 40), (245, 205, 30)))  # A gray one would look like a zone.
    fill(canvas, sign.grown(rng.uniform(1.1, 1.5)), rng.near(color, 15))


def paint_direction_board(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Fill the picture with a board on whose route the sign is drawn. There it sets no rule."""
    paper, ink = rng.choice(_BOARD_COLORS)
    canvas[:] = rng.near(paper, 20)
    (x, y), stroke = sign.centre, sign.size * rng.uniform(0.2, 0.4)
    along, across = (stroke, 999), (999, stroke)
    route, side_road = rng.sample((along, across), 2)
    fill(canvas, Box.around(x, y, *route), ink)
    offset = rng.choice((-1, 1)) * sign.size * rng.uniform(0.8, 1.4)
    fill(canvas, Box.around(x + offset, y + offset, *side_road), ink)
    for _ in range(rng.randint(1, 4)):
        x_word, y_word = (rng.choice((-1, 1)) * sign.size * rng.uniform(*r) for r in _WORD_OFFSETS)
        box = Box.around(x + x_word, y + y_word, 2 * sign.size, 0.45 * sign.size)
        lettering.stamp(canvas, lettering.word(rng), box, ink)


def paint_beam(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """A gantry, a barrier or a thick post. Against a plain ground it is still no board's route."""
    if rng.chance(0.5):
        plain = rng.near(rng.choice(((25, 80, 165), (60, 120, 200), rng.color())), 30)
        canvas[:] = cv2.addWeighted(canvas, 0.15, np.full_like(canvas, plain), 0.85, 0)
    thickness = sign.size * rng.uniform(0.08, 0.35)
    color = rng.choice((rng.gray(), rng.gray(215), rng.color()))
    across = Box.around(*sign.centre, 999, thickness).moved(0, sign.height * rng.spread(0.2))
    post = Box(sign.centre[0] - thickness / 2, sign.y - rng.choice((0, 999)), thickness, 1999)
    fill(canvas, rng.choice((across, across, post)), color)


def is_bus_stop(sprite: Sprite) -> bool:
    """A round one, that is. Some countries' design is the whole panel."""
    return bool(sprite.meaning and sprite.meaning.key == "bus_stop") and 0.9 < sprite.aspect < 1.1


def is_speed_zone(sprite: Sprite) -> bool:
    """One that is laid out as Germany's is, so that another disc can be printed on it."""
    is_german = sprite.drawing and sprite.drawing.country == GERMANY
    return bool(is_german and sprite.meaning and sprite.meaning.kind is Kind.SPEED_ZONE)


def with_photographed_disc(panel: Sprite, photo: Pixels, disc: Box) -> Sprite:
    """A zone sign with a real disc, or a network would learn that only drawn discs are zones."""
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


def find_design(photo: Pixels, design: Sprite) -> Box | None:
    """Where a square design is in a photo of its whole panel, in shares of the photo."""
    small = _opponent_colors(resize(photo, _MATCHED_SIDE, _MATCHED_SIDE))
    face = np.where(design.rgba[..., 3:] > 127, design.rgba[..., :3], 255).astype(np.uint8)
    matches = []
    for side in np.geomspace(12, 0.9 * _MATCHED_SIDE, 14).round().astype(int).tolist():
        template = _opponent_colors(resize(face, side, side))
        _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(small, template, cv2.TM_CCOEFF_NORMED))
        matches.append((best, Box(x, y, side, side)))
    best, box = max(matches)
    return box.scaled(1 / _MATCHED_SIDE, 1 / _MATCHED_SIDE) if best > _MIN_MATCH else None


def _opponent_colors(rgb: Pixels) -> cv2.typing.MatLike:
    """Brightness counts for less than colour, which a panel's print lacks."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) * np.array([0.5, 1, 1], np.float32)


def _part(pixels: Pixels, shares: Box) -> Pixels:
    box = shares.scaled(pixels.shape[1], pixels.shape[0])
    size = max(round(box.width), 1), max(round(box.height), 1)
    return np.asarray(cv2.getRectSubPix(pixels, size, box.moved(-0.5, -0.5).centre), np.uint8)
