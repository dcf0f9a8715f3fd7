"""Tracking, triangulation and merging, tested on simulated detections."""

from dataclasses import replace
from datetime import timedelta
from itertools import starmap
from pathlib import Path

import numpy as np
import pytest

from examples.accuracy import TrueSign, match
from examples.camera import Camera
from examples.drive import BOTH_WAYS, Drive, Leg, Post
from signsight.surveying.ingest.drive import Drive as ScannedDrive
from signsight.surveying.ingest.drive import PosedFrame
from signsight.surveying.placing import merging
from signsight.surveying.placing.landmarks import Landmark, Location
from signsight.surveying.scanning.detections import Detection
from signsight.surveying.tracking.observations import Observation
from tests.survey.simulation import Simulation, assert_each_once, matches, sticker

TOWN = Drive(
    [Leg(8, 12), Leg(6, 12, -35), Leg(4, 0), Leg(8, 0), Leg(3, 5), Leg(4, 5, 90), Leg(10, 13)],
    [
        Post("50", 40),
        Post("50", 40, beside=-4.5),
        *(Post("no-entry", along) for along in (70, 95, 120)),
        Post("yield", 150, above=3.2, size=0.7),
        Post("turn-right", 150, size=0.7),
        Post("stop", 200),
        Post("priority", 255, size=1.4),
        Post("70", 285),
    ],
    Camera(1920, 1080),
)
CODES = sorted(post.code for post in TOWN.posts)
STRAIGHT = replace(TOWN, legs=[Leg(12, 12)], posts=TOWN.posts[:5])


@pytest.fixture
def simulation(model):
    return Simulation(model)


def _landmark_at(place, *doubts):
    drive = ScannedDrive([PosedFrame(Path("a.jpg"), None, None, [])], 1, 1, None, None, None)
    view = Observation(drive, 0, Detection(None, {1: 1}, [], 0), (0, 0, 1, 1), 0.1, 1, False)
    return Landmark([view], Location(place, np.eye(2)), set(doubts))


@pytest.mark.parametrize("camera", [{"fov": 50}, {"fov": 75}, {"fov": 115}, {"yaw": 14}])
def test_no_calibration_is_needed(simulation, camera):
    drive = replace(TOWN, camera=TOWN.camera._replace(**camera))
    assert_each_once(simulation.film(drive).survey(), drive)
    assert not simulation.notes


def test_a_fisheye_needs_none_either(model):
    drive = replace(TOWN, camera=TOWN.camera._replace(fov=130))
    assert_each_once(Simulation(model, fisheye=True).film(drive).survey(), drive)


@pytest.mark.parametrize("size", [0.7, 1.6])
def test_bearings_place_signs_that_are_all_of_another_size(simulation, size):
    posts = [post._replace(size=size, beside=8) for post in STRAIGHT.posts[2:]]
    drive = replace(STRAIGHT, posts=posts, gps_error=0)
    assert_each_once(simulation.film(drive).survey(), drive, median_metres=3.5)
    assert_each_once(simulation.survey(fov=70), drive, median_metres=1)


def test_motorway_speed_loses_no_sign(simulation):
    posts = [Post("120", along, beside, size=1.25) for along in (90, 250) for beside in (5, -7)]
    drive = replace(TOWN, legs=[Leg(8, 36, 10)], posts=posts)
    assert_each_once(simulation.film(drive).survey(), drive)


def test_a_fix_every_three_seconds_is_enough(simulation):
    assert_each_once(simulation.film(TOWN, fix_interval=3).survey(), TOWN)


@pytest.mark.parametrize("options", [{}, {"compass": 6}, {"interval": 0.4, "whole_seconds": True}])
def test_photos_are_placed_with_or_without_a_compass(simulation, options):
    assert_each_once(simulation.photograph(TOWN, **options).survey(), TOWN)


@pytest.mark.parametrize("gps", [True, False])
def test_a_halt_makes_no_copy_even_if_a_bus_hides_the_sign(model, gps):
    simulation = Simulation(model, hidden=lambda post, second: 19 < second < 25)
    signs = simulation.film(TOWN, gps=gps).survey()
    assert sorted(sign.stvo_code for sign in signs if not sign.needs_review) == CODES


def test_a_camera_that_never_moves_does_not_triangulate(simulation):
    parked = replace(TOWN, legs=[Leg(20, 0)], posts=[Post("stop", 15)], gps_error=3)
    (sign,) = simulation.film(parked).survey()
    assert (sign.reason, sign.direction) == ("at the camera's place", None)


@pytest.mark.parametrize("gps", [True, False])
def test_a_sign_on_the_seam_of_two_files_is_one_sign(simulation, gps):
    signs = simulation.film(STRAIGHT, (0, 2), gps=gps).film(STRAIGHT, (2, 12), gps=gps).survey()
    assert sorted(sign.stvo_code for sign in signs) == sorted(post.code for post in STRAIGHT.posts)


