"""Make random variants of one official sign drawing, keeping its meaning.

Colour thresholds find the sign's field: the plain area on which its symbol stands. A variant
redraws, thickens, deforms or moves the symbol within that field, and then changes the colours.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from signsight.catalogue import GERMANY, Kind
from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.drawings import Drawing
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs import styles
from signsight_train.synthesis.designs.arrows import ARROWS, draw_arrows, draw_roundabout
from signsight_train.synthesis.designs.paint import BLACK, SIDE, WHITE, on_yellow, repainted
from signsight_train.synthesis.designs.plates import LETTERED
from signsight_train.synthesis.rng import Color, Rng

# Catalogue keys of the signs, besides speed limits, that LED displays above motorways show.
_LED_DISPLAY_MEANINGS = (
    "general_caution",
    "slippery_road",
    "roadworks",
    "queues_likely",
    "no_passing",
    "no_passing_for_lorries",
)
# Catalogue keys of the signs whose vehicle faces left in some countries and right in others, so
# that a mirror image keeps its label.
_MEANINGS_FACING_EITHER_WAY = (
    "no_lorries",
    "no_buses",
    "no_passenger_cars",
    "no_cargo_cycles",
    "no_motorcycles",
    "no_mopeds",
    "no_slow_vehicles",
    "no_horse_riders",
    "no_horse_drawn_vehicles",
)
# Augmentation redraws the symbol in an official sign drawing only if the drawing's shorter side
# exceeds this fraction of its longer side, as a disc's or a triangle's does.
_MIN_SIDE_RATIO_FOR_FIELD = 0.8
# A separate part of a drawing is taken for a caption, and cropped away, if its area is at most this
# fraction of the largest part's.
_MAX_CAPTION_AREA_RATIO = 0.02
# An official drawing counts as a blue mandatory sign if more than this fraction of its pixels is
# blue. Augmentation then redraws the symbol within the blue area.
_MIN_BLUE_FACE_FRACTION = 0.3
# A drawing with transparent corners counts as a yellow warning diamond if more than this fraction
# of its pixels is yellow. Europe's priority-road sign has less.
_MIN_YELLOW_FACE_FRACTION = 0.27
# A round sign drawing counts as a solid red disc, not a red ring, if more than this fraction of its
# pixels is red. Augmentation redraws a no-entry sign's white bar only on such a disc.
_MIN_RED_DISC_FRACTION = 0.42
# The area behind a drawn sign's symbol counts as dark up to this sum of its RGB levels (of 765).
# Augmentation then draws a new symbol in white instead of black.
_MAX_DARK_FIELD_BRIGHTNESS = 400
# Augmentation redraws the symbol inside a sign drawing's red rim only if the area within the rim
# covers at least this fraction of the sign.
_MIN_FIELD_FRACTION = 0.28
# The area inside a sign drawing's red rim counts as split by a slash or a bar if its largest part
# holds less than this fraction of it. Augmentation does not redraw the symbol of such a sign.
_MIN_UNDIVIDED_FIELD_FRACTION = 0.75
# Probability that a variant of a warning or a ban shows its symbol in another country's style.
_OTHER_STYLE_PROBABILITY = 0.3
# A drawing's symbol counts as black only if no more than this fraction of its field has a colour
# other than the paper's. Only black symbols are moved to other styles.
_MAX_COLOURED_FRACTION = 0.02
# What stop signs say in the world's Latin alphabets. Repeated entries are drawn more often.
_STOP_WORDS = ("STOP", "STOP", "STOP", "STOP", "PARE", "ALTO", "ARRÊT", "DUR")


@dataclass
class Design:
    """An official sign drawing, prepared for making variants of it.

    Attributes:
        drawing: The original drawing, with its label and meaning.
        rgba: The drawing without any caption, scaled to a longer side of `SIDE` pixels.
        field: A mask of the plain area on which the symbol stands, or None if there is none.
        paper: The RGB colour of that area.
    """

    drawing: Drawing
    rgba: Pixels
    field: Pixels | None
    paper: Color

    @classmethod
    def of(cls, drawing: Drawing) -> "Design":
        """Crop and scale a sign's drawing, and find the plain area on which its symbol stands."""
        face = without_caption(drawing.rgba)
        height, width = face.shape[:2]
        scale = SIDE / max(height, width)
        rgba = resize(face, max(round(width * scale), 8), max(round(height * scale), 8))
        is_compact = min(height, width) > _MIN_SIDE_RATIO_FOR_FIELD * max(height, width)
        return cls(drawing, rgba, *(_find_field(rgba) if is_compact else (None, WHITE)))

    @property
    def key(self) -> str:
        """The catalogue's key for the sign's meaning, or "" if the catalogue lacks the sign."""
        return self.drawing.meaning.key if self.drawing.meaning else ""

    @property
    def is_speed_limit(self) -> bool:
        """Whether the design is a maximum-speed sign."""
        return bool(self.drawing.meaning and self.drawing.meaning.kind is Kind.SPEED_LIMIT)

    @cached_property
    def is_on_displays(self) -> bool:
        """Whether the LED displays above motorways show this sign. They show only red rims."""
        is_shown = self.is_speed_limit or self.key in _LED_DISPLAY_MEANINGS
        return is_shown and self._has_red_rim

    @cached_property
    def _has_red_rim(self) -> bool:
        """Whether the drawing has red pixels. Yellow diamonds and US speed limits have none."""
        return bool(_is_red(self.rgba).any())

    @property
    def _is_red_disc(self) -> bool:
        """Whether the design is round and mostly red, as Europe's no-entry sign is."""
        return bool(_is_red(self.rgba).mean() > _MIN_RED_DISC_FRACTION and not self.rgba[9, 9, 3])

    @property
    def _has_dark_field(self) -> bool:
        """Whether the sign's symbol is white on a dark ground, as on a blue mandatory sign."""
        return sum(self.paper) <= _MAX_DARK_FIELD_BRIGHTNESS

    @cached_property
    def _symbol(self) -> Pixels | None:
        """A tight mask of the sign's symbol, or None unless that is black on a light field."""
        if self.field is None or self._has_dark_field:
            return None
        # The paper's colour is divided out, which leaves a black symbol gray on white.
        light = self.rgba[..., :2] / np.maximum(self.paper[:2], 1)
        is_coloured = (np.ptp(light, axis=2) > 0.35) & (self.field > 0)
        mask = ((1 - light.max(axis=2)).clip(0, 0.85) * 300 * self.field).astype(np.uint8)
        x, y, width, height = cv2.boundingRect((mask > 127).astype(np.uint8))
        if not width or is_coloured.sum() > _MAX_COLOURED_FRACTION * self.field.sum():
            return None
        return np.asarray(mask[y : y + height, x : x + width])

    @cached_property
    def _other_styles(self) -> Sequence[Callable[[Pixels, Rng], Pixels]]:
        """The functions that draw this sign's symbol in other countries' styles, if it has any.

        German drawings keep their style, so that a model for Germany alone rejects foreign signs.
        """
        meaning = self.drawing.meaning
        if not meaning or self.drawing.country == GERMANY or self._symbol is None:
            return []
        if meaning.category == "danger":
            return [styles.in_yellow_triangle] + [styles.in_yellow_diamond] * self._has_red_rim
        return [styles.in_barred_ring] if self.key.startswith("no_") and self._has_red_rim else []

    def variant(self, rng: Rng) -> Pixels:
        """Return a random RGBA variant of the design, which has the same meaning."""
        rgba = self.rgba.copy()
        is_square = abs(rgba.shape[0] - rgba.shape[1]) < 4
        if self.key in LETTERED and rng.chance(0.7):
            rgba = LETTERED[self.key](rng)
        elif self._other_styles and rng.chance(_OTHER_STYLE_PROBABILITY):
            rgba = self._restyled(rng)
        elif self.key == "yield" and self.field is not None and rng.chance(0.3):
            rgba = self._with_word(rng)
        elif self.key == "stop" and is_square and rng.chance(0.5):
            _reletter_stop(rgba, rng)
        elif self.key == "no_entry" and is_square and self._is_red_disc:
            _redraw_no_entry(rgba, rng)
        elif self.field is not None and rng.chance(0.8):
            self._redraw_field(rgba, rng)
        if rng.chance(self._mirror_probability):
            rgba = np.ascontiguousarray(rgba[:, ::-1])
        return repainted(rgba, rng)

    def with_ink(self, ink: Pixels) -> Pixels:
        """Return the design as RGBA, with its symbol erased and the mask `ink` in its place."""
        rgba, field = self.rgba.copy(), np.asarray(self.field)
        rgba[field > 0, :3] = self.paper
        lettering.stamp(
            rgba, ink, Box(*cv2.boundingRect(field)), WHITE if self._has_dark_field else BLACK
        )
        return rgba

    def with_unknown_symbol(self, rng: Rng) -> Pixels:
        """Return the design as RGBA with a random pictogram as its symbol: a sign of no class."""
        field = np.asarray(self.field)
        _, _, width, height = cv2.boundingRect(field)
        is_pointed = cv2.countNonZero(field) < 0.65 * width * height  # A triangle or a diamond.
        side = SIDE * (rng.uniform(0.33, 0.45) if is_pointed else rng.uniform(0.5, 0.75))
        box = Box.around(SIDE / 2, np.nonzero(field)[0].mean(), side, side)
        ink = np.zeros((SIDE, SIDE), np.uint8)
        lettering.write(ink, lettering.symbol(rng), box)
        return repainted(self.with_ink(ink), rng)

    def _restyled(self, rng: Rng) -> Pixels:
        """Return the sign's symbol, slightly deformed, in another country's style."""
        symbol = np.pad(np.asarray(self._symbol), 1)
        width = round(symbol.shape[1] * rng.log_uniform(0.85, 1.18))
        symbol = resize(symbol, width, len(symbol))
        if rng.chance(0.4):
            symbol = _elastically_deformed(symbol, rng)
        return rng.choice(self._other_styles)(symbol, rng)

    def _with_word(self, rng: Rng) -> Pixels:
        """Return a yield sign with a word or a character in it, as many countries print."""
        ink = np.zeros((SIDE, SIDE), np.uint8)
        if rng.chance(0.5):
            lettering.write(ink, lettering.word(rng), Box.around(64, 20, rng.uniform(60, 85), 20))
            lettering.write(ink, lettering.word(rng), Box.around(64, 48, rng.uniform(35, 55), 20))
        else:
            lettering.write(ink, lettering.character(rng), Box.around(64, 36, 46, 52))
        return self.with_ink(ink)

    @property
    def _mirror_probability(self) -> float:
        """The probability of mirroring a variant. It is 0 unless mirroring keeps the meaning."""
        if self.drawing.meaning and self.drawing.meaning.mirror_image == self.key:
            return 0.4
        return 0.15 if self.key in _MEANINGS_FACING_EITHER_WAY else 0

    def _redraw_field(self, rgba: Pixels, rng: Rng) -> None:
        """Vary a sign's symbol in place: redraw it or change its stroke width, then distort it."""
        inside = np.asarray(self.field) > 0
        face: Pixels = np.full((*inside.shape, 3), self.paper, np.uint8)
        if self.key in ARROWS and self._has_dark_field and rng.chance(0.4):
            draw_arrows(face, self.key, rng)
        elif self.key == "roundabout" and self._has_dark_field and rng.chance(0.4):
            draw_roundabout(face, rng)
        else:
            face[inside] = rgba[inside, :3]
            if rng.chance(0.5):
                bolder_or_lighter = rng.choice((cv2.erode, cv2.dilate))(face, np.ones((2, 2), "u1"))
                face = as_pixels(cv2.addWeighted(face, 0.2, bolder_or_lighter, 0.8, 0))
        if rng.chance(0.5):
            face = _elastically_deformed(face, rng)
        face = self._randomly_transformed(
            face, np.argwhere(inside).mean(axis=0)[::-1].tolist(), rng
        )
        if self.paper == WHITE and rng.chance(0.06):
            face = on_yellow(face, rng)
        rgba[inside, :3] = face[inside]

    def _randomly_transformed(self, face: Pixels, centre: list[float], rng: Rng) -> Pixels:
        """Randomly rotate and scale the symbol in `face` about the point `centre`, and shift it."""
        meaning = self.drawing.meaning
        # A warning triangle's symbol is small, so it may be enlarged more than others.
        has_room = meaning and meaning.category == "danger" and self._has_red_rim
        angle = rng.uniform(0, 120) if self.key == "roundabout" else rng.spread(3)
        move = cv2.getRotationMatrix2D(centre, angle, rng.uniform(0.86, 1.28 if has_room else 1.1))
        move[:, 2] += np.array([rng.spread(2.5), rng.spread(2.5)])
        return as_pixels(cv2.warpAffine(face, move, face.shape[1::-1], borderValue=self.paper))


