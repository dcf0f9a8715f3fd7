"""An answer as JSON, the same over HTTP and on the command line."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from signsight.model.folder import Manifest
from signsight.model.recognition import Recognition

TOP_K = 5


class Prediction(TypedDict):
    class_id: Annotated[int, Field(examples=[14])]
    name: Annotated[str, Field(examples=["Stop"])]
    probability: Annotated[float, Field(ge=0, le=1, examples=[0.998])]


class Outline(TypedDict):
    """In pixels of the upright, full-size upload. The whole picture if no sign was located."""

    x: Annotated[int, Field(examples=[412])]
    y: Annotated[int, Field(examples=[96])]
    width: Annotated[int, Field(examples=[230])]
    height: Annotated[int, Field(examples=[228])]


class ModelName(TypedDict):
    name: Annotated[str, Field(examples=["gtsrb"])]
    version: str


class Result(TypedDict):
    predictions: Annotated[
        list[Prediction],
        Field(description="Likeliest first. All are low when the sign is none of the classes."),
    ]
    recognized: Annotated[bool, Field(description="Whether the first probability is 0.5 or more.")]
    box: Outline
    model: ModelName
    model_input: NotRequired[
        Annotated[str, Field(description="What the network saw, as a PNG data URL.")]
    ]


def result(recognition: Recognition, manifest: Manifest, top_k: int = TOP_K) -> Result:
    classes = manifest.classes
    left, top, right, bottom = recognition.box.corners()
    return {
        "predictions": [
            {
                "class_id": classes[i].class_id,
                "name": classes[i].name,
                "probability": round(p * 1e8) / 1e8,
            }
            for i, p in recognition.top(top_k)
        ],
        "recognized": recognition.recognized,
        "box": {"x": left, "y": top, "width": right - left, "height": bottom - top},
        "model": {"name": manifest.name, "version": manifest.version},
    }
