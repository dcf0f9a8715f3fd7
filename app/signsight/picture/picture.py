"""A picture, decoded no finer than the question needs.

The pixels that a method gives do not depend on which pixels were asked for before.
"""

import time

import cv2

from signsight.picture.decode import PictureFile
from signsight.picture.geotag import is_equirectangular, read_geotag
from signsight.picture.limits import PixelLimits
from signsight.picture.orientation import is_sideways
from signsight.primitives.arrays import Pixels, as_pixels, resample
from signsight.primitives.box import Box

_SCENE_PIXELS = 2_100_000  # Up to Full HD, a second decode would cost more than the first saves.
_OVERVIEW_SIDE = 300  # At this short side, a sign of a tenth of it can still be read.
_MOST_JPEG_PIXELS = 16_000_000  # A larger one is never decoded in full.
_FILE_COPIES = 3  # Some decoders copy the file twice.
_BUFFERS = 2**16  # Bytes that a decoder takes for the smallest picture.


class Picture:
    """A file's bytes, of which only the header is read at first, or an RGB array.

    Boxes are in pixels of the upright, full-size picture. It is held in layers, each named by its
    reduction: 1, 2, 4 and so on. A large JPEG has two that are decoded, the finest and a quick
    overview. Every other layer is half of the one before.
    """

    def __init__(
        self,
        source: bytes | Pixels,
        limits: PixelLimits = PixelLimits(),
        *,
        is_panorama: bool = False,
    ) -> None:
        """A file tells by itself whether it is a panorama."""
        self._layers: dict[int, Pixels] = {}
        self._finest = self._overview = 1
        self._decoded = {1}  # The layers that come from the file.
        self.decode_seconds = 0.0
        self.bounds: Box
        self.memory: int  # An upper estimate of the bytes that decoding takes.
        if isinstance(source, bytes):
            self._read_header(source, limits)
            self.is_panorama = _is_panorama(source, self.bounds)
        else:
            self._layers[1], self.memory = source, source.nbytes
            self.bounds = Box(0, 0, source.shape[1], source.shape[0])
            self.is_panorama = is_panorama

    @property
    def pixel_count(self) -> int:
        return int(self.bounds.area)

    def expect_detail(self) -> None:
        """Derive the overview from the finest layer, so that the file is decoded only once.

        Its pixels then differ from a decoded overview's by rounding.
        """
        if self._decoded != {self._finest}:
            self._decoded = {self._finest}
            self._layers = {n: layer for n, layer in self._layers.items() if n < self._overview}

    def resized(self, scale: float) -> Pixels:
        bounds = self.bounds
        size = max(round(bounds.width * scale), 1), max(round(bounds.height * scale), 1)
        layer = self._layer(max(_reduction_for(scale), self._finest))
        # The layer is less than twice as large, so a linear filter leaves out no pixel.
        method = cv2.INTER_CUBIC if size[0] > layer.shape[1] else cv2.INTER_LINEAR
        return as_pixels(cv2.resize(layer, size, interpolation=method))

    def crop(self, box: Box, detail: int) -> Pixels:
        """Cut out `box`, `detail` pixels across or more where the file holds that many.

        Half as many will do if the overview has them. What lies outside the picture repeats its
        edge, so that a sign stays centred. A panorama's left and right edges meet.
        """
        return _cut(*self._in_layer(box, detail), wraps=self.is_panorama)

    def square(self, box: Box, side: int) -> Pixels:
        """The same, filtered as `resized` is and in one step, which suits many small boxes."""
        border = cv2.BORDER_WRAP if self.is_panorama else cv2.BORDER_REPLICATE
        return resample(*self._in_layer(box, side // 2), side, border)

    def _in_layer(self, box: Box, detail: int) -> tuple[Pixels, Box]:
        scale = detail / min(box.width, box.height)
        # Finer than asked for, so that whole pixels do not shift the outline.
        least = self._overview if self._overview * scale <= 2 else self._finest
        layer = self._layer(max(_reduction_for(2 * scale), least))
        height, width = layer.shape[:2]
        return layer, box.scaled(width / self.bounds.width, height / self.bounds.height)

    def _read_header(self, data: bytes, limits: PixelLimits) -> None:
        started = time.perf_counter()
        self._file = PictureFile(data)
        header = self._file.header
        width, height = header.size[::-1] if is_sideways(header.orientation) else header.size
        self.bounds = Box(0, 0, width, height)
        if header.reduces and width * height > _SCENE_PIXELS:
            fitting = (n for n in (1, 2, 4) if width * height <= _MOST_JPEG_PIXELS * n * n)
            self._finest = next(fitting, 8)
            overview = min(_reduction_for(_OVERVIEW_SIDE / min(width, height)), 8)
            self._overview = max(overview, self._finest)
            self._decoded = {self._finest, self._overview}
        pixels = header.pixel_count / (self._finest**2 if header.streams else 1)
        self.memory = int(pixels * header.bytes_per_pixel) + _FILE_COPIES * len(data) + _BUFFERS
        limits.check(header, self.memory)
        self.decode_seconds = time.perf_counter() - started

    def _layer(self, reduction: int) -> Pixels:
        if reduction not in self._layers:
            is_decoded = reduction in self._decoded
            self._layers[reduction] = (
                self._decode(reduction) if is_decoded else _halved(self._layer(reduction // 2))
            )
        return self._layers[reduction]

    def _decode(self, reduction: int) -> Pixels:
        started = time.perf_counter()
        pixels = self._file.decode(reduction)
        self.decode_seconds += time.perf_counter() - started
        return pixels


def _is_panorama(data: bytes, bounds: Box) -> bool:
    """The shape comes first, so that other pictures' tags need not be read."""
    is_shaped = is_equirectangular(int(bounds.width), int(bounds.height), says_so=True)
    return is_shaped and read_geotag(data).is_panorama


def _reduction_for(scale: float) -> int:
    """The largest power of two that leaves `scale` or more."""
    return 1 << max(int(1 / scale).bit_length() - 1, 0)


def _halved(pixels: Pixels) -> Pixels:
    size = (pixels.shape[1] + 1) // 2, (pixels.shape[0] + 1) // 2
    return as_pixels(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))


def _cut(pixels: Pixels, box: Box, wraps: bool) -> Pixels:
    left, top, right, bottom = box.corners()
    rows, above, below = _overlap(top, bottom, pixels.shape[0])
    columns, before, after = _overlap(left, right, pixels.shape[1])
    inside = pixels[rows, columns]
    if wraps and (before or after):
        inside, before, after = pixels[rows].take(range(left, right), axis=1, mode="wrap"), 0, 0
    return as_pixels(cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE))


def _overlap(start: int, end: int, length: int) -> tuple[slice, int, int]:
    """The part of a span within `length`, never empty, and how much it lacks on either side."""
    first = min(max(start, 0), length - 1)
    last = max(min(end, length), first + 1)
    return slice(first, last), max(first - start, 0), max(end - last, 0)
