"""Read a video's frames, upright and with their timestamps, through OpenCV's FFmpeg backend.

FFmpeg would follow a playlist that is named like a video to other files and hosts. To prevent that,
the container is checked first, and FFmpeg gets only an open stream and may open nothing else.
"""

import math
import os
import re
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
MAX_PIXELS = 50_000_000  # A video with more pixels per frame is refused. 8K has 33 million.

_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts"),
    # These formats are unsupported. They are listed so that they get an error, not a silent skip.
    *(".wmv", ".flv", ".mpg", ".mpeg", ".360", ".insv"),
)
# Matches the start of a playlist, a manifest or a script that FFmpeg knows. It only chooses the
# wording of the refusal, since every file without a video's signature is refused.
_PLAYLIST = re.compile(rb"#EXTM3U|ffconcat|<MPD|<CompositionPlaylist|\[playlist\]|^v=0\s")
_PLAYLIST_HEAD_BYTES = 1024  # A refused file is searched this far for the start of a playlist.
# These FFmpeg options forbid playlists and opening any other file or address. They back up the
# signature check in `_container_of`, which is the only guard on Windows, where OpenCV ignores them.
_WHITELIST_OPTIONS = "format_whitelist;mov,matroska,avi,mpegts|protocol_whitelist;none"
# This FFmpeg option skips the frames on which no other depends, which about halves the decoding.
_SKIP_NONREFERENCE_OPTION = "|avdiscard;nonref"
# When a video is subsampled, the decoder skips non-reference frames only if there are this many
# frames for each wanted one, because encoders put up to three of them in a row.
_MIN_FRAME_RATIO_FOR_SKIPPING = 4
# A frame that lies this fraction of a time slot before the slot's start belongs to it, because
# timestamps are rounded.
_SLOT_TOLERANCE = 1e-6
_QUIET_LOG_LEVEL = "-8"  # FFmpeg's log level for silence. SignSight reports damage itself.
_ENVIRONMENT_LOCK = threading.Lock()
# After this many failed reads in a row, the video is taken to have ended. OpenCV reports a corrupt
# frame and the end of the file in the same way.
_MAX_CONSECUTIVE_BAD_FRAMES = 300
# A video may end this many seconds before its declared duration without counting as truncated. A
# trimmed copy's frame count includes hidden frames, back to the key frame before the cut.
_MAX_HIDDEN_SECONDS = 10


class Frame(NamedTuple):
    """A video frame: its time in seconds from the video's start, and its RGB pixels."""

    seconds: float
    pixels: Pixels


def is_video(path: Path) -> bool:
    """Tell whether a file has a video's extension, even that of an unsupported format."""
    return path.suffix.lower() in _SUFFIXES


