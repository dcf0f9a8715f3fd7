"""The library's front door."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from signsight.box import Box
from signsight.errors import InputError, ModelError
from signsight.model.classifier import Classifier
from signsight.model.explainer import Explainer, Explanation
from signsight.model.folder import CLASSIFIER, LOCATOR, ModelFolder, SignClass
from signsight.model.locator import Locator
from signsight.model.recognition import RECOGNIZED, Recognition
from signsight.model.recognizer import Recognizer
from signsight.model.result import TOP_K, Origin, Prediction, Result
from signsight.model.session import Provider, Session
from signsight.model.shapes import BATCH, in_few_sizes
from signsight.picture.inputs import PictureLike, as_picture, is_one_picture
from signsight.picture.picture import Picture
from signsight.shipped import SHIPPED, shipped_model

__all__ = ["Explanation", "Model", "Prediction", "Result", "SignClass", "load"]

_GROUP_MEMORY = 32 * 2**20  # Small pictures share a batch; a photo is let go before the next.
_DECIMALS = 1e8  # A float32 holds no more.


def load(model: str | os.PathLike[str] = SHIPPED[0], provider: Provider = "auto") -> "Model":
    """A shipped model by its name, or the model in a folder."""
    folder = shipped_model(str(model)) if model in SHIPPED else Path(model).expanduser()
    if not folder.is_dir():
        raise ModelError(
            f"There is no model {folder}. Name {' or '.join(SHIPPED)}, "
            "or a folder that `signsight-train fit` wrote."
        )
    return Model(ModelFolder(folder), provider)


class Model:
    """Finds and names signs. Threads may share one, and it can be pickled.

    A picture is a path, bytes, a binary file, a PIL image or an RGB array. With `bgr`, an array
    has OpenCV's order of channels.
    """

    def __init__(self, folder: ModelFolder, provider: Provider = "auto") -> None:
        if provider not in get_args(Provider):
            raise ModelError(f"There is no provider {provider!r}. Choose auto, cpu or cuda.")
        self.folder, self.manifest = folder, folder.manifest
        self.name, self.version = self.manifest.name, self.manifest.version
        self.classes = self.manifest.classes
        self.has_locator = folder.has(LOCATOR)
        twin = folder.fp32_twin(CLASSIFIER)
        session = Session(folder.read(CLASSIFIER), provider, keep_buffers=True, fp32_twin=twin)
        self.provider, self._asked_provider = session.provider, provider
        classifier = Classifier(session, self.manifest)
        self._recognizer = Recognizer(classifier, self._locator(), self.manifest)
        self._explainer = Explainer(classifier, folder)
        knows_plates = any(each.category == "plate" for each in self.classes)
        self._origin = Origin(self.name, self.version, knows_plates)

    def __repr__(self) -> str:
        return f"<Model {self.name} {self.version}, {len(self.classes)} classes, {self.provider}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Sessions cannot be pickled, so the other side builds its own."""
        return type(self), (self.folder, self._asked_provider)

    def predict(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        box: Sequence[float] | None = None,
        min_confidence: float = RECOGNIZED,
        bgr: bool = False,
    ) -> Result:
        """The most prominent sign, or the one in `box`: x, y, width and height."""
        _check(top_k, min_confidence)
        if box is None:
            (sign,) = self._recognizer.recognize([as_picture(picture, bgr)], locate)
        else:
            sign = self._recognizer.in_box(as_picture(picture, bgr), _as_box(box))
        return self._result(sign, top_k, min_confidence)

    def predict_many(
        self,
        pictures: Iterable[PictureLike],
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        min_confidence: float = RECOGNIZED,
        bgr: bool = False,
    ) -> list[Result]:
        """What `predict` gives for each picture, but faster for small ones."""
        _check(top_k, min_confidence)
        if is_one_picture(pictures):
            raise InputError("predict_many takes a list of pictures. Give a single one to predict.")
        return [
            self._result(sign, top_k, min_confidence)
            for group in _groups(as_picture(picture, bgr) for picture in pictures)
            for sign in self._recognizer.recognize(group, locate)
        ]

    def detect(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        min_confidence: float = RECOGNIZED,
        bgr: bool = False,
    ) -> list[Result]:
        """Every sign in a scene, the most prominent first."""
        _check(top_k, min_confidence)
        signs = self._recognizer.detect(as_picture(picture, bgr))
        return [self._result(sign, top_k, min_confidence) for sign in signs]

    def explain(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        box: Sequence[float] | None = None,
        min_confidence: float = RECOGNIZED,
        bgr: bool = False,
    ) -> Explanation:
        """What `predict` gives, and what decided it."""
        result = self.predict(
            picture, top_k=top_k, locate=locate, box=box, min_confidence=min_confidence, bgr=bgr
        )
        return self._explainer.explain(result)

    def class_picture(self, class_id: int) -> bytes | None:
        """A small PNG file of the class, if the folder has one."""
        return self.folder.pictures.get(class_id)

    def _locator(self) -> Locator | None:
        if not self.has_locator:
            return None
        twin = self.folder.fp32_twin(LOCATOR)
        session = Session(self.folder.read(LOCATOR), self.provider, fp32_twin=twin)
        network = in_few_sizes(session) if self.provider == "cuda" else session
        return Locator(network, self.manifest.thresholds)

    def _result(self, sign: Recognition, top_k: int, min_confidence: float) -> Result:
        predictions = [
            Prediction.of(self.classes[index], round(probability * _DECIMALS) / _DECIMALS)
            for index, probability in sign.top(top_k)
        ]
        return Result(
            predictions=predictions,
            recognized=predictions[0].probability >= min_confidence,
            sign_found=sign.sign_found,
            box=sign.box.rounded(),
            plates=[self._result(plate, top_k, min_confidence) for plate in sign.plates],
            model=self._origin,
            probabilities=sign.probabilities,
            view=sign.view,
        )


def _check(top_k: int, min_confidence: float) -> None:
    if top_k < 1:
        raise InputError(f"top_k is {top_k}; it must be 1 or more.")
    if not RECOGNIZED <= min_confidence <= 1:
        raise InputError(f"min_confidence is {min_confidence}; it must be from {RECOGNIZED} to 1.")


def _as_box(numbers: Sequence[float]) -> Box:
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)) or min(numbers[2:]) < 1:
        raise InputError(f"The box is {numbers}; it must be x, y, width and height in pixels.")
    return Box(*map(float, numbers))


def _groups(pictures: Iterable[Picture]) -> Iterator[list[Picture]]:
    group: list[Picture] = []
    memory = 0
    for picture in pictures:
        group.append(picture)
        memory += picture.memory
        if len(group) == BATCH or memory >= _GROUP_MEMORY:
            yield group
            group, memory = [], 0
    if group:
        yield group
