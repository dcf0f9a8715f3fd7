"""The state that one clip's survey hands to the next, and its encoding as an opaque string.

The string is JSON, compressed with zlib and written in URL-safe base64. It is not signed, so any
process can read it without a shared secret. It is therefore checked like any other input: zlib's
checksum finds damage, and the models below bound every number that a survey computes with.
"""

import base64
import math
import zlib
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from signsight.catalogue.territories import KMH, MPH
from signsight.errors import InputError, TooLargeError
from signsight.surveying.describing.sightings import Sighting
from signsight.surveying.geometry.earth import DECIMALS, towards
from signsight.surveying.inventory.faces import new_sign, reasons_of
from signsight.surveying.inventory.sign import Face, part_of
from signsight.surveying.limits.situation import Situation
from signsight.surveying.limits.stretches import Checkpoint
from signsight.surveying.placing.landmarks import Location

# A state has at most this many characters, so that it fits a query string or a header.
MAX_STATE_CHARACTERS = 8192
# A state may unpack to at most this many bytes of JSON. That is several times what a full one has.
_MAX_UNPACKED_BYTES = 128 * 1024
# A state remembers at most this many of the latest signs, and fewer if they do not fit.
MAX_REMEMBERED_SIGNS = 40
# No time in a state is further than this from 1970, which keeps it within Python's calendar.
_MAX_SECONDS = 6e10
# No distance, figure or score in a state is larger than this. It is a thousand years of driving.
_MAX_MAGNITUDE = 1e12
# A remembered sign's position has a standard deviation of at most this many metres.
_MAX_ERROR_METRES = 1000
# A state rounds its seconds, metres, radians and probabilities to this many decimals.
_STATE_DECIMALS = 3

