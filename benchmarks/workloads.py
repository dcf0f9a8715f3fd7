"""Drawn pictures with a camera's grain, so that they take as long to decode as photos."""

import io
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pillow_heif
from PIL import Image, ImageFilter, ImageOps

from examples.draw import street
from examples.town import town


class Request(NamedTuple):
    route: str
    body: bytes
    content_type: str = "application/octet-stream"
    pictures: int = 1


def form(route: str, field: str, files: list[bytes]) -> Request:
    boundary = "benchmark7MA4YWxkTrZu0gW"
    head = (
        f'--{boundary}\r\nContent-Disposition: form-data; name="{field}"; filename="sign"\r\n'
        "Content-Type: application/octet-stream\r\n\r\n"
    )
    body = (
        b"".join(head.encode() + file + b"\r\n" for file in files) + f"--{boundary}--\r\n".encode()
    )
    return Request(route, body, f"multipart/form-data; boundary={boundary}", len(files))


@cache
def crop(kind: str = "JPEG") -> bytes:
    """A sign that the models are sure of, so that it is classified without a search."""
    return encoded(_grainy(street((53, 54), [("70", 5, 5, 43)])), kind, quality=90)


@cache
def doubtful_crop() -> bytes:
    """A sign that is blurred enough to be doubted, but is still found."""
    blurred = street((53, 54), [("50", 5, 5, 43)]).filter(ImageFilter.GaussianBlur(2.9))
    return encoded(_grainy(blurred), "JPEG", quality=90)


@cache
def photo(sign_side: int = 900) -> bytes:
    """12 megapixels."""
    scene = street((4000, 3000), [("50", 2400, 600, sign_side)])
    return encoded(_grainy(scene), "JPEG", quality=90)


@cache
def scene(sign_side: int) -> bytes:
    """The size of a GTSDB scene."""
    return encoded(_grainy(street((1360, 800), [("50", 900, 300, sign_side)])), "JPEG", quality=90)


@cache
def heic_photo() -> bytes:
    """In tiles, as an iPhone writes it."""
    file, image = io.BytesIO(), pillow_heif.from_pillow(Image.open(io.BytesIO(photo())))
    image.save(file, quality=40, tile_size=512, enc_params={"preset": "ultrafast"})
    return file.getvalue()


@cache
def town_scene(size: tuple[int, int]) -> bytes:
    """With many signs, some of which carry text."""
    return encoded(_grainy(ImageOps.fit(town(), size)), "JPEG", quality=90)


def crowded_scene() -> bytes:
    """Far more signs than a picture is searched for."""
    signs = [("50", x, y, 36) for x in range(8, 1880, 44) for y in range(8, 1040, 44)]
    return encoded(street((1920, 1080), signs), "JPEG", quality=90)


def encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def _grainy(image: Image.Image) -> Image.Image:
    grain = np.random.default_rng(0).standard_normal((image.height, image.width, 3), np.float32)
    return Image.fromarray((np.asarray(image) + 7 * grain).clip(0, 255).astype(np.uint8))
