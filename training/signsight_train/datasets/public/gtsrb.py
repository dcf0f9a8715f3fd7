"""Facts about GTSRB, the German Traffic Sign Recognition Benchmark.

Its training crops come in tracks: consecutive video frames of one physical sign. A validation split
must keep each track together, or near-duplicates would inflate the score.
"""

import re
from pathlib import Path

from signsight.catalogue import GERMANY, SignClass, classes_of

# Number of classes in the GTSRB data set. They are also the first classes of our sign catalogue.
CLASS_COUNT = 43
FRAMES_PER_TRACK = 30  # GTSRB has this many consecutive video frames of each physical sign.
# The (class id, track number) of the one GTSRB training track, a video of one physical sign, that
# training leaves out because eight of GTSRB's test pictures are frames of it.
LEAKED_TRACK = (14, "00023")

# A training file is named TRACK_FRAME, or CLASS_TRACK_FRAME in the Kaggle layout.
_FRAME_NAME = re.compile(r"(?:\d{5}_)?(\d{5})_\d{5}")


def classes() -> list[SignClass]:
    """Return GTSRB's 43 classes, in the order of their official ids."""
    return classes_of(GERMANY)[:CLASS_COUNT]


def track_of(file: Path) -> str | None:
    """Return the track number in a GTSRB training file's name, or None for any other name."""
    match = _FRAME_NAME.match(file.name)
    return match[1] if match else None
