"""Inference tasks: a model, one of its methods and the options, to be run on batches of pictures.

The REST service and the command line both run these tasks, so they give the same JSON.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from signsight.model.model import Model
from signsight.model.results.result import Result
from signsight.picture import Picture
from signsight.picture.annotate import preview_data_url
from signsight.primitives.box import Box
from signsight.text.results_table import COLUMNS, rows_of

Failure = TypeVar("Failure")


class Output(NamedTuple):
    """A task's answer for one picture, as JSON data and as the results that it was made from."""

    body: Mapping[str, Any]
    signs: list[Result]


class Keywords(NamedTuple):
    """The keyword arguments that the model's `predict`, `detect` and `explain` all take."""

    top_k: int
    min_confidence: float
    read: bool
    country: str | None
    lang: str | None = None


@dataclass(frozen=True)
class InferenceTask(ABC):
    """What to do with each picture. Pictures whose tasks compare equal can share a batch."""

    model: Model
    keywords: Keywords

    def __post_init__(self) -> None:
        # An unknown country raises an InputError here, once, rather than for each picture.
        self.model.vocabulary(self.keywords.country)

    def run(
        self, batch: Sequence[Picture | Failure], on_error: Callable[[Exception], Failure]
    ) -> list[Output | Failure]:
        """Run the task on a batch, and return an output or a failure for each entry, in order.

        Args:
            batch: Pictures, mixed with the failures of files that could not be opened. Those are
                returned unchanged.
            on_error: Turns the exception that a picture raised into its failure.
        """
        pictures = [each for each in batch if isinstance(each, Picture)]
        outputs = iter(self._outputs_or_failures(pictures, on_error) if pictures else [])
        return [next(outputs) if isinstance(each, Picture) else each for each in batch]

    def _outputs_or_failures(
        self, pictures: list[Picture], on_error: Callable[[Exception], Failure]
    ) -> Sequence[Output | Failure]:
        """Run the pictures as one batch. If that raises, run each alone to find the bad ones."""
        try:
            return self._outputs(pictures)
        except Exception as error:
            if len(pictures) == 1:
                return [on_error(error)]
        # One bad picture must not fail the others, which may belong to other clients.
        return [self._outputs_or_failures([picture], on_error)[0] for picture in pictures]

    def _outputs(self, pictures: list[Picture]) -> list[Output]:
        """Return each picture's output. A subclass may override this to batch the inference."""
        return [self._output(picture) for picture in pictures]

    @abstractmethod
    def _output(self, picture: Picture) -> Output:
        """Return the output for one picture."""


@dataclass(frozen=True)
class Predict(InferenceTask):
    """Classify each picture's most prominent sign, as POST /predict does.

    Attributes:
        locate: Whether to search for the sign. If not, the whole picture is classified.
        box: The bounding box of the sign to classify, if the caller knows it.
        preview: Whether to add the network's input to the JSON.
        table: Whether to add the sign as rows of the results CSV.
    """

    locate: bool
    box: Box | None = None
    preview: bool = False
    table: bool = False

    def _outputs(self, pictures: list[Picture]) -> list[Output]:
        """Classify the pictures in one batch, or one by one if a box is given."""
        if self.box:
            return super()._outputs(pictures)
        signs = self.model.predict_many(pictures, locate=self.locate, **self.keywords._asdict())
        return [self._output_of(sign) for sign in signs]

    def _output(self, picture: Picture) -> Output:
        keywords = self.keywords._asdict()
        sign = self.model.predict(picture, locate=self.locate, box=self.box, **keywords)
        return self._output_of(sign)

    def _output_of(self, sign: Result) -> Output:
        body = sign.to_dict(self.preview)
        return Output({**body, "table": _table([body])} if self.table else body, [sign])


@dataclass(frozen=True)
class Detect(InferenceTask):
    """Find and classify every sign in each picture, as POST /detect does.

    Attributes:
        preview: Whether to add a small copy of the picture, and each sign's network input.
        table: Whether to add the signs as rows of the results CSV.
    """

    preview: bool = False
    table: bool = False

    def _output(self, picture: Picture) -> Output:
        signs = self.model.detect(picture, **self.keywords._asdict())
        body: dict[str, Any] = {"signs": [sign.to_dict(self.preview) for sign in signs]}
        if signs.truncated:
            body["truncated"] = True
        if hint := next((sign.hint for sign in signs if sign.hint), None):
            body["hint"] = hint
        if self.preview:
            _, _, width, height = picture.bounds.corners()
            body["preview"] = {"url": preview_data_url(picture), "width": width, "height": height}
        if self.table:
            body["table"] = _table(body["signs"], signs.truncated)
        return Output(body, signs)


@dataclass(frozen=True)
class Explain(InferenceTask):
    """Classify one sign as `Predict` does, and add pictures of what decided the answer."""

    locate: bool
    box: Box | None

    def _output(self, picture: Picture) -> Output:
        keywords = self.keywords._asdict()
        explanation = self.model.explain(picture, locate=self.locate, box=self.box, **keywords)
        return Output(explanation.to_dict(), [explanation.result])


def _table(signs: Sequence[Mapping[str, Any]], truncated: bool = False) -> dict[str, Any]:
    """Return the columns of the results CSV, and the rows for the JSON of one picture's signs."""
    return {"columns": COLUMNS, "rows": rows_of(signs, truncated)}