class Video:
    """A video file. Creating it reads only the header, and leaves no file open.

    Attributes:
        width: The width of the frames as displayed, in pixels.
        height: The height of the frames as displayed, in pixels.
        rate: The frames per second of playback.
        duration: The playing time in seconds, or 0 if the file does not declare it.
        damage: A message if the file is truncated or corrupt, set once `frames` is exhausted.
        speedup: The real seconds per second of playback. The caller sets it for a timelapse.
        is_upside_down: The caller sets it to have all frames rotated by 180 degrees.
    """

    def __init__(self, path: Path, max_pixels: int = MAX_PIXELS) -> None:
        self.path = path
        self.damage: str | None = None
        self.speedup = 1.0
        self.is_upside_down = False
        self.container = _container_of(path)
        self._has_bad_frames = False
        with self._capture(threads=1) as capture:
            self.width, self.height = _display_size(capture)
            self.rate = max(capture.get(cv2.CAP_PROP_FPS), 1e-3)
            self._frame_count = max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 0)
        self.duration = self._frame_count / self.rate
        if self.width * self.height > max_pixels:
            raise TooLargeError(
                f"The video is {self.width} x {self.height} pixels; the limit is "
                f"{max_pixels / 1e6:g} megapixels. Save it smaller."
            )

    @property
    def is_panorama(self) -> bool:
        """Whether the video is a 360-degree recording in equirectangular projection."""
        return is_equirectangular(self.width, self.height, self.container.is_spherical)

    def frames(
        self, per_second: float | None = None, threads: int = 1, *, roughly: bool = False
    ) -> Iterator[Frame]:
        """Yield the frames in order, optionally subsampled.

        Args:
            per_second: The frames wanted per real second. Time is divided into slots at this rate,
                and the first frame of each slot is yielded. None yields every frame.
            threads: The number of decoder threads.
            roughly: Allows a slightly later frame in each slot if that saves decoding.

        Raises:
            InputError: If no frame can be decoded.
        """
        count, seconds, last_slot = 0, 0.0, -1
        slots_per_second = per_second and per_second * self.speedup
        has_spare_frames = bool(
            slots_per_second and self.rate >= _MIN_FRAME_RATIO_FOR_SKIPPING * slots_per_second
        )
        skips = roughly and has_spare_frames and self.container.has_frame_timestamps
        options = _WHITELIST_OPTIONS + (_SKIP_NONREFERENCE_OPTION if skips else "")
        bgr = None  # Each frame is decoded into this array, since a new one costs page faults.
        with self._capture(threads, options) as capture:
            for count, seconds in enumerate(self._grab_frames(capture), 1):
                slot = self.slot(seconds, per_second) if per_second else count
                if slot > last_slot:
                    last_slot, bgr = slot, _retrieved(capture, bgr)
                    yield Frame(seconds, self._as_shown(bgr))
        if not count:
            raise InputError(
                "The video is cut off before its first frame. Copy it from the camera again."
                if self.container.is_cut_off
                else "No frame of the video can be decoded: it is damaged, or its codec is one "
                "that we do not read. Save it again as H.264."
            )
        self.damage = self._damage(count, seconds + 1 / self.rate)

    def slot(self, seconds: float, per_second: float) -> int:
        """Divide real time into `per_second` slots a second, and return the number of a frame's."""
        return math.floor(seconds * per_second * self.speedup + _SLOT_TOLERANCE)

    def samples(self, most: int) -> Iterator[Pixels]:
        """Yield up to `most` RGB frames, evenly spaced and at least a second apart, by seeking."""
        count = max(min(most, math.floor(self.duration)), 1)
        with self._capture(threads=1) as capture:
            for number in range(count):
                if number:
                    capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * self.duration * number / count)
                if capture.grab():
                    yield self._as_shown(_retrieved(capture))

    @contextmanager
    def _capture(
        self, threads: int, options: str = _WHITELIST_OPTIONS
    ) -> Iterator[cv2.VideoCapture]:
        """Open the file for OpenCV as a stream, with these decoder threads and FFmpeg options."""
        parameters = [cv2.CAP_PROP_N_THREADS, threads]
        with self.path.open("rb") as file:
            with _ffmpeg_options(options):
                stream = cast(cv2.IStreamReader, file)
                capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, parameters)
            try:
                if not capture.isOpened():
                    raise InputError(_why_unopened(self.container))
                yield capture
            finally:
                capture.release()

    def _grab_frames(self, capture: cv2.VideoCapture) -> Iterator[float]:
        """Advance `capture` frame by frame, and yield each frame's time in seconds."""
        seconds = -1 / self.rate
        while capture.grab() or self._skip_bad_frames(capture):
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # A timestamp that does not advance is replaced by one frame interval. Timestamps are
            # missing at the end of some AVIs, and restart where two streams were concatenated.
            seconds = stamp if stamp > seconds else seconds + 1 / self.rate
            yield seconds

    def _skip_bad_frames(self, capture: cv2.VideoCapture) -> bool:
        """Try to read on after a failed frame, and return whether a good frame followed."""
        recovered = any(capture.grab() for _ in range(_MAX_CONSECUTIVE_BAD_FRAMES))
        self._has_bad_frames |= recovered
        return recovered

    def _as_shown(self, bgr: Pixels) -> Pixels:
        """Return a decoded frame as a new array of upright RGB pixels, in the display size."""
        rgb = as_pixels(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
        if self.is_upside_down:
            cv2.flip(rgb, -1, dst=rgb)
        as_shown = rgb.shape[:2] == (self.height, self.width)
        return rgb if as_shown else resize(rgb, self.width, self.height)

    def _damage(self, frames_read: int, end: float) -> str | None:
        """Return a message if the video is truncated or corrupt, or None if it is whole.

        `frames_read` frames were decoded, and the last one ended `end` seconds into the video.
        """
        ends_early = frames_read < self._frame_count and end < self.duration - _MAX_HIDDEN_SECONDS
        if ends_early or self.container.is_cut_off:
            return f"The video is cut off: its first {end:.1f} seconds were read."
        if self._has_bad_frames:
            return "The video is damaged: some of its frames could not be decoded."
        return None


def _container_of(path: Path) -> Container:
    """Read a video's container metadata, and refuse any file that is not a supported video.

    This check must precede FFmpeg, which would follow a playlist to other files and hosts.
    """
    if path.exists() and not path.is_file():  # Opening a named pipe would block for ever.
        raise InputError("This is not a regular file.")
    with path.open("rb") as file:
        container = read_container(file)
        file.seek(0)
        head = file.read(_PLAYLIST_HEAD_BYTES)
    if container and not container.refers_elsewhere:
        return container
    if not head:
        raise InputError("The file is empty.")
    if container or _PLAYLIST.search(head):
        raise UnsupportedFormatError(
            "The file is a playlist or a reference to other files or addresses, which are not "
            f"opened. Give the video itself, as {CONTAINER_NAMES}."
        )
    raise UnsupportedFormatError(f"The file is not a video that we read: {CONTAINER_NAMES}.")


def _why_unopened(container: Container) -> str:
    """Return the cause for which FFmpeg could not open a video, and the way out."""
    if container.lacks_index:
        return (
            "The video is damaged: it is cut off before its index, which a camera writes last. "
            "Let the camera or a tool such as untrunc repair it."
        )
    return (
        "The video has no pictures that we can decode: it holds only sound, its header is damaged, "
        "or its codec is one that we do not read. Save it again as H.264."
    )


def _retrieved(capture: cv2.VideoCapture, into: Pixels | None = None) -> Pixels:
    """Return the BGR pixels of the frame that was grabbed last, reusing an array if it fits."""
    is_decoded, bgr = capture.retrieve(into)
    if not is_decoded:
        raise InputError("The video is damaged: a frame cannot be converted to pixels.")
    return as_pixels(bgr)


@contextmanager
def _ffmpeg_options(options: str) -> Iterator[None]:
    """Set FFmpeg's options and silence its log while a video is opened, then restore both.

    OpenCV reads these options only from environment variables. The whole process shares them, so a
    lock is held meanwhile.
    """
    settings = {
        "OPENCV_FFMPEG_CAPTURE_OPTIONS": options,
        "OPENCV_FFMPEG_LOGLEVEL": _QUIET_LOG_LEVEL,
    }
    with _ENVIRONMENT_LOCK:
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


def _display_size(capture: cv2.VideoCapture) -> tuple[int, int]:
    """Return the frames' width and height after rotation and the pixel aspect ratio are applied.

    Camcorders, for example, store a picture that is 1920 pixels wide as 1440 non-square pixels.
    """
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    stretch = across / down if across > 0 and down > 0 else 1
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
        return round(width), round(height * stretch)
    return round(width * stretch), round(height)
