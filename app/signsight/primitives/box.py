"""Rectangles in pixels."""

import math
from typing import NamedTuple


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, width, height)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def size(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.area)

    def grown(self, factor: float) -> "Box":
        return Box.around(*self.centre, self.width * factor, self.height * factor)

    def scaled(self, across: float, down: float) -> "Box":
        return Box(self.x * across, self.y * down, self.width * across, self.height * down)

    def moved(self, across: float, down: float) -> "Box":
        return Box(self.x + across, self.y + down, self.width, self.height)

    def placed_in(self, frame: "Box") -> "Box":
        """From shares of `frame` to the pixels that it is given in."""
        return self.scaled(frame.width, frame.height).moved(frame.x, frame.y)

    def rounded(self) -> "Box":
        """In whole pixels, never empty."""
        left, top, right, bottom = self.corners()
        return Box(left, top, right - left, bottom - top)

    def intersection(self, other: "Box") -> "Box":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def iou(self, other: "Box") -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared)

    def share_inside(self, other: "Box") -> float:
        return self.intersection(other).area / self.area

    def corners(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in whole pixels, never empty."""
        left, top = round(self.x), round(self.y)
        return left, top, max(round(self.right), left + 1), max(round(self.bottom), top + 1)
