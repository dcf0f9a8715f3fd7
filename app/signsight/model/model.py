"""The library's front door."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

from signsight.catalogue import SignClass
from signsight.errors import InputError, ModelError
from signsight.model.explainer import Explainer, Explanation
from signsight.model.folder import CLASSIFIER, LOCATOR, REFINER, ModelFolder
from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.panorama import extent
from signsight.model.pipeline import Pipeline
from signsight.model.results.prediction import Prediction
from signsight.model.results.query import RECOGNIZED, TOP_K, Query
from signsight.model.results.result import Result, Signs
from signsight.model.results.vocabulary import ModelId, Vocabulary
from signsight.model.search import Depth, Search
from signsight.model.stages.read import Aids
from signsight.model.stages.select import is_framed
from signsight.picture.batches import in_batches
from signsight.picture.inputs import PictureLike, as_picture, is_one_picture
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight.reading.recognizer import lazy_recognizer
from signsight.runtime.session import Provider, Session
from signsight.runtime.shipped import SHIPPED, shipped_model

__all__ = ["Explanation", "Model", "Prediction", "Result", "SignClass", "Signs", "load"]


def load(
    model: str | os.PathLike[str] = SHIPPED[0], provider: Provider = "auto", threads: int = 1
) -> "Model":
    """A shipped model by its name, or the model in a folder. One call uses `threads` cores."""
    folder = shipped_model(str(model)) if model in SHIPPED else Path(model).expanduser()
    if not folder.is_dir():
        raise ModelError(
            f"There is no model {folder}. Name a shipped one ({', '.join(SHIPPED)}), "
            "or a folder that `signsight-train fit` wrote."
        )
    return Model(ModelFolder(folder), provider, threads)


class Model:
    """Finds and names signs. Threads may share one, and it can be pickled.

    A picture is a path, bytes, a binary file, a PIL image or an RGB array. With `bgr`, an array
    has OpenCV's order of channels.
    """

    def __init__(self, folder: ModelFolder, provider: Provider = "auto", threads: int = 1) -> None:
        if provider not in get_args(Provider):
            raise ModelError(f"There is no provider {provider!r}. Choose auto, cpu or cuda.")
        if threads < 1:
            raise ModelError(f"threads is {threads}; it must be 1 or more.")
        self._arguments = folder, provider, threads
        self.folder, self.manifest = folder, folder.manifest
        self.name, self.version = self.manifest.name, self.manifest.version
        self.has_locator = folder.has(LOCATOR)
        self.countries = sorted({code for each in self.manifest.classes for code in each.codes})
        self._vocabularies: dict[str | None, Vocabulary] = {}
        self.classes = self.classes_in(None)

        session = _session(folder, CLASSIFIER, provider, threads)
        self.provider = session.provider
        classifier, locator = Classifier(session, self.manifest), None
        if self.has_locator:
            networks = filter(folder.has, (LOCATOR, REFINER))
            locator = Locator(*(_session(folder, n, self.provider, threads) for n in networks))
        aids = Aids(lazy_recognizer(self.provider, threads), folder.picture)
        self.pipeline = Pipeline(classifier, locator, aids, self.manifest)
        self._explainer = Explainer(classifier, folder)

    def __repr__(self) -> str:
        return f"<Model {self.name} {self.version}, {len(self.classes)} classes, {self.provider}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Sessions cannot be pickled, so the other side builds its own."""
        return type(self), self._arguments

    def predict(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        box: Sequence[float] | None = None,
        min_confidence: float = RECOGNIZED,
        read: bool = True,
        country: str | None = None,
        bgr: bool = False,
    ) -> Result:
        """The most prominent sign, or the one in `box`: x, y, width and height."""
        query = Query(self.vocabulary(country), top_k, min_confidence, read)
        search = self._search(as_picture(picture, bgr), locate, box)
        (signs,) = self.pipeline.run([search], query)
        if box is None:
            return signs[0]
        listed = (each for sign in signs for each in (sign, *sign.plates))
        framed = [each for each in listed if is_framed(each, search)]
        return next((sign for sign in framed if sign.box == search.box), framed[0])

    def predict_many(
        self,
        pictures: Iterable[PictureLike],
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        min_confidence: float = RECOGNIZED,
        read: bool = True,
        country: str | None = None,
        bgr: bool = False,
    ) -> list[Result]:
        """What `predict` gives for each picture, but faster for small ones."""
        query = Query(self.vocabulary(country), top_k, min_confidence, read)
        if is_one_picture(pictures):
            raise InputError("predict_many takes a list of pictures. Give a single one to predict.")
        return [
            signs[0]
            for batch in in_batches(as_picture(picture, bgr) for picture in pictures)
            for signs in self.pipeline.run([self._search(each, locate) for each in batch], query)
        ]

    def detect(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        min_confidence: float = RECOGNIZED,
        read: bool = True,
        country: str | None = None,
        bgr: bool = False,
    ) -> Signs:
        """Every sign in a scene, the most prominent first."""
        query = Query(self.vocabulary(country), top_k, min_confidence, read)
        scene = as_picture(picture, bgr)
        search = Search.for_scene(scene) if self.has_locator else Search(scene, (Depth.FRAME,))
        (signs,) = self.pipeline.run([search], query)
        return Signs((sign for sign in signs if sign.sign_found), signs.truncated, signs.faint)

    def explain(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        box: Sequence[float] | None = None,
        min_confidence: float = RECOGNIZED,
        read: bool = True,
        country: str | None = None,
        bgr: bool = False,
    ) -> Explanation:
        """What `predict` gives, and what decided it."""
        result = self.predict(
            picture,
            top_k=top_k,
            locate=locate,
            box=box,
            min_confidence=min_confidence,
            read=read,
            country=country,
            bgr=bgr,
        )
        return self._explainer.explain(result)

    def classes_in(self, country: str | None) -> list[SignClass]:
        """That country's classes, each with its `code` there."""
        vocabulary = self.vocabulary(country)
        return [vocabulary.classes[index] for index in vocabulary.local]

    def class_picture(self, class_id: int, country: str | None = None) -> bytes | None:
        """A small PNG file of the class, if the folder has one, in that country's design."""
        return self.folder.picture(class_id, self.vocabulary(country).country)

    def vocabulary(self, country: str | None) -> Vocabulary:
        """A model of a single country answers for that one unasked."""
        if country is None:
            chosen = self.countries[0] if len(self.countries) == 1 else None
        elif (chosen := country.upper()) not in self.countries:
            known = f"It has {', '.join(self.countries)}" if self.countries else "Leave it out"
            raise InputError(f"The model {self.name} lacks the country {country[:20]!r}. {known}.")
        if chosen not in self._vocabularies:
            model = ModelId(self.name, self.version)
            self._vocabularies[chosen] = Vocabulary(model, self.manifest.classes, chosen)
        return self._vocabularies[chosen]

    def _search(self, picture: Picture, locate: bool, box: Sequence[float] | None = None) -> Search:
        named = None if box is None else _named_box(box, picture)
        if not self.has_locator or not (locate or named):
            return Search(picture, (Depth.FRAME,), named)
        return Search.for_box(picture, named) if named else Search.for_subject(picture)


def _session(folder: ModelFolder, network: str, provider: Provider, threads: int) -> Session:
    """The locator keeps no buffers: they are as large as the largest picture."""
    keep_buffers, twin = network != LOCATOR, folder.fp32_twin(network)
    return Session(folder.read(network), provider, keep_buffers, twin, threads)


def _named_box(numbers: Sequence[float], picture: Picture) -> Box:
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)) or min(numbers[2:]) < 1:
        raise InputError(f"The box is {numbers}; it must be x, y, width and height in pixels.")
    inside = Box(*map(float, numbers)).intersection(extent(picture))
    if not inside.area:
        bounds = picture.bounds
        raise InputError(
            f"The box lies outside the picture, which is {bounds.width} x {bounds.height} "
            "pixels when upright. Send box=x,y,width,height in those pixels."
        )
    return inside.rounded()
