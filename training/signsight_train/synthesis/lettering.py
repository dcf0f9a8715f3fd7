"""Text and symbols as masks, in the fonts that our dependencies bring along."""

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

_SANS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono-Bold", "cmss10", "pillow", "opencv")
_SERIF = ("DejaVuSerif", "STIXGeneralBol", "cmtt10")
_SYMBOLS = "☂☃☎☕☘☠☢☣☯☸♞♜♣♠♥♨♫♻⚓⚔⚖⚙⚒✂✈✉✎✚✿♿⚑☛★■●◆#&@?%AEFHKMRWXZ"


def sign_text(text: str, rng: Rng, font: str | None = None) -> Pixels:
    """Text as some country's sign painter might set it."""
    return glyph(text, font or any_font(rng), rng.choice((0, 1, 1, 2)))


def word(rng: Rng) -> Pixels:
    return glyph(rng.choice(_words()), rng.choice(_SANS + _SERIF), 0)


def registration(rng: Rng) -> Pixels:
    """The text of a number plate."""
    town, series = ("".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 2))) for _ in "12")
    return sign_text(f"{town} {series} {rng.randint(10, 9999)}", rng)


def symbol(rng: Rng) -> Pixels:
    return glyph(rng.choice(_SYMBOLS), "DejaVuSans", rng.choice((0, 1, 2)))


def stamp(canvas: Pixels, mask: Pixels, box: Box, color: Sequence[int], opacity: float = 1) -> None:
    """Paint `color` through `mask`, stretched over `box`. Alpha stays as it is."""
    left, top, right, bottom = box.corners()
    region = canvas[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0), :3]
    if region.size:
        cover = resize(mask, right - left, bottom - top)[max(-top, 0) :, max(-left, 0) :]
        weight = cover[: region.shape[0], : region.shape[1], None] * np.float32(opacity / 255)
        region[:] = region + (np.array(color, np.float32) - region) * weight


def write(ink: Pixels, mask: Pixels, box: Box) -> None:
    """Add `mask`, stretched over `box`, to the mask `ink`."""
    stamp(ink[..., None], mask, box, (255,))


def any_font(rng: Rng) -> str:
    return rng.choice(_SANS)


@cache
def _words() -> list[str]:
    rng = Rng(0)
    alphabets = (
        string.ascii_lowercase,
        string.ascii_uppercase,
        string.ascii_letters + "0123456789",
        "OOoo00QDCGVe689",  # The most like signs.
    )
    return ["".join(rng.choices(rng.choice(alphabets), k=rng.randint(3, 10))) for _ in range(200)]


@lru_cache(maxsize=8192)
def glyph(text: str, font_name: str, stroke: int) -> Pixels:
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