_Time = Annotated[float, Field(ge=-_MAX_SECONDS, le=_MAX_SECONDS)]
_Number = Annotated[float, Field(ge=-_MAX_MAGNITUDE, le=_MAX_MAGNITUDE)]
_Id = Annotated[int, Field(ge=0, le=_MAX_MAGNITUDE)]
_Latitude = Annotated[float, Field(gt=-90, lt=90)]
_Longitude = Annotated[float, Field(ge=-180, le=180)]
_Error = Annotated[float, Field(ge=0, le=_MAX_ERROR_METRES)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Place(_Record):
    """A `Location`, with its own covariance as two standard deviations and their correlation."""

    place: tuple[_Latitude, _Longitude]
    errors: tuple[_Error, _Error, Annotated[float, Field(ge=-1, le=1)]]
    facing: _Number | None = None
    camera_heading: _Number | None = None
    lateral_offset: _Number = 0
    clock_error: _Error = 0
    is_facing_measured: bool = False

    @classmethod
    def of(cls, location: Location) -> Self:
        east, north = np.sqrt(location.own_covariance.diagonal().clip(0)).tolist()
        correlation = np.clip(location.own_covariance[0, 1] / (east * north or 1), -1, 1)
        errors = min(east, _MAX_ERROR_METRES), min(north, _MAX_ERROR_METRES), correlation
        return cls(
            place=location.place.round(DECIMALS).tolist(),
            errors=np.round(errors, _STATE_DECIMALS).tolist(),
            facing=_rounded(location.facing),
            camera_heading=_rounded(location.camera_heading),
            lateral_offset=round(location.lateral_offset, _STATE_DECIMALS),
            is_facing_measured=location.is_facing_measured,
            clock_error=min(round(location.clock_error, 1), _MAX_ERROR_METRES),
        )

    def location(self) -> Location:
        east, north, correlation = self.errors
        cross = correlation * east * north
        shift = towards(self.camera_heading or 0) * self.clock_error
        covariance = np.array([[east**2, cross], [cross, north**2]]) + shift[:, None] * shift
        others = self.model_dump(exclude={"place", "errors"})
        return Location(np.array(self.place), covariance, **others)


class RememberedSign(_Record):
    """A `Sighting` without its pictures. The id is 0 for a sign that no survey has listed."""

    id: _Id = 0
    faces: Annotated[list[Face], Field(min_length=1)]  # The sign, and then its plates.
    reasons: list[str] = []
    country: Annotated[str, Field(pattern="^[A-Z]{2}$")] | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    uncertainty_m: _Number | None = None
    time: _Time | None = None
    place: _Place | None = None
    meanings: dict[str, _Number] = {}
    clarity: _Number
    evidence: _Number

    @model_validator(mode="after")
    def _has_possible_figures(self) -> Self:
        if any(abs(face.value or 0) > _MAX_MAGNITUDE for face in self.faces):
            raise ValueError("a figure is out of range")
        return self

    @classmethod
    def of(cls, sighting: Sighting) -> Self:
        """Reduce a sighting to what the next clip needs of it."""
        sign = sighting.sign
        return cls(
            id=sign.id,
            faces=[Face(**part_of(sign, Face)), *sign.plates],
            reasons=reasons_of(sign),
            country=sign.country,
            confidence=sign.confidence and min(sign.confidence, 1),
            uncertainty_m=sign.uncertainty_m,
            time=_rounded(sighting.time),
            place=_Place.of(sighting.location) if sighting.location else None,
            meanings={key: round(each, _STATE_DECIMALS) for key, each in sighting.meanings.items()},
            clarity=math.floor(sighting.clarity),
            evidence=math.floor(sighting.evidence),
        )

    def sighting(self) -> Sighting:
        """Rebuild the sighting."""
        sign = new_sign(
            self.faces[0],
            plates=self.faces[1:],
            doubts=self.reasons,
            id=self.id,
            country=self.country,
            confidence=self.confidence,
            uncertainty_m=self.uncertainty_m,
        )
        location = self.place.location() if self.place else None
        return Sighting(
            sign, bool(self.id), self.time, location, self.meanings, self.clarity, self.evidence
        )


class CourseEnd(_Record):
    """A `Checkpoint` with bounds on its numbers."""

    situation: Situation
    metres: _Number
    tail: list[tuple[_Time, _Latitude, _Longitude]]
    odometer: _Number
    end: _Time

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        times = [time for time, *_ in self.tail]
        if [*times, self.end] != sorted([*times, self.end]):
            raise ValueError("the times are out of order")
        for limit in self.situation.limits:
            has_unit = limit.unit in (KMH, MPH)
            if limit.speed is not None and not (has_unit and 0 < limit.speed <= _MAX_MAGNITUDE):
                raise ValueError("a limit is no speed")
        return self

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        """Round a checkpoint's numbers, which makes the state smaller."""
        tail = [
            (round(time, _STATE_DECIMALS), round(latitude, DECIMALS), round(longitude, DECIMALS))
            for time, latitude, longitude in checkpoint.tail
        ]
        end = round(checkpoint.end, _STATE_DECIMALS)
        return cls(**checkpoint._replace(tail=tail, end=end)._asdict())

    def checkpoint(self) -> Checkpoint:
        """Rebuild the checkpoint."""
        return Checkpoint(**dict(self))


class KnownLens(_Record):
    """The lens that the clips so far have calibrated. `LensGuess` describes `fov` and `error`."""

    size: tuple[int, int]  # The width and height of the camera's pictures, in pixels.
    fov: Annotated[float, Field(ge=0.01, le=3.14)]
    error: Annotated[float, Field(ge=0.01, le=1)]


class State(_Record):
    """All that a clip's survey knows of the clips before it. The default is a drive's start.

    Attributes:
        version: The format of the state.
        last_id: The highest id that a sign has got.
        signs: The latest signs, the oldest first.
        course: The end of the course, if the clips have a clock.
        lens: The camera's lens, if it was calibrated.
        clock_offset: The confirmed seconds to add to the camera's clock to get UTC, if any.
    """

    version: Literal[1] = 1
    last_id: _Id = 0
    signs: Annotated[list[RememberedSign], Field(max_length=MAX_REMEMBERED_SIGNS)] = []
    course: CourseEnd | None = None
    lens: KnownLens | None = None
    clock_offset: _Time | None = None

    @model_validator(mode="after")
    def _has_distinct_ids(self) -> Self:
        ids = [sign.id for sign in self.signs if sign.id]
        if len(set(ids)) < len(ids) or max(ids, default=0) > self.last_id:
            raise ValueError("the ids are inconsistent")
        return self

    @classmethod
    def decoded(cls, text: str) -> Self:
        """Read a state from the string that `encoded` made.

        Raises:
            TooLargeError: If the string is longer than any state.
            InputError: If it is damaged, or is no state of this release.
        """
        advice = "Send the state of the clip before unchanged, or none for a drive's first clip."
        if len(text) > MAX_STATE_CHARACTERS:
            raise TooLargeError(
                f"The state has {len(text):,} characters; the limit is {MAX_STATE_CHARACTERS:,}. "
                + advice
            )
        unpacker = zlib.decompressobj()
        try:
            packed = base64.b64decode(text + "=" * (-len(text) % 4), "-_", validate=True)
            content = unpacker.decompress(packed, _MAX_UNPACKED_BYTES)
            if not unpacker.eof or unpacker.unused_data:
                raise ValueError("it does not end where its content does")
            return cls.model_validate_json(content)
        except (ValueError, zlib.error) as error:
            message = f"The state is damaged, or no survey of this release made it. {advice}"
            raise InputError(message) from error

    def encoded(self) -> str:
        """Return the state as a URL-safe string. The oldest signs are left out until it fits."""
        content = self.model_dump_json(exclude_defaults=True).encode()
        text = base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")
        if len(text) > MAX_STATE_CHARACTERS and self.signs:
            return self.model_copy(update={"signs": self.signs[1:]}).encoded()
        return text


def _rounded(number: float | None) -> float | None:
    """Round a number for a state. NaN becomes None."""
    return None if number is None or math.isnan(number) else round(number, _STATE_DECIMALS)
