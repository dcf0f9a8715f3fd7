"""Redraw an official design as other makers, decades and countries do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from signsight.arrays import Floats, Pixels, as_pixels, resize
from signsight.box import Box
from signsight_train.datasets.drawings import Drawing
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Color, Rng

_SIDE = 128
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_TURN = [(-0.17, 0.36), (-0.17, -0.02), (-0.13, -0.11), (-0.04, -0.15), (0.33, -0.15)]
_FORK = [[(-0.09, 0.38), (-0.09, -0.4)], [(-0.09, 0.38), (-0.07, 0.17), (0.03, 0.1), (0.39, 0.1)]]
# Paths from tail to tip, in sign widths from the centre.
_ARROWS: dict[str, Sequence[Sequence[tuple[float, float]]]] = {
    "209": [_TURN],
    "209-30": [[(0, 0.39), (0, -0.41)]],
    "211": [[(-0.39, 0), (0.41, 0)]],
    "214": _FORK,
    "222": [[(-0.27, -0.27), (0.29, 0.29)]],
}
_ON_DISPLAYS = ("101", "114", "123", "124", "276", "277")
_LEFT_HANDED = {"209-10": "209", "211-10": "211", "214-10": "214", "222-10": "222"}


@dataclass
class Design:
    """A drawing, and the plain field on which its symbol stands, if it has one."""

    rgba: Pixels
    code: str
    field: Pixels | None
    paper: Color

    @classmethod
    def of(cls, drawing: Drawing) -> "Design":
        height, width = drawing.rgba.shape[:2]
        scale = _SIDE / max(height, width)
        rgba = resize(drawing.rgba, max(round(width * scale), 8), max(round(height * scale), 8))
        is_compact = min(height, width) > 0.8 * max(height, width)
        return cls(rgba, drawing.code, *(_field_of(rgba) if is_compact else (None, _WHITE)))

    def variant(self, rng: Rng) -> Pixels:
        rgba = self.rgba.copy()
        if self.code == "206" and rng.chance(0.5):
            _reletter_stop(rgba, rng)
        elif self.field is not None and rng.chance(0.8):
            self._redraw_field(rgba, rng)
        elif self.code == "267":
            _redraw_no_entry(rgba, rng)
        return _restyled(rgba, rng)

    def invention(self, rng: Rng) -> Pixels:
        """This design's frame around a symbol that no known sign has."""
        assert self.field is not None
        rgba = self.rgba.copy()
        rgba[self.field > 0, :3] = self.paper
        x, y, width, height = cv2.boundingRect(self.field)
        pointed = cv2.countNonZero(self.field) < 0.65 * width * height
        side = width * (rng.uniform(0.33, 0.45) if pointed else rng.uniform(0.5, 0.75))
        box = Box.around(x + width / 2, y + height * (0.66 if pointed else 0.5), side, side)
        lettering.stamp(rgba, lettering.symbol(rng), box, self._ink)
        return _restyled(rgba, rng)

    def repainted(self, rng: Rng) -> Pixels:
        return _restyled(self.rgba.copy(), rng)

    def with_speed(self, speed: int, rng: Rng) -> Pixels:
        """This speed limit with another number."""
        rgba, inside = self.rgba.copy(), np.asarray(self.field) > 0
        face: Pixels = np.full((*inside.shape, 3), self.paper, np.uint8)
        _write_speed(face, str(speed), rng)
        rgba[inside, :3] = face[inside]
        return _restyled(rgba, rng)

    @property
    def is_on_displays(self) -> bool:
        return self.code.startswith("274-") or self.code in _ON_DISPLAYS

    @property
    def _largest_zoom(self) -> float:
        """Danger signs, whose codes start with 1, leave room around their symbol."""
        return 1.28 if self.code.startswith("1") else 1.1

    @property
    def _ink(self) -> Color:
        return _BLACK if self.paper == _WHITE else _WHITE

    def _redraw_field(self, rgba: Pixels, rng: Rng) -> None:
        inside = np.asarray(self.field) > 0
        face: Pixels = np.full((*inside.shape, 3), self.paper, np.uint8)
        if self.code.startswith("274-") and rng.chance(0.6):
            _write_speed(face, self.code.removeprefix("274-"), rng)
        elif _LEFT_HANDED.get(self.code, self.code) in _ARROWS and rng.chance(0.4):
            _draw_arrows(face, self.code, rng)
        elif self.code == "215" and rng.chance(0.4):
            _draw_roundabout(face, rng)
        else:
            face[inside] = rgba[inside, :3]
            if rng.chance(0.5):
                weigh = rng.choice((cv2.erode, cv2.dilate))
                face = as_pixels(
                    cv2.addWeighted(face, 0.2, weigh(face, np.ones((2, 2), np.uint8)), 0.8, 0)
                )
        if rng.chance(0.5):
            face = _bent(face, rng)
        centre = np.argwhere(inside).mean(axis=0)[::-1]
        angle = rng.uniform(0, 120) if self.code == "215" else rng.spread(3)
        move = cv2.getRotationMatrix2D(
            centre.tolist(), angle, rng.uniform(0.86, self._largest_zoom)
        )
        move[:, 2] += np.array([rng.spread(2.5), rng.spread(2.5)])
        face = as_pixels(cv2.warpAffine(face, move, face.shape[1::-1], borderValue=self.paper))
        if self.paper == _WHITE and rng.chance(0.06):  # As in Sweden, Finland and Poland.
            face = (face * np.array([1, 0.82, 0.1])).astype(np.uint8)
        rgba[inside, :3] = face[inside]


