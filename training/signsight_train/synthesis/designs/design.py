"""One official design, and its variants."""

from dataclasses import dataclass

import cv2
import numpy as np

from signsight.catalogue import Kind
from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.drawings import Drawing
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs.arrows import ARROWS, draw_arrows, draw_roundabout
from signsight_train.synthesis.designs.paint import BLACK, SIDE, WHITE, on_yellow, repainted
from signsight_train.synthesis.designs.plates import WORDINGS, worded_plate
from signsight_train.synthesis.rng import Color, Rng

_ON_DISPLAYS = (
    "general_caution",
    "slippery_road",
    "roadworks",
    "queues_likely",
    "no_passing",
    "no_passing_for_lorries",
)
_FACING_EITHER_WAY = (  # In some countries, these vehicles drive the other way.
    "no_lorries",
    "no_buses",
    "no_motorcycles",
    "no_mopeds",
    "no_slow_vehicles",
    "no_horse_riders",
    "no_horse_drawn_vehicles",
)


@dataclass
class Design:
    """A drawing, and the plain field on which its symbol stands, if it has one."""

    drawing: Drawing
    rgba: Pixels
    field: Pixels | None
    paper: Color  # The field's colour.

    @classmethod
    def of(cls, drawing: Drawing) -> "Design":
        face = _without_caption(drawing.rgba)
        height, width = face.shape[:2]
        scale = SIDE / max(height, width)
        rgba = resize(face, max(round(width * scale), 8), max(round(height * scale), 8))
        is_compact = min(height, width) > 0.8 * max(height, width)
        return cls(drawing, rgba, *(_field_of(rgba) if is_compact else (None, WHITE)))

    @property
    def key(self) -> str:
        """That of its meaning, if the catalogue has one."""
        return self.drawing.meaning.key if self.drawing.meaning else ""

    @property
    def is_speed_limit(self) -> bool:
        return bool(self.drawing.meaning and self.drawing.meaning.kind is Kind.SPEED_LIMIT)

    @property
    def is_on_displays(self) -> bool:
        """Whether the matrix displays above motorways show it."""
        return self.is_speed_limit or self.key in _ON_DISPLAYS

    def variant(self, rng: Rng) -> Pixels:
        rgba = self.rgba.copy()
        is_square = abs(rgba.shape[0] - rgba.shape[1]) < 4
        if self.key in WORDINGS and rng.chance(0.7):
            rgba = worded_plate(WORDINGS[self.key](rng), rng)
        elif self.key == "stop" and is_square and rng.chance(0.5):
            _reletter_stop(rgba, rng)
        elif self.key == "no_entry" and is_square:
            _redraw_no_entry(rgba, rng)
        elif self.field is not None and rng.chance(0.8):
            self._redraw_field(rgba, rng)
        if rng.chance(self._mirrored_share):
            rgba = np.ascontiguousarray(rgba[:, ::-1])
        return repainted(rgba, rng)

    def with_ink(self, ink: Pixels) -> Pixels:
        """This design with an empty field, and the mask `ink` stretched over that."""
        rgba, field = self.rgba.copy(), np.asarray(self.field)
        rgba[field > 0, :3] = self.paper
        is_light = sum(self.paper) > 400
        lettering.stamp(rgba, ink, Box(*cv2.boundingRect(field)), BLACK if is_light else WHITE)
        return rgba

    def with_unknown_symbol(self, rng: Rng) -> Pixels:
        field = np.asarray(self.field)
        _, _, width, height = cv2.boundingRect(field)
        is_pointed = cv2.countNonZero(field) < 0.65 * width * height
        side = SIDE * (rng.uniform(0.33, 0.45) if is_pointed else rng.uniform(0.5, 0.75))
        box = Box.around(SIDE / 2, SIDE * (0.66 if is_pointed else 0.5), side, side)
        ink = np.zeros((SIDE, SIDE), np.uint8)
        lettering.write(ink, lettering.symbol(rng), box)
        return repainted(self.with_ink(ink), rng)

    @property
    def _mirrored_share(self) -> float:
        if self.drawing.meaning and self.drawing.meaning.mirror_image == self.key:
            return 0.4
        return 0.15 if self.key in _FACING_EITHER_WAY else 0

    def _redraw_field(self, rgba: Pixels, rng: Rng) -> None:
        inside = np.asarray(self.field) > 0
        face: Pixels = np.full((*inside.shape, 3), self.paper, np.uint8)
        if self.key in ARROWS and rng.chance(0.4):
            draw_arrows(face, self.key, rng)
        elif self.key == "roundabout" and rng.chance(0.4):
            draw_roundabout(face, rng)
        else:
            face[inside] = rgba[inside, :3]
            if rng.chance(0.5):
                bolder_or_lighter = rng.choice((cv2.erode, cv2.dilate))(face, np.ones((2, 2), "u1"))
                face = as_pixels(cv2.addWeighted(face, 0.2, bolder_or_lighter, 0.8, 0))
        if rng.chance(0.5):
            face = _bent(face, rng)
        face = self._shifted(face, np.argwhere(inside).mean(axis=0)[::-1].tolist(), rng)
        if self.paper == WHITE and rng.chance(0.06):
            face = on_yellow(face, rng)
        rgba[inside, :3] = face[inside]

    def _shifted(self, face: Pixels, centre: list[float], rng: Rng) -> Pixels:
        meaning = self.drawing.meaning
        has_room = meaning and meaning.category == "danger"  # A triangle's symbol is small.
        angle = rng.uniform(0, 120) if self.key == "roundabout" else rng.spread(3)
        move = cv2.getRotationMatrix2D(centre, angle, rng.uniform(0.86, 1.28 if has_room else 1.1))
        move[:, 2] += np.array([rng.spread(2.5), rng.spread(2.5)])
        return as_pixels(cv2.warpAffine(face, move, face.shape[1::-1], borderValue=self.paper))


