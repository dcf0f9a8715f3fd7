"""Answers as JSON, the same from the library, over HTTP and on the command line."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict


class Prediction(TypedDict):
    class_id: int
    name: str
    probability: Annotated[float, Field(ge=0, le=1)]
    stvo_code: NotRequired[Annotated[str, Field(description="Its number in the German road code.")]]
    name_de: NotRequired[str]
    speed_kmh: NotRequired[Annotated[int, Field(description="The speed that the sign shows.")]]


class Outline(TypedDict):
    """In pixels of the upright, full-size upload. The whole picture if no sign was located."""

    x: int
    y: int
    width: int
    height: int


class ModelName(TypedDict):
    name: str
    version: str


class Reading(TypedDict):
    """One sign or plate."""

    predictions: Annotated[
        list[Prediction],
        Field(description="Likeliest first. All are low when the sign is none of the classes."),
    ]
    recognized: Annotated[
        bool, Field(description="Whether the first probability reaches `min_confidence`.")
    ]
    sign_found: Annotated[
        bool, Field(description="Whether there is a sign, even one that the model does not know.")
    ]
    box: Outline
    model: ModelName
    model_input: NotRequired[
        Annotated[str, Field(description="What the network saw, as a PNG data URL.")]
    ]


class Result(Reading):
    plates: NotRequired[
        Annotated[
            list[Reading],
            Field(description="The supplementary plates of this sign, if the model knows plates."),
        ]
    ]


class Explained(Result):
    explained_class_id: Annotated[
        int | None, Field(description='What `heatmap` speaks for. Null is "none of these".')
    ]
    heatmap: Annotated[str, Field(description="Fits `model_input`; brighter mattered more.")]
    feature_maps: Annotated[list[str], Field(description="One sheet per convolution layer.")]
