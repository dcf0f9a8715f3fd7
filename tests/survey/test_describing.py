"""What is said of a sign and of where a drive looked, on simulated detections."""

from dataclasses import replace

import pytest

from examples.camera import Camera
from examples.drive import Drive, Leg, Post
from signsight.catalogue.reading import Reading
from signsight.surveying.geometry.earth import Plane
from tests.survey.simulation import Simulation

ROAD = Drive([Leg(6, 12)], [Post("no-entry", 50)], Camera(1920, 1080))


@pytest.fixture
def simulation(stvo):
    return Simulation(stvo)


@pytest.fixture
def ids(stvo):
    return {each.stvo_code: each.class_id for each in stvo.classes}


class HeightLimit(Post):
    code, height = "265", 0.6


def test_plates_are_judged_from_the_nearest_views(simulation, ids):
    simulation.plates = lambda post, box: [ids["1022-10" if box.height > 40 else "1020-30"]]
    (sign,) = simulation.film(ROAD).survey()
    assert sign.traffic_sign == "DE:267,1022-10"


def test_a_plate_that_is_not_recognized_has_no_name_and_is_not_dropped(simulation):
    simulation.plates = lambda post, box: [None]
    (sign,) = simulation.film(ROAD).survey()
    assert [plate.name for plate in sign.plates] == [None]
    assert (sign.complete, sign.osm_tags, sign.reason) == (False, None, "plate not read")


@pytest.mark.parametrize(
    ("nearest", "others", "value"), [(3.8, 3.8, 3.8), (3.8, None, 3.8), (3.8, 3.3, None)]
)
def test_a_figure_counts_unless_a_view_contradicts_it(simulation, nearest, others, value):
    def reading(post, box):
        metres = nearest if box.height > 80 else others
        return Reading(value=metres, unit="m") if metres else Reading()

    simulation.reading = reading
    simulation.film(replace(ROAD, posts=[HeightLimit("", 50)]))
    (sign,) = simulation.survey()
    assert (sign.value, sign.reason) == (value, None if value else "figure not read")
    assert sign.osm_tags == ({"maxheight": "3.8"} if value else None)


@pytest.mark.parametrize(
    ("looks", "code", "reason"),
    [
        ((30, 80, 30, 30), "274-30", "unsure class"),
        ((80, 30, 30, 30), "274-30", "unsure class"),
        ((30, 80, 80, 80), "274-80", None),
        ((None, None, None, 80), "274-80", None),
    ],
)
def test_a_speed_is_marked_if_most_of_its_best_views_show_another(
    simulation, ids, looks, code, reason
):
    simulation.second_looks = [ids.get(f"274-{speed}") for speed in looks]
    (sign,) = simulation.film(replace(ROAD, posts=[Post("80", 50)])).survey()
    assert (sign.code, sign.reason) == (code, reason)


def test_a_sign_in_a_country_that_the_model_lacks_has_a_meaning_and_no_code(simulation):
    (sign,) = simulation.film(ROAD).survey(country="FR")
    assert (sign.country, sign.meaning, sign.code, sign.traffic_sign) == (
        "FR",
        "no_entry",
        None,
        None,
    )
    assert "does not know the signs of FR" in simulation.notes[0]


def test_each_sign_has_the_country_of_its_place_on_a_drive_across_a_border(simulation):
    from_strasbourg_to_kehl = Plane(48.5738, 7.7965)
    posts = [Post("no-entry", 60), Post("no-entry", 900)]
    drive = replace(
        ROAD, legs=[Leg(32, 30)], posts=posts, heading=90, origin=from_strasbourg_to_kehl
    )
    signs = simulation.photograph(drive, interval=0.25).survey()
    assert [(sign.country, sign.code) for sign in signs] == [("FR", None), ("DE", "267")]


def test_the_best_views_say_where_the_camera_was_and_which_way_it_went(simulation):
    (sign,) = simulation.film(ROAD).survey()
    assert len({view.video_seconds for view in sign.best_views}) == 3
    for view in sign.best_views:
        assert (view.latitude, view.longitude) == pytest.approx(
            tuple(ROAD.gps(view.video_seconds)), abs=2e-5
        )
        assert view.heading == pytest.approx(ROAD.heading, abs=4)


def test_a_drive_has_passed_only_what_it_could_have_seen(simulation):
    _, coverage = simulation.film(ROAD).observe()

    def is_passed(post, has_direction=True):
        ((_, latitude, longitude, facing),) = replace(ROAD, posts=[post]).truth()
        return bool(
            coverage.best_chance(latitude, longitude, facing if has_direction else None, 0.6)
        )

    assert is_passed(Post("50", 40))
    assert is_passed(Post("50", 40), has_direction=False)
    assert not is_passed(Post("50", 40, beside=-5, turn=180))
    assert not is_passed(Post("50", 40, beside=-5), has_direction=False)
    assert not is_passed(Post("50", 40, beside=25))
    assert not is_passed(Post("50", 105))
