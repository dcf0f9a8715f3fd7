"""Detect a camera that was mounted upside down but wrote no rotation tag.

A few frames vote. Sky at the top of the picture counts for upright. Where that does not decide,
signs are detected in each frame both as it is and rotated by 180 degrees.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from signsight.errors import InputError
from signsight.model.model import Model
from signsight.picture import Picture, PixelLimits
from signsight.picture.video import Video
from signsight.primitives.arrays import Pixels
from signsight.surveying.ingest.inputs import by_folder, spread
from signsight.surveying.job import Reporter
from signsight.text.wording import some_of

# At most this many frames of a drive are examined to decide whether its camera hung upside down.
_MAX_SAMPLED_FRAMES = 8
# A wider photo is downscaled to this many pixels across for the check for an upside-down camera.
_MAX_SAMPLE_WIDTH = 1920
# The check for an upside-down camera adds up votes from the sky and from recognized signs, and
# needs this net sum for either answer. A sign's vote is about 1, so one sign is not enough.
_DECISIVE_VOTE = 1.5
# In the check for an upside-down camera, the sky is clearly at the top or the bottom if its share
# of the pixels differs by this much between the picture's top third and its bottom third.
_MIN_SKY_SHARE_DIFFERENCE = 0.25
# In the check for an upside-down camera, a frame with blue sky at the bottom adds this vote for
# "upside down", where a recognized sign adds 1. It is small because a bonnet can mirror the sky.
_SKY_BELOW_VOTE = 0.6
# In the check for an upside-down camera, a recognized sign's vote of 1 is raised by this if it is
# in the picture's upper half, as is usual. That breaks the tie for signs that look alike both ways.
_UPPER_HALF_VOTE = 0.3
# The check for an upside-down camera takes a pixel for blue sky only if its blue channel exceeds
# its red by more than this many 8-bit levels.
_MIN_SKY_BLUE_OVER_RED = 25
# The check for an upside-down camera takes a pixel for blue sky only if its 8-bit blue channel is
# above this.
_MIN_SKY_BLUE = 150
# The check for an upside-down camera takes a pixel for bright, overcast sky if its 8-bit red
# channel is above this.
_MIN_OVERCAST_RED = 200
# For speed, the check for an upside-down camera looks for sky in one in this many rows and columns.
_SKY_STRIDE_PIXELS = 8


def turn_upright(videos: list[Video], model: Model, reporter: Reporter) -> None:
    """Set `is_upside_down` on the videos of one drive if the longest of them is upside down."""
    longest = max(videos, key=lambda video: video.duration)
    with suppress(InputError, OSError):  # An unreadable file is reported later, by the scan.
        samples = longest.samples(_MAX_SAMPLED_FRAMES)
        if not longest.is_panorama and _hangs_upside_down(samples, model):
            _report_turned([video.path for video in videos], reporter)
            for video in videos:
                video.is_upside_down = True


def upside_down_photos(
    files: list[Path], limits: PixelLimits, model: Model, reporter: Reporter
) -> set[Path]:
    """Return the photos that need rotating by 180 degrees. Each folder is judged as a whole."""
    turned: set[Path] = set()
    for folder in by_folder(files):
        if _hangs_upside_down(_photo_samples(folder, limits), model):
            _report_turned(folder, reporter)
            turned.update(folder)
    return turned


def _report_turned(files: list[Path], reporter: Reporter) -> None:
    """Tell the user that the pictures in `files` were rotated by 180 degrees."""
    reporter.note(f"The camera of {some_of(files)} hung upside down, so the pictures were turned.")


def _photo_samples(files: list[Path], limits: PixelLimits) -> Iterator[Pixels]:
    """Yield the downscaled RGB pixels of a few photos, spread evenly over `files`."""
    for file in filter(Path.is_file, spread(files, _MAX_SAMPLED_FRAMES)):
        with suppress(InputError, OSError):  # An unreadable file is reported later, by the scan.
            picture = Picture(file.read_bytes(), limits)
            yield picture.resized(min(_MAX_SAMPLE_WIDTH / picture.bounds.width, 1))


def _hangs_upside_down(pictures: Iterable[Pixels], model: Model) -> bool:
    """Tell whether sample frames are upside down, by adding up votes from the sky and the signs.

    Sky at the top settles the question without running the model. Otherwise the orientation in
    which more signs are recognized gains votes. Without a decisive sum, the answer is upright.
    """
    upright_vote = 0.0
    for pixels in pictures:
        small = pixels[::_SKY_STRIDE_PIXELS, ::_SKY_STRIDE_PIXELS].astype(int)
        red, blue = small[..., 0], small[..., 2]
        is_blue = (blue > red + _MIN_SKY_BLUE_OVER_RED) & (blue > _MIN_SKY_BLUE)
        sky_above = max(_top_minus_bottom(is_blue | (red > _MIN_OVERCAST_RED)), 0)
        upright_vote += _DECISIVE_VOTE * min(sky_above / _MIN_SKY_SHARE_DIFFERENCE, 1)
        if upright_vote < _DECISIVE_VOTE:
            turned = np.ascontiguousarray(pixels[::-1, ::-1])
            upright_vote += _signs_vote(pixels, model) - _signs_vote(turned, model)
            if _top_minus_bottom(is_blue) < -_MIN_SKY_SHARE_DIFFERENCE:
                upright_vote -= _SKY_BELOW_VOTE
        if upright_vote >= _DECISIVE_VOTE:
            return False
    return upright_vote <= -_DECISIVE_VOTE


def _top_minus_bottom(is_sky: NDArray[np.bool]) -> float:
    """Return the share of sky pixels in a mask's top third, minus that in its bottom third."""
    third = len(is_sky) // 3 + 1
    return float(is_sky[:third].mean() - is_sky[-third:].mean())


def _signs_vote(pixels: Pixels, model: Model) -> float:
    """Count the signs that are recognized in a picture, with a bonus for each in the upper half."""
    signs = (sign for sign in model.detect(Picture(pixels), read=False) if sign.recognized)
    return sum(1 + _UPPER_HALF_VOTE * (sign.box.centre[1] < len(pixels) / 2) for sign in signs)
