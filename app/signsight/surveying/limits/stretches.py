"""Walk along the course, and cut it into stretches with one limit each.

Signs, turns and borders are events at odometer readings, and each changes the situation. A clip
that follows another starts its walk a little before the cut, from a `Checkpoint`. So a turn or a
sign on the cut is judged with all that both clips saw of it.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from signsight.catalogue import country_at, country_of_signs, meanings
from signsight.surveying.describing.sightings import Sighting
from signsight.surveying.geometry.earth import simplified
from signsight.surveying.gps.clock import time_zone_at
from signsight.surveying.inventory.stretch import Stretch
from signsight.surveying.limits.course import Leg, Samples, legs_of, samples_of
from signsight.surveying.limits.evaluation import InForce, in_force
from signsight.surveying.limits.orders import order_of
from signsight.surveying.limits.roadside import Passing, passings_of
from signsight.surveying.limits.scope import Vehicle
from signsight.surveying.limits.situation import Situation
from signsight.surveying.limits.turns import turns_of
from signsight.surveying.placing.placing import PlacedDrive

# Signs that are passed within this distance of the first of them stand together, as on one pole.
_MAX_TOGETHER_METRES = 6
# The country is looked up at this interval along the course. Its map is no more exact.
_BORDER_STEP_METRES = 100
# The next clip's walk starts this far before the cut. That is longer than any turn, and than the
# offset between two signs that are judged together.
_REPLAY_METRES = 80
# The next clip repeats the events of this many metres before its checkpoint, since rounding may
# move one across it. To repeat an event changes nothing.
_REPLAY_OVERLAP_METRES = 2
# A checkpoint keeps this much of the course before the cut: the part that is walked again, and the
# way from which its signs were seen.
_TAIL_METRES = 180
# A checkpoint keeps one point of the course in this many metres, which still follows a turn.
_TAIL_STEP_METRES = 3
_MINUTE_SECONDS = 60  # The hours on a plate begin and end on whole minutes.


class Checkpoint(NamedTuple):
    """Where the walk along the next clip starts.

    Attributes:
        situation: The situation at the odometer reading `metres`.
        metres: That reading, which lies within `tail`.
        tail: The end of the course, as rows of time, latitude and longitude. It is empty if the
            course ended without GPS.
        odometer: The reading at the tail's first point.
        end: When the course ended, in seconds since 1970.
    """

    situation: Situation
    metres: float
    tail: list[tuple[float, float, float]]
    odometer: float
    end: float


class Walk(NamedTuple):
    """The result of a walk along a course.

    Attributes:
        stretches: The course from start to end.
        checkpoint: Where the next clip's walk starts, or None if no drive has a clock.
        is_continued: Whether the course went on from the given checkpoint without a gap.
    """

    stretches: list[Stretch]
    checkpoint: Checkpoint | None
    is_continued: bool = False


class _Span(NamedTuple):
    """The limit from a time on, until the next span begins. It has a leg only if it has GPS."""

    start: float
    limit: InForce
    leg: Leg | None


_Event = tuple[float, Callable[[Situation], Situation]]  # An odometer reading, and its change.


def walk(
    drives: Sequence[PlacedDrive],
    sightings: Sequence[Sighting],
    vehicle: Vehicle,
    country: str | None = None,
    checkpoint: Checkpoint | None = None,
) -> Walk:
    """Derive the limit in force along the drives.

    Args:
        drives: The drives that make up the course. See `leading_drives`.
        sightings: The signs that the survey and the clips before it saw, with their ids.
        vehicle: The vehicle for which plates and the law are evaluated.
        country: The ISO 3166 code of the whole course. By default, each place gives its own.
        checkpoint: The checkpoint of the clip before, if any.
    """
    parts = [samples_of(each) for each in drives]
    if not parts:
        return Walk([], None)
    recorded = [time for each in drives for time in each.drive.span or ()]
    start, end = min(recorded), max(recorded)
    legs = _legs_after(checkpoint, parts)
    is_continued = bool(checkpoint and legs[0].times[0] < start)
    if checkpoint and is_continued:
        situation, since = checkpoint.situation, checkpoint.metres - _REPLAY_OVERLAP_METRES
        start = min(checkpoint.end, end) if checkpoint.end > start else start
    else:
        situation, since = Situation(basis="gap" if checkpoint else "no_sign_yet"), -math.inf
    leading = {None, *(each.drive for each in drives)}
    sightings = [each for each in sightings if each.drive in leading]
    spans: list[_Span] = []
    for leg, following in itertools.zip_longest(legs, legs[1:]):
        if leg.is_placed:
            changes = _changes(leg, situation, since, _events(leg, sightings, country))
            spans += _spans(leg, changes, vehicle)
        else:
            changes = [(-math.inf, Situation(basis="no_gps"))]
            spans.append(_Span(leg.times[0], InForce("no_gps"), None))
        if following:
            has_gps = leg.is_placed and following.is_placed
            situation, since = Situation(basis="gap" if has_gps else "no_gps"), -math.inf
            spans.append(_Span(leg.times[-1], InForce(situation.basis), None))
    stretches = list(_stretches(spans, start, end, legs))
    return Walk(stretches, _checkpoint(legs[-1], changes, end), is_continued)


def _legs_after(checkpoint: Checkpoint | None, parts: list[Samples]) -> list[Leg]:
    """Return the course's legs. The first begins with the checkpoint's tail if that leads to it."""
    first = parts[0]
    if checkpoint and checkpoint.tail and checkpoint.end - first.times[0] <= first.max_pauses[0]:
        rows = np.array(checkpoint.tail)
        always = np.ones(len(rows), bool)
        tail = Samples(rows[:, 0], rows[:, 1:], always, always * np.inf)
        legs = list(legs_of([tail, *parts], checkpoint.odometer))
        if legs[0].times[-1] > tail.times[-1]:
            return legs
    return list(legs_of(parts))


def _events(leg: Leg, sightings: Sequence[Sighting], country: str | None) -> list[_Event]:
    """Return the borders, turns and signs of a leg in order. Its start counts as a border."""
    events = list(_borders(leg, country))
    for turn in turns_of(leg):
        events.append((turn.metres, partial(Situation.after_turn, is_sure=turn.is_sure)))
    for group in _standing_together(passings_of(leg, sightings)):
        if orders := [order for each in group if (order := order_of(each))]:
            metres, warns = group[0].metres, any(map(_is_warning, group))
            change = partial(Situation.after_signs, orders=orders, metres=metres, warns=warns)
            events.append((metres, change))
    return sorted(events, key=lambda event: event[0])


def _borders(leg: Leg, given: str | None) -> Iterator[_Event]:
    """Yield an event at the start of a leg, and wherever it enters another country."""

    def entering(country: str | None, situation: Situation) -> Situation:
        if country in (None, situation.country):
            return situation
        return Situation(country, "border" if situation.country else situation.basis)

    marks = [leg.metres[0], *leg.grid[1:][leg.grid[1:] % _BORDER_STEP_METRES == 0]]
    before = None
    for metres in marks[:1] if given else marks:
        place = leg.place_at(leg.time_at(metres))
        country = country_of_signs(given) if given else country_at(*place)
        if country != before:
            yield float(metres), partial(entering, country)
        before = country


def _standing_together(passings: list[Passing]) -> list[list[Passing]]:
    groups: list[list[Passing]] = []
    for each in sorted(passings, key=lambda each: each.metres):
        if groups and each.metres - groups[-1][0].metres <= _MAX_TOGETHER_METRES:
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def _is_warning(passing: Passing) -> bool:
    meaning = meanings().get(passing.meaning or "")
    return meaning is not None and meaning.category == "danger"


def _changes(
    leg: Leg, situation: Situation, since: float, events: list[_Event]
) -> list[tuple[float, Situation]]:
    """Apply a leg's events from the reading `since` on, and list each reading with its result."""
    changes = [(-math.inf, situation)]
    for metres, change in [*events, (leg.metres[-1], lambda same: same)]:
        while (expiry := situation.next_expiry) <= metres:
            changes.append((expiry, situation := situation.expired(expiry)))
        if metres >= since:
            changes.append((metres, situation := change(situation)))
    return changes


