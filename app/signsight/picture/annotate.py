"""Pictures for people: a copy with labelled boxes, and small PNGs to embed."""

import base64
import io
from collections.abc import Iterable
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from signsight.arrays import Pixels
from signsight.box import Box
from signsight.picture.picture import Picture

_LARGEST_COPY, _PREVIEW_SIDE = 4000, 1400


def annotated(picture: Picture, signs: Iterable[tuple[Box, str, bool]]) -> Image.Image:
    """An upright copy with each (box, label, is recognized) drawn on it."""
    bounds = picture.bounds
    longest = max(bounds.width, bounds.height)
    scale = min(max(longest, 400), _LARGEST_COPY) / longest  # A tiny crop leaves no room for text.
    image = Image.fromarray(picture.resized(scale))
    unit = max(round(longest * scale / 500), 2)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(7 * unit)
    for box, label, recognized in signs:
        colour = "#0a7d33" if recognized else "#a35200"
        left, top, right, bottom = box.scaled(scale, scale).corners()
        pen.rectangle((left, top, right, bottom), outline=colour, width=unit)
        width = pen.textlength(label, font) + 2 * unit
        x, y = max(min(left, image.width - width), 0), max(top - 9 * unit, 0)
        pen.rectangle((x, y, x + width, y + 9 * unit), colour)
        pen.text((x + unit, y), label, "white", font)
    return image


def preview_data_url(picture: Picture) -> str:
    """Upright and in a format that every browser draws."""
    scale = min(_PREVIEW_SIDE / max(picture.bounds.width, picture.bounds.height), 1)
    return _data_url(picture.resized(scale), "jpeg", quality=88)


def png_data_url(pixels: Pixels) -> str:
    return _data_url(pixels, "png")


def _data_url(pixels: Pixels, kind: str, **options: Any) -> str:
    file = io.BytesIO()
    is_gray = pixels.shape[2:] == (1,)
    Image.fromarray(pixels[..., 0] if is_gray else pixels).save(file, kind, **options)
    return f"data:image/{kind};base64," + base64.b64encode(file.getvalue()).decode()
