"""Geometric augmentation: random rotation, shear, perspective, zoom and shift.

A change of viewpoint is a 3x3 homography, whose strength the argument `steepness` sets.
"""

import math

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight_train.synthesis.rng import Rng


def rescaled(pixels: Pixels, scale: float) -> Pixels:
    """Resize an image by the factor `scale`, to at least one pixel in each direction."""
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    return resize(pixels, width, height)


def random_homography(rng: Rng, steepness: float) -> Floats:
    """Return a random 3x3 homography that rotates, shears and tilts the unit square.

    The square is centred on the origin. `steepness` scales the distortion: 0 gives the identity,
    and 1 rotates by up to 18 degrees, as in a pedestrian's close-up photo.
    """
    angle = math.radians(rng.spread(18)) * steepness
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array(
        [
            [cos, -sin + rng.spread(0.2) * steepness, 0],
            [sin + rng.spread(0.3) * steepness, cos, 0],
            [rng.spread(0.35) * steepness, rng.spread(0.35) * steepness, 1],
        ]
    )


def randomly_warped(rgb: Pixels, rng: Rng, side: int, steepness: float) -> Pixels:
    """Warp a crop onto a square of `side` pixels, with random perspective, zoom and shift.

    `steepness` scales the perspective distortion, from 0 (none) to about 1 (strong).
    """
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
    warp = np.array(to_frame) @ random_homography(rng, steepness) @ to_unit
    return as_pixels(
        cv2.warpPerspective(rgb, warp, (side, side), None, method, cv2.BORDER_REPLICATE)
    )
