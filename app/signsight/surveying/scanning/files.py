"""Search one video or photo for signs. This runs in the survey's process or on a worker.

A video's frames are sampled, and optical flow measures the motion between them. At moderate speed
a distant sign changes little from frame to frame, so only some frames are searched in full. Those
between them are searched for near signs alone, which move fast and give the best views.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from signsight.errors import InputError
from signsight.model.model import Model
from signsight.picture import Picture, PixelLimits
from signsight.picture.geotag import read_geotag
from signsight.picture.video import Video
from signsight.runtime.parallel import thread_map
from signsight.surveying.geometry.motion import Motion, Thumbnail, motion_between
from signsight.surveying.scanning.detections import Scan
from signsight.surveying.scanning.search import Found, find_in_frame, find_in_photo

# A survey runs the sign detector on this many frames per second of a drive. At 100 km/h, a sign is
# legible for about one second.
FRAMES_PER_SECOND = 6

# This many frames per second are searched for small signs too. With fewer, the sign tracker would
# end a distant sign's track between two views.
_FULL_SEARCHES_PER_SECOND = 2
# Every frame is searched in full once the scenery grows by this fraction from frame to frame, as it
# does from about 60 km/h in a street. A sign far from the road then passes while it is still small.
_MAX_SLOW_GROWTH = 0.08
# While the camera stands still, the sign detector runs on only one in this many sampled video
# frames. It does not stop altogether, because passing traffic may uncover a sign.
_STATIONARY_FRAME_STRIDE = 9
# A video is decoded by at most this many decoders in parallel. Each buffers its own frames, and
# four can feed many detector threads.
_MAX_DECODERS = 4


class SearchedFrame(NamedTuple):
    """A sampled frame of a video, whose signs have been detected but not yet stored."""

    seconds: float
    motion: Motion | None
    found: Found


class SearchedPhoto(NamedTuple):
    """A photo whose signs have been detected but not yet stored."""

    scan: Scan  # The photo's size and geotag. Its list of frames is still empty.
    thumbnail: Thumbnail
    found: Found


class _SampledFrame(NamedTuple):
    """A video frame that is waiting for the detector."""

    seconds: float
    motion: Motion | None
    picture: Picture | None  # None if the frame is skipped because the camera stands.
    near_only: bool


def frames_in(video: Video) -> int:
    """Estimate how many frames the scan samples from a video."""
    return math.ceil(video.duration * min(FRAMES_PER_SECOND * video.speedup, video.rate))


def search_video(video: Video, model: Model, threads: int) -> Iterator[SearchedFrame]:
    """Yield a video's sampled frames in order. Only a few are held in memory at a time.

    Raises:
        InputError: If no frame can be decoded.
        OSError: If the file cannot be read.
    """

    def search(frame: _SampledFrame) -> SearchedFrame:
        found = find_in_frame(model, frame.picture, frame.near_only) if frame.picture else Found()
        return SearchedFrame(frame.seconds, frame.motion, found)

    return thread_map(search, _sampled_frames(video, min(threads, _MAX_DECODERS)), threads)


def search_photo(
    file: Path, is_upside_down: bool, model: Model, limits: PixelLimits
) -> SearchedPhoto | InputError | OSError:
    """Detect the signs in a photo. An error is returned, so that the other photos go on."""
    try:
        if not file.is_file():
            raise InputError("This is not a regular file.")
        data = file.read_bytes()
        picture, geotag = Picture(data, limits), read_geotag(data)
        if is_upside_down:
            picture = Picture(picture.resized(1)[::-1, ::-1].copy(), is_panorama=geotag.is_panorama)
        scan = Scan(int(picture.bounds.width), int(picture.bounds.height), [], geotag)
        return SearchedPhoto(scan, Thumbnail.of(picture), find_in_photo(model, picture))
    except (InputError, OSError) as error:
        return error


def _sampled_frames(video: Video, decoders: int) -> Iterator[_SampledFrame]:
    """Yield a video's sampled frames, each with its motion and with how it is to be searched."""
    before, still_frames, last_full_slot = None, 0, -1
    for seconds, pixels in video.frames(FRAMES_PER_SECOND, decoders, roughly=True):
        picture = Picture(pixels, is_panorama=video.is_panorama)
        after = Thumbnail.of(picture)
        motion = before and motion_between(before, after)
        before, still_frames = after, still_frames + 1 if motion and motion.stands else 0
        if still_frames % _STATIONARY_FRAME_STRIDE:
            yield _SampledFrame(seconds, motion, None, near_only=False)
            continue
        slot = video.slot(seconds, _FULL_SEARCHES_PER_SECOND)
        is_slow = motion is not None and abs(motion.growth) < _MAX_SLOW_GROWTH
        yield _SampledFrame(seconds, motion, picture, is_slow and slot == last_full_slot)
        last_full_slot = slot
