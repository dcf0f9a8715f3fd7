"""Render text and symbols as masks, and paint masks onto images.

A mask is a 2-D uint8 array in which 255 is full ink. The fonts are those that Matplotlib, Pillow
and OpenCV ship, so the result does not depend on the system's fonts.
"""

import string
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis.rng import Rng

# Sans-serif fonts for text on signs: Matplotlib's font files, and Pillow's and OpenCV's own fonts.
_SANS_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono-Bold", "cmss10", "pillow", "opencv")
# Matplotlib's serif font files, which add variety to random words.
_SERIF_FONTS = ("DejaVuSerif", "STIXGeneralBol", "cmtt10")
# Characters of the font DejaVu Sans that serve as random pictograms and logos.
_SYMBOLS = "☂☃☎☕☘☠☢☣☯☸♞♜♣♠♥♨♫♻⚓⚔⚖⚙⚒✂✈✉✎✚✿♿⚑☛★■●◆#&@?%AEFHKMRWXZ"


def sign_text(text: str, rng: Rng, font: str | None = None) -> Pixels:
    """Render `text` as a mask with a random stroke weight, in `font` or a random sans-serif one."""
    return glyph(text, font or random_font(rng), rng.choice((0, 1, 1, 2)))


def word(rng: Rng) -> Pixels:
    """Render a random nonsense word as a mask, in a random font."""
    return glyph(rng.choice(_words()), rng.choice(_SANS_FONTS + _SERIF_FONTS), 0)


def registration(rng: Rng) -> Pixels:
    """Render a random licence-plate number, such as "AB C 1234", as a mask."""
    town, series = ("".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 2))) for _ in "12")
    return sign_text(f"{town} {series} {rng.randint(10, 9999)}", rng)


def symbol(rng: Rng) -> Pixels:
    """Render a random pictogram or capital letter as a mask."""
    return glyph(rng.choice(_SYMBOLS), "DejaVuSans", rng.choice((0, 1, 2)))


def character(rng: Rng) -> Pixels:
    """Render random strokes as a square mask, which stands for a character of another script."""
    mask, thickness = np.zeros((48, 48), np.uint8), rng.randint(3, 6)
    for _ in range(rng.randint(5, 10)):
        start, end, place = rng.randint(0, 24), rng.randint(24, 47), rng.randint(2, 45)
        line = np.array([(start, place), (end, place + rng.choice((0, 0, 0, -14, 14)))])
        cv2.polylines(mask, [line[:, :: rng.choice((1, -1))].copy()], False, (255,), thickness)
    return mask


def stamp(canvas: Pixels, mask: Pixels, box: Box, color: Sequence[int], opacity: float = 1) -> None:
    """Blend `color` into `canvas` in place, through `mask` stretched over the pixel box `box`.

    The box may reach beyond the canvas. The canvas's alpha channel, if any, is left unchanged.
    """
    left, top, right, bottom = box.corners()
    region = canvas[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0), :3]
    if region.size:
        cover = resize(mask, right - left, bottom - top)[max(-top, 0) :, max(-left, 0) :]
        weight = cover[: region.shape[0], : region.shape[1], None] * np.float32(opacity / 255)
        region[:] = region + (np.array(color, np.float32) - region) * weight


def write(ink: Pixels, mask: Pixels, box: Box) -> None:
    """Stretch `mask` over `box`, and merge it in place into the larger mask `ink`."""
    stamp(ink[..., None], mask, box, (255,))


def random_font(rng: Rng) -> str:
    """Choose the name of a random sans-serif font."""
    return rng.choice(_SANS_FONTS)


@cache
def _words() -> list[str]:
    """Return a fixed list of 200 nonsense words, few enough for their masks to stay cached."""
    rng = Rng(0)
    alphabets = (
        string.ascii_lowercase,
        string.ascii_uppercase,
        string.ascii_letters + "0123456789",
        # These round and pointed characters are the ones that most resemble signs.
        "OOoo00QDCGVe689",
    )
    return ["".join(rng.choices(rng.choice(alphabets), k=rng.randint(3, 10))) for _ in range(200)]


@lru_cache(maxsize=8192)
def glyph(text: str, font_name: str, stroke: int) -> Pixels:
    """Render `text` at a font size of 48 pixels, as a mask cropped to the ink.

    Args:
        text: One line of text.
        font_name: "opencv", "pillow", or the stem of one of Matplotlib's font files.
        stroke: The extra stroke weight, from 0 (none) to 2.
    """
    page = np.zeros((120, 60 * len(text) + 40), np.uint8)
    if font_name == "opencv":
        cv2.putText(page, text, (10, 80), (255,), cv2.FontFace("sans"), 48, 400 + 150 * stroke)
    else:
        file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font_name}.ttf")
        font = ImageFont.load_default(48) if font_name == "pillow" else ImageFont.truetype(file, 48)
        image = Image.fromarray(page)
        thickness = stroke / 2 if "Bold" in font_name else stroke
        ImageDraw.Draw(image).text((10, 20), text, 255, font, stroke_width=thickness)
        page = np.asarray(image)
    x, y, width, height = cv2.boundingRect(page)
    return page[y : y + height, x : x + width].copy()
