"""Make a sign from the drawing of a similar one, as a row of the catalogue asks."""

import cv2
import numpy as np

from signsight.catalogue import NationalSign
from signsight.primitives.arrays import Pixels, as_pixels
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Rng

_INKS = {"black": (0, 0, 0), "grey": (150, 150, 150), "white": (255, 255, 255)}
_FONT = "DejaVuSans-Bold"
_RED = (225, 20, 30)
_BAR_WIDTH = 0.1  # Of the sign's width.
_REDDER = 80  # Red paint has this much more red than green, and yellow has not.
_DARK = 100  # An end sign's bar is darker than this, and its grey digits are lighter.
_CLEARED = 1.12  # The old letters may stand a little outside the box.
_WIDTH_BY_DIGITS = {1: 0.5, 3: 1.2}  # A row gives the box for two.


def edited(rgba: Pixels, sign: NationalSign, rng: Rng) -> Pixels:
    for edit in sign.edits:
        match edit.split(":"):
            case ["mirror"]:
                rgba = mirrored(rgba)
            case ["turn", degrees]:
                rgba = turned(rgba, int(degrees))
            case ["strike"]:
                rgba = _struck_out(rgba)
            case ["top", share]:
                rgba = _top(rgba, float(share))
            case ["write", ink, *shares] if sign.value:
                box = Box.around(*map(float, shares)).scaled(rgba.shape[1], rgba.shape[0])
                rgba = _relettered(rgba, sign.value, box, ink, rng)
            case _:
                raise ValueError(f"The catalogue asks for an unknown edit of {sign.code}: {edit}")
    return rgba


def mirrored(rgba: Pixels) -> Pixels:
    return np.ascontiguousarray(rgba[:, ::-1])


def turned(rgba: Pixels, degrees: int) -> Pixels:
    """A round sign, turned clockwise."""
    height, width = rgba.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -degrees, 1)
    return as_pixels(cv2.warpAffine(rgba, turn, (width, height)))


def _struck_out(rgba: Pixels) -> Pixels:
    """With the red bar that ends a rule."""
    height, width = rgba.shape[:2]
    rgb, thickness = rgba[..., :3].copy(), round(_BAR_WIDTH * width)
    cv2.line(rgb, (0, height), (width, 0), _RED, thickness, cv2.LINE_AA)
    return np.dstack([rgb, rgba[..., 3]])


def _top(rgba: Pixels, share: float) -> Pixels:
    """Without the plate or the pole that was drawn below the sign."""
    top = rgba[: round(share * len(rgba))]
    x, y, width, height = cv2.boundingRect(top[..., 3])
    return top[y : y + height, x : x + width]


def _relettered(rgba: Pixels, text: str, box: Box, ink: str, rng: Rng) -> Pixels:
    """`text` in place of what stands in `box`. A red ring or an end sign's bar stays in front."""
    factor = _WIDTH_BY_DIGITS.get(len(text), 1) if text.isdecimal() else 1
    letters = np.zeros_like(rgba)
    place = Box.around(*box.centre, box.width * factor, box.height)
    lettering.stamp(letters, lettering.sign_text(text, rng, _FONT), place, _INKS["white"])

    rgba = rgba.copy()
    left, top, right, bottom = Box.around(
        *box.centre, max(box.width, place.width) * _CLEARED, box.height * _CLEARED
    ).corners()
    region, cover = rgba[top:bottom, left:right, :3], letters[top:bottom, left:right, :3] / 255
    red, green, _ = np.moveaxis(region.astype(int), 2, 0)
    is_free = (red < green + _REDDER) & ((green > _DARK) | (ink != "grey"))
    is_unlike_ink = np.abs(green - _INKS[ink][1]) > _DARK / 2
    paper = np.median(region[is_free & is_unlike_ink], axis=0)
    region[is_free] = (paper * (1 - cover) + np.array(_INKS[ink]) * cover)[is_free]
    return rgba