def lit_up(rgba: Pixels, rng: Rng) -> Pixels:
    """A red-rimmed sign as a matrix of lamps shows it: the rim stays, black and white swap."""
    red, green, blue = cv2.split(rgba[..., :3].astype(np.float32))
    is_rim = cv2.erode((red > blue + 45).astype(np.uint8), _disc(rng.choice((1, 3, 5, 9)))) > 0
    is_symbol = (np.maximum(red, np.maximum(green, blue)) < 110) & (rgba[..., 3] > 250)
    is_symbol &= cv2.erode(rgba[..., 3], _disc(15), borderValue=(0,)) > 0
    is_symbol = cv2.dilate(is_symbol.astype(np.uint8), _disc(rng.randint(1, 4))) > 0  # Lamps bloom.
    lamps = np.zeros((*red.shape, 3), np.uint8)
    lamps[is_rim] = rng.near((235, 55, 45), 35)
    lamps[is_symbol] = rng.near(rng.choice(((240, 240, 240), (255, 225, 150))), 20)
    if rng.chance(0.6):
        pitch = rng.randint(3, 6)
        lamps[::pitch] = lamps[:, ::pitch] = 0
    glow = cv2.GaussianBlur(lamps, (7, 7), rng.uniform(0.5, 1.8))
    lit = cv2.convertScaleAbs(glow, None, rng.uniform(1, 1.6), rng.uniform(5, 35))
    return np.dstack([lit, rgba[..., 3]])


def cancelled(rgba: Pixels, rng: Rng) -> Pixels:
    """Taken out of force with bars or tape, as at road works."""
    height, width = rgba.shape[:2]
    color = rng.near(rng.choice(((235, 60, 30), (235, 60, 30), (245, 120, 20), (25, 25, 25))), 20)
    reach, thickness = rng.uniform(0.32, 0.48), rng.randint(6, 14)
    for slope in (1, -1):
        across, down = (reach + rng.spread(0.04)) * width, slope * reach * height
        ends = np.array([(-across, -down), (across, down)]) + np.array([width, height]) / 2
        cv2.polylines(rgba, [ends.astype("i4")], False, (*color, 255), thickness, cv2.LINE_AA)
    return rgba


def yellow_diamond(rng: Rng) -> Pixels:
    """The warning sign of the Americas and Australia, which is no priority road."""
    rgba = np.zeros((_SIDE, _SIDE, 4), np.uint8)
    corners = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
    cv2.fillConvexPoly(rgba, corners * 63 + 64, (*rng.near((240, 190, 25), 25), 255))
    cv2.polylines(rgba, [corners * 58 + 64], True, (0, 0, 0, 255), 2, cv2.LINE_AA)
    box = Box.around(64, 64, rng.uniform(40, 66), rng.uniform(30, 60))
    lettering.stamp(rgba, rng.choice((lettering.symbol, lettering.word))(rng), box, _BLACK)
    return rgba


