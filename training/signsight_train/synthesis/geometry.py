"""Where the camera stands."""

import math

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight_train.synthesis.rng import Rng


def rescaled(pixels: Pixels, scale: float) -> Pixels:
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    return resize(pixels, width, height)


def viewpoint(rng: Rng, steepness: float) -> Floats:
    """A homography of the unit square about its centre. Steepness 1 is a walk-up snapshot."""
    angle = math.radians(rng.spread(18)) * steepness
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array(
        [
            [cos, -sin + rng.spread(0.2) * steepness, 0],
            [sin + rng.spread(0.3) * steepness, cos, 0],
            [rng.spread(0.35) * steepness, rng.spread(0.35) * steepness, 1],
        ]
    )


def reframe(rgb: Pixels, rng: Rng, side: int, steepness: float) -> Pixels:
    """The same crop, from a little aside and framed a little differently."""
    if max(rgb.shape[:2]) > 1.4 * side:
        rgb = resize(rgb, side, side)
    height, width = rgb.shape[:2]
    zoom = side * rng.log_uniform(0.86, 1.22) * (1 - 0.08 * steepness)
    stretch = rng.log_uniform(0.92, 1.08)
    to_unit = [[1 / width, 0, 0.5 / width - 0.5], [0, 1 / height, 0.5 / height - 0.5], [0, 0, 1]]
    to_frame = [
        [zoom * stretch, 0, side * (0.5 + rng.gauss(0, 0.04)) - 0.5],
        [0, zoom / stretch, side * (0.5 + rng.gauss(0, 0.04)) - 0.5],
        [0, 0, 1],
    ]
    method = cv2.INTER_CUBIC if rng.chance(0.6) else cv2.INTER_LINEAR
    warp = np.array(to_frame) @ viewpoint(rng, steepness) @ to_unit
    return as_pixels(
        cv2.warpPerspective(rgb, warp, (side, side), None, method, cv2.BORDER_REPLICATE)
    )
