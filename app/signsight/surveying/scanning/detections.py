"""What the scan of a video or photo found."""

from typing import NamedTuple

from signsight.picture.geotag import Geotag
from signsight.primitives.box import Box
from signsight.surveying.geometry.motion import Motion

SCAN_FORMAT = 4  # Raise it when these records change, so that no older scan is resumed.


class PlateDetection(NamedTuple):
    box: Box
    class_id: int | None  # None if it was not recognized.


class Detection(NamedTuple):
    box: Box
    classes: dict[int, float]  # Probability by class id. What is missing to 1 is "none of these".
    plates: list[PlateDetection]  # From the top down.
    crop: int  # Its number in the store.
    sign_found: bool = False  # Whether the locator is sure of a sign here, whatever its class.


class FrameResult(NamedTuple):
    """A photo, or one of the frames that were taken from a video."""

    seconds: float
    motion: Motion | None  # Since the frame before.
    detections: list[Detection]  # Most frames of a halt are not searched, and have none.
    truncated: bool = False  # It was too crowded to search in full.


class Scan(NamedTuple):
    width: int
    height: int
    frames: list[FrameResult]
    geotag: Geotag = Geotag()
    damage: str | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height
