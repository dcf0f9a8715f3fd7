"""Read the labelled signs that come back from production, as crops.

They are clients' feedback in a capture folder, captured signs that a person has labelled, and the
signs of a survey that a reviewer has confirmed or corrected. A model's own answer is never a label.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from signsight.capture.example import NAME, read_example, stored_examples
from signsight.catalogue import meanings
from signsight.errors import InputError
from signsight.model.stages.crop import MARGIN
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight.surveying.comparison.previous import read_previous
from signsight.surveying.inventory.geojson import WRITTEN
from signsight_train.console import progress, say
from signsight_train.datasets.classes import ClassList, named_classes
from signsight_train.datasets.dataset import MAX_SAMPLE_SIDE, UNKNOWN, Dataset, Sample, shrunk
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.scenes import NONE_OF_THESE_KIND, Scene
from signsight_train.errors import TrainingError
from signsight_train.skips import skip


class _Crop(NamedTuple):
    """A sign's pixels, with the name of its class."""

    pixels: Pixels
    class_name: str | None  # None stands for "none of these".
    source: str  # The picture or the physical sign. Its crops stay on one side of the split.


def read_production(path: Path, class_count: int) -> Dataset | None:
    """Read a capture folder's feedback or a survey's reviewed signs, or return None for others.

    `class_count` is the number of classes of the model that is fine-tuned or scored. Feedback of
    "none of these" that was given for a model with fewer classes is skipped, because the larger
    model may have a class for that sign.

    Raises:
        TrainingError: If nobody has confirmed any sign there.
    """
    if (path / WRITTEN).is_file():
        return _dataset(
            _reviewed_signs(path), f"{path} has no confirmed or corrected sign with a crop."
        )
    feedback, drafts = (stored_examples(path, kind) for kind in ("feedback", "draft"))
    if not (feedback or drafts):
        return None
    if others := sum(not is_captured(each) for each in picture_files(path)):
        skip(path, f"only {others:,} pictures beside its capture folder. Name their folder too.")
    advice = f"Label its {len(drafts):,} drafts first: signsight drafts {path} --out JOB"
    if feedback and drafts:
        skip(path, f"only its drafts, which nobody has confirmed. {advice}")
    return _dataset(_feedback(feedback, class_count), f"{path} holds no usable feedback. {advice}")


def has_feedback(path: Path) -> bool:
    """Tell whether a folder holds clients' feedback."""
    return bool(stored_examples(path, "feedback"))


def is_captured(photo: Path) -> bool:
    """Tell by its name whether a labelled picture is a crop that a server has captured."""
    return bool(NAME.search(photo.name))


def with_captured_crops(dataset: Dataset) -> Dataset:
    """Turn the captured signs among a labelling tool's photos into crops for the classifier.

    They are too tightly cropped to train the sign detector. Other photos stay scenes, and so does
    the test part, which is only scored.
    """
    scenes = dataset.scenes
    parts = scenes.train, scenes.validation
    crops = ([crop for s in part if is_captured(s.file) for crop in _crops_of(s)] for part in parts)
    train, validation = ([s for s in part if not is_captured(s.file)] for part in parts)
    photos = replace(scenes, train=train, validation=validation)
    return Dataset(dataset.classes, next(crops), next(crops), scenes=photos)


def _crops_of(scene: Scene) -> Iterator[Sample]:
    """Yield the crop of each sign in a picture, and of each box labelled "none of these"."""
    picture, source = Picture(scene.file.read_bytes()), str(scene.file)
    negatives = [(box, UNKNOWN) for box, kind in scene.others if kind == NONE_OF_THESE_KIND]
    for box, label in (*scene.signs, *negatives):
        yield Sample(_cut(picture, box), label, source, name=source)


def _feedback(files: list[Path], class_count: int) -> Iterator[_Crop]:
    """Yield the crop of each readable piece of feedback. See `read_production` on `class_count`."""
    for file in progress(files, "Reading feedback"):
        try:
            label, jpeg = read_example(file)
            if label.name is None and label.class_count < class_count:
                raise InputError(f'its "none" is for {label.model}, which knows fewer classes.')
            yield _Crop(_cut(Picture(jpeg), label.box), label.name, str(file))
        except (OSError, InputError) as error:
            skip(file, error)
        except ValueError:
            skip(file, "it is damaged, or from a newer SignSight.")


def _reviewed_signs(folder: Path) -> Iterator[_Crop]:
    """Yield the crops of a survey's confirmed and corrected signs.

    A rejected sign is not used, since it may be a real one that is listed twice or faces another
    road.
    """
    signs = read_previous(folder, None, say).signs
    reviewed = [each for each in signs if each.review in ("confirmed", "corrected")]
    if len(reviewed) < len(signs):
        skip(folder, f"only {len(signs) - len(reviewed):,} signs, which nobody has confirmed.")
    for sign in reviewed:
        meaning = meanings().get(sign.meaning or "")
        name, aspect = (meaning.name, meaning.aspect or 1) if meaning else (sign.name, 1)
        for view in sign.best_views:
            if name and view.jpeg and not view.earlier:
                try:
                    pixels = shrunk(Picture(view.jpeg))
                except InputError as error:
                    skip(folder, f"only a crop of sign {sign.id}: {error}")
                    continue
                # A crop shows the sign's plates too, so its lower part is cut off.
                height = round(pixels.shape[1] / aspect) if sign.plates else None
                yield _Crop(pixels[:height], name, f"{folder}, sign {sign.id}")


def _cut(picture: Picture, box: Box) -> Pixels:
    """Cut out a square around a sign with the classifier's margin. A whole picture is not cut."""
    if box == picture.bounds:
        return shrunk(picture)
    side = MARGIN * max(box.width, box.height)
    return shrunk(Picture(picture.crop(Box.around(*box.centre, side, side), MAX_SAMPLE_SIDE)))


def _dataset(crops: Iterable[_Crop], if_empty: str) -> Dataset:
    """Number the crops' classes, or raise a TrainingError with `if_empty` if there are no crops."""
    classes, samples = ClassList(), []
    for pixels, name, source in crops:
        (label,) = classes.merge(named_classes([name])) if name else (UNKNOWN,)
        samples.append(Sample(pixels, label, source, name=source))
    if not samples:
        raise TrainingError(if_empty)
    return Dataset(classes.classes, samples)
