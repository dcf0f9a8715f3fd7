"""The options and the reply of POST /survey, as the OpenAPI schema describes them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from signsight.api.routes.parameters import FILE_SCHEMA, LanguageOptions, form_with
from signsight.api.surveys.messages import Format
from signsight.api.surveys.spool import FILES, GPS
from signsight.catalogue.speed_law import VehicleKind

MEDIA_TYPES: dict[Format, str] = {
    "geojson": "application/json",
    "zip": "application/zip",
    "events": "application/x-ndjson",
}
OTHER_FORMATS = {MEDIA_TYPES["zip"]: {"schema": FILE_SCHEMA}, MEDIA_TYPES["events"]: {}}


class SurveyParameters(LanguageOptions):
    """The options of POST /survey. The library checks their ranges."""

    country: str | None = Field(
        default=None, description="The signs' ISO 3166 code. By default, their places give it."
    )
    time_offset: float | None = Field(
        default=None, description="Seconds to add to the camera's clock to get UTC."
    )
    fov: float | None = Field(default=None, description="Degrees across the picture's width.")
    vehicle: VehicleKind = Field(default="car", description="The vehicle whose limit is told.")
    weight_t: float | None = Field(default=None, description="Its permitted mass in tonnes.")
    state: str | None = Field(
        default=None, description="The `state` of the clip before. It carries on limit and ids."
    )
    format: Format = Field(
        default="geojson",
        description="`zip` gives the survey's folder. `events` gives lines of JSON: `progress`, "
        "and at last either `survey` with `zip` in base64, or `error`.",
    )

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        """Return the `openapi_extra` that documents these options and the upload."""
        files = {"type": "array", "items": FILE_SCHEMA, "minItems": 1}
        content = form_with(FILES, files, **{GPS: FILE_SCHEMA})
        return super().openapi() | {"requestBody": {"required": True, "content": content}}


class SurveyedSign(BaseModel):
    """One sign, as a GeoJSON feature."""

    type: Literal["Feature"]
    geometry: dict[str, Any] | None = Field(description="A point, or null without GPS.")
    properties: dict[str, Any] = Field(description="Those of signs.geojson, such as `id`.")


class Stretch(BaseModel):
    """A part of the drive with one speed limit. It starts when the stretch before it ends."""

    start: str = Field(description="ISO 8601, with the offset of the local time.")
    end: str
    maxspeed: float | None = Field(description="The limit, or null where it is not known.")
    unit: str | None = Field(description="`km/h` or `mph`.")
    sign_id: int | None = Field(description="The sign that set it, perhaps in an earlier clip.")
    conditions: list[str] = Field(description="Limits that may hold instead, such as `80 @ wet`.")
    basis: str = Field(description="Where the limit comes from, or why it is not known.")


class SurveyReply(BaseModel):
    """The signs of a drive as a GeoJSON FeatureCollection, with the limits along the drive."""

    type: Literal["FeatureCollection"]
    format_version: int
    survey_id: str
    last_id: int
    features: list[SurveyedSign]
    limits: list[Stretch]
    state: str = Field(description="Send it with the next clip, to any replica.")
    notes: list[str] = Field(description="What had to be assumed, or was not used.")


# The schema's other examples are computed. This one is not, since that would take a whole survey.
EXAMPLE = {
    "type": "FeatureCollection",
    "format_version": 2,
    "survey_id": "3f1c9a7e5b2d8c40",
    "last_id": 1,
    "features": [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [10.250313, 51.050187]},
            "properties": {"id": 1, "name": "Speed limit (50 km/h)", "code": "274-50"},
        }
    ],
    "limits": [
        {
            "start": "2026-06-14T11:30:03.000+02:00",
            "end": "2026-06-14T11:30:18.000+02:00",
            "maxspeed": 50,
            "unit": "km/h",
            "sign_id": 1,
            "conditions": [],
            "basis": "sign",
        }
    ],
    "state": "...",
    "notes": [],
}
