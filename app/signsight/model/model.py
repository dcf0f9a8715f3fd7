"""The public interface of the library: `load`, and the `Model` that it returns."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, Self, get_args

from signsight.catalogue import SignClass
from signsight.catalogue.territories import Location, country_asked, country_at
from signsight.errors import InputError, ModelError
from signsight.model.coverage import Coverage
from signsight.model.explainer import Explainer, Explanation
from signsight.model.folder import CLASSIFIER, LOCATOR, REFINER, ModelFolder, find_model
from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.networks.plate_finder import PlateFinder
from signsight.model.panorama import extent
from signsight.model.pipeline import Pipeline
from signsight.model.presets import Preset
from signsight.model.results.prediction import Prediction
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE, TOP_K, Query
from signsight.model.results.result import Result, Signs
from signsight.model.results.vocabulary import Vocabulary
from signsight.model.results.wording import worded
from signsight.model.search import Depth, Search
from signsight.model.stages.arrange import meant_by
from signsight.model.stages.read import ReadingResources
from signsight.picture.batches import in_batches
from signsight.picture.inputs import PictureLike, as_picture, is_one_picture
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight.reading.ocr.engine import Ocr
from signsight.reading.variants import VariantReader
from signsight.runtime.session import Network, Provider, Session
from signsight.runtime.shipped import SHIPPED, WORLD
from signsight.translation import checked_language

__all__ = ["Explanation", "Model", "Prediction", "Result", "SignClass", "Signs", "load"]

# This many sets of options stay checked, since a service repeats the same ones for every picture.
_MAX_CACHED_QUERIES = 64
_cached_query = lru_cache(_MAX_CACHED_QUERIES, typed=True)(Query)

_HINT = (
    f"{SHIPPED[0]} knows only 43 German signs. The model {WORLD} may name this one: "
    f"ask again with model={WORLD}, and add country=FR or location=45.76,4.83 for your own place."
)


def load(
    model: str | os.PathLike[str] = SHIPPED[0], provider: Provider = "auto", threads: int = 1
) -> "Model":
    """Load a shipped model by its name, or the model in a folder.

    Args:
        model: "gtsrb", "world", "stvo", "europe", or a folder that `signsight-train fit` wrote.
        provider: Where the networks run: "cpu", "cuda", or "auto" for CUDA where it works.
        threads: The number of cores that one call uses.

    Returns:
        The model. A folder of your own is read once, and may be replaced or deleted afterwards.

    Raises:
        ModelError: If the model is missing or damaged, or the provider does not work.
    """
    return load_together([model], provider, threads)[0]


def load_together(
    models: Iterable[str | os.PathLike[str]], provider: Provider = "auto", threads: int = 1
) -> list["Model"]:
    """Load several models as `load` does. A model and its presets share files and networks."""
    by_folder: dict[Path, Model] = {}
    loaded = []
    for model in models:
        path, preset = find_model(model)
        if (key := path.resolve()) not in by_folder:
            by_folder[key] = Model(ModelFolder(path, on_demand=model in SHIPPED), provider, threads)
        loaded.append(by_folder[key].with_preset(preset) if preset else by_folder[key])
    return loaded


class Model:
    """A trained model that detects, classifies and reads traffic signs.

    `signsight.load` makes one. Threads may share it, and it can be pickled.

    Attributes:
        name: The model's name.
        version: A hash of everything in its folder that affects an answer.
        provider: Where its networks run, "cpu" or "cuda".
        countries: The ISO 3166 codes of the countries whose signs and codes it knows.
        any_country: Whether it takes every other country too, as `world` does.
        classes: All of its classes, in the order of `Result.probabilities`.
        hint: What its results say about a sign that it does not know. Only `gtsrb` has one.
    """

    def __init__(self, folder: ModelFolder, provider: Provider = "auto", threads: int = 1) -> None:
        """Start the networks of a model folder. `signsight.load` describes the options."""
        if provider not in get_args(Provider):
            raise ModelError(f"There is no provider {provider!r}. Choose auto, cpu or cuda.")
        if threads < 1:
            raise ModelError(f"threads is {threads}; it must be 1 or more.")
        self._options = provider, threads
        self._preset_of: tuple[Model, Preset] | None = None
        self._take_classes(folder)
        self.has_locator = folder.has(LOCATOR)

        session = _session(folder, CLASSIFIER, provider, threads)
        self.provider = session.provider
        classifier, locator = Classifier(session, self.manifest), None
        if self.has_locator:
            networks = filter(folder.has, (LOCATOR, REFINER))
            locator = Locator(*(_network(folder, n, self.provider, threads) for n in networks))
        ocr, variants = Ocr(self.provider, threads), VariantReader(self.provider, threads)
        resources = ReadingResources(ocr, classifier, variants)
        self.pipeline = Pipeline(
            classifier, locator, PlateFinder(self.provider, threads), resources, self.manifest
        )
        self._explainer = Explainer(classifier, folder)

    def __repr__(self) -> str:
        """Return the model's name, version, number of classes and provider."""
        return f"<Model {self.name} {self.version}, {len(self.classes)} classes, {self.provider}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Tell pickle how to load the model again, since it cannot store ONNX sessions."""
        if self._preset_of:
            return type(self).with_preset, self._preset_of
        return type(self), (self.folder, *self._options)

    def with_preset(self, preset: Preset) -> Self:
        """Return a model that runs the same networks, with only the preset's classes.

        Raises:
            ModelError: If the preset does not fit this model's classes.
        """
        restricted = object.__new__(type(self))
        vars(restricted).update(vars(self), _preset_of=(self, preset))
        restricted._take_classes(self.folder.with_preset(preset))
        return restricted

    def predict(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        box: Sequence[float] | None = None,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        read: bool = True,
        country: str | None = None,
        location: Location | None = None,
        lang: str | None = None,
        bgr: bool = False,
    ) -> Result:
        """Find and classify the most prominent sign in a picture, or the sign in `box`.

        Args:
            picture: A path, encoded bytes, a binary file, a PIL image or an RGB array.
            top_k: The number of predictions in each result.
            locate: Whether to search for the sign. If False, the whole picture is classified.
            box: The x, y, width and height in pixels of the part in which to look.
            min_confidence: The probability, from 0.5 to 1, from which a result is `recognized`.
            read: Whether to read figures, hours and words. Without that, a sign that has any of
                them or has a plate is not `complete`.
            country: An ISO 3166 code. It limits the classes to that country's signs.
            location: A latitude and a longitude in degrees, which give the country. With neither
                option, `world` goes by the photo's own GPS position.
            lang: The language of names and rules, such as "fr". It also adds descriptions.
            bgr: Whether an array has OpenCV's order of channels.

        Returns:
            The result for that sign. If there is none, its `sign_found` is False.

        Raises:
            InputError: If the picture cannot be decoded or is too large, or an option is invalid.
            ModelError: If a network that is loaded on first use is missing or damaged.
        """
        query = self._query(top_k, min_confidence, read, country_asked(country, location), lang)
        search = self._search(as_picture(picture, bgr), locate, box)
        (signs,) = self._run([search], query)
        return meant_by(search.box, signs) if search.box else signs[0]

    def predict_many(
        self,
        pictures: Iterable[PictureLike],
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        read: bool = True,
        country: str | None = None,
        location: Location | None = None,
        lang: str | None = None,
        bgr: bool = False,
    ) -> list[Result]:
        """Do what `predict` does for many pictures. Small ones share a batch, which is faster.

        Args:
            pictures: The pictures, each in any form that `predict` takes.
            top_k: The number of predictions in each result.
            locate: Whether to search for the sign. If False, the whole picture is classified.
            min_confidence: The probability, from 0.5 to 1, from which a result is `recognized`.
            read: Whether to read figures, hours and words. Without that, a sign that has any of
                them or has a plate is not `complete`.
            country: An ISO 3166 code. It limits the classes to that country's signs.
            location: A latitude and a longitude in degrees, which give the country. With neither
                option, `world` goes by the photo's own GPS position.
            lang: The language of names and rules, such as "fr". It also adds descriptions.
            bgr: Whether an array has OpenCV's order of channels.

        Returns:
            One result for each picture, in the same order.

        Raises:
            InputError: If a picture cannot be decoded or is too large, or an option is invalid.
            ModelError: If a network that is loaded on first use is missing or damaged.
        """
        query = self._query(top_k, min_confidence, read, country_asked(country, location), lang)
        if is_one_picture(pictures):
            raise InputError("predict_many takes a list of pictures. Give a single one to predict.")
        return [
            signs[0]
            for batch in in_batches(as_picture(picture, bgr) for picture in pictures)
            for signs in self._run([self._search(each, locate) for each in batch], query)
        ]

    def detect(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        read: bool = True,
        country: str | None = None,
        location: Location | None = None,
        lang: str | None = None,
        bgr: bool = False,
    ) -> Signs:
        """Find and classify every traffic sign in a picture.

        Args:
            picture: A path, encoded bytes, a binary file, a PIL image or an RGB array.
            top_k: The number of predictions in each result.
            min_confidence: The probability, from 0.5 to 1, from which a result is `recognized`.
            read: Whether to read figures, hours and words. Without that, a sign that has any of
                them or has a plate is not `complete`.
            country: An ISO 3166 code. It limits the classes to that country's signs.
            location: A latitude and a longitude in degrees, which give the country. With neither
                option, `world` goes by the photo's own GPS position.
            lang: The language of names and rules, such as "fr". It also adds descriptions.
            bgr: Whether an array has OpenCV's order of channels.

        Returns:
            One result for each sign, the most prominent first. Plates are listed in their signs.

        Raises:
            InputError: If the picture cannot be decoded or is too large, or an option is invalid.
            ModelError: If a network that is loaded on first use is missing or damaged.
        """
        query = self._query(top_k, min_confidence, read, country_asked(country, location), lang)
        scene = as_picture(picture, bgr)
        search = Search.for_scene(scene) if self.has_locator else Search(scene, (Depth.FRAME,))
        (signs,) = self._run([search], query)
        signs[:] = [sign for sign in signs if sign.sign_found]
        return signs

    def explain(
        self,
        picture: PictureLike,
        *,
        top_k: int = TOP_K,
        locate: bool = True,
        box: Sequence[float] | None = None,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        read: bool = True,
        country: str | None = None,
        location: Location | None = None,
        lang: str | None = None,
        bgr: bool = False,
    ) -> Explanation:
        """Do what `predict` does, and show which pixels decided the class.

        Args:
            picture: A path, encoded bytes, a binary file, a PIL image or an RGB array.
            top_k: The number of predictions in each result.
            locate: Whether to search for the sign. If False, the whole picture is classified.
            box: The x, y, width and height in pixels of the part in which to look.
            min_confidence: The probability, from 0.5 to 1, from which a result is `recognized`.
            read: Whether to read figures, hours and words. Without that, a sign that has any of
                them or has a plate is not `complete`.
            country: An ISO 3166 code. It limits the classes to that country's signs.
            location: A latitude and a longitude in degrees, which give the country. With neither
                option, `world` goes by the photo's own GPS position.
            lang: The language of names and rules, such as "fr". It also adds descriptions.
            bgr: Whether an array has OpenCV's order of channels.

        Returns:
            The result, with a heatmap and the classifier's feature maps.

        Raises:
            InputError: If the picture cannot be decoded or is too large, or an option is invalid.
            ModelError: If a network that is loaded on first use is missing or damaged.
        """
        result = self.predict(
            picture,
            top_k=top_k,
            locate=locate,
            box=box,
            min_confidence=min_confidence,
            read=read,
            country=country,
            location=location,
            lang=lang,
            bgr=bgr,
        )
        return self._explainer.explain(result)

    def classes_in(self, country: str | None, lang: str | None = None) -> list[SignClass]:
        """List the classes that occur in a country.

        Args:
            country: An ISO 3166 code, or None for all classes.
            lang: The language of `name`. It also adds `description` and `picture_url`.

        Returns:
            The classes, each with its `code` in that country.

        Raises:
            InputError: If the model lacks the country, or there is no such language.
        """
        vocabulary, lang = self.vocabulary(country), _checked(lang)
        return [worded(vocabulary, index, lang) for index in vocabulary.local.tolist()]

    def class_picture(self, class_id: int, country: str | None = None) -> bytes | None:
        """Give a picture of a class.

        Args:
            class_id: The class.
            country: An ISO 3166 code, which chooses that country's design.

        Returns:
            The bytes of a PNG file, or None if the model's folder has none for the class.

        Raises:
            InputError: If the model lacks the country.
        """
        vocabulary = self.vocabulary(country)
        has_class = any(each.class_id == class_id for each in self.classes)
        return self.folder.picture(class_id, vocabulary.country) if has_class else None

    def takes(self, country: str) -> bool:
        """Tell whether the model answers for the country with this ISO 3166 code."""
        return self._coverage.takes(country)

    def vocabulary(self, country: str | None) -> Vocabulary:
        """Return the classes as seen from a country. A model of one country defaults to that one.

        Raises:
            InputError: If the model lacks the country.
        """
        return self._coverage.vocabulary(country)

    def _take_classes(self, folder: ModelFolder) -> None:
        """Set all attributes in which a preset differs from its model."""
        self.folder, self.manifest = folder, folder.manifest
        self.name, self.version = self.manifest.name, self.manifest.version
        self._coverage = Coverage(folder)
        self.countries, self.any_country = self._coverage.countries, self._coverage.any_country
        self.classes = self.classes_in(None)
        self.hint = _HINT if self.name == SHIPPED[0] else None

    def _query(
        self, top_k: int, min_confidence: float, read: bool, country: str | None, lang: str | None
    ) -> Query:
        """Check the options of a call, and return them as one value."""
        vocabulary = self.vocabulary(country)
        # A model's default country is worth stating only if it decides the rules.
        states_country = country is not None or vocabulary.has_plates
        return _cached_query(
            vocabulary, top_k, min_confidence, read, _checked(lang), states_country, self.hint
        )

    def _run(self, searches: list[Search], query: Query) -> list[Signs]:
        """Run the pipeline. If the call leaves the country open, each photo's GPS may give it."""
        if query.vocabulary.country or not self.any_country:
            return self.pipeline.run(searches, query)
        by_country: dict[str | None, list[int]] = {}
        for index, search in enumerate(searches):
            place = search.picture.place()
            by_country.setdefault(country_at(*place) if place else None, []).append(index)
        answers: dict[int, Signs] = {}
        for country, indices in by_country.items():
            there = replace(query, vocabulary=self.vocabulary(country), states_country=True)
            found = self.pipeline.run([searches[index] for index in indices], there)
            answers.update(zip(indices, found, strict=True))
        return [answers[index] for index in range(len(searches))]

    def _search(self, picture: Picture, locate: bool, box: Sequence[float] | None = None) -> Search:
        """Return where and how thoroughly to look for the sign, given the options of `predict`."""
        named = None if box is None else client_box(box, picture)
        if not self.has_locator or not (locate or named):
            return Search(picture, (Depth.FRAME,), named)
        return Search.for_box(picture, named) if named else Search.for_subject(picture)


def _checked(lang: str | None) -> str | None:
    return None if lang is None else checked_language(lang)


def _session(folder: ModelFolder, network: str, provider: Provider, threads: int) -> Session:
    """Return a session for one of the folder's networks."""
    # The proposal network frees its buffers, which would stay as large as the largest picture.
    keep_buffers, twin = network != LOCATOR, folder.fp32_twin(network)
    return Session(folder.read(network), provider, keep_buffers, twin, threads)


def _network(folder: ModelFolder, network: str, provider: Provider, threads: int) -> Network:
    """Return one of the folder's networks. If the folder is read on demand, it starts when used."""
    session = cache(partial(_session, folder, network, provider, threads))
    return (lambda batch: session()(batch)) if folder.on_demand else session()


def client_box(numbers: Sequence[float], picture: Picture) -> Box:
    """Return a client's box in whole pixels, clipped to the picture, or raise an InputError."""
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
