"""Split photos with bounding boxes, and cut classifier crops out of them.

Besides the annotated signs, training gets the locator's own boxes around them, its unannotated
proposals, and random background patches. Photos are decoded one at a time on each thread, and the
number of crops is capped, so a large export fits in memory.
"""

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
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.scenes import Scene, Scenes
from signsight_train.datasets.training_data import TrainingData
from signsight_train.datasets.validation.duplicates import descriptor
from signsight_train.datasets.validation.splitting import (
    choose_held_out,
    cluster_pictures,
    source_key,
)
from signsight_train.errors import TrainingError
from signsight_train.recipes.recipe import Recipe
from signsight_train.skips import skip
from signsight_train.synthesis.rng import Rng

# Most training crops for the classifier that are cut from the annotated signs in a user's photos,
# in total. Each crop takes about 15 kB, and no training recipe samples many more.
_MAX_SIGN_CROPS = 20_000
# Most negatives for the classifier that are cut from detections which overlap no annotated box in a
# user's photos, in total. The cap bounds memory.
_MAX_UNANNOTATED_CROPS = 10_000
# Most random background crops that are cut from a user's annotated photos, in total, as negatives
# for the classifier. The cap bounds memory.
_MAX_BACKGROUND_CROPS = 4000
# Most annotated signs that are cut from a user's held-out photos, in total, to validate the
# classifier. The cap bounds memory.
_MAX_VALIDATION_CROPS = 5000
# Most random background crops that are cut from one annotated photo, as negatives for the
# classifier.
_MAX_BACKGROUNDS_PER_PHOTO = 6
# Range of the side of a random square that is cut from an annotated photo as a negative for the
# classifier, as a fraction of the photo's shorter side. It is sampled log-uniformly.
_BACKGROUND_SIDE_RANGE = (0.03, 0.5)
# Size, in pixels, at which an annotated photo is decoded to look for near-duplicates, which must
# not be split between training and validation.
_THUMBNAIL_SIDE = 64
# A detector's box whose IoU with an annotated sign exceeds this is cut as a further training crop
# of that sign, so that the classifier sees the boxes that it gets at inference.
_MIN_PROPOSAL_IOU = 0.6
# A crop that serves as a negative for the classifier may overlap a sign's box by at most this
# fraction of the smaller box's area. With more, it would show a part of the sign or contain it.
_MAX_NEGATIVE_OVERLAP = 0.2


def split_scenes(scenes: Scenes, recipe: Recipe) -> tuple[list[Scene], list[Scene]]:
    """Split the readable photos into training and validation, keeping near-duplicates together.

    The data's own validation part is preferred. If it is missing or unusable, the recipe's fraction
    of each class is held out.

    Raises:
        TrainingError: If no split leaves a bounding box on both sides.
    """
    descriptors = _descriptors(scenes.train + scenes.validation)
    photos = [scene for scene in scenes.train + scenes.validation if scene.file in descriptors]
    given_validation = {scene.file for scene in scenes.validation}
    files = [scene.file for scene in photos]
    clusters = cluster_pictures([*map(source_key, files)], [descriptors[file] for file in files])
    labels = [[label for _, label in each.signs] or [UNKNOWN] for each in photos]
    choose = partial(
        choose_held_out, clusters, labels, recipe.data.validation, recipe.training.seed
    )
    # The first split with boxes on both sides is taken. Only the last one forces a photo of each
    # class into validation, since a rare class needs its few boxes for training.
    for held in (
        {
            index
            for cluster in clusters
            if all(files[n] in given_validation for n in cluster)
            for index in cluster
        },
        choose(at_least=0),
        choose(at_least=1),
    ):
        train = [each for index, each in enumerate(photos) if index not in held]
        validation = [photos[index] for index in sorted(held)]
        if all(any(scene.signs for scene in part) for part in (train, validation)):
            return train, validation
    raise TrainingError("There is nothing to validate on: no class has boxes in two photos.")


def validation_crops(scenes: list[Scene], recipe: Recipe) -> list[Sample]:
    """Cut the annotated signs out of the validation photos, up to a cap on their number."""
    chosen = _capped_signs(scenes, _MAX_VALIDATION_CROPS)

    def crops(scene: Scene) -> list[Sample]:
        return _crops(scene, Picture(scene.file.read_bytes()), chosen[scene.file], recipe)

    return [crop for each in in_parallel(crops, scenes, "Cropping signs") for crop in each]


