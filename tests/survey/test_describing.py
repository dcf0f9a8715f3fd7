"""What is said of a sign and of where a drive looked, on simulated detections."""

import itertools
from dataclasses import replace

import pytest

import signsight
from examples.camera import Camera
from examples.drive import Drive, Leg, Post
from signsight.catalogue import class_with
from signsight.catalogue.reading import Reading
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.inventory.faces import face_of, new_sign, reading_of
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


def in_some_views(simulation, ranks, plates, others):
    """Give these plates to the views of these ranks in size, and `others` to all other views."""
    heights = []
    probe = Simulation(simulation.model)
    probe.plates = lambda post, box: heights.append(box.height) or []
    probe.film(ROAD)
    chosen = {sorted(heights, reverse=True)[rank] for rank in ranks}
    simulation.plates = lambda post, box: plates if box.height in chosen else others


@pytest.mark.parametrize(("ranks", "code"), [([1], None), ([2, 3], None), ([3], "1020-30")])
@pytest.mark.parametrize("others", [[], ["1022-10"]])
def test_a_plate_that_only_some_good_views_show_does_not_vanish(
    simulation, ids, ranks, code, others
):
    usual = [ids[each] for each in others]
    in_some_views(simulation, ranks, [*usual, code and ids[code]], usual)
    (sign,) = simulation.film(ROAD).survey()
    assert [plate.code for plate in sign.plates] == [*others, None]
    assert (sign.complete, sign.reason) == (False, "plate not read")


def test_a_nameless_patch_in_one_view_is_no_plate_if_the_nearer_views_lack_it(simulation):
    in_some_views(simulation, [3], [None], [])
    (sign,) = simulation.film(ROAD).survey()
    assert (sign.plates, sign.complete) == ((), True)


@pytest.mark.parametrize(("ranks", "is_complete"), [([0], True), ([0, 1], False), ([1, 3], False)])
def test_a_faint_plate_needs_two_views(simulation, ranks, is_complete):
    simulation.plate_objectness = 0.3
    in_some_views(simulation, ranks, [None], [])
    (sign,) = simulation.film(ROAD).survey()
    assert (not sign.plates, sign.complete) == (is_complete, is_complete)


def test_a_plate_that_only_the_scan_named_is_unread(simulation, ids):
    simulation.plates = lambda post, box: [ids["1022-10"]]
    simulation.second_looks = [ids["267"]] * 4
    (sign,) = simulation.film(ROAD).survey()
    assert (sign.complete, sign.traffic_sign) == (False, "DE:267")


def test_a_plate_that_the_nearest_views_cannot_name_is_unread(simulation, ids):
    simulation.plates = lambda post, box: [None if box.height > 65 else ids["1022-10"]]
    (sign,) = simulation.film(ROAD).survey()
    assert (sign.complete, sign.traffic_sign) == (False, "DE:267")


def test_a_plate_on_whose_class_the_views_are_split_is_unread(simulation, ids):
    codes = itertools.cycle(["1022-10", "1022-11", "1024-10"])
    simulation.plates = lambda post, box: [ids[next(codes)]]
    (sign,) = simulation.film(ROAD).survey()
    assert (sign.complete, sign.traffic_sign) == (False, "DE:267")


def test_a_plate_keeps_the_meaning_of_its_text_where_the_model_has_no_class():
    distance = Reading("300 m", 300, "m", meaning="plate_distance")
    plate = face_of(None, distance, "BE")
    assert (plate.class_id, plate.name, reading_of(plate)) == (None, "Distance", distance)
    face = face_of(class_with("speed_limit_50"), Reading(), "BE")
    sign = new_sign(face, plates=[plate], doubts=[], country="BE")
    assert (sign.complete, sign.traffic_sign, sign.osm_tags) == (True, 'BE:C43[50],"300 m"', None)


def test_a_speed_limit_in_britain_is_in_mph_in_every_field(simulation):
    london = replace(ROAD, posts=[Post("50", 50)], origin=Plane(51.5, -0.12))
    (sign,) = simulation.film(london).survey()
    assert (sign.name, sign.osm_tags) == ("Speed limit (50 mph)", {"maxspeed": "50 mph"})
    assert (sign.value, sign.unit) == (50, "mph")
    assert (sign.stvo_code, "km/h" in str(sign.to_dict())) == (None, False)


class Queues(Post):
    code, height = "124", 0.78


class NoStopping(Post):
    code, height = "283", 0.6


@pytest.mark.parametrize(
    ("country", "beside", "arrows", "side"),
    [
        ("DE", 4, None, "right"),
        ("DE", -4, None, "left"),
        ("DE", -4, "middle_right", "left"),
        ("GB", 4, None, "right"),
        ("GB", -4, None, "left"),
    ],
)
def test_a_parking_ban_holds_on_the_side_where_it_stands(simulation, country, beside, arrows, side):
    simulation.reading = lambda post, box: Reading(variant=arrows)
    simulation.film(replace(ROAD, posts=[NoStopping("", 50, beside=beside)]))
    (sign,) = simulation.survey(country=country)
    assert sign.osm_tags == {f"parking:{side}:restriction": "no_stopping"}
    assert sign.traffic_sign == ("DE:283" if country == "DE" else None)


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


def test_a_class_that_the_country_lacks_is_looked_at_again_and_replaced_without_review():
    europe = signsight.load("europe")
    simulation = Simulation(europe)
    (bumps,) = (each.class_id for each in europe.classes if each.meaning == "bumpy_road")
    simulation.second_looks = [bumps] * 4
    (sign,) = simulation.film(replace(ROAD, posts=[Queues("", 50)])).survey(country="AT")
    assert (sign.meaning, sign.reason) == ("bumpy_road", None)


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


@pytest.mark.parametrize(
    ("post", "height_m"),
    [
        pytest.param(Post("50", 40), 0.03, id="too small"),
        pytest.param(Post("50", 40, beside=2, turn=-70), 0.6, id="seen edge-on"),
        pytest.param(Post("50", 50, beside=18), 1.5, id="in another street"),
        pytest.param(Post("50", 6), 0.6, id="glimpsed"),
    ],
)
def test_a_drive_has_not_passed_a_sign_that_it_could_easily_miss(simulation, post, height_m):
    _, coverage = simulation.film(ROAD).observe()
    ((_, *place),) = replace(ROAD, posts=[post]).truth()
    assert coverage.best_chance(*place, height_m) is None
