"""POST /feedback: store a picture that was answered wrongly, with the right class."""

import asyncio
import hashlib
import logging
from functools import partial
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from signsight.api.problems import CAPTURE_OFF, NOT_STORED, UPLOAD_ERRORS, documented
from signsight.api.routes.parameters import ClientBox, UploadOptions
from signsight.api.service import service_of
from signsight.api.uploads.body import PICTURE_LIMIT, Upload, too_large
from signsight.capture.example import Example, Label
from signsight.capture.folder import CaptureFolder
from signsight.catalogue import SignClass
from signsight.errors import InputError
from signsight.model.model import Model, client_box
from signsight.picture import Picture, PixelLimits
from signsight.primitives.box import Box

# A stored picture is shrunk to at most this many pixels along its longer side.
_MAX_STORED_SIDE = 4096
# Seconds for which a request waits for the disk, before it is answered with 507.
_MAX_STORING_SECONDS = 15
_HASH_BYTES = 18  # The length of the hash in a stored file's name.

router = APIRouter(tags=["feedback"])


class FeedbackOptions(UploadOptions):
    """The options of POST /feedback."""

    class_id: int | Literal["none"] = Field(
        description="The right class in the model, or `none` if it is none of the model's classes."
    )
    box: ClientBox = Field(
        default_factory=lambda: None,
        description="The sign's `x,y,width,height` in pixels of the upright picture. "
        "Without it, the feedback is for the sign that /predict answers for.",
    )


class Stored(BaseModel):
    """The reply to feedback that was stored."""

    id: str = Field(description="The name of its two files in the capture folder.")


@router.post(
    "/feedback",
    responses=documented(*UPLOAD_ERRORS, 403, 507),
    openapi_extra=FeedbackOptions.openapi(),
)
async def feedback(request: Request) -> Stored:
    """Store a picture that was answered wrongly, with its right class, for retraining.

    The server must have a capture folder. The picture is stored without its metadata.
    """
    service = service_of(request)
    if not (folder := service.capture_folder):
        raise HTTPException(403, CAPTURE_OFF)
    with Upload(request) as upload:
        form = await upload.picture()
        if len(form.files[0]) > service.settings.max_upload_bytes:
            raise too_large(PICTURE_LIMIT, service.settings)
        options = FeedbackOptions.parse(request.scope["query_string"], form.options)
        model = service.models.named(options.model, options.chosen_country)
        limits = service.settings.pixel_limits
        example = partial(_example, form.files[0], limits, model, options)
        name, files = await service.scheduler.run(example)
        try:
            await asyncio.wait_for(
                asyncio.to_thread(_store, folder, name, files), _MAX_STORING_SECONDS
            )
        except OSError as error:  # A timeout is an OSError too.
            logging.getLogger(__name__).warning("Feedback could not be stored: %r", error)
            service.metrics.count_capture("failed")
            raise HTTPException(507, NOT_STORED) from None
    service.metrics.count_capture("feedback")
    return Stored(id=name)


def _example(
    file: bytes, limits: PixelLimits, model: Model, options: FeedbackOptions
) -> tuple[str, dict[str, bytes]]:
    """Check the feedback, and return the name and the files under which to store it.

    The name depends on the picture, the box and the model, so sending those again replaces a label.
    """
    sign, picture = _class_of(model, options.class_id), Picture(file, limits)
    box = (
        client_box(options.box, picture) if options.box else _answered_box(model, picture, options)
    )
    scale = min(_MAX_STORED_SIDE / max(picture.bounds[2:]), 1)
    label = Label.of(model.vocabulary(None), sign, box.scaled(scale, scale).rounded())
    digest = hashlib.blake2b(file + model.name.encode(), digest_size=_HASH_BYTES).hexdigest()
    name = "feedback-{}-{}_{}_{}_{}".format(digest, *(abs(each) for each in box))
    return name, Example(name, picture.resized(scale), label).files()


def _class_of(model: Model, class_id: int | Literal["none"]) -> SignClass | None:
    """Return the model's class with this id, or None for "none", or raise an InputError."""
    if class_id == "none":
        return None
    if sign := next((each for each in model.manifest.classes if each.class_id == class_id), None):
        return sign
    raise InputError(
        f"The model {model.name} has no class {class_id}. /classes lists them. Name the model that "
        "the id is from, or send class_id=none."
    )


def _answered_box(model: Model, picture: Picture, options: FeedbackOptions) -> Box:
    """Return the box of the sign that /predict answers for, which may be the whole picture."""
    return model.predict(picture, read=False, country=options.chosen_country).box


def _store(folder: CaptureFolder, name: str, files: dict[str, bytes]) -> None:
    with folder.locked() as contents:
        contents.add_feedback(name, files)
