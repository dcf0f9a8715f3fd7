"""Whether a camera hung upside down, where its files do not say so."""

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

_SAMPLES = 8
_SAMPLE_SIDE = 1920
_ENOUGH = 1.5  # Votes, for either answer.
_PLAIN_SKY = 0.25  # By this share, one side of the picture has more sky than the other.
_SKY_BELOW = 0.6  # Its vote is small, since a bonnet can mirror the sky.
_ABOVE = 0.3  # The vote of a sign that reads both ways, for the way that puts it high.
_BLUE_OVER_RED, _BRIGHT_BLUE, _WHITE = 25, 150, 200
_STRIDE = 8  # Pixels between those that are looked at.


def turn_upright(videos: list[Video], model: Model, reporter: Reporter) -> None:
    """The videos are those of one drive."""
    longest = max(videos, key=lambda video: video.duration)
    with suppress(InputError, OSError):  # The scan reports it.
        if not longest.is_panorama and _hangs_upside_down(longest.samples(_SAMPLES), model):
            _note([video.path for video in videos], reporter)
            for video in videos:
                video.is_upside_down = True


def upside_down_photos(
    files: list[Path], limits: PixelLimits, model: Model, reporter: Reporter
) -> set[Path]:
    """A folder is judged as a whole."""
    turned: set[Path] = set()
    for folder in by_folder(files):
        if _hangs_upside_down(_photo_samples(folder, limits), model):
            _note(folder, reporter)
            turned.update(folder)
    return turned


def _note(files: list[Path], reporter: Reporter) -> None:
    reporter.note(f"The camera of {some_of(files)} hung upside down, so the pictures were turned.")


def _photo_samples(files: list[Path], limits: PixelLimits) -> Iterator[Pixels]:
    for file in filter(Path.is_file, spread(files, _SAMPLES)):
        with suppress(InputError, OSError):  # The scan reports it.
            picture = Picture(file.read_bytes(), limits)
            yield picture.resized(min(_SAMPLE_SIDE / picture.bounds.width, 1))


def _hangs_upside_down(pictures: Iterable[Pixels], model: Model) -> bool:
    """Sky at the top settles it at once. Otherwise, the signs are read both ways."""
    upright = 0.0
    for pixels in pictures:
        small = pixels[::_STRIDE, ::_STRIDE].astype(int)
        red, blue = small[..., 0], small[..., 2]
        is_blue = (blue > red + _BLUE_OVER_RED) & (blue > _BRIGHT_BLUE)
        upright += _ENOUGH * min(max(_more_above(is_blue | (red > _WHITE)), 0) / _PLAIN_SKY, 1)
        if upright < _ENOUGH:
            turned = np.ascontiguousarray(pixels[::-1, ::-1])
            upright += _signs_vote(pixels, model) - _signs_vote(turned, model)
            upright -= _SKY_BELOW * (_more_above(is_blue) < -_PLAIN_SKY)
        if upright >= _ENOUGH:
            return False
    return upright <= -_ENOUGH


def _more_above(is_sky: NDArray[np.bool]) -> float:
    third = len(is_sky) // 3 + 1
    return float(is_sky[:third].mean() - is_sky[-third:].mean())


def _signs_vote(pixels: Pixels, model: Model) -> float:
    signs = (sign for sign in model.detect(Picture(pixels), read=False) if sign.recognized)
    return sum(1 + _ABOVE * (sign.box.centre[1] < len(pixels) / 2) for sign in signs)
