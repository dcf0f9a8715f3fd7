"""A drive that is surveyed clip by clip gives what the whole drive gives."""

import base64
import json
import zlib
from dataclasses import replace
from datetime import timedelta
from itertools import cycle, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.limits import distances, sign_counts
from examples.drive import Leg, Post
from examples.random_drives import random_drive
from examples.speed_signs import LORRIES
from signsight import InputError, TooLargeError
from signsight.surveying.continuation.state import MAX_STATE_CHARACTERS, State
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.gps.track import GpsTrack
from tests.survey.limits.test_roadside import CORNER, drive, speeds
from tests.survey.simulation import Simulation

# The 30 is passed at 7.5 seconds, and the 70 at 12.5.
THROUGH_TOWN = drive(Post("town", 30), Post("30", 90, plates=(LORRIES,)), Post("70", 150))


def in_clips(model, filmed, spans, clock_error=0, **options):
    results, state = [], None
    for span in spans:
        simulation = Simulation(model).film(filmed, span, clock_error=clock_error)
        results.append(simulation.conclude(state, **options))
        state = results[-1].state
    return results


def latest(results):
    return list({sign.id: sign for result in results for sign in result.signs}.values())


@pytest.fixture(scope="module")
def state(stvo):
    """The state in the town, a second before the sign for lorries."""
    return in_clips(stvo, THROUGH_TOWN, [(0, 6.5)])[0].state


@pytest.mark.parametrize("cut", [5.2, 6.5, 7, 7.4, 7.7])
def test_a_sign_on_the_cut_keeps_its_id_and_sets_its_limit_once(stvo, cut):
    first, second = in_clips(stvo, THROUGH_TOWN, [(0, cut), (cut, 14)], vehicle="hgv")
    assert [(sign.id, sign.meaning, len(sign.plates)) for sign in latest([first, second])] == [
        (1, "town_entrance", 0),
        (2, "speed_limit_30", 1),
        (3, "speed_limit_70", 0),
    ]
    assert first.limits[-1].end == second.limits[0].start
    thirty = next(each for each in first.limits + second.limits if each.maxspeed == 30)
    assert thirty.sign_id == 2
    assert (thirty.start - THROUGH_TOWN.start).total_seconds() == pytest.approx(7.5, abs=0.2)


@pytest.mark.parametrize("cut", [7, 8, 9.5])
def test_a_turn_on_the_cut_is_noticed(stvo, cut):
    _, second = in_clips(stvo, drive(Post("70", 30), legs=CORNER), [(0, cut), (cut, 16)])
    assert (second.limits[-1].maxspeed, second.limits[-1].basis) == (None, "turn")


def test_a_clip_that_only_stands_keeps_the_limit_and_the_sign_ahead(stvo):
    legs = [Leg(6, 10), Leg(3, 0), Leg(14, 0), Leg(3, 10), Leg(4, 10)]
    filmed = drive(Post("70", 30), Post("50", 88), legs=legs)
    results = in_clips(stvo, filmed, [(0, 10), (10, 20), (20, 30)])
    assert list(map(speeds, results)) == [[None, 70], [70], [70, 50]]
    assert [[sign.id for sign in each.signs] for each in results] == [[1, 2], [2], [2]]


def test_a_track_that_ends_shortly_before_its_clip_loses_no_limit(stvo):
    first = Simulation(stvo).film(THROUGH_TOWN, (0, 6))
    clip = first.films[0].clip
    clip.tracks = [GpsTrack(track.times[:5], track.places[:5]) for track in clip.tracks]
    result = first.conclude()
    second = Simulation(stvo).film(THROUGH_TOWN, (6, 10)).conclude(result.state)
    assert (speeds(result), speeds(second)) == ([None, 50], [50])