def _field_of(rgba: Pixels) -> tuple[Pixels | None, Color]:
    """The white inside a red rim, or the whole of a blue face."""
    red, _, blue, alpha = np.moveaxis(rgba.astype(int), 2, 0)
    is_red, is_blue = (red > blue + 40) & (alpha > 200), (blue > red + 40) & (alpha > 200)
    field = np.zeros(alpha.shape, np.uint8)
    if is_blue.mean() > 0.3 and is_red.mean() < 0.01:
        cv2.fillConvexPoly(field, cv2.convexHull(np.argwhere(is_blue)[:, ::-1].astype("i4")), (1,))
        r, g, b = np.median(rgba[is_blue], axis=0)[:3].astype(int).tolist()
        return as_pixels(cv2.erode(field, np.ones((3, 3), np.uint8))), (r, g, b)
    outlines, tree = cv2.findContours(is_red.astype("u1"), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    holes = [line for index, line in enumerate(outlines) if tree[0][index][3] >= 0]
    hole = max(holes, key=cv2.contourArea, default=None)
    if hole is None or cv2.contourArea(hole) < 0.28 * (alpha > 0).sum() or is_blue.mean() > 0.1:
        return None, _WHITE
    cv2.fillPoly(field, [hole], (1,))
    return as_pixels(cv2.erode(field, np.ones((3, 3), np.uint8))), _WHITE


def _write_speed(face: Pixels, number: str, rng: Rng) -> None:
    width = (30, 62, 76)[len(number) - 1] * rng.uniform(0.85, 1.12)
    box = Box.around(64, 64, width, rng.uniform(36, 52))
    if rng.chance(0.12):  # The unit below the number.
        box = Box.around(64, 57, width * 0.92, rng.uniform(32, 42))
        unit = lettering.sign_text(rng.choice(("km", "km/h")), rng)
        lettering.stamp(face, unit, Box.around(64, 89, rng.uniform(26, 40), 14), _BLACK)
    elif rng.chance(0.08):  # Or beside it, as on older German signs.
        box = Box.around(51, 64, 48, rng.uniform(40, 52))
        unit = lettering.sign_text("km", rng)
        lettering.stamp(face, unit, Box(78, box.bottom - 24, 25, 24), _BLACK)
    lettering.stamp(face, lettering.sign_text(number, rng), box, _BLACK)


def _reletter_stop(rgba: Pixels, rng: Rng) -> None:
    rgba[36:92, 10:118, :3] = rgba[22, 64, :3]
    box = Box.around(64, 64, rng.uniform(88, 106), rng.uniform(30, 48))
    lettering.stamp(rgba, lettering.sign_text("STOP", rng), box, _WHITE)


def _redraw_no_entry(rgba: Pixels, rng: Rng) -> None:
    rgba[48:80, 7:121, :3] = rgba[30, 64, :3]
    left, top, right, bottom = Box.around(
        64, 64, rng.uniform(84, 114), rng.uniform(16, 30)
    ).corners()
    rgba[top:bottom, left:right, :3] = _WHITE
    if rng.chance(0.3):  # Street artists' favourite sign.
        size = rng.uniform(30, 80), rng.uniform(35, 85)
        box = Box.around(64 + rng.spread(20), 64 + rng.spread(25), *size)
        lettering.stamp(rgba, lettering.symbol(rng), box, rng.choice((_BLACK, rng.color())))


def _draw_arrows(face: Pixels, code: str, rng: Rng) -> None:
    thickness, head = rng.randint(8, 19), rng.uniform(24, 38)
    barb = max(head * rng.uniform(0.45, 0.75), thickness * 0.95)
    for path in _ARROWS[_LEFT_HANDED.get(code, code)]:
        points = np.array(path) * (-_SIDE if code in _LEFT_HANDED else _SIDE, _SIDE) + _SIDE / 2
        _draw_arrow(face, points, thickness, head, barb)


def _draw_roundabout(face: Pixels, rng: Rng) -> None:
    thickness, radius, head = rng.randint(6, 14), rng.uniform(32, 50), rng.uniform(13, 22)
    sweep, barb = rng.uniform(1.6, 1.95), thickness / 2 + rng.uniform(4, 9)
    shaft = np.append(np.linspace(0, sweep - head / radius, 8), sweep)
    for third in range(3):
        angles = shaft + third * math.tau / 3
        points = np.stack([np.cos(angles), -np.sin(angles)], axis=1) * radius + _SIDE / 2
        _draw_arrow(face, points, thickness, head, barb)


def _draw_arrow(face: Pixels, points: Floats, thickness: int, head: float, barb: float) -> None:
    tip = points[-1]
    along = (tip - points[-2]) / math.dist(tip, points[-2])
    neck, side = tip - along * head, along[::-1] * (1, -1) * barb
    shaft = np.vstack([points[:-1], neck])
    cv2.polylines(face, [shaft.astype("i4")], False, _WHITE, thickness, cv2.LINE_AA)
    arrowhead = np.array([tip, neck + side, neck - side])
    cv2.fillConvexPoly(face, arrowhead.astype("i4"), _WHITE, cv2.LINE_AA)


def _restyled(rgba: Pixels, rng: Rng) -> Pixels:
    """Other paints, and at times no white edge."""
    rgb = rgba[..., :3].astype(np.float32)
    red, green, blue = cv2.split(rgb)
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    shift = rng.uniform(-30, 55) + np.array([rng.spread(30) for _ in range(3)], np.float32)
    if rng.chance(0.07):  # Bleached by the sun.
        shift += rng.uniform(50, 170)
    rgba[..., :3] = (rgb + np.minimum(chroma / 110, 1)[..., None] * shift).clip(0, 255)
    if rng.chance(0.35) and min(rgba.shape[:2]) > _SIDE * 0.8:  # A narrow one has no edge to spare.
        rgba[..., 3] = cv2.erode(rgba[..., 3], _disc(rng.choice((5, 7, 9))), borderValue=(0,))
    return rgba


def _disc(diameter: int) -> cv2.typing.MatLike:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def _bent(face: Pixels, rng: Rng) -> Pixels:
    """The same symbol in slightly other proportions."""
    height, width = face.shape[:2]
    rows, columns = np.indices((height, width), np.float32)
    bend = rng.smooth_noise(6, width, height) * rng.uniform(0.5, 2)
    x, y = columns + bend[..., 0], rows + bend[..., 1]
    return as_pixels(cv2.remap(face, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
