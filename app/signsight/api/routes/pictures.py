"""The routes that take pictures."""

from collections.abc import Mapping
from typing import Annotated, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import Field
from pydantic_core import to_json
from typing_extensions import TypedDict

from signsight.api.parameters import BatchOptions, DetectOptions, PartOptions, PredictOptions
from signsight.api.problems import UPLOAD_ERRORS, Problem, documented, problem_for
from signsight.api.work import File, Work, or_raise
from signsight.errors import InputError
from signsight.model.results import Result
from signsight.picture.annotate import png_data_url, preview_data_url
from signsight.picture.picture import Picture

router = APIRouter(tags=["pictures"], responses=documented(*UPLOAD_ERRORS))


class Preview(TypedDict):
    url: Annotated[str, Field(description="A small upright JPEG, as a data URL.")]
    width: Annotated[int, Field(description="Of the upload, which the boxes refer to.")]
    height: int


class Signs(TypedDict):
    signs: Annotated[list[Result], Field(description="Most prominent first; empty if none.")]
    preview: NotRequired[Preview]


class FileResult(Result):
    filename: str


class FileSigns(Signs):
    filename: str


class FileError(TypedDict):
    filename: str
    error: Problem


class Batch(TypedDict):
    results: list[FileResult | FileSigns | FileError]


class Explained(Result):
    heatmap: Annotated[str, Field(description="Fits `model_input`; brighter mattered more.")]
    feature_maps: Annotated[list[str], Field(description="One sheet per convolution layer.")]


@router.post("/predict", response_model=Result, openapi_extra=PredictOptions.openapi("file"))
async def predict(request: Request) -> Response:
    """Find the most prominent sign in a picture and say which it is.

    Takes JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF or PPM, as the field `file` or the raw body.
    """
    options = PredictOptions.of(request)
    with Work(request) as work:
        (sign,) = await work.recognize([await work.body.picture()], options.locate, options.box)
    return _json(work.service.result(or_raise(sign), options.top_k, options.preview))


@router.post("/predict/batch", response_model=Batch, openapi_extra=BatchOptions.openapi("files"))
async def predict_batch(request: Request) -> Response:
    """Classify many pictures. A bad file gives an `error` in its own place."""
    options = BatchOptions.of(request)
    with Work(request) as work:
        names, files = zip(*await work.body.pictures(), strict=True)
        answers: list[Signs | Result | InputError]
        if options.detect:
            answers = [await _detect(work, file, options.top_k) for file in files]
        else:
            answers = [
                sign if isinstance(sign, InputError) else work.service.result(sign, options.top_k)
                for sign in await work.recognize(files, options.locate)
            ]
    entries = ({"error": problem_for(a)} if isinstance(a, InputError) else a for a in answers)
    results = [{"filename": name, **entry} for name, entry in zip(names, entries, strict=True)]
    return _json({"results": results})


@router.post("/detect", response_model=Signs, openapi_extra=DetectOptions.openapi("file"))
async def detect(request: Request) -> Response:
    """Find every sign in a scene, also those that are none of the classes."""
    options = DetectOptions.of(request)
    with Work(request) as work:
        file = await work.body.picture()
        return _json(or_raise(await _detect(work, file, options.top_k, options.preview)))


@router.post("/explain", response_model=Explained, openapi_extra=PartOptions.openapi("file"))
async def explain(request: Request) -> Response:
    """As /predict, with pictures of what the network saw and what decided its answer."""
    options = PartOptions.of(request)
    with Work(request) as work:
        service = work.service

        def job(picture: Picture) -> Explained:
            sign = service.recognizer.recognize(picture, options.locate, options.box)
            explanation = service.explainer.explain(sign)
            return {
                **service.result(sign, options.top_k, preview=True),
                "heatmap": png_data_url(explanation.heatmap),
                "feature_maps": [png_data_url(sheet) for sheet in explanation.feature_maps],
            }

        return _json(or_raise(await work.run(await work.body.picture(), job)))


async def _detect(work: Work, file: File, top_k: int, preview: bool = False) -> Signs | InputError:
    def job(picture: Picture) -> Signs:
        signs = work.service.recognizer.detect(picture)
        found: Signs = {"signs": [work.service.result(sign, top_k, preview) for sign in signs]}
        if preview:
            _, _, width, height = picture.bounds.corners()
            found["preview"] = {"url": preview_data_url(picture), "width": width, "height": height}
        return found

    return await work.run(file, job)


def _json(content: Mapping[str, object]) -> Response:
    """Skips FastAPI's check of the reply, which the schema tests make instead."""
    return Response(to_json(content), media_type="application/json")