def _spans(leg: Leg, changes: list[tuple[float, Situation]], vehicle: Vehicle) -> Iterator[_Span]:
    """Evaluate each situation of a leg. One with hours is evaluated again at each whole minute."""
    # If the vehicle waits at the leg's start, that distance maps to many times, so take the first.
    starts = [leg.time_at(at) if at > leg.metres[0] else leg.times[0] for at, _ in changes]
    for (_, situation), start, end in zip(
        changes, starts, [*starts[1:], leg.times[-1]], strict=True
    ):
        times = [start]
        if any(limit.scope.hours for limit in situation.limits):
            next_minute = (int(start) // _MINUTE_SECONDS + 1) * _MINUTE_SECONDS
            times += range(next_minute, math.ceil(end), _MINUTE_SECONDS)
        for time in times:
            yield _Span(time, in_force(situation, vehicle, _local(time, leg)), leg)


def _stretches(spans: list[_Span], start: float, end: float, legs: list[Leg]) -> Iterator[Stretch]:
    """Join the spans between two times into stretches. Equal neighbours on one leg become one."""
    marks = [start, *(min(max(span.start, start), end) for span in spans[1:]), end]
    timed = zip(spans, itertools.pairwise(round(float(each), 3) for each in marks), strict=True)
    lasting = [(span, times) for span, times in timed if times[1] > times[0]]
    near = next((leg for leg in legs if leg.is_placed), legs[0])  # It gives the time zone.
    for (limit, leg), group in itertools.groupby(lasting, lambda each: each[0][1:]):
        times = [time for _, pair in group for time in pair]
        first, last, route = times[0], times[-1], []
        if leg:
            near, within = leg, slice(*np.searchsorted(leg.times, [first, last]))
            route = simplified(
                np.array([leg.place_at(first), *leg.places[within], leg.place_at(last)])
            )
        yield Stretch(
            start=_local(first, near),
            end=_local(last, near),
            route=tuple((latitude, longitude) for latitude, longitude in route),
            **limit._asdict(),
        )


def _local(time: float, leg: Leg) -> datetime:
    """Convert seconds since 1970 to the local time on a leg, or to UTC if it has no GPS."""
    return datetime.fromtimestamp(time, time_zone_at(*leg.place_at(time)) if leg.is_placed else UTC)


def _checkpoint(leg: Leg, changes: list[tuple[float, Situation]], end: float) -> Checkpoint:
    """Return the checkpoint before the end of a course, from its last leg's changes."""
    metres = float(leg.metres[-1] - _REPLAY_METRES)
    situation = next(each for at, each in reversed(changes) if at <= metres)
    if not leg.is_placed:
        return Checkpoint(situation, 0, [], 0, end)
    first = int(np.searchsorted(leg.metres, leg.metres[-1] - _TAIL_METRES))
    _, steps = np.unique(leg.metres[first:] // _TAIL_STEP_METRES, return_index=True)
    rows = np.unique([*(first + steps), len(leg.times) - 1])
    tail = [(time, *place) for time, place in zip(leg.times[rows], leg.places[rows], strict=True)]
    return Checkpoint(situation, metres, tail, float(leg.metres[first]), end)