def test_a_clock_error_that_one_clip_has_found_holds_for_the_next(stvo):
    filmed = drive(Post("town", 30), legs=[Leg(8, 12), *CORNER, Leg(20, 12)])
    first, second = in_clips(stvo, filmed, [(0, 24), (24, 34)], clock_error=6)
    assert abs(second.limits[0].start - (filmed.start + timedelta(seconds=24))).total_seconds() < 1
    assert (speeds(first)[-1], speeds(second)) == (50, [50])


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_drive_gives_its_true_limits_whole_and_in_clips(stvo, seed):
    made = random_drive(seed)
    options = {"vehicle": made.vehicle, "weight_t": made.weight_t}
    simulation = Simulation(stvo)
    for each in made.recordings:
        simulation.film(made.drive, (each.start, each.stop))
    whole = simulation.conclude(**options)
    clips = in_clips(stvo, made.drive, [(each.start, each.stop) for each in made.clips], **options)
    stretches = [each.to_dict() for clip in clips for each in clip.limits]
    metres = distances(made, [each.to_dict() for each in whole.limits], stretches)
    assert min(metres["whole right"], metres["clips right"]) > 0.97 * metres["metres"]
    assert max(metres["whole wrong"], metres["clips wrong"]) < 0.005 * metres["metres"]
    counts = sign_counts(
        *([s.__geo_interface__ for s in each] for each in (whole.signs, latest(clips)))
    )
    assert (counts["same signs"], counts["other signs"]) == (counts["signs"], 0)


@pytest.mark.parametrize(
    "change",
    [
        {"start": THROUGH_TOWN.start + timedelta(minutes=5)},
        {"start": THROUGH_TOWN.start - timedelta(days=1)},
        {"origin": Plane(51.06, 10.25)},
    ],
    ids=["later", "earlier", "elsewhere"],
)
def test_a_state_from_another_time_or_place_carries_no_limit_but_the_ids(stvo, state, change):
    simulation = Simulation(stvo).film(replace(THROUGH_TOWN, **change), (6.5, 14))
    result = simulation.conclude(state)
    assert speeds(result) == [None, 70]
    assert result.signs[-1].id > 2
    assert any("does not begin when and where" in note for note in simulation.notes)


def test_on_a_road_full_of_signs_the_state_stays_small_and_equal_signs_stay_apart(stvo):
    posts = [
        Post(kind, along, plates=(LORRIES, "7,5 t"))
        for kind, along in zip(cycle(("30", "50", "70", "100")), range(20, 690, 15))
    ]
    results = in_clips(stvo, drive(*posts, legs=[Leg(24, 30)]), pairwise([0, 21, 24]))
    assert max(len(each.state) for each in results) <= MAX_STATE_CHARACTERS
    assert len(latest(results)) == len(posts)


def packed(content):
    return base64.urlsafe_b64encode(zlib.compress(content)).decode()


def test_a_damaged_or_oversized_state_is_refused(state):
    flipped = state[:50] + ("A" if state[50] != "A" else "B") + state[51:]
    contents = [b"[]", b'{"version": 2}', b'{"last_id": -1}', b"{" + b" " * 5_000_000 + b"}"]
    for text in [
        "x",
        "ä",
        f" {state}",
        state[:-9],
        state + "AAAA",
        flipped,
        *map(packed, contents),
    ]:
        with pytest.raises(InputError, match="The state is damaged"):
            State.decoded(text)
    with pytest.raises(TooLargeError, match="the limit is 8,192"):
        State.decoded("A" * (MAX_STATE_CHARACTERS + 1))


def _slots(value):
    """Yield each container in some JSON with each of its keys. Of a long list, only the ends."""
    keys = value if isinstance(value, dict) else {0, 1, len(value) - 1} & set(range(len(value)))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])


@settings(max_examples=60)
@given(data=st.data())
def test_an_edited_state_is_refused_or_surveyed_but_never_crashes(stvo, state, data):
    content = json.loads(State.decoded(state).model_dump_json())
    slots = list(_slots(content))
    container, key = slots[data.draw(st.integers(0, len(slots) - 1))]
    container[key] = data.draw(st.sampled_from([None, 0, -1, 5e10, 1e300, "", "x", [], {}]))
    try:
        State.decoded(edited := packed(json.dumps(content).encode()))
    except InputError:
        return
    assert Simulation(stvo).film(THROUGH_TOWN, (6.5, 7.5)).conclude(edited).limits
