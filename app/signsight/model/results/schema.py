"""The JSON form of results, which the library, the HTTP API and the command line share."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

Hint = Annotated[
    str, Field(description="Which call may name a sign that this model does not know.")
]


class Prediction(TypedDict):
    """A class that the sign may have, with its probability."""

    class_id: int
    name: str
    probability: Annotated[float, Field(ge=0, le=1)]
    stvo_code: NotRequired[Annotated[str, Field(description="Its number in the German road code.")]]
    name_de: NotRequired[str]
    code: NotRequired[Annotated[str, Field(description="Its code in the country asked for.")]]
    speed_kmh: NotRequired[Annotated[int, Field(description="The speed that the sign shows.")]]
    meaning: NotRequired[
        Annotated[str, Field(description="A key that is the same in every model and country.")]
    ]
    description: NotRequired[
        Annotated[str, Field(description="What a road user must do. It needs `lang`.")]
    ]
    picture_url: NotRequired[
        Annotated[str, Field(description="Its drawing, from the server's root. It needs `lang`.")]
    ]


class Outline(TypedDict):
    """A bounding box, in pixels of the upright, full-size upload.

    It is the whole picture if no sign was located.
    On the seam of a 360-degree photo, it reaches past the left or right edge.
    """

    x: int
    y: int
    width: int
    height: int


class ModelName(TypedDict):
    """The model that gave a result."""

    name: str
    version: str


class Table(TypedDict):
    """A picture's rows in the CSV file that `signsight predict --detect` writes."""

    columns: Annotated[list[str], Field(description="The names of all columns, in order.")]
    rows: Annotated[
        list[dict[str, Any]], Field(description="The cells that are not empty, by column.")
    ]


class SignOrPlate(TypedDict):
    """The result for a sign, or for one of its supplementary plates."""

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
    country: NotRequired[
        Annotated[str, Field(description="The ISO 3166 code of the country that was used.")]
    ]
    text: NotRequired[
        Annotated[str, Field(description="The words as printed. For a town sign, its name.")]
    ]
    value: NotRequired[Annotated[float, Field(description="The figure, in `unit`.")]]
    unit: NotRequired[Literal["m", "km", "t", "%", "mph"]]
    hours: NotRequired[
        Annotated[str, Field(description="Days and times, in OpenStreetMap's opening_hours.")]
    ]
    meaning: NotRequired[
        Annotated[str, Field(description="The catalogue's key for a plate that was understood.")]
    ]
    model_input: NotRequired[
        Annotated[str, Field(description="What the network saw, as a PNG data URL.")]
    ]


class SignWithPlates(SignOrPlate):
    """The result for a sign with its plates. A sign that a board shows has no more than this."""

    plates: NotRequired[
        Annotated[
            list[SignOrPlate],
            Field(description="The supplementary plates of this sign, if the model knows plates."),
        ]
    ]


class Result(SignWithPlates):
    """The result for a sign, with its plates and the rule that they set together."""

    contains: NotRequired[
        Annotated[
            list[SignWithPlates],
            Field(description="The signs shown on this board or panel. They set no rule here."),
        ]
    ]
    complete: NotRequired[
        Annotated[
            bool, Field(description="Whether the sign and all that hangs below it are understood.")
        ]
    ]
    traffic_sign: NotRequired[
        Annotated[str, Field(description="OpenStreetMap's value for the sign with its plates.")]
    ]
    osm_tags: NotRequired[
        Annotated[dict[str, str], Field(description="The rule for the road, if it is `complete`.")]
    ]
    rule: NotRequired[Annotated[str, Field(description="The rule in words, in English or `lang`.")]]
    hint: NotRequired[Hint]
    table: NotRequired[Annotated[Table, Field(description="Only with /predict?table=true.")]]


class Explained(Result):
    """A result, with pictures that show what decided it."""

    explained_class_id: Annotated[
        int | None, Field(description='The class that `heatmap` explains. Null is "none of these".')
    ]
    heatmap: Annotated[str, Field(description="Fits `model_input`; brighter mattered more.")]
    feature_maps: Annotated[list[str], Field(description="One sheet per convolution layer.")]


def present(keys: Iterable[str], values: Iterable[object]) -> Any:
    """Pair keys with values in a dictionary, and leave out each value that is None."""
    return {key: value for key, value in zip(keys, values, strict=True) if value is not None}
