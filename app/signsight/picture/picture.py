"""An upload, decoded no finer than the question needs."""

import time
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from signsight.arrays import Pixels, resize
from signsight.box import Box
from signsight.errors import TooLargeError
from signsight.picture.decode import is_baseline_jpeg, open_header, orientation, upright_rgb

# Peak bytes per decoded pixel, with the copies for turning and flattening.
_BYTES_PER_PIXEL = {"WEBP": 19, "AVIF": 20, "HEIF": 22}
_USUAL_BYTES_PER_PIXEL = 14
_FINEST_DRAFT_PIXELS = 16_000_000
_LONGEST_SIDE = 65_535


@dataclass(frozen=True)
class PixelLimits:
    max_pixels: int = 50_000_000
    max_jpeg_pixels: int = 250_000_000


class Picture:
    """Creating one reads only the header. Boxes are in pixels of the upright, full-size file."""

    def __init__(self, data: bytes | Pixels, limits: PixelLimits = PixelLimits()) -> None:
        if isinstance(data, np.ndarray):
            data = b"P6 %d %d 255\n" % data.shape[1::-1] + data.tobytes()
        started = time.perf_counter()
        self._data = data
        header = open_header(data)
        self._unread: Image.Image | None = header
        self._decoded: Image.Image | None = None
        self._reduction = 1
        self._format = header.format or ""
        self._stored_size = header.size
        self._streams = is_baseline_jpeg(data)
        self._drafts = self._streams or "progressive" in header.info
        self._sideways = self._drafts and orientation(header) in (5, 6, 7, 8)
        self.pixel_count = header.width * header.height
        self._check(limits)
        self.decode_seconds = time.perf_counter() - started

    @property
    def memory(self) -> int:
        """An upper estimate of the bytes that decoding takes."""
        pixels = self.pixel_count // (self._finest_reduction**2 if self._streams else 1)
        per_pixel = _BYTES_PER_PIXEL.get(self._format, _USUAL_BYTES_PER_PIXEL)
        return pixels * per_pixel + 3 * len(self._data)  # Some decoders copy the file twice.

    @cached_property
    def bounds(self) -> Box:
        # Other formats may store their orientation behind the pixels.
        width, height = self._stored_size if self._drafts else self._image(1).size
        return Box(0, 0, height, width) if self._sideways else Box(0, 0, width, height)

    def decode(self, short_side: int) -> None:
        """Decode now, this fine at least, for a caller that will look coarsely first."""
        self._image(short_side / min(self.bounds.width, self.bounds.height))

    def resized(self, scale: float) -> Pixels:
        bounds = self.bounds
        width, height = max(round(bounds.width * scale), 1), max(round(bounds.height * scale), 1)
        image = self._image(scale)
        factor = image.width // (2 * width)
        return resize(np.asarray(image.reduce(factor) if factor > 1 else image), width, height)

    def crop(self, box: Box, detail: int) -> Pixels:
        """Cut out `box`, `detail` pixels across or more where the file holds that many.

        Half as many will do if that saves decoding again. What lies outside the picture repeats
        its edge, so that a sign stays centred.
        """
        bounds = self.bounds
        scale = detail / min(box.width, box.height)
        good_enough = self._decoded if self._reduction * scale <= 2 else None
        image = good_enough or self._image(scale)
        if box == bounds and max(image.size) < 16 * detail:
            return np.asarray(image)
        wanted = box.scaled(image.width / bounds.width, image.height / bounds.height).corners()
        left, top = (
            min(max(wanted[0], 0), image.width - 1),
            min(max(wanted[1], 0), image.height - 1),
        )
        right, bottom = min(wanted[2], image.width), min(wanted[3], image.height)
        right, bottom = max(right, left + 1), max(bottom, top + 1)
        across, down = (max(side // (8 * detail), 1) for side in (right - left, bottom - top))
        inside = np.asarray(image.reduce((across, down), (left, top, right, bottom)))
        margins = (
            (top - wanted[1]) // down,
            (wanted[3] - bottom) // down,
            (left - wanted[0]) // across,
            (wanted[2] - right) // across,
        )
        above, below, before, after = (max(margin, 0) for margin in margins)
        return cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE)

    @property
    def _finest_reduction(self) -> int:
        return next((n for n in (1, 2, 4) if self.pixel_count <= _FINEST_DRAFT_PIXELS * n * n), 8)

    def _image(self, scale: float) -> Image.Image:
        """The decoded picture at `scale` or finer. A JPEG is decoded again if it was too coarse."""
        reduction = 1
        if self._drafts:
            enough = next((n for n in (8, 4, 2) if n * scale <= 1), 1)
            reduction = max(enough, self._finest_reduction)
        if self._decoded is None or reduction < self._reduction:
            started = time.perf_counter()
            image = self._unread or open_header(self._data)
            self._unread = self._decoded = None
            if reduction > 1:
                width, height = self._stored_size
                image.draft(None, (max(width // reduction, 1), max(height // reduction, 1)))
            self._decoded, self._reduction = upright_rgb(image), reduction
            self.decode_seconds += time.perf_counter() - started
        return self._decoded

    def _check(self, limits: PixelLimits) -> None:
        width, height = self._stored_size
        limit, setting = limits.max_pixels, "SIGNSIGHT_MAX_PIXELS"
        if self._streams:
            limit, setting = limits.max_jpeg_pixels, "SIGNSIGHT_MAX_JPEG_PIXELS"
        if self.pixel_count > limit:
            raise TooLargeError(
                f"The picture is {width} x {height} pixels; the limit is {limit / 1e6:g} "
                f"megapixels. Send a smaller one or raise {setting}."
            )
        if max(width, height) > _LONGEST_SIDE:
            raise TooLargeError(
                f"The picture is {width} x {height} pixels; no side may be longer than "
                f"{_LONGEST_SIDE}. Send a smaller one."
            )