def test_a_second_pass_adds_views_and_no_signs(simulation):
    once = simulation.film(TOWN).survey()
    again = replace(TOWN, start=TOWN.start + timedelta(hours=1), gps_error=3, seed=1)
    twice = simulation.photograph(again).survey()
    assert_each_once(twice, TOWN)
    views = [[each.sign.views for each in matches(signs, TOWN)] for signs in (once, twice)]
    assert all(before < after for before, after in zip(*views, strict=True))


def test_left_and_right_stay_apart_when_each_pass_sees_only_one(simulation):
    later = STRAIGHT.start + timedelta(hours=1)
    simulation.film(replace(STRAIGHT, posts=STRAIGHT.posts[:1]))
    simulation.film(replace(STRAIGHT, posts=STRAIGHT.posts[1:2], start=later))
    assert_each_once(simulation.survey(), replace(STRAIGHT, posts=STRAIGHT.posts[:2]))


@pytest.mark.parametrize("gps", [True, False])
def test_stickers_on_the_lorry_ahead_are_no_signs(simulation, gps):
    drive = replace(TOWN, posts=[*TOWN.posts, sticker("100", ahead=12)])
    assert "274-100" not in {sign.stvo_code for sign in simulation.film(drive, gps=gps).survey()}


def test_stickers_on_a_lorry_that_we_catch_up_with_are_never_sure(simulation):
    drive = replace(STRAIGHT, posts=[*STRAIGHT.posts, sticker("100", ahead=50, drives=0.7)])
    assert_each_once(simulation.film(drive).survey(), drive)


@pytest.mark.parametrize(("beside", "turn"), [(7, 60), (7, 90), (-7, -60), (5, 35)])
def test_a_side_streets_sign_faces_its_own_street(simulation, beside, turn):
    posts = [*STRAIGHT.posts[:3], Post("stop", 100, beside, turn=turn)]
    drive = replace(STRAIGHT, posts=posts, camera=Camera(1920, 1080, fov=90))
    assert_each_once(simulation.film(drive).survey(), drive)


@pytest.mark.parametrize("yaw", [0, 100, 180])
@pytest.mark.parametrize("record", [Simulation.film, Simulation.photograph])
def test_a_panorama_gives_the_signs_of_both_directions(simulation, record, yaw):
    drive = replace(BOTH_WAYS, camera=BOTH_WAYS.camera._replace(yaw=yaw))
    assert_each_once(record(simulation, drive).survey(), drive)


@pytest.mark.parametrize(
    ("thing", "why"),
    [
        (Post("70", 60, beside=2, above=0.1), "on the road"),
        (Post("70", 60, beside=3, size=0.35), "of no sign's size"),
        (Post("70", 40, beside=5, drives=0.85), "moving with the traffic"),
    ],
)
def test_what_cannot_be_a_sign_is_left_out_however_often_it_is_seen(simulation, thing, why):
    simulation.probability = lambda post, box: 0.8 if post is thing else 0.95
    drive = replace(STRAIGHT, posts=[*STRAIGHT.posts, thing])
    assert "274-70" not in {sign.stvo_code for sign in simulation.film(drive).survey(fov=70)}
    assert simulation.reporter.left_out[why]


def test_a_faint_thing_is_listed_only_if_geometry_confirms_it_and_then_marked(simulation):
    simulation.probability = lambda post, box: 0.3
    posts = [Post("50", 40), Post("70", 70, above=0.8), Post("30", 100, size=2.2)]
    signs = simulation.film(replace(STRAIGHT, posts=posts)).survey(fov=70)
    assert [(sign.stvo_code, sign.reason) for sign in signs] == [("274-50", "unsure class")]


@pytest.mark.parametrize(
    ("probability", "sign_found", "size", "rows"),
    [(0.3, False, 0.7, 1), (0.05, True, 0.7, 1), (0.05, False, 0.7, 0), (0.05, True, 2.5, 0)],
)
def test_two_panoramas_confirm_a_small_faint_sign_across_the_road(
    model, probability, sign_found, size, rows
):
    small = Post("30", 36, beside=-8, turn=180, size=size)
    posts = [Post("stop", 20), small, Post("no-entry", 55)]
    drive = Drive([Leg(6, 12)], posts, Camera(5760, 2880, fov=360))
    simulation = Simulation(model, hidden=lambda post, second: post is small and second > 4)
    simulation.probability = lambda post, box: probability if post is small else 0.95
    simulation.sign_found = lambda post, box: sign_found
    signs = simulation.photograph(drive).survey()
    found = [(sign.views, sign.reason) for sign in signs if sign.stvo_code == "274-30"]
    assert found == [(2, "unsure class")] * rows


