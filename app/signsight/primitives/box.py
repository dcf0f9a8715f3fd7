"""The bounding box: an immutable, axis-aligned rectangle with the usual geometric operations."""

import math
from typing import NamedTuple


class Box(NamedTuple):
    """An axis-aligned bounding box, in pixels from the top left corner of the upright picture.

    A box is a tuple, so `x, y, width, height = box` works. Its methods return new boxes.

    Attributes:
        x: The left edge.
        y: The top edge.
        width: The horizontal extent.
        height: The vertical extent.
    """

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        """Build a box from its centre and its size.

        Args:
            x: The horizontal coordinate of the centre.
            y: The vertical coordinate of the centre.
            width: The horizontal extent.
            height: The vertical extent.

        Returns:
            The box that is centred on (`x`, `y`).
        """
        return cls(x - width / 2, y - height / 2, width, height)

    @property
    def right(self) -> float:
        """The x coordinate of the right edge."""
        return self.x + self.width

    @property
    def bottom(self) -> float:
        """The y coordinate of the bottom edge."""
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        """The x and y coordinates of the centre."""
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        """The area in square pixels."""
        return self.width * self.height

    @property
    def size(self) -> float:
        """The side of a square that has the same area as the box."""
        return math.sqrt(self.area)

    def grown(self, factor: float) -> "Box":
        """Enlarge or shrink the box about its centre.

        Args:
            factor: The multiplier of the width and the height.

        Returns:
            The resized box, with the same centre.
        """
        return Box.around(*self.centre, self.width * factor, self.height * factor)

    def scaled(self, across: float, down: float) -> "Box":
        """Scale the box about the origin, as when its picture is resized.

        Args:
            across: The multiplier of `x` and `width`.
            down: The multiplier of `y` and `height`.

        Returns:
            The box in the resized picture.
        """
        return Box(self.x * across, self.y * down, self.width * across, self.height * down)

    def moved(self, across: float, down: float) -> "Box":
        """Translate the box.

        Args:
            across: The shift to the right, in pixels.
            down: The shift downwards, in pixels.

        Returns:
            The shifted box, with the same size.
        """
        return Box(self.x + across, self.y + down, self.width, self.height)

    def placed_in(self, frame: "Box") -> "Box":
        """Convert a box in normalized coordinates (0 to 1 within `frame`) to pixels.

        Args:
            frame: The region to which the coordinates are relative, in pixels of the picture.

        Returns:
            The box in pixels of the picture.
        """
        return self.scaled(frame.width, frame.height).moved(frame.x, frame.y)

    def rounded(self) -> "Box":
        """Round the edges of the box to whole pixels.

        Returns:
            A box of integers that is at least one pixel wide and high.
        """
        left, top, right, bottom = self.corners()
        return Box(left, top, right - left, bottom - top)

    def intersection(self, other: "Box") -> "Box":
        """Find the region that two boxes share.

        Args:
            other: A box in the same coordinates.

        Returns:
            The shared region. Its area is 0 if the boxes do not overlap.
        """
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def union(self, other: "Box") -> "Box":
        """Find the smallest box that encloses two boxes.

        Args:
            other: A box in the same coordinates.

        Returns:
            The bounding box of both.
        """
        x, y = min(self.x, other.x), min(self.y, other.y)
        right, bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        return Box(x, y, right - x, bottom - y)

    def iou(self, other: "Box") -> float:
        """Compute the intersection over union (IoU) of two boxes.

        Args:
            other: A box in the same coordinates.

        Returns:
            A value from 0 for disjoint boxes to 1 for equal ones.
        """
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared)

    def share_inside(self, other: "Box") -> float:
        """Compute the fraction of this box's area that lies inside another box.

        Args:
            other: A box in the same coordinates.

        Returns:
            A value from 0 for disjoint boxes to 1 if `other` contains this box.
        """
        return self.intersection(other).area / self.area

    def corners(self) -> tuple[int, int, int, int]:
        """Give the edges of the box in whole pixels, as needed to slice an array.

        Returns:
            Left, top, right and bottom. They enclose at least one pixel.
        """
        left, top = round(self.x), round(self.y)
        return left, top, max(round(self.right), left + 1), max(round(self.bottom), top + 1)
