"""The records in which a survey describes each physical sign, and the columns that store them.

A `Face` is what one sign or supplementary plate shows, and a `View` is one picture of it. A `Sign`
adds the place, the rule and the review. `import signsight` loads this module, so it imports only
the standard library.
"""

from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

Change: TypeAlias = Literal["same", "new", "changed", "missing", "not_passed"]
Review: TypeAlias = Literal["confirmed", "corrected", "rejected"]

# The columns of signs.csv in the first released format, with which every later format starts.
FORMAT_1_COLUMNS = (
    *("id", "latitude", "longitude", "stvo_code", "name", "name_de", "class_id", "confidence"),
    *("traffic_sign", "direction", "uncertainty_m", "views", "needs_review", "reason", "source"),
    *("time", "video_seconds", "crop"),
)
# The columns of signs.csv. Programs read them by position too, so a new one goes at the end.
COLUMNS = (
    *FORMAT_1_COLUMNS,
    *("country", "code", "meaning", "text", "value", "unit", "hours", "variant", "plates"),
    *("complete", "osm_tags", "change", "was", "osm_id", "review", "reviewed_at", "temporary"),
    *("merged_into", "camera_latitude", "camera_longitude", "camera_heading"),
)
# The properties of a feature in signs.geojson: the CSV's columns, and three that are nested.
PROPERTIES = (*COLUMNS, "alternatives", "best_views", "surveyed")
# The properties that signs.geojson writes even if they are null. It leaves out any other null.
NULLABLE = (*FORMAT_1_COLUMNS, "country", "code", "review")

_NOT_WRITTEN = ("file", "jpeg")  # The fields of a View that exist only in memory.


@dataclass(frozen=True, kw_only=True)
class View:
    """One picture of a sign, and where the camera was when it was taken.

    Attributes:
        file: The video or photo. It is known only to the survey that read the file.
        source: The file's name, with as many of its folders as tell it from the other files.
        time: The date and time in ISO 8601 or, without a clock, the time within the video.
        video_seconds: Seconds from the start of the video. None for a photo.
        latitude: The camera's latitude, in degrees.
        longitude: The camera's longitude, in degrees.
        heading: The direction in which the camera moved, in degrees clockwise from north.
        box: The sign's bounding box: x, y, width and height, as fractions of the upright
            picture's sides.
        earlier: Whether the view was carried over from an earlier survey.
        crop: The path of the sign's crop within the survey's folder.
        jpeg: That crop as a JPEG file, or no bytes if there is none.
    """

    file: Path | None = field(default=None, compare=False)
    source: str | None = None
    time: str | None = None
    video_seconds: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    heading: float | None = None
    box: tuple[float, float, float, float] | None = None
    earlier: bool = False
    crop: str | None = None
    jpeg: bytes = field(default=b"", repr=False)


@dataclass(frozen=True, kw_only=True)
class Face:
    """What a sign or a supplementary plate shows: its class, and what was read on it.

    A field is None if it does not apply or was not read. An unrecognized plate has no name.

    Attributes:
        class_id: The class's id in the model that made the survey.
        meaning: The class's key in the catalogue, which is the same in every model.
        name: The class's English name.
        name_de: The class's German name.
        code: The official code in the sign's country.
        stvo_code: The official code in Germany.
        text: The words as printed.
        value: The printed figure, such as 3.8 on a height limit.
        unit: The figure's unit, such as "m" or "t".
        hours: The printed days and hours, in OpenStreetMap's opening_hours syntax.
        variant: Which of the class's designs it is, such as "start_left" for a parking arrow.
        alternatives: The meanings that an OpenStreetMap value leaves open, if there are several.
    """

    class_id: int | None = None
    meaning: str | None = None
    name: str | None = None
    name_de: str | None = None
    code: str | None = None
    stvo_code: str | None = None
    text: str | None = None
    value: float | None = None
    unit: str | None = None
    hours: str | None = None
    variant: str | None = None
    alternatives: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Attributes(Face):
    """All that a reviewer can correct about a sign: its face, its plates and where it stands.

    Attributes:
        plates: The supplementary plates, from the top down.
        latitude: Degrees in WGS 84, or None for a drive without GPS.
        longitude: Degrees in WGS 84, or None for a drive without GPS.
        direction: Where the sign's face points, in degrees clockwise from north, if known.
    """

    plates: tuple[Face, ...] = ()
    latitude: float | None = None
    longitude: float | None = None
    direction: int | None = None

    @property
    def place(self) -> tuple[float, float] | None:
        """The latitude and the longitude, or None if the sign has no place."""
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude


