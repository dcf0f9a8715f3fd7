"""`signsight-train fit-variant-reader`: train the network that tells a sign's variants apart.

The variants are the arrows on a parking ban, and the direction in which a sign's figure faces. The
network learns from synthetic crops alone. The catalogue says which German code is which variant,
and parking bans also get arrows of random proportions.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf

from signsight.catalogue import GERMANY, Carries, classes_of, meaning_of
from signsight.catalogue.osm.notation import notation_of
from signsight.model.networks.preprocess import Preprocessing
from signsight.primitives.arrays import Pixels, resize, standardized
from signsight.reading.variants import INPUT_SIDE, VARIANTS
from signsight_train.datasets.drawings import Drawing, read_drawings
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.scenes import Scene
from signsight_train.networks.loop import Batch, Phase
from signsight_train.networks.small import SmallNetwork, fit_small
from signsight_train.recipes.recipe import Data, Recipe
from signsight_train.synthesis.backgrounds import Backgrounds, Street
from signsight_train.synthesis.designs.arrows import with_parking_arrows
from signsight_train.synthesis.designs.design import Design
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import CropRenderer
from signsight_train.synthesis.sprites import Sprite

_NETWORK = SmallNetwork(INPUT_SIDE, ((16, 2), (32, 1), (32, 2), (48, 1), (64, 2)), len(VARIANTS))
# Signs are occluded fairly often, and may fill little of a crop, as in a client's loose one.
_AUGMENTATION = Data(harshness=0.6, loosest_fill=0.55)
_BATCH_SIZE = 64  # The number of crops in one training step.
_SPRITES_PER_DESIGN = 150  # The number of variants that are rendered of each official drawing.
# The directions of a parking ban's upper and lower arrow in each variant: -1 is left, 1 is right.
_ARROW_DIRECTIONS = {
    "start_right": (-1, 0),
    "start_left": (1, 0),
    "end_right": (0, 1),
    "end_left": (0, -1),
    "middle_right": (-1, 1),
    "middle_left": (1, -1),
    None: (0, 0),
}


def fit_variant_reader(
    drawings: Path, backgrounds: list[Path], out: Path, epochs: int, steps: int
) -> None:
    """Train for `epochs` of `steps` batches, and write variant_reader.onnx to the folder `out`."""
    sprites = _sprites(read_drawings(drawings, classes_of(GERMANY)), Rng(0))
    streets = [Street(Scene(file)) for folder in backgrounds for file in picture_files(folder)]
    recipe = Recipe(name="variant_reader", input=Preprocessing(size=INPUT_SIDE), data=_AUGMENTATION)
    renderer = CropRenderer(recipe, Backgrounds(streets), neighbours=[])

    def batch(epoch: int, step: int) -> Batch:
        rng = Rng(f"{epoch} {step}")
        chosen = rng.choices(sprites, k=_BATCH_SIZE)
        crops = (resize(renderer.drawn(each, rng), INPUT_SIDE, INPUT_SIDE) for each, _ in chosen)
        labels = [VARIANTS.index(variant) for _, variant in chosen]
        return np.array([*map(standardized, crops)]), np.eye(len(VARIANTS), dtype="f")[labels]

    phase = Phase("variant reader", steps, batch, _loss, prepare=lambda _: None)
    fit_small(_NETWORK.build, phase, epochs, out / "variant_reader.onnx")


def _sprites(drawings: list[Drawing], rng: Rng) -> list[tuple[Sprite, str | None]]:
    """Render cut-outs of all signs that have variants, each with the variant that it shows."""
    # Without its meaning, a design is never mirrored, which would change its variant.
    designs = {each.code: Design.of(each._replace(meaning=None)) for each in drawings}
    images: list[tuple[Pixels, str | None]] = []
    for sign in classes_of(GERMANY):
        for variant, code in notation_of(sign, GERMANY)["forms"]:
            if variant in VARIANTS and code in designs:
                images += [
                    (designs[code].variant(rng), variant) for _ in range(_SPRITES_PER_DESIGN)
                ]
        meaning, plain = meaning_of(sign), designs.get(str(sign.code_in(GERMANY)))
        if plain and meaning and meaning.carries is Carries.ARROWS:
            variants = [*_ARROW_DIRECTIONS, None, None] * _SPRITES_PER_DESIGN
            images += [
                (with_parking_arrows(plain.variant(rng), _ARROW_DIRECTIONS[each], rng), each)
                for each in variants
            ]
    return [(Sprite.of(rgba), variant) for rgba, variant in images]


def _loss(targets: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
