"""Make the plate finder's training batches from synthetic poles and from GTSDB's real ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from signsight.catalogue import is_minor, is_plate_code
from signsight.model.networks.plate_finder import PATCH_SIDE, region_below, standardized
from signsight.model.stages.arrange import hangs_below
from signsight.primitives.arrays import Floats, resample, resize
from signsight.primitives.box import Box
from signsight_train.datasets.scenes import NO_SIGNS
from signsight_train.networks.loop import Batch
from signsight_train.plate_finder.poles import Pole, Poles
from signsight_train.synthesis import camera
from signsight_train.synthesis.backgrounds import Street
from signsight_train.synthesis.rng import Rng

_REAL_SHARE = 0.15  # The fraction of a batch that comes from real poles.
_BOX_JITTER = 0.05  # A sign's box is moved by about this fraction of its size, as a detector's is.
# A plate of which the picture's edge leaves a smaller fraction is no plate.
_MIN_VISIBLE_SHARE = 0.3
# A real pole is stored with this multiple of its patch, which leaves room for jitter.
_CONTEXT = 1.6


def real_poles(street: Street) -> Iterator[Pole]:
    """Yield each main sign and plate of a scene, with the plate that hangs right below it.

    A sign above a board is left out, since a board and a plate cannot be told apart by shape.
    """
    scene = street.scene
    others = [(box, kind) for box, kind in scene.others if kind not in NO_SIGNS]
    plates = [box for box, kind in others if kind == "plate" or is_plate_code(kind)]
    signs = [box for box, _ in scene.signs] + [box for box, kind in others if not is_minor(kind)]
    boards = [box for box, _ in others if box not in plates and box not in signs]
    for sign in signs + plates:
        below = (
            box for box in signs + plates + boards if box != sign and hangs_below(box, sign, sign)
        )
        nearest = min(below, key=lambda box: box.y, default=None)
        if nearest not in boards:
            frame = region_below(sign).grown(_CONTEXT).rounded()
            side = min(int(frame.width), round(_CONTEXT * 1.5 * PATCH_SIDE))
            scale = side / frame.width
            sign, *plate = (
                box.moved(-frame.x, -frame.y).scaled(scale, scale)
                for box in (sign, nearest)
                if box is sign or box in plates
            )
            yield Pole(street.patch(frame, side), sign, plate[0] if plate else None)


class Examples(NamedTuple):
    """The sources of training examples."""

    synthetic: Poles
    real: list[Pole]

    def batch(self, rng: Rng, size: int) -> Batch:
        """Return patches, and for each a row of: has a plate, its centre x and y, width, height."""
        # Drawing a pole costs more than cutting a patch from it, so each pole is used twice.
        poles = (
            (rng.choice(self.real), 0.3)
            if rng.chance(_REAL_SHARE)
            else (self.synthetic.draw(rng), 1)
            for _ in range(size // 2)
        )
        patches, targets = zip(
            *(_example(pole, rng, harshness) for pole, harshness in [*poles] * 2), strict=True
        )
        return np.array(patches), np.array(targets, np.float32)


def _example(pole: Pole, rng: Rng, harshness: float) -> tuple[Floats, list[float]]:
    """Cut the patch below a jittered box, and degrade it as a camera and a picture's edge would."""
    size = pole.sign.size
    sign = pole.sign.moved(rng.gauss(0, _BOX_JITTER * size), rng.gauss(0, _BOX_JITTER * size))
    region = region_below(sign.grown(rng.log_uniform(0.9, 1.15)))
    patch = camera.photograph(resample(pole.pixels, region, PATCH_SIDE), rng, harshness)
    if rng.chance(0.35 * harshness):
        patch = resize(
            camera.at_low_resolution(patch, rng.randint(28, 60), rng), PATCH_SIDE, PATCH_SIDE
        )
    visible = rng.uniform(0.3, 0.9) if rng.chance(0.1) else 1
    last_row = round(visible * PATCH_SIDE) - 1
    patch[last_row:] = patch[last_row]
    target = [0.0] * 5
    if pole.plate:
        plate = pole.plate.moved(-region.x, -region.y).scaled(1 / region.width, 1 / region.height)
        if plate.share_inside(frame := Box(0, 0, 1, visible)) > _MIN_VISIBLE_SHARE:
            plate = plate.intersection(frame)
            target = [1, *plate.centre, plate.width, plate.height]
    if rng.chance(0.5):
        patch, target[1] = np.ascontiguousarray(patch[:, ::-1]), 1 - target[1]
    return standardized(patch), target
