"""A picture that is decoded lazily, at no higher resolution than each request needs.

The pixels are cached in an image pyramid. The layer that serves a request depends only on that
request, so a result never depends on what was asked for before.
"""

import time

import cv2

from signsight.picture.decode import PictureFile
from signsight.picture.geotag import is_equirectangular, read_geotag, read_place
from signsight.picture.limits import PixelLimits
from signsight.picture.orientation import is_sideways
from signsight.primitives.arrays import Pixels, as_pixels, resample
from signsight.primitives.box import Box

# A JPEG of up to this many pixels (Full HD) is decoded once, at full size. Decoding a reduced
# overview first would cost more than it saves.
_MAX_SINGLE_DECODE_PIXELS = 2_100_000
# A large JPEG is first decoded at reduced scale, to a short side of at least this many pixels. A
# sign that spans a tenth of the picture can then still be classified.
_MIN_OVERVIEW_SIDE_PIXELS = 300
# A JPEG of more pixels is only ever decoded at reduced scale, to bound time and memory.
_MAX_DECODED_JPEG_PIXELS = 16_000_000
_MAX_JPEG_REDUCTION = 8  # libjpeg can divide each side by at most this factor while it decodes.
# The estimate of a picture's decoding memory counts its file's bytes this many times, since some
# decoders copy them twice.
_FILE_COPIES = 3
# The bytes that are added to every estimate of a picture's decoding memory, for the decoder itself.
_DECODER_OVERHEAD_BYTES = 2**16