def _without_caption(rgba: Pixels) -> Pixels:
    """Some drawings have small print beside the sign, which would count towards its box."""
    _, parts, sizes, _ = cv2.connectedComponentsWithStats((rgba[..., 3] > 127).astype(np.uint8))
    areas = sizes[1:, cv2.CC_STAT_AREA]
    is_sign = np.isin(parts, 1 + np.flatnonzero(areas > 0.02 * areas.max(initial=0)))
    x, y, width, height = cv2.boundingRect(is_sign.astype(np.uint8))
    return rgba[y : y + height, x : x + width] if width else rgba


def _field_of(rgba: Pixels) -> tuple[Pixels | None, Color]:
    """The white or yellow inside a red rim, or the whole of a blue face."""
    red, green, blue, alpha = np.moveaxis(rgba.astype(int), 2, 0)
    is_red = (red > blue + 40) & (green < 0.62 * red) & (alpha > 200)
    is_blue = (blue > red + 40) & (alpha > 200)
    field = np.zeros(alpha.shape, np.uint8)
    if is_blue.mean() > 0.3 and is_red.mean() < 0.01:
        cv2.fillConvexPoly(field, cv2.convexHull(np.argwhere(is_blue)[:, ::-1].astype("i4")), (1,))
        return as_pixels(cv2.erode(field, np.ones((3, 3), np.uint8))), _median(rgba[is_blue])
    outlines, tree = cv2.findContours(is_red.astype("u1"), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    holes = [line for index, line in enumerate(outlines) if tree[0][index][3] >= 0]
    areas = [*map(cv2.contourArea, holes)]
    largest = max(areas, default=0)
    is_divided = largest < 0.75 * sum(areas)  # By a red slash or bar.
    if largest < 0.28 * (alpha > 0).sum() or is_divided or is_blue.mean() > 0.1:
        return None, WHITE
    cv2.fillPoly(field, [holes[areas.index(largest)]], (1,))
    is_yellow = (field > 0) & (green > blue + 100)
    paper = _median(rgba[is_yellow]) if is_yellow.sum() > 0.3 * field.sum() else WHITE
    return as_pixels(cv2.erode(field, np.ones((3, 3), np.uint8))), paper


def _median(colors: Pixels) -> Color:
    red, green, blue = np.median(colors, axis=0)[:3].astype(int).tolist()
    return red, green, blue


def _reletter_stop(rgba: Pixels, rng: Rng) -> None:
    rgba[36:92, 10:118, :3] = rgba[22, 64, :3]
    box = Box.around(64, 64, rng.uniform(88, 106), rng.uniform(30, 48))
    lettering.stamp(rgba, lettering.sign_text("STOP", rng), box, WHITE)


def _redraw_no_entry(rgba: Pixels, rng: Rng) -> None:
    rgba[48:80, 7:121, :3] = rgba[30, 64, :3]
    left, top, right, bottom = Box.around(
        64, 64, rng.uniform(84, 114), rng.uniform(16, 30)
    ).corners()
    rgba[top:bottom, left:right, :3] = WHITE
    if rng.chance(0.3):  # Street artists' favourite sign.
        size = rng.uniform(30, 80), rng.uniform(35, 85)
        box = Box.around(64 + rng.spread(20), 64 + rng.spread(25), *size)
        lettering.stamp(rgba, lettering.symbol(rng), box, rng.choice((BLACK, rng.color())))


def _bent(face: Pixels, rng: Rng) -> Pixels:
    """The same symbol in slightly other proportions."""
    height, width = face.shape[:2]
    rows, columns = np.indices((height, width), np.float32)
    bend = rng.smooth_noise(6, width, height) * rng.uniform(0.5, 2)
    x, y = columns + bend[..., 0], rows + bend[..., 1]
    return as_pixels(cv2.remap(face, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
