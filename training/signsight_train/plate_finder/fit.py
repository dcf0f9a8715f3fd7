"""`signsight-train fit-plate-finder`: train the plate finder from random weights, and export it."""

from pathlib import Path

import tensorflow as tf

from signsight.catalogue import GERMANY, classes_of
from signsight.model.networks.plate_finder import PATCH_SIDE
from signsight_train.console import progress
from signsight_train.datasets.drawings import read_drawings
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.public import gtsdb
from signsight_train.datasets.scenes import Scene
from signsight_train.networks.loop import Phase
from signsight_train.networks.small import SmallNetwork, fit_small
from signsight_train.plate_finder.examples import Examples, real_poles
from signsight_train.plate_finder.poles import Poles
from signsight_train.synthesis.backgrounds import Backgrounds, Street
from signsight_train.synthesis.geometry import rescaled
from signsight_train.synthesis.rng import Rng

# Number of image patches in one training step of the plate finder, the network that looks for a
# supplementary plate below a sign.
_BATCH_SIZE = 64
# In the supplementary-plate finder's loss, the weight of the L1 error of the plate's box, relative
# to the cross-entropy of whether there is a plate.
_BOX_LOSS_WEIGHT = 4
# Longer side, in pixels, to which each official sign drawing is resized once, so that pasting it
# into the supplementary-plate finder's synthetic training images is cheap.
_DESIGN_SIDE = 96
# A sign drawing whose opaque pixels fill less than this fraction of its bounding box counts as
# round or triangular. Such a sign cannot be taken for a rectangular supplementary plate, so the
# plate finder's synthetic images hang it below another sign as a negative.
_MAX_COMPACT_OPACITY = 0.85
# The network's five outputs are the logits of a plate's presence and of its box.
_NETWORK = SmallNetwork(
    PATCH_SIDE, ((16, 2), (32, 2), (32, 1), (64, 2), (64, 1), (64, 1), (64, 2)), outputs=5
)


def fit_plate_finder(
    scenes: Path, drawings: Path, backgrounds: list[Path], out: Path, epochs: int, steps: int
) -> None:
    """Train for `epochs` of `steps` batches, and write plate_finder.onnx to the folder `out`.

    A checkpoint in `out` lets an interrupted run resume.
    """
    examples = _examples(scenes, drawings, backgrounds)

    def batch(epoch: int, step: int) -> tuple[tf.Tensor, tf.Tensor]:
        return examples.batch(Rng(f"{epoch} {step}"), _BATCH_SIZE)

    phase = Phase("plate finder", steps, batch, _loss, prepare=lambda _: None)
    fit_small(_NETWORK.build, phase, epochs, out / "plate_finder.onnx")


def _examples(scenes: Path, drawings: Path, backgrounds: list[Path]) -> Examples:
    """Read GTSDB's training scenes, the German drawings and further street photos."""
    streets = [Street(each) for each in progress(gtsdb.read_scenes(scenes).train, "Scenes")]
    photos = [Street(Scene(file)) for folder in backgrounds for file in picture_files(folder)]
    # One drawing stands for each meaning, or the dozens of slopes and speeds would dominate.
    by_meaning = {each.meaning: each for each in read_drawings(drawings, classes_of(GERMANY))}
    designs = [
        (drawing, rescaled(drawing.rgba, _DESIGN_SIDE / max(drawing.rgba.shape)))
        for drawing in by_meaning.values()
    ]
    signs = [rgba for drawing, rgba in designs if not drawing.is_minor]
    poles = Poles(
        signs,
        compact_signs=[rgba for rgba in signs if rgba[..., 3].mean() < 255 * _MAX_COMPACT_OPACITY],
        plates=[rgba for drawing, rgba in designs if drawing.is_plate],
        backgrounds=Backgrounds(streets + photos),
    )
    return Examples(poles, [pole for street in streets for pole in real_poles(street)])


def _loss(targets: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """Return the cross-entropy of a plate's presence, plus the L1 error of its box if present."""
    has_plate = targets[:, 0]
    presence = tf.nn.sigmoid_cross_entropy_with_logits(has_plate, outputs[:, 0])
    box_error = tf.reduce_sum(abs(tf.sigmoid(outputs[:, 1:]) - targets[:, 1:]), axis=1)
    return tf.reduce_mean(presence + _BOX_LOSS_WEIGHT * has_plate * box_error)
