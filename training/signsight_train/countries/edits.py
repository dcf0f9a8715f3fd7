"""Derive a sign's drawing from that of a similar sign.

Official collections often draw only one direction or one speed. The catalogue lists the edits that
make the others: mirror, turn, strike out, keep the top part, or write another value.
"""

import cv2
import numpy as np

from signsight.catalogue import NationalSign
from signsight.primitives.arrays import Pixels, as_pixels
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Rng

# The RGB colours in which a "write" edit can draw text.
_INK_COLOURS = {"black": (0, 0, 0), "grey": (150, 150, 150), "white": (255, 255, 255)}
_FONT = "DejaVuSans-Bold"
# RGB colour of the red diagonal bar that is drawn across a sign's drawing to derive its "end of"
# sign.
_BAR_COLOUR = (225, 20, 30)
# Thickness of the red diagonal bar that is drawn across a sign's drawing to derive its "end of"
# sign, as a fraction of the sign's width.
_BAR_THICKNESS = 0.1
# When the number in a sign's drawing is replaced, a pixel counts as the red ring, and is not
# painted over, if its red channel exceeds its green by this much (of 255). Yellow paint stays below
# that.
_MIN_RED_OVER_GREEN = 80
# When the grey number in an end-of-limit sign's drawing is replaced, a pixel counts as the black
# bar, and is not painted over, if its green channel is at most this (of 255). The digits are
# brighter.
_MAX_BAR_BRIGHTNESS = 100
# The old text in a sign's drawing is erased with the median colour of the background. A pixel
# counts as background if its green channel differs from the text colour's by more than this (of
# 255).
_MIN_BACKGROUND_CONTRAST = 50
# When the text in a sign's drawing is replaced, the erased area is this many times as wide and high
# as the text's box, because the old characters may reach a little outside that box.
_ERASED_AREA_SCALE = 1.12
# Factor on the text box's width, by digit count, when a new number is written into a sign's
# drawing. The sign catalogue gives the box for a two-digit number.
_WIDTH_FACTOR_BY_DIGITS = {1: 0.5, 3: 1.2}


def edited(rgba: Pixels, sign: NationalSign, rng: Rng) -> Pixels:
    """Apply the catalogue's edits for `sign`, such as "mirror" or "turn:135", to a drawing."""
    for edit in sign.edits:
        match edit.split(":"):
            case ["mirror"]:
                rgba = mirrored(rgba)
            case ["turn", degrees]:
                rgba = turned(rgba, int(degrees))
            case ["strike"]:
                rgba = _struck_out(rgba)
            case ["top", share]:
                rgba = _top_part(rgba, float(share))
            case ["write", ink, *shares] if sign.value:
                box = Box.around(*map(float, shares)).scaled(rgba.shape[1], rgba.shape[0])
                rgba = _with_text_replaced(rgba, sign.value, box, ink, rng)
            case _:
                raise ValueError(f"The catalogue asks for an unknown edit of {sign.code}: {edit}")
    return rgba


def mirrored(rgba: Pixels) -> Pixels:
    """Flip a drawing horizontally."""
    return np.ascontiguousarray(rgba[:, ::-1])


def turned(rgba: Pixels, degrees: int) -> Pixels:
    """Rotate the drawing of a round sign clockwise about its centre, keeping its size."""
    height, width = rgba.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -degrees, 1)
    return as_pixels(cv2.warpAffine(rgba, turn, (width, height)))


def _struck_out(rgba: Pixels) -> Pixels:
    """Draw the diagonal red bar that marks the end of a rule across an RGBA drawing."""
    height, width = rgba.shape[:2]
    rgb, thickness = rgba[..., :3].copy(), round(_BAR_THICKNESS * width)
    cv2.line(rgb, (0, height), (width, 0), _BAR_COLOUR, thickness, cv2.LINE_AA)
    return np.dstack([rgb, rgba[..., 3]])


def _top_part(rgba: Pixels, share: float) -> Pixels:
    """Keep the top fraction `share` of a drawing, to remove a plate or pole below the sign."""
    top = rgba[: round(share * len(rgba))]
    x, y, width, height = cv2.boundingRect(top[..., 3])
    return top[y : y + height, x : x + width]


def _with_text_replaced(rgba: Pixels, text: str, box: Box, ink: str, rng: Rng) -> Pixels:
    """Erase the text in `box` (in pixels) of an RGBA drawing, and write `text` there.

    `ink` names the text's colour. A red ring, or the black bar of an end-of-limit sign, is not
    painted over.
    """
    factor = _WIDTH_FACTOR_BY_DIGITS.get(len(text), 1) if text.isdecimal() else 1
    letters = np.zeros_like(rgba)
    place = Box.around(*box.centre, box.width * factor, box.height)
    lettering.stamp(letters, lettering.sign_text(text, rng, _FONT), place, _INK_COLOURS["white"])

    rgba = rgba.copy()
    left, top, right, bottom = Box.around(
        *box.centre,
        max(box.width, place.width) * _ERASED_AREA_SCALE,
        box.height * _ERASED_AREA_SCALE,
    ).corners()
    region, text_alpha = rgba[top:bottom, left:right, :3], letters[top:bottom, left:right, :3] / 255
    red, green, _ = np.moveaxis(region.astype(int), 2, 0)
    is_paintable = (red < green + _MIN_RED_OVER_GREEN) & (
        (green > _MAX_BAR_BRIGHTNESS) | (ink != "grey")
    )
    is_unlike_ink = np.abs(green - _INK_COLOURS[ink][1]) > _MIN_BACKGROUND_CONTRAST
    background = np.median(region[is_paintable & is_unlike_ink], axis=0)
    region[is_paintable] = (
        background * (1 - text_alpha) + np.array(_INK_COLOURS[ink]) * text_alpha
    )[is_paintable]
    return rgba
