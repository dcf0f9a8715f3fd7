"""Make the plate finder's training batches from synthetic poles and from GTSDB's real ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from signsight.catalogue import is_minor, is_plate_code
from signsight.model.networks.plate_finder import PATCH_SIDE, region_below
from signsight.model.stages.arrange import hangs_below
from signsight.primitives.arrays import Floats, resample, resize, standardized
from signsight.primitives.box import Box
from signsight_train.datasets.scenes import NON_SIGN_KINDS
from signsight_train.networks.loop import Batch
from signsight_train.plate_finder.poles import Pole, Poles
from signsight_train.synthesis import camera
from signsight_train.synthesis.backgrounds import Street
from signsight_train.synthesis.rng import Rng

# Expected fraction of a training batch for the plate finder (the network that looks for a
# supplementary plate below a sign) that comes from real GTSDB scenes. The rest is synthetic.
_REAL_SHARE = 0.15
# Standard deviation of the random shift of a sign's box, as a fraction of the sign's size, before
# the region below it is cut out to train the supplementary-plate finder. It imitates the detector's
# error.
_BOX_JITTER = 0.05
# A training patch for the supplementary-plate finder is labelled as having a plate only if more
# than this fraction of the plate's box is visible, since the patch or a simulated picture edge may
# cut it off.
_MIN_VISIBLE_SHARE = 0.3
# Factor by which the region below a real sign is enlarged when it is cut from a scene and stored
# for training the supplementary-plate finder. The margin leaves room for random shifts and zooms.
_CONTEXT = 1.6


def real_poles(street: Street) -> Iterator[Pole]:
    """Yield a cut-out below each sign and plate of a scene, with any plate that hangs there.

    A sign above a board is left out, since a board and a plate cannot be told apart by shape.
    """
    scene = street.scene
    others = [(box, kind) for box, kind in scene.others if kind not in NON_SIGN_KINDS]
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
    """The plate finder's training data: synthetic and real pictures of signs on poles."""

    synthetic: Poles
    real: list[Pole]

    def batch(self, rng: Rng, size: int) -> Batch:
        """Return patches from below signs, and targets: has a plate, its centre x, y, and size."""
        # Rendering a picture of a sign on its pole costs more than cutting a training patch from
        # it, so each picture is used twice.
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
    """Cut an augmented patch from below a sign, and return it with the plate finder's target."""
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