@dataclass(frozen=True, kw_only=True)
class Sign(Attributes):
    """One physical traffic sign of a survey.

    Its class and reading (`name`, `code`, `value` and so on) are described under `Face`, and its
    `plates`, `latitude`, `longitude` and `direction` under `Attributes`.

    Attributes:
        id: The sign's number, which lasts from survey to survey. It is 0 until one is given.
        country: The ISO 3166 code of the sign's country.
        confidence: The probability of its class, or None if a person chose the class.
        uncertainty_m: The expected error of its place in metres, or None if a person chose it.
        views: The number of pictures in which it was seen.
        best_views: Its clearest few views, the best first.
        complete: Whether its figure and all its plates were read, so that its rule is known.
        traffic_sign: OpenStreetMap's value for the sign with its plates.
        osm_tags: OpenStreetMap's tags for the rule that it sets on the road, if that is known.
        reason: Why a person should check it. Several reasons are joined by "; ".
        change: How it differs from the earlier inventory, if the survey was compared with one.
        was: What a changed sign has replaced.
        osm_id: The id of its node in OpenStreetMap.
        review: The reviewer's decision, if there is one.
        reviewed_at: When that decision was made, in ISO 8601 and UTC.
        temporary: Whether the reviewer marked it as temporary.
        merged_into: For a rejected duplicate, the id of the sign that was kept.
        surveyed: What the survey had found before a reviewer corrected it.
    """

    id: int = 0
    country: str | None = None
    confidence: float | None = None
    uncertainty_m: float | None = None
    views: int = 0
    best_views: tuple[View, ...] = ()
    complete: bool = True
    traffic_sign: str | None = None
    osm_tags: dict[str, str] | None = field(default=None, hash=False)
    reason: str | None = None
    change: Change | None = None
    was: str | None = None
    osm_id: int | None = None
    review: Review | None = None
    reviewed_at: str | None = None
    temporary: bool = False
    merged_into: int | None = None
    surveyed: Attributes | None = None

    @property
    def needs_review(self) -> bool:
        """Whether a person should check the sign. `reason` says why."""
        return bool(self.reason)

    @property
    def source(self) -> str | None:
        """The name of the video or photo that holds the sign's best view."""
        return self._best_view.source

    @property
    def time(self) -> str | None:
        """When the sign's best view was taken."""
        return self._best_view.time

    @property
    def video_seconds(self) -> float | None:
        """Seconds from the start of the video to the sign's best view. None for a photo."""
        return self._best_view.video_seconds

    @property
    def camera_latitude(self) -> float | None:
        """The camera's latitude at the sign's best view, in degrees."""
        return self._best_view.latitude

    @property
    def camera_longitude(self) -> float | None:
        """The camera's longitude at the sign's best view, in degrees."""
        return self._best_view.longitude

    @property
    def camera_heading(self) -> float | None:
        """The camera's direction of travel at the best view, in degrees clockwise from north."""
        return self._best_view.heading

    @property
    def crop(self) -> str | None:
        """The path of the sign's best crop within the survey's folder."""
        return self._best_view_with_crop.crop

    @property
    def jpeg(self) -> bytes:
        """The sign's best crop as a JPEG file, or no bytes if it has none."""
        return self._best_view_with_crop.jpeg

    def to_dict(self) -> dict[str, Any]:
        """Convert the sign to its row of signs.csv.

        Returns:
            Each column's name with its value, in types that JSON can hold.
        """
        return {column: _as_json_value(getattr(self, column)) for column in COLUMNS}

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The sign as a GeoJSON feature. GeoPandas and Shapely look for a property of this name."""
        values = {name: _as_json_value(getattr(self, name)) for name in PROPERTIES}
        place = [values.pop("longitude"), values.pop("latitude")]
        geometry = None if None in place else {"type": "Point", "coordinates": place}
        given = {key: each for key, each in values.items() if each is not None or key in NULLABLE}
        return {"type": "Feature", "geometry": geometry, "properties": given}

    @property
    def _best_view(self) -> View:
        return self.best_views[0] if self.best_views else View()

    @property
    def _best_view_with_crop(self) -> View:
        """The best view that has a JPEG crop, or an empty view if none has.

        The first view of a sign that has gone missing shows its empty place, and has no crop.
        """
        return next((view for view in self.best_views if view.jpeg), View())


@dataclass(frozen=True)
class Inventory:
    """A survey's signs, and the state of their numbering.

    Attributes:
        signs: The signs, rejected ones included.
        last_id: The last serial id that was given out, even if that sign is gone.
        edits: The time and the id of each entry in the review page's log, if the file has one.
    """

    signs: list[Sign]
    last_id: int = 0
    edits: frozenset[tuple[str, str]] = field(default=frozenset(), compare=False)


def part_of(record: Face, kind: type[Face]) -> dict[str, Any]:
    """Pick from a record the fields that one of its base classes defines.

    Args:
        record: A sign, or another record that derives from `kind`.
        kind: The base class, such as `Face`.

    Returns:
        The record's values by field name, ready to be passed to `kind` or to `replace`.
    """
    return {each.name: getattr(record, each.name) for each in fields(kind)}


def _as_json_value(value: object) -> Any:
    """Convert a field's value for JSON.

    Returns:
        A list for a tuple, a dict without its null fields for a record, or else the value itself.
    """
    if isinstance(value, tuple):
        return list(map(_as_json_value, value))
    if is_dataclass(value):
        written = ((key, each) for key, each in vars(value).items() if key not in _NOT_WRITTEN)
        return {key: _as_json_value(each) for key, each in written if each is not None}
    return value
