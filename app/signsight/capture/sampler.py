"""Sample the signs that a model doubts or does not know, without delaying any request.

The inference thread only cuts a crop into a small buffer, and skips even that if the buffer is
full. A background thread stores the buffer. It then sleeps many times as long as that took, so its
share of the CPU stays small however many signs are doubtful.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable
from threading import Event, Lock, Thread
from typing import NamedTuple

import cv2
import numpy as np

from signsight.capture.example import Example, Label
from signsight.capture.folder import CaptureFolder
from signsight.model.results.query import MIN_PLAUSIBLE_PROBABILITY
from signsight.model.results.result import Result
from signsight.model.search import MAX_CROP_SIDE, may_be_crop
from signsight.picture import Picture
from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box

# A sign counts as doubtful, and is captured, if its top-1 probability is below this value.
MIN_SURE_PROBABILITY = 0.9

# A sign's box is grown by this factor for its crop, so that a person can correct the box.
_MARGIN = 1.5
_MAX_WAITING = 192  # The most crops that wait to be stored. They take at most 38 MB.
# The most waiting crops of one class, so that a flood of one sign leaves room for the others.
_MAX_WAITING_PER_CLASS = 64
# After storing, the background thread rests for this many times the CPU time that it used.
_REST_FACTOR = 70
_REST_AFTER_ERROR_SECONDS = 10  # After a disk error, it rests at least this long.
_MAX_CLOSING_SECONDS = 2  # At shutdown, the server waits this long for the last crops to be stored.
# The perceptual hash has one bit for each of the lowest 12 x 12 frequencies of a gray thumbnail.
_HASH_FREQUENCIES = 12
_THUMBNAIL_SIDE = 32  # That thumbnail's side, in pixels.


class _Waiting(NamedTuple):
    """A doubtful sign's crop, with the sign's box in that crop."""

    sign: Result
    pixels: Pixels
    box: Box


class Sampler:
    """Stores doubtful signs as drafts. `count` is called with each one's outcome, for metrics."""

    def __init__(self, folder: CaptureFolder, count: Callable[[str], None]) -> None:
        self._folder, self._count = folder, count
        self._waiting: list[_Waiting] = []
        self._waiting_by_class: Counter[str] = Counter()
        self._lock, self._has_work, self._is_closing = Lock(), Event(), Event()
        self._thread = Thread(target=self._store_forever, name="capture", daemon=True)
        self._thread.start()

    def offer(self, picture: Picture, signs: Iterable[Result]) -> None:
        """Queue crops of those of a picture's signs that are doubtful, as far as there is room."""
        for sign in signs:
            if sign.confidence >= MIN_SURE_PROBABILITY or len(self._waiting) >= _MAX_WAITING:
                continue
            # A large picture that was classified whole is skipped, since its crop would be the
            # client's entire photo.
            is_crop = sign.box != picture.bounds or may_be_crop(picture)
            has_room = self._waiting_by_class[group := _group_of(sign)] < _MAX_WAITING_PER_CLASS
            if sign.sign_found and is_crop and has_room:
                waiting = _cut(picture, sign)
                with self._lock:
                    self._waiting.append(waiting)
                    self._waiting_by_class[group] += 1
                    self._has_work.set()

    def close(self) -> None:
        """Store the crops that still wait, and stop."""
        self._is_closing.set()
        self._has_work.set()
        self._thread.join(_MAX_CLOSING_SECONDS)

    def _store_forever(self) -> None:
        """Store the waiting crops and rest, in turns, until the sampler is closed."""
        rest = 0.0
        while not self._is_closing.wait(rest):
            self._has_work.wait()
            started = time.thread_time()
            rest = 0 if self._store_waiting() else _REST_AFTER_ERROR_SECONDS
            rest += _REST_FACTOR * (time.thread_time() - started)
        self._store_waiting()

    def _store_waiting(self) -> bool:
        """Empty the buffer into the folder, and tell whether the disk worked."""
        with self._lock:
            waiting, self._waiting, self._waiting_by_class = self._waiting, [], Counter()
            self._has_work.clear()
        try:
            if waiting:
                with self._folder.locked() as contents:
                    for each in waiting:
                        self._count(contents.add_draft(_draft(each)))
        except OSError as error:
            self._count("failed")
            logging.getLogger(__name__).warning("Captured signs could not be stored: %s", error)
            return False
        return True


def _group_of(sign: Result) -> str:
    """Return the key for class balancing: the top class's index, or "none" if it is implausible."""
    return str(sign.best) if sign.confidence >= MIN_PLAUSIBLE_PROBABILITY else "none"


def _cut(picture: Picture, sign: Result) -> _Waiting:
    """Cut out a sign with a margin, from the pixels that were decoded for the classifier."""
    is_whole = sign.box == picture.bounds
    region = sign.box if is_whole else sign.box.grown(_MARGIN).rounded()
    pixels = picture.crop(region, detail=2 * len(sign.view))
    if (scale := MAX_CROP_SIDE / max(pixels.shape[:2])) < 1:
        pixels = resize(pixels, *(max(round(side * scale), 1) for side in pixels.shape[1::-1]))
    across, down = pixels.shape[1] / region.width, len(pixels) / region.height
    return _Waiting(sign, pixels, sign.box.moved(-region.x, -region.y).scaled(across, down))


def _draft(waiting: _Waiting) -> Example:
    """Turn a waiting crop into an example, with the model's answer as its label."""
    sign, pixels, box = waiting
    is_plausible = sign.confidence >= MIN_PLAUSIBLE_PROBABILITY
    answer = sign.query.vocabulary.classes[sign.best] if is_plausible else None
    label = Label.of(sign.query.vocabulary, answer, box.rounded(), sign.confidence)
    return Example(f"draft-{_perceptual_hash(sign.view)}-{_group_of(sign)}", pixels, label)


def _perceptual_hash(view: Pixels) -> str:
    """Return the pHash of the classifier's input. Similar pictures share most of its bits."""
    small = np.atleast_3d(resize(view, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    low = cv2.dct(small.mean(axis=2, dtype=np.float32))[:_HASH_FREQUENCIES, :_HASH_FREQUENCIES]
    return np.packbits(low > np.median(low)).tobytes().hex()