class Picture:
    """An upright RGB picture that serves resized copies and crops from an image pyramid.

    Each layer of the pyramid is keyed by its reduction factor: 1, 2, 4 and so on. For a large JPEG,
    two layers are decoded from the file: the finest one and a quick, small overview. Every other
    layer is made by halving the one before. Boxes are in pixels of the upright, full-size picture.

    Attributes:
        bounds: The box of the whole picture.
        is_panorama: Whether it is a 360-degree picture in equirectangular projection.
        memory: An upper estimate of the bytes that decoding takes.
        decode_seconds: The time spent on decoding so far.
    """

    def __init__(
        self,
        source: bytes | Pixels,
        limits: PixelLimits = PixelLimits(),
        *,
        is_panorama: bool = False,
        place: tuple[float, float] | None = None,
    ) -> None:
        """Wrap an RGB array, or parse the header of an encoded file.

        Args:
            source: The file's bytes, or RGB pixels.
            limits: The largest file that is accepted.
            is_panorama: Marks an array as equirectangular. For a file, its shape and tags decide.
            place: Where an array was taken, as a latitude and longitude. A file's tags tell that.

        Raises:
            InputError: If the file is damaged, too large or in an unsupported format.
        """
        self._source, self._place = source, place
        self._layers: dict[int, Pixels] = {}
        self._finest = self._overview = 1
        self._decoded = {1}  # These layers are decoded from the file; the others are downscaled.
        self.decode_seconds = 0.0
        self.bounds: Box
        self.memory: int
        if isinstance(source, bytes):
            self._read_header(source, limits)
            self.is_panorama = _is_panorama(source, self.bounds)
        else:
            self._layers[1], self.memory = source, source.nbytes
            self.bounds = Box(0, 0, source.shape[1], source.shape[0])
            self.is_panorama = is_panorama

    @property
    def pixel_count(self) -> int:
        """The width times the height of the full-size picture."""
        return int(self.bounds.area)

    def place(self) -> tuple[float, float] | None:
        """Return the latitude and longitude at which the photo was taken, if it tells them."""
        return read_place(self._source) if isinstance(self._source, bytes) else self._place

    def expect_detail(self) -> None:
        """Announce that fine detail will be needed, so that a large JPEG is decoded only once.

        The small overview is then downscaled from the finest layer and not decoded separately. Its
        pixels differ from those of a decoded overview only by rounding.
        """
        if self._decoded != {self._finest}:
            self._decoded = {self._finest}
            self._layers = {n: layer for n, layer in self._layers.items() if n < self._overview}

    def resized(self, scale: float) -> Pixels:
        """Return the whole picture at `scale` times its full size."""
        bounds = self.bounds
        size = max(round(bounds.width * scale), 1), max(round(bounds.height * scale), 1)
        layer = self._layer(max(_reduction_for(scale), self._finest))
        # The layer is under twice the target size, so bilinear shrinking skips no pixel.
        method = cv2.INTER_CUBIC if size[0] > layer.shape[1] else cv2.INTER_LINEAR
        return as_pixels(cv2.resize(layer, size, interpolation=method))

    def whole(self, detail: int) -> Pixels:
        """Return the pyramid layer from which `crop` would cut the whole picture."""
        return self._layer_for(detail / min(self.bounds.width, self.bounds.height))

    def crop(self, box: Box, detail: int) -> Pixels:
        """Crop `box` from a pyramid layer in which its short side has at least `detail` pixels.

        The crop is smaller if the file lacks that resolution, or if the quick overview of a large
        JPEG has at least half of it. Any part outside the picture repeats the edge pixels, so that
        a sign stays centred. A panorama wraps around horizontally.
        """
        return _padded_crop(*self._layer_for_box(box, detail), wraps=self.is_panorama)

    def square(self, box: Box, side: int) -> Pixels:
        """Crop `box` and resize it to `side` x `side` pixels in one bilinear warp.

        This is faster than cropping and then resizing when there are many small boxes.
        """
        border = cv2.BORDER_WRAP if self.is_panorama else cv2.BORDER_REPLICATE
        return resample(*self._layer_for_box(box, side // 2), side, border)

    def _layer_for_box(self, box: Box, detail: int) -> tuple[Pixels, Box]:
        """Choose a pyramid layer that gives the short side of `box` about `detail` pixels.

        Returns:
            The layer, and the box in that layer's coordinates.
        """
        layer = self._layer_for(detail / min(box.width, box.height))
        height, width = layer.shape[:2]
        return layer, box.scaled(width / self.bounds.width, height / self.bounds.height)

    def _layer_for(self, scale: float) -> Pixels:
        """Choose the pyramid layer to resample at `scale` times the full size."""
        # A large JPEG's quick, reduced decode will do if it has half the wanted resolution. That
        # saves decoding the file again.
        min_reduction = self._overview if self._overview * scale <= 2 else self._finest
        # Asking for twice the resolution keeps rounding to whole pixels from shifting the box.
        return self._layer(max(_reduction_for(2 * scale), min_reduction))

    def _read_header(self, data: bytes, limits: PixelLimits) -> None:
        """Parse the header, choose which reductions to decode, and check the size limits."""
        started = time.perf_counter()
        self._file = PictureFile(data)
        header = self._file.header
        width, height = header.size[::-1] if is_sideways(header.orientation) else header.size
        self.bounds = Box(0, 0, width, height)
        if header.can_reduce and width * height > _MAX_SINGLE_DECODE_PIXELS:
            fitting = (n for n in (1, 2, 4) if width * height <= _MAX_DECODED_JPEG_PIXELS * n * n)
            self._finest = next(fitting, _MAX_JPEG_REDUCTION)
            overview = _reduction_for(_MIN_OVERVIEW_SIDE_PIXELS / min(width, height))
            self._overview = max(min(overview, _MAX_JPEG_REDUCTION), self._finest)
            self._decoded = {self._finest, self._overview}
        pixels = header.pixel_count / (self._finest**2 if header.is_streaming else 1)
        overhead = _FILE_COPIES * len(data) + _DECODER_OVERHEAD_BYTES
        self.memory = int(pixels * header.bytes_per_pixel) + overhead
        limits.check(header, self.memory)
        self.decode_seconds = time.perf_counter() - started

    def _layer(self, reduction: int) -> Pixels:
        """Return the pyramid layer with this reduction factor, computing it on first use."""
        if reduction not in self._layers:
            is_decoded = reduction in self._decoded
            self._layers[reduction] = (
                self._decode(reduction) if is_decoded else _halved(self._layer(reduction // 2))
            )
        return self._layers[reduction]

    def _decode(self, reduction: int) -> Pixels:
        """Decode the file at 1/`reduction` of its size, and add the time to `decode_seconds`."""
        started = time.perf_counter()
        pixels = self._file.decode(reduction)
        self.decode_seconds += time.perf_counter() - started
        return pixels


def _is_panorama(data: bytes, bounds: Box) -> bool:
    """Tell whether a file is an equirectangular panorama. Only a 2:1 picture's tags are read."""
    is_shaped = is_equirectangular(int(bounds.width), int(bounds.height), is_tagged=True)
    return is_shaped and read_geotag(data).is_panorama


def _reduction_for(scale: float) -> int:
    """Return the largest power of two n with 1/n >= `scale`, or 1 if `scale` is above 1."""
    return 1 << max(int(1 / scale).bit_length() - 1, 0)


def _halved(pixels: Pixels) -> Pixels:
    """Downscale an image to half its width and height, rounded up."""
    size = (pixels.shape[1] + 1) // 2, (pixels.shape[0] + 1) // 2
    return as_pixels(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))


def _padded_crop(pixels: Pixels, box: Box, wraps: bool) -> Pixels:
    """Crop `box`, padding outside the image with edge pixels, or wrapping sideways if `wraps`."""
    left, top, right, bottom = box.corners()
    rows, above, below = _clip_span(top, bottom, pixels.shape[0])
    columns, before, after = _clip_span(left, right, pixels.shape[1])
    inside = pixels[rows, columns]
    if wraps and (before or after):
        inside, before, after = pixels[rows].take(range(left, right), axis=1, mode="wrap"), 0, 0
    return as_pixels(cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE))


def _clip_span(start: int, end: int, length: int) -> tuple[slice, int, int]:
    """Clip the span from `start` to `end` to an axis of `length` pixels.

    Returns:
        A slice of at least one pixel, and the padding that is needed before and after it.
    """
    first = min(max(start, 0), length - 1)
    last = max(min(end, length), first + 1)
    return slice(first, last), max(first - start, 0), max(end - last, 0)
