"""What we know about GTSRB, and about no other data."""

import csv
import re
from pathlib import Path

from signsight.arrays import Pixels
from signsight.box import Box
from signsight.model.folder import SignClass

CLASS_COUNT = 43
FRAMES_PER_TRACK = 30
LEAKED_TRACK = (14, "00023")  # Eight test pictures are frames of this training track.

# The class of a sign's mirror image, where that is one of the 43.
MIRRORED = {label: label for label in (11, 12, 13, 15, 17, 18, 22, 26, 30, 35)} | {
    label: twin
    for pair in ((19, 20), (33, 34), (36, 37), (38, 39))
    for label, twin in (pair, pair[::-1])
}
# In a mirror these are clearly none of the 43, which makes real photos of "other signs".
UNKNOWN_WHEN_MIRRORED = frozenset((0, 1, 2, 3, 4, 7, 8, 21, 24))

_FRAME_NAME = re.compile(r"(?:\d{5}_)?(\d{5})_\d{5}")


def classes() -> list[SignClass]:
    with Path(__file__).with_name("gtsrb_classes.csv").open(encoding="utf-8") as rows:
        return [SignClass.model_validate(row) for row in csv.DictReader(rows)]


def track_of(file: Path) -> str | None:
    match = _FRAME_NAME.match(file.name)
    return match[1] if match else None


def sign_box(pixels: Pixels) -> Box:
    """GTSRB leaves a margin of a tenth of the sign, and at least five pixels."""
    height, width = pixels.shape[:2]
    across, down = max(width / 12, 5), max(height / 12, 5)
    return Box(across, down, width - 2 * across, height - 2 * down)