@pytest.mark.parametrize(("size", "reasons"), [(0.35, ["unusual size"]), (0.2, [])])
def test_a_sure_class_outweighs_an_odd_size_but_not_an_impossible_one(simulation, size, reasons):
    thing = Post("70", 60, beside=2, size=size)
    drive = replace(STRAIGHT, legs=[Leg(16, 7)], posts=[*STRAIGHT.posts, thing])
    signs = simulation.film(drive).survey(fov=70)
    assert [sign.reason for sign in signs if sign.stvo_code == "274-70"] == reasons


def test_an_arrow_low_on_a_traffic_island_is_a_sign(simulation):
    drive = replace(STRAIGHT, posts=[*STRAIGHT.posts, Post("turn-right", 60, -2, above=0.3)])
    assert_each_once(simulation.film(drive).survey(), drive)


def test_a_camera_that_nods_in_the_hand_lists_each_sign_once(simulation):
    frames = simulation.film(STRAIGHT, gps=False).films[0].scan.frames
    shifts = np.random.default_rng(0).normal(scale=60, size=len(frames))
    downs = np.diff(shifts, prepend=0) / STRAIGHT.camera.width
    for number, (frame, shift, down) in enumerate(zip(frames, shifts, downs, strict=True)):
        frames[number] = frame._replace(
            motion=frame.motion._replace(down=down, packed_matches=""),
            detections=[each._replace(box=each.box.moved(0, shift)) for each in frame.detections],
        )
    assert len(simulation.survey()) == len(STRAIGHT.posts)


def test_a_bus_that_crosses_the_picture_is_not_taken_for_a_turn(simulation):
    scanned = simulation.film(TOWN).films[0].scan.frames
    pan = replace(TOWN, legs=[Leg(1, 3, turn=72)])
    for number in (24, 25):
        scanned[number] = scanned[number]._replace(motion=simulation.motion(pan, 0.5, rate=6))
    assert_each_once(simulation.survey(), TOWN)


def test_a_doubtful_place_does_not_move_the_sure_one_that_it_merges_with():
    sure, doubtful = TOWN.origin.places([(0, 0), (4, 0)])
    (landmark,) = merging.merged([_landmark_at(doubtful, "no clock"), _landmark_at(sure)])
    assert landmark.location.place == pytest.approx(sure, abs=1e-7)


def test_being_seen_often_makes_nothing_a_sign(simulation):
    simulation.probability = lambda post, box: 0.4
    assert not simulation.film(STRAIGHT, gps=False).survey()


class StreetName(Post):
    code, height = "437", 0.15


@pytest.mark.parametrize(("above", "rows"), [(0.5, 0), (2.6, 1)])
@pytest.mark.parametrize("gps", [True, False])
def test_a_number_plate_is_not_kept_as_a_street_name(stvo, gps, above, rows):
    drive = replace(STRAIGHT, legs=[Leg(4, 4)], posts=[StreetName("", 18, beside=2.5, above=above)])
    simulation = Simulation(stvo)
    simulation.aspect = 4.5
    assert len(simulation.photograph(drive, gps=gps).survey()) == rows


def test_a_lone_photo_with_a_compass_places_its_signs_apart(simulation):
    drive = replace(STRAIGHT, legs=[Leg(0.4, 1)], posts=[Post("50", 14, side) for side in (-4, 4)])
    found = match(
        simulation.photograph(drive, compass=1).survey(), starmap(TrueSign, drive.truth())
    )
    assert [each.metres < 4 and each.sign.needs_review for each in found] == [True, True]


def test_a_weak_row_merges_with_the_sign_that_it_showed(simulation):
    drive = replace(STRAIGHT, posts=STRAIGHT.posts[:1])
    simulation.film(drive)
    simulation.probability = lambda post, box: 0.55 if box.height < 24 else 0.12
    simulation.film(replace(drive, start=drive.start + timedelta(hours=1)))
    assert len(simulation.survey()) == 1


def test_merging_compares_each_sign_of_a_long_road_only_with_its_neighbours(monkeypatch):
    compared = []
    monkeypatch.setattr(merging, "_share_a_class", lambda *pair: compared.append(pair))
    places = TOWN.origin.places([(25 * number, 0) for number in range(2000)])
    assert len(merging.merged([_landmark_at(each) for each in places])) == 2000
    assert len(compared) <= 4 * 2000


def test_signs_beyond_the_tracks_end_are_listed_without_a_place(simulation):
    early = Simulation(simulation.model).film(replace(STRAIGHT, legs=[Leg(3, 12)]))
    simulation.film(STRAIGHT).films[0].clip.tracks = early.films[0].clip.tracks
    first, *_, last = simulation.survey()
    assert first.latitude
    assert (last.latitude, last.reason) == (None, "no GPS at that time")
