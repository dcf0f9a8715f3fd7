"""Turn photos with boxes into what a classifier learns from. No photo stays in memory."""

import heapq
from collections import Counter
from functools import partial
from pathlib import Path

from signsight.errors import InputError
from signsight.model.networks.locator import Locator
from signsight.model.stages.crop import MARGIN
from signsight.model.stages.locate import propose
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, resize
from signsight.primitives.box import Box
from signsight_train.console import in_parallel
from signsight_train.datasets.copies import descriptor
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.scenes import Scene, Scenes
from signsight_train.datasets.splitting import families_of, held_out, source_of
from signsight_train.datasets.training_data import TrainingData
from signsight_train.errors import TrainingError
from signsight_train.recipes.recipe import Recipe
from signsight_train.skips import skip
from signsight_train.synthesis.rng import Rng

# Crops of all photos together. Each takes about 15 kB, and no recipe draws many more.
_MOST_SIGNS, _MOST_UNMARKED, _MOST_BACKGROUNDS = 20_000, 10_000, 4000
_MOST_HELD_OUT = 5000
_MOST_BACKGROUNDS_EACH = 6
_THUMBNAIL = 64
_SAME_SIGN = 0.6  # IoU from which the locator's box is another outline of a marked sign.
_TOUCHING = 0.2  # Of the smaller box. From here, a box shows a part of a sign, or holds one.


def split_scenes(scenes: Scenes, recipe: Recipe) -> tuple[list[Scene], list[Scene]]:
    """The readable photos to train on, and to validate with. Copies stay together."""
    descriptors = _descriptors(scenes.train + scenes.validation)
    photos = [scene for scene in scenes.train + scenes.validation if scene.file in descriptors]
    own = {scene.file for scene in scenes.validation}
    files = [scene.file for scene in photos]
    families = families_of([*map(source_of, files)], [descriptors[file] for file in files])
    labels = [[label for _, label in each.signs] or [UNKNOWN] for each in photos]
    choose = partial(held_out, families, labels, recipe.data.validation, recipe.training.seed)
    # A rare class needs its few boxes for training, unless nothing else is left to hold out.
    for held in (
        {index for family in families if all(files[n] in own for n in family) for index in family},
        choose(at_least=0),
        choose(at_least=1),
    ):
        train = [each for index, each in enumerate(photos) if index not in held]
        validation = [photos[index] for index in sorted(held)]
        if all(any(scene.signs for scene in part) for part in (train, validation)):
            return train, validation
    raise TrainingError("There is nothing to validate on: no class has boxes in two photos.")


def marked_crops(scenes: list[Scene], recipe: Recipe) -> list[Sample]:
    chosen = _chosen_signs(scenes, _MOST_HELD_OUT)

    def crops(scene: Scene) -> list[Sample]:
        return _crops(scene, Picture(scene.file.read_bytes()), chosen[scene.file], recipe)

    return [crop for each in in_parallel(crops, scenes, "Cropping signs") for crop in each]


def training_crops(scenes: list[Scene], recipe: Recipe, locator: Locator) -> TrainingData:
    """The signs as marked and as the locator outlines them, its other finds, and backgrounds."""
    chosen = _chosen_signs(scenes, _MOST_SIGNS // 2)  # Each is cut out in two outlines.
    most_unmarked = max(_MOST_UNMARKED // len(scenes), 1)
    backgrounds = min(max(_MOST_BACKGROUNDS // len(scenes), 1), _MOST_BACKGROUNDS_EACH)

    def crops(scene: Scene) -> tuple[list[Sample], list[Sample], list[Sample]]:
        rng, picture = Rng(scene.file.name), Picture(scene.file.read_bytes())
        proposals = [box for box, _ in propose(picture, locator, recipe.thresholds)]
        marked = [box for box, _ in scene.signs]
        signs = chosen[scene.file]
        outlines = [
            (box, n) for sign, n in signs for box in proposals if box.iou(sign) > _SAME_SIGN
        ]
        unmarked = rng.some(_clear_of(marked, proposals), most_unmarked)
        parts = [_any_part(picture.bounds, rng) for _ in range(backgrounds)]
        empty = _clear_of(marked + proposals, parts)
        return (
            _crops(scene, picture, signs + outlines, recipe),
            _crops(scene, picture, [(box, UNKNOWN) for box in unmarked], recipe),
            _crops(scene, picture, [(box, UNKNOWN) for box in empty], recipe),
        )

    data = TrainingData([])
    for signs, unmarked, empty in in_parallel(crops, scenes, "Cropping photos"):
        data.photos += signs
        data.unmarked += unmarked
        data.negatives += empty
    return data


def _chosen_signs(scenes: list[Scene], most: int) -> dict[Path, list[tuple[Box, int]]]:
    """At most so many signs of all photos. The commonest classes give way first."""
    signs = [(scene.file, box, label) for scene in scenes for box, label in scene.signs]
    counts: Counter[int] = Counter()
    rank_in_class = {}
    for sign in Rng("signs").some(signs, len(signs)):
        counts[sign[-1]] += 1
        rank_in_class[sign] = counts[sign[-1]]
    kept = set(heapq.nsmallest(most, rank_in_class, key=rank_in_class.__getitem__))
    return {s.file: [each for each in s.signs if (s.file, *each) in kept] for s in scenes}


def _descriptors(scenes: list[Scene]) -> dict[Path, Floats]:
    descriptors = {}
    for scene, found in zip(
        scenes, in_parallel(_descriptor, scenes, "Reading photos"), strict=True
    ):
        if isinstance(found, Exception):
            skip(scene.file, found)
        else:
            descriptors[scene.file] = found
    return descriptors


def _descriptor(scene: Scene) -> Floats | Exception:
    try:
        picture = Picture(scene.file.read_bytes())
        return descriptor(picture.resized(_THUMBNAIL / picture.bounds.size))
    except (OSError, InputError) as error:
        return error


def _crops(
    scene: Scene, picture: Picture, things: list[tuple[Box, int]], recipe: Recipe
) -> list[Sample]:
    """Cut as the service cuts them, with some detail to spare for turning and zooming."""
    side = 3 * recipe.input.size // 2
    return [
        Sample(
            _at_most(picture.crop(recipe.input.frame(box.grown(MARGIN)), side), side),
            label,
            f"{scene.file}:{label}",
            name="{} at {},{},{},{}".format(scene.file, *box.rounded()),
        )
        for box, label in things
    ]


def _at_most(pixels: Pixels, side: int) -> Pixels:
    scale = min(side / max(pixels.shape[:2]), 1)
    return resize(pixels, *(max(round(length * scale), 1) for length in pixels.shape[1::-1]))


def _clear_of(taken: list[Box], boxes: list[Box]) -> list[Box]:
    def touch(one: Box, other: Box) -> bool:
        return one.intersection(other).area > _TOUCHING * min(one.area, other.area)

    return [box for box in boxes if not any(touch(box, each) for each in taken)]


def _any_part(bounds: Box, rng: Rng) -> Box:
    side = min(bounds.width, bounds.height) * rng.log_uniform(0.03, 0.5)
    return Box(
        rng.uniform(0, bounds.width - side), rng.uniform(0, bounds.height - side), side, side
    )
