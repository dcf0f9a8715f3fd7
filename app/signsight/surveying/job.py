"""What a survey is asked to do, and how it tells of its work."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from signsight.errors import InputError
from signsight.picture import PixelLimits

Note: TypeAlias = Callable[[str], None]  # Hears a sentence that is meant for the user.

_NARROWEST_FOV, _WIDEST_FOV = 10, 170
_CENTURY = 100 * 366 * 86_400


@dataclass(frozen=True)
class SurveyOptions:
    inputs: list[Path]
    gps: list[Path] = field(default_factory=list)
    out: Path | None = None
    time_offset: float | None = None  # Seconds to add to the camera's clock. None finds them.
    fov: float | None = None  # Degrees across the upright picture.
    overwrite: bool = False
    workers: int | None = None
    limits: PixelLimits = field(default_factory=PixelLimits)
    previous: Path | None = None
    country: str | None = None  # With None, each sign's is that of its place.

    def __post_init__(self) -> None:
        if self.fov is not None and not _NARROWEST_FOV <= self.fov <= _WIDEST_FOV:
            raise InputError(
                f"The field of view is {self.fov:g} degrees; it must be from {_NARROWEST_FOV} to "
                f"{_WIDEST_FOV}. Give the angle across the picture's width, or leave it out."
            )
        if self.time_offset and not abs(self.time_offset) <= _CENTURY:  # NaN fails this too.
            raise InputError(f"The time offset is {self.time_offset:g}; give it in seconds.")
        if self.country is not None:
            if not re.fullmatch("[A-Za-z]{2}", self.country):
                raise InputError(
                    f"The country is {self.country!r}; it must be two letters, such as DE or FR."
                )
            object.__setattr__(self, "country", self.country.upper())
        if self.workers is not None and self.workers < 1:
            raise InputError(f"workers is {self.workers}; it must be 1 or more.")


@dataclass
class Reporter:
    note: Note
    progress: Callable[[float, float], None] = lambda done, total: None  # In frames and photos.
    unread: list[Path] = field(default_factory=list)
    refusals: list[InputError] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # Things that are no sign, by reason.

    def refuse(self, files: list[Path], error: InputError) -> None:
        """They were read, but cannot be surveyed. If no others can either, the error is raised."""
        self.unread += files
        self.refusals.append(error)

    def cannot_read(self, file: Path, error: InputError | OSError) -> None:
        self.unread.append(file)
        cause = str(getattr(error, "strerror", None) or error)
        self.note(cause if cause.startswith(str(file)) else f"{file}: {cause}")
