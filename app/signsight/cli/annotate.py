"""A copy of a picture with labelled boxes."""

from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

from signsight.box import Box
from signsight.picture.picture import Picture

_LARGEST_COPY = 4000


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
