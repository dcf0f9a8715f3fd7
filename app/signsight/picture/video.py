"""A video file's frames, upright and with their times. Nothing but that file is opened."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

import cv2

from signsight.errors import InputError, TooLargeError, UnsupportedFormatError
from signsight.picture.container import Container, read_container
from signsight.picture.geotag import is_equirectangular
from signsight.primitives.arrays import Pixels, as_pixels, resize

CONTAINER_NAMES = "MP4, MOV, MKV, AVI or MPEG-TS"
MAX_PIXELS = 50_000_000  # 8K has 33 million.

_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts"),
    # We do not read these, but their owner should hear that rather than miss them.
    *(".wmv", ".flv", ".mpg", ".mpeg", ".360", ".insv"),
)
# A second guard behind `_container_of`. On Windows, OpenCV does not see FFmpeg's options.
_GUARD = "format_whitelist;mov,matroska,avi,mpegts|protocol_whitelist;none"
_SKIP = "|avdiscard;nonref"  # Skips the frames on which no other depends: about half the work.
_SKIPPING_FROM = 4  # Frames for each one that is wanted. Encoders leave such gaps of up to three.
_QUIET = "-8"  # We report damage in our own words.
_OPENING = threading.Lock()
_MOST_BAD_FRAMES = 300  # In a row. OpenCV gives the same answer for a bad frame as for the end.
_HIDDEN_SECONDS = 10  # A trimmed copy counts its hidden frames, back to the last key frame.


class Frame(NamedTuple):
    seconds: float  # From the video's start.
    pixels: Pixels  # RGB.


def is_video(path: Path) -> bool:
    """Whether the file is meant as a video."""
    return path.suffix.lower() in _SUFFIXES


class Video:
    """Creating one reads only the header, and holds no file open."""

    def __init__(self, path: Path, max_pixels: int = MAX_PIXELS) -> None:
        self.path = path
        self.damage: str | None = None  # Known once `frames` has run to its end.
        self.speedup = 1.0  # Set it for a timelapse: the real seconds in one of its own.
        self.is_upside_down = False  # Set it to get the frames turned.
        self.container = _container_of(path)
        self._has_bad_frames = False
        with _capture(path, threads=1) as capture:
            self.width, self.height = _shown_size(capture)
            self.rate = max(capture.get(cv2.CAP_PROP_FPS), 1e-3)
            self._frame_count = max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 0)
        self.duration = self._frame_count / self.rate  # 0 if the file does not say.
        if self.width * self.height > max_pixels:
            raise TooLargeError(
                f"The video is {self.width} x {self.height} pixels; the limit is "
                f"{max_pixels / 1e6:g} megapixels. Save it smaller."
            )

    @property
    def is_panorama(self) -> bool:
        return is_equirectangular(self.width, self.height, self.container.is_spherical)

    def frames(
        self, per_second: float | None = None, threads: int = 1, *, roughly: bool = False
    ) -> Iterator[Frame]:
        """Every frame, or the first in each 1/`per_second` of a real second.

        `roughly` takes a frame slightly later where that saves decoding.
        """
        count, seconds, last_slot = 0, 0.0, -1
        slots = per_second and per_second * self.speedup
        has_spare = bool(slots and self.rate >= _SKIPPING_FROM * slots)
        skips = roughly and has_spare and self.container.times_each_frame
        with _capture(self.path, threads, _GUARD + _SKIP * skips) as capture:
            for count, seconds in enumerate(self._grabbed(capture), 1):
                slot = math.floor(seconds * slots + 1e-6) if slots else count
                if slot > last_slot:
                    last_slot = slot
                    yield Frame(seconds, self._rgb(capture))
        if not count:
            raise InputError("No frame of the video can be decoded. Save it again as H.264.")
        self.damage = self._damage(count, seconds + 1 / self.rate)

    def samples(self, most: int) -> Iterator[Pixels]:
        """Frames from all over the video, at least a second apart. Each costs a seek."""
        count = max(min(most, math.floor(self.duration)), 1)
        with _capture(self.path, threads=1) as capture:
            for number in range(count):
                if number:
                    capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * self.duration * number / count)
                if capture.grab():
                    yield self._rgb(capture)

    def _grabbed(self, capture: cv2.VideoCapture) -> Iterator[float]:
        """Decode frame after frame, and give each one's time."""
        seconds = -1 / self.rate
        while capture.grab() or self._recovers(capture):
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # Stamps are missing at the end of some AVIs, and start again where streams were joined.
            seconds = stamp if stamp > seconds else seconds + 1 / self.rate
            yield seconds

    def _recovers(self, capture: cv2.VideoCapture) -> bool:
        recovered = any(capture.grab() for _ in range(_MOST_BAD_FRAMES))
        self._has_bad_frames |= recovered
        return recovered

    def _rgb(self, capture: cv2.VideoCapture) -> Pixels:
        bgr = capture.retrieve()[1]
        rgb = as_pixels(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, dst=bgr))
        if self.is_upside_down:
            cv2.flip(rgb, -1, dst=rgb)
        as_shown = rgb.shape[:2] == (self.height, self.width)
        return rgb if as_shown else resize(rgb, self.width, self.height)

    def _damage(self, frames_read: int, end: float) -> str | None:
        ends_early = frames_read < self._frame_count and end < self.duration - _HIDDEN_SECONDS
        if ends_early or self.container.is_cut_off:
            return f"The video is cut off: its first {end:.1f} seconds were read."
        if self._has_bad_frames:
            return "The video is damaged: some of its frames could not be decoded."
        return None


def _container_of(path: Path) -> Container:
    """FFmpeg must not see anything else, since it follows a playlist to other files and hosts."""
    if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
        raise InputError("This is not a regular file.")
    with path.open("rb") as file:
        if container := read_container(file):
            return container
    raise UnsupportedFormatError(f"The file is not a video that we read: {CONTAINER_NAMES}.")


@contextmanager
def _capture(path: Path, threads: int, options: str = _GUARD) -> Iterator[cv2.VideoCapture]:
    with path.open("rb") as file:
        with _ffmpeg_options(options):
            stream = cast(cv2.IStreamReader, file)
            capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
        try:
            if not capture.isOpened():
                raise InputError(
                    "The video is cut off before its index, which a camera writes last, or it has "
                    "no pictures. Let the camera or a tool such as untrunc repair it."
                )
            yield capture
        finally:
            capture.release()


@contextmanager
def _ffmpeg_options(options: str) -> Iterator[None]:
    """OpenCV takes FFmpeg's options from the environment, which the rest of the program shares."""
    settings = {"OPENCV_FFMPEG_CAPTURE_OPTIONS": options, "OPENCV_FFMPEG_LOGLEVEL": _QUIET}
    with _OPENING:
        before = {name: os.environ[name] for name in settings if name in os.environ}
        os.environ.update(settings)
        log_level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            yield
        finally:
            cv2.utils.logging.setLogLevel(log_level)
            for name in settings:
                del os.environ[name]
            os.environ.update(before)


def _shown_size(capture: cv2.VideoCapture) -> tuple[int, int]:
    """Upright, and with square pixels: camcorders store 1920 columns as 1440."""
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    stretch = across / down if across > 0 and down > 0 else 1
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
        return round(width), round(height * stretch)
    return round(width * stretch), round(height)
