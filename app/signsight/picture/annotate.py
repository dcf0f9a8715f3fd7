"""Small pictures to embed in JSON or a page."""

import base64
import io
from typing import Any

from PIL import Image

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels

_PREVIEW_SIDE = 1400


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
