"""Encode small pictures as base64 data URLs, to embed them in JSON or in a web page."""

import base64
import io
from typing import Any

from PIL import Image

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels

_MAX_PREVIEW_SIDE_PIXELS = 1400  # A preview's longer side is shrunk to this, to keep replies small.
_PREVIEW_JPEG_QUALITY = 88  # The JPEG quality of a preview, on Pillow's scale from 0 to 100.


def preview_data_url(picture: Picture) -> str:
    """Return an upright, downscaled JPEG of the picture as a data URL that any browser can show."""
    scale = min(_MAX_PREVIEW_SIDE_PIXELS / max(picture.bounds.width, picture.bounds.height), 1)
    return _data_url(picture.resized(scale), "jpeg", quality=_PREVIEW_JPEG_QUALITY)


def png_data_url(pixels: Pixels) -> str:
    """Return RGB or grayscale pixels as a PNG data URL."""
    return _data_url(pixels, "png")


def _data_url(pixels: Pixels, kind: str, **options: Any) -> str:
    """Encode pixels as a data URL in the format `kind`, passing `options` to Pillow's encoder."""
    file = io.BytesIO()
    is_gray = pixels.shape[2:] == (1,)
    Image.fromarray(pixels[..., 0] if is_gray else pixels).save(file, kind, **options)
    return f"data:image/{kind};base64," + base64.b64encode(file.getvalue()).decode()