def without_caption(rgba: Pixels) -> Pixels:
    """Crop a drawing to its sign. Small print beside the sign would enlarge its bounding box."""
    _, parts, sizes, _ = cv2.connectedComponentsWithStats((rgba[..., 3] > 127).astype(np.uint8))
    areas = sizes[1:, cv2.CC_STAT_AREA]
    is_large = areas > _MAX_CAPTION_AREA_RATIO * areas.max(initial=0)
    is_sign = np.isin(parts, 1 + np.flatnonzero(is_large))
    x, y, width, height = cv2.boundingRect(is_sign.astype(np.uint8))
    return rgba[y : y + height, x : x + width] if width else rgba


def _find_field(rgba: Pixels) -> tuple[Pixels | None, Color]:
    """Find the area on which a sign's symbol stands: inside a red rim, or a blue or yellow face.

    Returns:
        A mask of that area and its RGB colour, or None and white if the sign has no such area.
    """
    red, green, blue, alpha = np.moveaxis(rgba.astype(int), 2, 0)
    is_red = _is_red(rgba)
    is_blue = (blue > red + 40) & (alpha > 200)
    is_yellow = (green > blue + 100) & (alpha > 200) & ~is_red
    if is_blue.mean() > _MIN_BLUE_FACE_FRACTION and is_red.mean() < 0.01:
        return _face(is_blue, margin=1), _median_color(rgba[is_blue])
    if is_yellow.mean() > _MIN_YELLOW_FACE_FRACTION and is_red.mean() < 0.01 and not alpha[9, 9]:
        # The margin leaves out the black line that runs along a diamond's edge.
        return _face(is_yellow, margin=5), _median_color(rgba[is_yellow])
    # A red rim is a red region with a hole, and a hole is a contour that has a parent.
    outlines, tree = cv2.findContours(is_red.astype("u1"), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    holes = [line for index, line in enumerate(outlines) if tree[0][index][3] >= 0]
    areas = [*map(cv2.contourArea, holes)]
    largest = max(areas, default=0)
    is_divided = largest < _MIN_UNDIVIDED_FIELD_FRACTION * sum(areas)
    if largest < _MIN_FIELD_FRACTION * (alpha > 0).sum() or is_divided or is_blue.mean() > 0.1:
        return None, WHITE
    field = np.zeros(alpha.shape, np.uint8)
    cv2.fillPoly(field, [holes[areas.index(largest)]], (1,))
    is_yellow &= field > 0
    paper = _median_color(rgba[is_yellow]) if is_yellow.sum() > 0.3 * field.sum() else WHITE
    return as_pixels(cv2.erode(field, np.ones((3, 3), np.uint8))), paper


def _face(is_painted: NDArray[np.bool_], margin: int) -> Pixels:
    """Return a mask of the convex hull of a sign's paint, less `margin` pixels all round."""
    hull = np.zeros(is_painted.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(np.argwhere(is_painted)[:, ::-1].astype("i4")), (1,))
    return as_pixels(cv2.erode(hull, np.ones((3, 3), np.uint8), iterations=margin))


def _is_red(rgba: Pixels) -> NDArray[np.bool_]:
    """Return a mask of a drawing's opaque red pixels."""
    red, green, blue, alpha = np.moveaxis(rgba.astype(int), 2, 0)
    return np.asarray((red > blue + 40) & (green < 0.62 * red) & (alpha > 200))


def _median_color(colors: Pixels) -> Color:
    red, green, blue = np.median(colors, axis=0)[:3].astype(int).tolist()
    return red, green, blue


def _reletter_stop(rgba: Pixels, rng: Rng) -> None:
    """Erase the word on a 128-pixel stop sign, in place, and write it in a random language."""
    rgba[36:92, 10:118, :3] = rgba[22, 64, :3]
    word, size = lettering.sign_text(rng.choice(_STOP_WORDS), rng), rng.uniform(60, 80)
    box = Box.around(64, 64, rng.uniform(88, 106), rng.uniform(30, 48))
    if rng.chance(0.15):
        word, box = lettering.character(rng), Box.around(64, 64, size, size)
    lettering.stamp(rgba, word, box, WHITE)


def _redraw_no_entry(rgba: Pixels, rng: Rng) -> None:
    """Redraw the white bar of a 128-pixel no-entry sign in random proportions, in place."""
    rgba[48:80, 7:121, :3] = rgba[30, 64, :3]
    left, top, right, bottom = Box.around(
        64, 64, rng.uniform(84, 114), rng.uniform(16, 30)
    ).corners()
    rgba[top:bottom, left:right, :3] = WHITE
    if rng.chance(0.3):  # Street artists often add a figure to this sign.
        size = rng.uniform(30, 80), rng.uniform(35, 85)
        box = Box.around(64 + rng.spread(20), 64 + rng.spread(25), *size)
        lettering.stamp(rgba, lettering.symbol(rng), box, rng.choice((BLACK, rng.color())))


def _elastically_deformed(face: Pixels, rng: Rng) -> Pixels:
    """Displace the pixels by a smooth random field, which slightly deforms the symbol."""
    height, width = face.shape[:2]
    rows, columns = np.indices((height, width), np.float32)
    bend = rng.smooth_noise(6, width, height) * rng.uniform(0.5, 2)
    x, y = columns + bend[..., 0], rows + bend[..., 1]
    return as_pixels(cv2.remap(face, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
