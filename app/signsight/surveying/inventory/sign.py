"""What a survey says of one physical sign. `import signsight` loads this, so it imports little."""

from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

Change: TypeAlias = Literal["same", "new", "changed", "missing", "not_passed"]
Review: TypeAlias = Literal["confirmed", "corrected", "rejected"]

# Programs read the CSV by position too, so a new column goes to the end.
FORMAT_1_COLUMNS = (
    *("id", "latitude", "longitude", "stvo_code", "name", "name_de", "class_id", "confidence"),
    *("traffic_sign", "direction", "uncertainty_m", "views", "needs_review", "reason", "source"),
    *("time", "video_seconds", "crop"),
)
COLUMNS = (
    *FORMAT_1_COLUMNS,
    *("country", "code", "meaning", "text", "value", "unit", "hours", "variant", "plates"),
    *("complete", "osm_tags", "change", "was", "osm_id", "review", "reviewed_at", "temporary"),
    *("merged_into", "camera_latitude", "camera_longitude", "camera_heading"),
)
PROPERTIES = (*COLUMNS, "alternatives", "best_views", "surveyed")
NULLABLE = (*FORMAT_1_COLUMNS, "country", "code", "review")  # GeoJSON leaves out other nulls.

_NOT_WRITTEN = ("file", "jpeg")


@dataclass(frozen=True, kw_only=True)
class View:
    """One picture of a sign, and where the camera was."""

    file: Path | None = field(default=None, compare=False)  # Only in the survey that read it.
    source: str | None = None  # The file's name, with no more of its path than tells it apart.
    time: str | None = None  # Date and time or, with no clock, the time in the video.
    video_seconds: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    heading: float | None = None  # The way that the camera went, in degrees from north.
    # The sign's bounding box: x, y, width and height, as fractions of the upright picture's sides.
    box: tuple[float, float, float, float] | None = None
    earlier: bool = False  # Whether it is from an earlier survey.
    crop: str | None = None  # Within the survey's folder.
    jpeg: bytes = field(default=b"", repr=False)  # That crop.


@dataclass(frozen=True, kw_only=True)
class Face:
    """What a sign or one of its plates shows. A plate that was not recognized has no name."""

    class_id: int | None = None
    meaning: str | None = None  # The catalogue's key, which is the same in every model.
    name: str | None = None
    name_de: str | None = None
    code: str | None = None
    stvo_code: str | None = None
    text: str | None = None
    value: float | None = None
    unit: str | None = None
    hours: str | None = None
    variant: str | None = None
    alternatives: tuple[str, ...] | None = None  # The meanings that a mapper's value leaves open.


@dataclass(frozen=True, kw_only=True)
class Attributes(Face):
    """All that a reviewer can correct."""

    plates: tuple[Face, ...] = ()  # From the top down.
    latitude: float | None = None  # None with no GPS.
    longitude: float | None = None
    direction: int | None = None  # Where its face points, in degrees from north.

    @property
    def place(self) -> tuple[float, float] | None:
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude


@dataclass(frozen=True, kw_only=True)
class Sign(Attributes):
    id: int = 0  # 0 until the inventory gives it one.
    country: str | None = None
    confidence: float | None = None  # None if a person chose the class.
    uncertainty_m: float | None = None
    views: int = 0
    best_views: tuple[View, ...] = ()
    complete: bool = True
    traffic_sign: str | None = None  # OpenStreetMap's value, with the plates.
    osm_tags: dict[str, str] | None = field(default=None, hash=False)
    reason: str | None = None
    change: Change | None = None
    was: str | None = None  # What a changed sign was before.
    osm_id: int | None = None  # Its node in OpenStreetMap.
    review: Review | None = None
    reviewed_at: str | None = None
    temporary: bool = False
    merged_into: int | None = None  # The sign of which this rejected one was a double.
    surveyed: Attributes | None = None  # What the survey had found before a person corrected it.

    @property
    def needs_review(self) -> bool:
        return bool(self.reason)

    @property
    def source(self) -> str | None:
        return self._best_view.source

    @property
    def time(self) -> str | None:
        return self._best_view.time

    @property
    def video_seconds(self) -> float | None:
        return self._best_view.video_seconds

    @property
    def camera_latitude(self) -> float | None:
        return self._best_view.latitude

    @property
    def camera_longitude(self) -> float | None:
        return self._best_view.longitude

    @property
    def camera_heading(self) -> float | None:
        return self._best_view.heading

    @property
    def crop(self) -> str | None:
        return self._best_picture.crop

    @property
    def jpeg(self) -> bytes:
        return self._best_picture.jpeg

    def to_dict(self) -> dict[str, Any]:
        """A row of signs.csv."""
        return {column: _plain(getattr(self, column)) for column in COLUMNS}

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A feature of signs.geojson. GeoPandas and Shapely know this name."""
        values = {name: _plain(getattr(self, name)) for name in PROPERTIES}
        place = [values.pop("longitude"), values.pop("latitude")]
        geometry = None if None in place else {"type": "Point", "coordinates": place}
        given = {key: each for key, each in values.items() if each is not None or key in NULLABLE}
        return {"type": "Feature", "geometry": geometry, "properties": given}

    @property
    def _best_view(self) -> View:
        return self.best_views[0] if self.best_views else View()

    @property
    def _best_picture(self) -> View:
        """The best view of a missing sign is the moment at which to look, and has no crop."""
        return next((view for view in self.best_views if view.jpeg), View())


@dataclass(frozen=True)
class Inventory:
    signs: list[Sign]
    last_id: int = 0  # The last that was given out, even if that sign is gone.


def part_of(record: Face, kind: type[Face]) -> dict[str, Any]:
    """The record's values for the fields of `kind`, such as all that a sign has as a Face."""
    return {each.name: getattr(record, each.name) for each in fields(kind)}


def _plain(value: object) -> Any:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if is_dataclass(value):
        written = ((key, each) for key, each in vars(value).items() if key not in _NOT_WRITTEN)
        return {key: _plain(each) for key, each in written if each is not None}
    return value
