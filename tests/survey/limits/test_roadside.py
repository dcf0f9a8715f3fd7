"""Which signs set the limit along simulated drives, and where it is unknown."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby, pairwise

import pytest

from examples.camera import Camera
from examples.drive import Drive, Leg, Post
from examples.speed_signs import LORRIES, SMUDGED, WHEN_WET
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.inventory.sign import Inventory
from signsight.surveying.placing import plausibility
from signsight.surveying.scanning.detections import UNKNOWN_PANEL
from tests.survey.simulation import Simulation, sticker

HD = Camera(1280, 720, fov=80)
STRAIGHT = [Leg(14, 12)]
# The corner's middle lies 85 metres from the start, and its end 96.
CORNER = [Leg(5, 12), Leg(1.5, 6), Leg(3.5, 6, turn=90), Leg(2, 12), Leg(4, 12)]


@pytest.fixture
def simulation(stvo):
    return Simulation(stvo)


def drive(*posts, legs=STRAIGHT, **facts):
    return Drive(legs, posts, HD, **facts)


def speeds(result):
    return [speed for speed, _ in groupby(each.maxspeed for each in result.limits)]


def seconds(time, filmed):
    return (time - filmed.start).total_seconds()


def test_stretches_cover_the_drive_and_change_abreast_of_each_sign(simulation):
    filmed = drive(Post("70", 36), Post("50", 96), Post("30", 190))
    result = simulation.film(filmed).conclude()
    assert [(each.maxspeed, each.unit, each.sign_id) for each in result.limits] == [
        (None, None, None),
        (70, "km/h", 1),
        (50, "km/h", 2),
    ]
    starts = [seconds(each.start, filmed) for each in result.limits]
    assert starts == pytest.approx([0, 3, 8], abs=0.15)
    assert seconds(result.limits[-1].end, filmed) == 14
    assert result.limits[0].to_dict()["start"] == "2026-06-14T11:30:00.000+02:00"
    for before, after in pairwise(result.limits):
        assert (before.end, before.route[-1]) == (after.start, after.route[0])


@pytest.mark.parametrize(
    "other",
    [
        Post("30", 90, beside=6, turn=60),
        Post("30", 90, beside=10.5),
        Post("30", 90, plates=("200 m",)),
        Post("30", 90, plates=(LORRIES,)),
        sticker("30", 14),
        sticker("30", 60, drives=0.7),
    ],
    ids=["side road", "exit", "announced", "for lorries", "sticker", "sticker on a slower lorry"],
)
def test_a_sign_that_is_not_for_us_changes_nothing(simulation, other):
    assert speeds(simulation.film(drive(Post("70", 30), other)).conclude()) == [None, 70]


def test_a_panorama_ignores_the_signs_for_oncoming_traffic(simulation):
    posts = [Post("70", 30), Post("30", 80, beside=-5, turn=180)]
    result = simulation.film(Drive(STRAIGHT, posts, Camera(3840, 1920, fov=360))).conclude()
    assert (len(result.signs), speeds(result)) == (2, [None, 70])


def test_a_rear_camera_sets_no_limit_and_does_not_disturb_the_front_camera(simulation):
    front = drive(Post("70", 30), Post("30", 80, beside=-5, turn=180))
    simulation.film(replace(front, camera=HD._replace(yaw=180)))
    assert speeds(simulation.conclude()) == [None]
    assert speeds(simulation.film(front).conclude()) == [None, 70]


@pytest.mark.parametrize(
    ("besides", "expected"),
    [((10, -4), [None, 70, 50]), ((5.5, 12.5), [None, 70]), ((7.5,), [None, 70, None])],
    ids=["astride our road", "astride an exit", "too far to be sure"],
)
def test_where_equal_signs_stand_tells_whose_they_are(simulation, besides, expected):
    posts = (Post("50", 100, beside, size=1.25) for beside in besides)
    assert speeds(simulation.film(drive(Post("70", 30), *posts)).conclude(fov=80)) == expected


def test_two_speeds_side_by_side_give_no_limit(simulation):
    filmed = drive(Post("70", 30), Post("100", 100, beside=-4), Post("60", 100))
    assert speeds(simulation.film(filmed).conclude()) == [None, 70, None]


@pytest.mark.parametrize(
    ("posts", "expected"),
    [
        ([Post("70", 30)], [None, 70, None]),
        ([Post("70", 30), Post("60", 106)], [None, 70, None, 60]),
        ([Post("town", 20), Post("30", 50)], [None, 50, 30, 50]),
        ([Post("zone-30", 30)], [None, 30]),
    ],
    ids=["open road", "sign beyond the corner", "town", "zone"],
)
def test_a_turn_ends_a_posted_limit_but_not_a_town_or_zone(simulation, posts, expected):
    assert speeds(simulation.film(drive(*posts, legs=CORNER)).conclude()) == expected


def test_a_bend_and_a_halt_do_not_end_a_limit(simulation):
    legs = [Leg(4, 14), Leg(8, 14, turn=70), Leg(3, 0), Leg(20, 0), Leg(4, 12)]
    assert speeds(simulation.film(drive(Post("70", 30), legs=legs)).conclude()) == [None, 70]


def test_nothing_is_known_in_or_after_a_gap_in_the_recording(simulation):
    filmed = drive(Post("town", 30), Post("30", 230), legs=[Leg(22, 12)])
    result = simulation.film(filmed, (0, 6)).film(filmed, (12, 22)).conclude()
    assert speeds(result) == [None, 50, None, 30]
    assert {each.basis for each in result.limits[2:-1]} == {"gap"}
    assert all(before.end == after.start for before, after in pairwise(result.limits))


def test_without_gps_the_limit_is_never_known(simulation):
    (stretch,) = simulation.film(drive(Post("70", 30)), gps=False).conclude().limits
    assert (stretch.maxspeed, stretch.basis, stretch.route) == (None, "no_gps", ())


def test_photos_give_limits_too(simulation):
    filmed = drive(Post("70", 36), Post("50", 96))
    assert speeds(simulation.photograph(filmed, whole_seconds=True).conclude()) == [None, 70, 50]


@pytest.mark.parametrize(
    ("plate", "maxspeed", "conditions"),
    [
        (WHEN_WET, 70, ("40 @ wet",)),
        (SMUDGED, None, ()),
        ("Durchgangsverkehr", None, ('40 @ ("Durchgangsverkehr")',)),
    ],
)
def test_a_plate_that_cannot_be_evaluated_is_reported(simulation, plate, maxspeed, conditions):
    filmed = drive(Post("70", 30), Post("40", 90, plates=(plate,)))
    last = simulation.film(filmed).conclude().limits[-1]
    assert (last.maxspeed, last.conditions) == (maxspeed, conditions)


def test_a_limit_begins_by_the_local_clock_between_two_signs(simulation):
    start = datetime(2026, 6, 17, 4, 59, 50, tzinfo=UTC)
    filmed = drive(Post("town", 20), Post("30", 60, plates=("Mo - Fr\n7 - 17 h",)), start=start)
    result = simulation.film(filmed).conclude()
    assert speeds(result) == [None, 50, 30]
    assert result.limits[-1].start.isoformat() == "2026-06-17T07:00:00+02:00"


def test_a_limit_ends_after_the_length_on_its_plate(simulation):
    filmed = drive(Post("town", 20), Post("30", 52, plates=("auf 80 m",)))
    result = simulation.film(filmed).conclude()
    assert speeds(result) == [None, 50, 30, 50]
    assert seconds(result.limits[-1].start, filmed) == pytest.approx(11, abs=0.2)


@pytest.mark.parametrize("probability", [0.55, 0.2])
def test_a_speed_sign_that_is_not_surely_recognized_makes_the_limit_unknown(
    simulation, probability
):
    simulation.probability = lambda post, box: probability if post.kind == "50" else 0.95
    # The odd size keeps its geometry from confirming the fainter sign.
    filmed = drive(Post("70", 30), Post("50", 100, size=1 if probability > 0.5 else 1.8))
    result = simulation.film(filmed).conclude(fov=80)
    assert len(result.signs) == 1 + (probability > 0.5)
    assert speeds(result) == [None, 70, None]


def test_an_end_sign_counts_even_if_its_figure_is_unsure(simulation):
    simulation.probability = lambda post, box: 0.55 if post.kind == "end-30" else 0.95
    simulation.hidden = lambda post, second: post.kind == "end-30" and second < 9
    filmed = drive(Post("town", 20), Post("30", 60), Post("end-30", 130))
    assert speeds(simulation.film(filmed).conclude()) == [None, 50, 30, 50]


@pytest.mark.parametrize(
    ("board", "expected"),
    [
        ("direction_board", [None, 70]),
        ("lane_guidance_board", [None, 70, None]),
        (None, [None, 70, None]),
    ],
)
def test_a_sign_on_a_board_sets_no_limit(simulation, stvo, board, expected):
    class_id = next(
        (each.class_id for each in stvo.classes if each.meaning == board), UNKNOWN_PANEL
    )
    simulation.shown_on = lambda post: class_id if post.kind == "30" else None
    assert speeds(simulation.film(drive(Post("70", 30), Post("30", 100))).conclude()) == expected


def test_a_sign_that_a_reviewer_rejected_sets_no_limit(simulation):
    first, second = simulation.film(drive(Post("70", 30), Post("30", 100))).conclude().signs
    reviewed = Inventory([first, replace(second, review="rejected")], 2)
    assert speeds(simulation.conclude(previous=reviewed)) == [None, 70]


def test_a_roadside_sign_that_seems_to_move_makes_the_limit_unknown(simulation, monkeypatch):
    """A track seems to move if it has taken in views of another sign, so it is not a sticker."""
    monkeypatch.setattr(plausibility, "_geometric_objections", _moves_if_it_is_a_30)
    assert speeds(simulation.film(drive(Post("70", 30), Post("30", 100))).conclude()) == [
        None,
        70,
        None,
    ]


def _moves_if_it_is_a_30(track, sign, calibration):
    return [plausibility._MOVES] * (sign.speed_kmh == 30)


def test_a_british_limit_is_in_miles_per_hour(simulation):
    filmed = drive(Post("30", 30, beside=-3.5), origin=Plane(52.2, -1.5))
    last = simulation.film(filmed).conclude().limits[-1]
    assert (last.maxspeed, last.unit, last.start.utcoffset().seconds) == (30, "mph", 3600)


@pytest.mark.parametrize(("turn", "expected"), [(60, [None, 50, None]), (80, [None, 50])])
def test_a_zone_in_a_side_street_is_not_entered_by_driving_past(simulation, turn, expected):
    """At 60 degrees the boxes hardly tell which way the sign faces, so the limit is unknown."""
    filmed = drive(Post("town", 30), Post("zone-30", 100, beside=6.5, turn=turn))
    result = simulation.film(filmed).conclude()
    assert (len(result.signs), speeds(result)) == (2, expected)


def test_an_upright_american_sign_is_not_taken_for_a_disc_seen_at_a_slant(simulation):
    simulation.narrowing = 0.75
    filmed = drive(Post("50", 40), origin=Plane(39.5, -98.4), heading=0)
    result = simulation.film(filmed).conclude()
    assert result.signs[0].direction == pytest.approx(180, abs=12)
    assert (result.limits[-1].maxspeed, result.limits[-1].unit) == (50, "mph")
