"""The options of one survey, and the reporter through which it tells of its progress and problems.

The library's `survey` and the command build both, and every stage of the survey receives them.
"""

import re
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from signsight.catalogue.speed_law import VEHICLES, VehicleKind
from signsight.errors import InputError
from signsight.picture import PixelLimits
from signsight.translation import checked_language

Note: TypeAlias = Callable[[str], None]  # A function that shows one sentence to the user.

# The narrowest field of view that a user may give for the camera. Less is refused as a mistake.
_MIN_FOV_DEGREES = 10
# The widest field of view that a user may give for the camera. More is refused as a mistake.
_MAX_FOV_DEGREES = 170
# The largest correction of the camera's clock that a user may give with `--time-offset`. A century
# covers a clock that was reset.
_MAX_TIME_OFFSET_SECONDS = 100 * 366 * 86_400
# The greatest permitted mass that a user may give for the vehicle. More is refused as a mistake,
# such as a mass in kilograms.
_MAX_WEIGHT_TONNES = 200


@dataclass(frozen=True)
class SurveyOptions:
    """What to survey and how. `signsight.survey` describes the options, which are checked here."""

    inputs: list[Path]
    gps: list[Path] = field(default_factory=list)
    out: Path | None = None
    time_offset: float | None = None  # Seconds to add to the camera's clock. None: estimate them.
    fov: float | None = None  # The field of view across the upright picture's width, in degrees.
    overwrite: bool = False
    workers: int | None = None
    limits: PixelLimits = field(default_factory=PixelLimits)
    previous: Path | None = None
    country: str | None = None  # With None, each sign's place gives its country.
    executor: Executor | None = None  # Its workers scan the files. With None, this process does.
    vehicle: VehicleKind = "car"
    weight_t: float | None = None  # The vehicle's permitted mass in tonnes, if it is known.
    state: str | None = None
    lang: str | None = None

    def __post_init__(self) -> None:
        if self.fov is not None and not _MIN_FOV_DEGREES <= self.fov <= _MAX_FOV_DEGREES:
            raise InputError(
                f"The field of view is {self.fov:g} degrees; it must be from {_MIN_FOV_DEGREES} "
                f"to {_MAX_FOV_DEGREES}. Give the angle across the picture's width, or leave it "
                "out."
            )
        # The comparison is negated so that NaN is refused too.
        if self.time_offset and not abs(self.time_offset) <= _MAX_TIME_OFFSET_SECONDS:
            raise InputError(f"The time offset is {self.time_offset:g}; give it in seconds.")
        if self.country is not None:
            if not re.fullmatch("[A-Za-z]{2}", self.country):
                raise InputError(
                    f"The country is {self.country!r}; it must be two letters, such as DE or FR."
                )
            object.__setattr__(self, "country", self.country.upper())
        if self.workers is not None and self.workers < 1:
            raise InputError(f"workers is {self.workers}; it must be 1 or more.")
        if self.vehicle not in VEHICLES:
            raise InputError(
                f"The vehicle is {str(self.vehicle)[:20]!r}; it must be one of "
                f"{', '.join(VEHICLES)}."
            )
        if self.weight_t is not None and not 0 < self.weight_t <= _MAX_WEIGHT_TONNES:
            raise InputError(
                f"The vehicle's weight is {self.weight_t:g}; give its permitted mass in tonnes, "
                f"above 0 and up to {_MAX_WEIGHT_TONNES}."
            )
        if self.state and self.previous:
            raise InputError(
                "A state and a previous survey would both give the ids. Leave one out."
            )
        if self.lang is not None:
            object.__setattr__(self, "lang", checked_language(self.lang))


@dataclass
class Reporter:
    """Passes a survey's notes and progress on to the user, and collects what was left out.

    Attributes:
        note: Shows one sentence to the user.
        progress: Called with the number of frames and photos searched so far, and their total.
        unread: The input files that are not part of the survey.
        refusals: Why files that could be read were not surveyed.
        left_out: How many tracked objects were not listed as signs, by reason.
        causes: Why files could not be read, each with the file's name.
        notes: The sentences that `note` was called with.
    """

    note: Note
    progress: Callable[[float, float], None] = lambda done, total: None
    unread: list[Path] = field(default_factory=list)
    refusals: list[InputError] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    causes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        show = self.note

        def keep_and_show(sentence: str) -> None:
            self.notes.append(sentence)
            show(sentence)

        self.note = keep_and_show

    def refuse(self, files: list[Path], error: InputError) -> None:
        """Record files that could be read but not surveyed.

        The pipeline reports the error at the end, or raises it if no other file was surveyed.
        """
        self.unread += files
        self.refusals.append(error)

    def read_in_part(self, file: Path, damage: str) -> None:
        """Tell the user of a damaged video, whose readable frames are surveyed."""
        self.note(f"{file}: {damage}")

    def cannot_read(self, file: Path, error: InputError | OSError) -> None:
        """Record a file that could not be read, and tell the user its name and the cause."""
        self.unread.append(file)
        cause = str(getattr(error, "strerror", None) or error)
        self.causes.append(cause if cause.startswith(str(file)) else f"{file}: {cause}")
        self.note(self.causes[-1])