def training_crops(scenes: list[Scene], recipe: Recipe, locator: Locator) -> TrainingData:
    """Cut the classifier's training crops out of annotated photos.

    Returns:
        Training data whose `photos` are the signs, cut by their annotated boxes and again by the
            locator's. `unannotated` holds the locator's proposals away from any annotation, and
            `negatives` holds random background patches.
    """
    # Half the cap is chosen, because each sign is cropped by its annotated box and by the
    # locator's.
    chosen = _capped_signs(scenes, _MAX_SIGN_CROPS // 2)
    max_unannotated = max(_MAX_UNANNOTATED_CROPS // len(scenes), 1)
    backgrounds = min(max(_MAX_BACKGROUND_CROPS // len(scenes), 1), _MAX_BACKGROUNDS_PER_PHOTO)

    def crops(scene: Scene) -> tuple[list[Sample], list[Sample], list[Sample]]:
        rng, picture = Rng(scene.file.name), Picture(scene.file.read_bytes())
        proposals = [box for box, _ in propose(picture, locator, recipe.thresholds)]
        annotated = [box for box, _ in scene.signs]
        signs = chosen[scene.file]
        proposed_signs = [
            (box, n) for sign, n in signs for box in proposals if box.iou(sign) > _MIN_PROPOSAL_IOU
        ]
        unannotated = rng.sample_up_to(_not_overlapping(annotated, proposals), max_unannotated)
        parts = [_random_square(picture.bounds, rng) for _ in range(backgrounds)]
        empty = _not_overlapping(annotated + proposals, parts)
        return (
            _crops(scene, picture, signs + proposed_signs, recipe),
            _crops(scene, picture, [(box, UNKNOWN) for box in unannotated], recipe),
            _crops(scene, picture, [(box, UNKNOWN) for box in empty], recipe),
        )

    data = TrainingData([])
    for signs, unannotated, empty in in_parallel(crops, scenes, "Cropping photos"):
        data.photos += signs
        data.unannotated += unannotated
        data.negatives += empty
    return data


def _capped_signs(scenes: list[Scene], limit: int) -> dict[Path, list[tuple[Box, int]]]:
    """Choose at most `limit` signs from all photos, and return them by photo.

    Signs are dropped from the most frequent classes first, so rare classes keep all of theirs.
    """
    signs = [(scene.file, box, label) for scene in scenes for box, label in scene.signs]
    counts: Counter[int] = Counter()
    rank_in_class = {}
    for sign in Rng("signs").sample_up_to(signs, len(signs)):
        counts[sign[-1]] += 1
        rank_in_class[sign] = counts[sign[-1]]
    kept = set(heapq.nsmallest(limit, rank_in_class, key=rank_in_class.__getitem__))
    return {s.file: [each for each in s.signs if (s.file, *each) in kept] for s in scenes}


def _descriptors(scenes: list[Scene]) -> dict[Path, Floats]:
    """Compute each photo's near-duplicate descriptor, and report unreadable photos as skipped."""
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
    """Return a photo's near-duplicate descriptor, or the error that reading it raised."""
    try:
        picture = Picture(scene.file.read_bytes())
        return descriptor(picture.resized(_THUMBNAIL_SIDE / picture.bounds.size))
    except (OSError, InputError) as error:
        return error


def _crops(
    scene: Scene, picture: Picture, labelled_boxes: list[tuple[Box, int]], recipe: Recipe
) -> list[Sample]:
    """Crop each labelled box with the margin that is used at inference.

    Crops keep up to 1.5 times the network's input size, to leave detail for rotation and zoom
    augmentation.
    """
    side = 3 * recipe.input.size // 2
    return [
        Sample(
            _shrink_to(picture.crop(recipe.input.frame(box.grown(MARGIN)), side), side),
            label,
            f"{scene.file}:{label}",
            name="{} at {},{},{},{}".format(scene.file, *box.rounded()),
        )
        for box, label in labelled_boxes
    ]


def _shrink_to(pixels: Pixels, side: int) -> Pixels:
    """Shrink an image so that its longer side has at most `side` pixels."""
    scale = min(side / max(pixels.shape[:2]), 1)
    return resize(pixels, *(max(round(length * scale), 1) for length in pixels.shape[1::-1]))


def _not_overlapping(taken: list[Box], boxes: list[Box]) -> list[Box]:
    """Return the `boxes` that do not substantially overlap any box in `taken`."""

    def overlaps(one: Box, other: Box) -> bool:
        return one.intersection(other).area > _MAX_NEGATIVE_OVERLAP * min(one.area, other.area)

    return [box for box in boxes if not any(overlaps(box, each) for each in taken)]


def _random_square(bounds: Box, rng: Rng) -> Box:
    """Return a square of random size and position inside `bounds`, for a background crop."""
    side = min(bounds.width, bounds.height) * rng.log_uniform(*_BACKGROUND_SIDE_RANGE)
    return Box(
        rng.uniform(0, bounds.width - side), rng.uniform(0, bounds.height - side), side, side
    )
