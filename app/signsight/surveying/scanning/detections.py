"""The records that a scan produces: the detections and the scene's motion in each frame.

The store saves them as JSON, so that an interrupted survey can resume.
"""

from typing import NamedTuple

from signsight.picture.geotag import Geotag
from signsight.primitives.box import Box
from signsight.surveying.geometry.motion import Motion

# The version of the stored scan records. Raise it when they change: a cached scan of another
# version is ignored, and its file is scanned again.
SCAN_FORMAT = 5
# This stands for the class id of a board or panel that was not recognized.
UNKNOWN_PANEL = -1


class PlateDetection(NamedTuple):
    """A supplementary plate that was detected below a sign."""

    box: Box
    class_id: int | None  # None if the plate was not recognized.
    objectness: float  # The locator's probability that the box outlines a plate.


class Detection(NamedTuple):
    """One detected sign in one frame.

    Attributes:
        box: The bounding box, in the frame's pixels.
        classes: The probability of each likely class, by class id. The remainder up to 1 is the
            probability that the box shows no known sign.
        plates: The supplementary plates below the sign, from the top down.
        crop: The id of the sign's JPEG crop in the store.
        sign_found: Whether the model is sure that the box holds a sign, whatever its class.
        shown_on: The class id of the board or panel that shows this sign, or `UNKNOWN_PANEL`. It is
            None for a sign that stands on its own.
    """

    box: Box
    classes: dict[int, float]
    plates: list[PlateDetection]
    crop: int
    sign_found: bool = False
    shown_on: int | None = None


class FrameResult(NamedTuple):
    """What the scan found in one photo, or in one sampled frame of a video.

    Attributes:
        seconds: The time from the start of the video, and 0 for a photo.
        motion: The scene's motion since the previous frame, if it could be measured.
        detections: The signs. Most frames are skipped while the camera stands, and have none.
        truncated: Whether the frame was too crowded for the detector to list every sign.
    """

    seconds: float
    motion: Motion | None
    detections: list[Detection]
    truncated: bool = False


class Scan(NamedTuple):
    """The result of scanning one video or photo."""

    width: int
    height: int
    frames: list[FrameResult]
    geotag: Geotag = Geotag()
    damage: str | None = None  # A message for the user if the video could be read only in part.

    @property
    def size(self) -> tuple[int, int]:
        """The frames' (width, height) in pixels."""
        return self.width, self.height
