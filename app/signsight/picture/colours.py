"""Any PIL image as 8-bit RGB, as a viewer would show it on a white page."""

import numpy as np
from PIL import Image

from signsight.primitives.arrays import Pixels

# Converting copies its input three times, so it goes by bands that fit a cache.
_BAND_PIXELS = 2**17
_WHITES = (1, 255, 4095, 65535)  # Deep gray does not say how many of its bits it uses.


def rgb_pixels(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        image = _to_8_bits(image)
    width, height = image.size
    rows = max(_BAND_PIXELS // width, 1)
    if height <= rows:
        return _on_white(image)
    pixels = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, rows):
        pixels[top : top + rows] = _on_white(image.crop((0, top, width, min(top + rows, height))))
    return pixels


def _on_white(image: Image.Image) -> Pixels:
    if image.has_transparency_data:
        layer, image = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return np.frombuffer(rgb.tobytes(), np.uint8).reshape(rgb.height, rgb.width, 3)


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Scale deep gray down; Pillow's `convert` would clip it to white."""
    levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    peak = float(levels.max())
    white = next((depth for depth in _WHITES if peak <= depth), peak)
    if "transparency" in image.info:
        levels[levels == image.info["transparency"]] = white
    levels.clip(0, white, out=levels)
    levels *= 255 / white
    return Image.fromarray(levels.round(out=levels).astype(np.uint8))
