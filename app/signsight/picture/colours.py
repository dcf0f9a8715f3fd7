"""Convert a PIL image of any mode to 8-bit RGB, as a viewer would show it on a white page.

Transparency is composited on white, and grayscale of more than 8 bits is scaled down.
"""

import numpy as np
from PIL import Image

from signsight.primitives.arrays import Pixels

# A large image is converted to RGB in horizontal bands of this many pixels. The conversion makes
# three copies of its input, and bands of this size keep them in the CPU cache.
_BAND_PIXELS = 2**17
# The possible levels of white in an integer or float grayscale image: for 0..1, and for 8, 12 and
# 16 bits. Such a file does not say how many bits it uses, so the lowest level that fits is taken.
_WHITE_LEVELS = (1, 255, 4095, 65535)


def rgb_pixels(image: Image.Image) -> Pixels:
    """Convert a PIL image of any mode to an RGB array, with transparency composited on white."""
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
    """Convert an 8-bit image to an RGB array, compositing any transparency on white."""
    if image.has_transparency_data:
        layer, image = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return np.frombuffer(rgb.tobytes(), np.uint8).reshape(rgb.height, rgb.width, 3)


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Scale a 16-bit, 32-bit or float grayscale image to 8 bits. Pillow's `convert` would clip."""
    levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    peak = float(levels.max())
    white = next((depth for depth in _WHITE_LEVELS if peak <= depth), peak)
    if "transparency" in image.info:
        levels[levels == image.info["transparency"]] = white
    levels.clip(0, white, out=levels)
    levels *= 255 / white
    return Image.fromarray(levels.round(out=levels).astype(np.uint8))
