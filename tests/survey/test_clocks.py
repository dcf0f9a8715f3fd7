"""The check of clock and track, on simulated motion."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from examples.drive import Camera, Drive, Leg, Post
from signsight.picture.geotag import Geotag
from signsight.surveying.geometry.motion import Motion
from signsight.surveying.gps.clock import Basis, Clock
from signsight.surveying.gps.track import Fix, GpsTrack
from signsight.surveying.ingest.clips import Clip, chains
from signsight.surveying.ingest.ego_motion import TICK_SECONDS
from signsight.surveying.ingest.motion_match import GpsMotion
from signsight.surveying.ingest.photo_drives import photo_drives
from signsight.surveying.ingest.sync import MISMATCH, UNCONFIRMED
from signsight.surveying.ingest.video_drives import timelapse_speedup, video_drives
from signsight.surveying.job import Reporter, SurveyOptions
from tests.survey.simulation import Simulation, assert_each_once

TOWN = Drive(
    [Leg(8, 12), Leg(6, 12, -35), Leg(4, 0), Leg(8, 0), Leg(3, 5), Leg(4, 5, 90), Leg(10, 13)],
    [Post("50", 40), Post("no-entry", 95), Post("stop", 200), Post("70", 285)],
    Camera(1920, 1080),
)
TWO_BENDS = replace(
    TOWN, legs=[Leg(8, 12), Leg(5, 12, 40), Leg(8, 12), Leg(5, 12, -60), Leg(8, 12)]
)
STRAIGHT = replace(TOWN, legs=[Leg(34, 12)])


@pytest.fixture
def simulation(model):
    return Simulation(model)


def track_of(drive):
    start, seconds = drive.start.timestamp(), range(int(drive.seconds) + 1)
    return GpsTrack.of(Fix(start + second, *drive.gps(second)) for second in seconds)


def drives_of(simulation):
    reporter = Reporter(simulation.notes.append)
    return video_drives(simulation.films, SurveyOptions([]), reporter)


def seconds_off(drive, truth, first=0):
    return (drive.frames[0].time - truth.start).total_seconds() - first


def doubts(drive):
    return {frame.doubt for frame in drive.frames}


@pytest.mark.parametrize("road", [TOWN, TWO_BENDS])
@pytest.mark.parametrize("error", [0, 1, -1.4, 9, -300, 26, 3600, 7200, 7203])
def test_bends_and_halts_set_the_clock(simulation, road, error):
    (drive,) = drives_of(simulation.film(road, (4, 30), clock_error=error))
    assert seconds_off(drive, road, 4) == pytest.approx(0, abs=0.45)
    assert doubts(drive) == {None}
    assert len(simulation.notes) == bool(error)


@pytest.mark.parametrize(("error", "meaning"), [(7200, "Europe/Berlin"), (26, "the end of")])
def test_a_note_says_what_the_clock_showed(simulation, error, meaning):
    drives_of(simulation.film(TOWN, (4, 30), clock_error=error))
    assert meaning in simulation.notes[0]


def test_the_signs_of_a_mended_clock_are_right(simulation):
    assert_each_once(simulation.film(TOWN, clock_error=1.4).survey(), TOWN)


def test_a_straight_road_confirms_no_clock_but_the_user_can(simulation):
    simulation.film(STRAIGHT, (14, 24))
    assert doubts(*drives_of(simulation)) == {UNCONFIRMED}
    clip = simulation.films[0].clip
    clip.clock = clip.clock.moved(0)
    assert doubts(*drives_of(simulation)) == {None}


@pytest.mark.parametrize("other", [STRAIGHT, TWO_BENDS])
def test_the_track_of_another_road_marks_every_frame(simulation, other):
    simulation.film(TOWN, (0, 34)).films[0].clip.tracks = [track_of(other)]
    assert None not in doubts(*drives_of(simulation))


@pytest.mark.parametrize("seconds", [5, 30])
def test_a_straight_track_of_the_same_length_from_another_day_is_refused(simulation, seconds):
    simulation.film(replace(TOWN, legs=[Leg(seconds, 12)]), clock_error=-9 * 86400)
    reporter = Reporter(simulation.notes.append)
    assert not video_drives(simulation.films, SurveyOptions([]), reporter)
    assert "do not overlap in time" in str(reporter.refusals[0])


def test_bends_and_halts_confirm_a_track_even_if_the_cameras_date_is_wrong(simulation):
    (drive,) = drives_of(simulation.film(TOWN, clock_error=-9 * 86400))
    assert seconds_off(drive, TOWN) == pytest.approx(0, abs=0.45)


def test_of_two_vehicles_the_one_that_fits_is_taken(simulation):
    other = track_of(replace(TWO_BENDS, heading=200))
    simulation.film(TOWN).films[0].clip.tracks.insert(0, other)
    assert_each_once(simulation.survey(), TOWN)


def test_only_the_stretch_that_disagrees_is_marked(simulation):
    road = replace(TOWN, legs=[*TOWN.legs, Leg(4, 8, 80), Leg(6, 12)])
    straight_on = replace(TOWN, legs=[*TOWN.legs, Leg(4, 8), Leg(6, 12)])
    simulation.film(road).films[0].clip.tracks = [track_of(straight_on)]
    (drive,) = drives_of(simulation)
    assert {frame.doubt for frame in drive.frames if frame.seconds < 28} == {None}
    assert {frame.doubt for frame in drive.frames if frame.seconds > 40} == {MISMATCH}


def test_a_gap_in_a_bend_casts_no_doubt_on_the_road_before_it(simulation):
    seconds = [*range(21), *range(28, 35)]
    road = replace(TOWN, legs=[Leg(21, 12), Leg(2, 12, 100), Leg(11, 12)])
    fixes = (Fix(road.start.timestamp() + second, *road.gps(second)) for second in seconds)
    simulation.film(road).films[0].clip.tracks = [GpsTrack.of(fixes)]
    (drive,) = drives_of(simulation)
    assert {frame.doubt for frame in drive.frames if frame.seconds < 14} == {None}
    assert min(frame.position_error for frame in drive.frames if 23 < frame.seconds < 25) > 2


def test_a_video_that_lies_wholly_in_one_bend_matches_its_track(simulation):
    ramp = replace(TOWN, legs=[Leg(4, 10), Leg(14, 10, 270), Leg(4, 10)])
    clip = simulation.film(ramp, (4, 18)).films[0].clip
    clip.clock = clip.clock.moved(0)
    assert doubts(*drives_of(simulation)) == {None}


HALTING = replace(TOWN, legs=[Leg(8, 12), Leg(4, 0), Leg(10, 0), Leg(4, 12), Leg(8, 12)])


def tie_to(simulation, road):
    """Give the first video the GPS of `road`, as if that were embedded in it."""
    clip = simulation.films[0].clip
    clip.clock, clip.tracks = clip.clock._replace(basis=Basis.TIED), [track_of(road)]


@pytest.mark.parametrize(("filmed", "logged"), [(HALTING, STRAIGHT), (STRAIGHT, HALTING)])
def test_a_halt_that_only_the_pictures_or_only_the_gps_show_is_marked(simulation, filmed, logged):
    tie_to(simulation.film(filmed), replace(logged, gps_error=0.1))
    (drive,) = drives_of(simulation)
    assert {frame.doubt for frame in drive.frames if 15 < frame.seconds < 19} == {MISMATCH}
    assert drive.frames[0].doubt is None


def with_motion(simulation, first, last, motion):
    frames = simulation.films[0].scan.frames
    frames[:] = [
        frame._replace(motion=motion) if first <= frame.seconds < last else frame
        for frame in frames
    ]


def test_a_bus_that_passes_at_a_halt_casts_no_doubt(simulation):
    tie_to(simulation.film(HALTING), replace(HALTING, gps_error=0.1))
    with_motion(simulation, 15, 18, Motion(0, 0, 0.05))
    assert doubts(*drives_of(simulation)) == {None}


def test_traffic_that_pulls_away_from_a_parked_camera_does_not_turn_it_round(simulation):
    simulation.film(replace(TOWN, legs=[Leg(10, 0)]), gps=False)
    with_motion(simulation, 4, 5, Motion(0, 0, -0.01))
    assert drives_of(simulation)[0].yaw == 0


def test_a_video_that_the_track_misses_is_listed_without_a_place(simulation):
    simulation.film(TOWN).film(replace(STRAIGHT, start=TOWN.start + timedelta(days=1)), (0, 9))
    simulation.films[1].clip.tracks = simulation.films[0].clip.tracks
    assert [drive.plane is None for drive in drives_of(simulation)] == [False, True]


@pytest.mark.parametrize("speedup", [1, 3, 10])
def test_a_timelapses_rate_is_found(simulation, speedup):
    clip, scan = simulation.film(TOWN, (3, 28)).films[0]
    clip.video.duration /= speedup
    frames = [frame._replace(seconds=frame.seconds / speedup) for frame in scan.frames]
    assert (
        timelapse_speedup(simulation.films[0]._replace(scan=scan._replace(frames=frames)))
        == speedup
    )


def test_a_timelapse_at_29_97_frames_a_second_is_confirmed(simulation):
    """One frame each 0.2 seconds is 5.994 times as fast, which must not rival the usual 6."""
    clip, scan = simulation.film(TOWN, (3, 28)).films[0]
    clip.video.rate, clip.video.speedup, clip.video.duration = 29.97, 5.994, 25 / 5.994
    scan.frames[:] = [frame._replace(seconds=frame.seconds / 5.994) for frame in scan.frames]
    assert doubts(*drives_of(simulation)) == {None}


def test_a_videos_clock_is_checked_against_hours_of_a_long_track_and_not_days(
    simulation, monkeypatch
):
    seconds = np.arange(-3 * 86_400, 3 * 86_400, 10)
    places = STRAIGHT.origin.places(np.column_stack([seconds * 0, seconds]))
    track = GpsTrack(STRAIGHT.start.timestamp() + seconds, places)
    simulation.film(STRAIGHT, (0, 2)).films[0].clip.tracks = [track]
    monkeypatch.setattr(GpsMotion, "of", spy := Mock(wraps=GpsMotion.of))
    drives_of(simulation)
    assert max(ticks for (_, _, ticks), _ in spy.call_args_list) * TICK_SECONDS < 5 * 3600


def test_a_compass_that_is_30_degrees_off_does_not_move_the_signs(simulation):
    simulation.photograph(TOWN, compass=2)
    for number, (file, scan) in enumerate(simulation.photos):
        tag = scan.geotag._replace(heading=scan.geotag.heading + 30)
        simulation.photos[number] = simulation.photos[0]._make((file, scan._replace(geotag=tag)))
    assert_each_once(simulation.survey(), TOWN)


def test_the_signs_growth_tells_the_time_zone_of_photos(simulation):
    """The track covers both readings of their clock, and at the wrong one the car crawls."""
    two_hours = timedelta(hours=2)
    posts = [Post(kind, 50 * n) for n, kind in enumerate(("50", "stop", "yield", "70"), 1)]
    road = replace(STRAIGHT, posts=posts)
    simulation.photograph(road, gps=False)
    photos = []
    for photo in simulation.photos:
        tag = photo.scan.geotag._replace(
            time=photo.scan.geotag.time.replace(tzinfo=None) + two_hours
        )
        photos.append(photo._replace(scan=photo.scan._replace(geotag=tag)))
    tracks = map(track_of, (road, replace(road, legs=[Leg(34, 2)], start=road.start + two_hours)))
    track = GpsTrack.of(np.vstack([np.column_stack([each.times, each.places]) for each in tracks]))
    (drive,) = photo_drives(photos, [track], SurveyOptions([]), Reporter(print))
    assert (seconds_off(drive, road), doubts(drive)) == (0, {None})


@pytest.mark.parametrize("has_times", [True, False])
def test_photos_from_places_far_apart_keep_their_own_places(simulation, has_times):
    """Six photos of one street, and a minute later two of another."""
    simulation.photograph(replace(STRAIGHT, legs=[Leg(4, 12)]))
    photos = []
    for number, photo in enumerate(simulation.photos):
        (latitude, longitude), time = photo.scan.geotag[:2]
        if number >= 6:
            latitude, time = latitude + 0.008, time + timedelta(minutes=1)
        tag = Geotag((latitude, longitude), time if has_times else None)
        photos.append(photo._replace(scan=photo.scan._replace(geotag=tag)))
    drives = photo_drives(photos, [], SurveyOptions([]), Reporter(print))
    places = np.array([photo.scan.geotag.place for photo in photos])
    assert np.vstack([drive.route for drive in drives]) == pytest.approx(places, abs=2e-5)


def retagged(simulation, change):
    """The drives of the photos, after `change(number, geotag)` has given each a new tag."""
    photos = [
        photo._replace(scan=photo.scan._replace(geotag=change(number, photo.scan.geotag)))
        for number, photo in enumerate(simulation.photos)
    ]
    return photo_drives(photos, [], SurveyOptions([]), Reporter(print))


def degrees_from_the_road(drive):
    """Where each photo looks, from the direction of STRAIGHT."""
    return (np.degrees(drive.poses.headings + drive.yaw) - STRAIGHT.heading + 180) % 360 - 180


def test_a_compass_that_always_says_0_is_ignored(simulation):
    simulation.photograph(TOWN)
    (drive,) = retagged(simulation, lambda _, tag: tag._replace(heading=0))
    assert degrees_from_the_road(drive)[:10] == pytest.approx(0, abs=5)


@pytest.mark.parametrize(
    ("leg", "interval"), [(Leg(4, 12), 1), (Leg(60, 1.2), 4)], ids=["few photos", "on foot"]
)
def test_a_camera_that_may_be_hand_held_keeps_its_compass(simulation, leg, interval):
    simulation.photograph(replace(STRAIGHT, legs=[leg], gps_error=3), interval)
    for _, scan in simulation.photos:
        scan.frames[0] = scan.frames[0]._replace(motion=Motion(0, 0, 0.1))
    (drive,) = retagged(simulation, lambda _, tag: tag._replace(heading=STRAIGHT.heading + 30))
    assert degrees_from_the_road(drive) == pytest.approx(30)
    assert {frame.motion for frame in drive.frames} == {None}


@pytest.mark.parametrize(("pause", "count"), [(100, 1), (140, 2)])
def test_two_minutes_without_a_photo_end_a_drive(simulation, pause, count):
    simulation.photograph(replace(STRAIGHT, legs=[Leg(6, 12)]))
    later = timedelta(seconds=pause)
    drives = retagged(simulation, lambda n, tag: tag._replace(time=tag.time + later * (n >= 6)))
    assert len(drives) == count


def test_photos_that_are_half_a_minute_apart_still_have_the_routes_heading(simulation):
    simulation.photograph(replace(STRAIGHT, legs=[Leg(300, 0.3)], gps_error=0.1), interval=30)
    (drive,) = retagged(simulation, lambda _, tag: tag)
    assert degrees_from_the_road(drive) == pytest.approx(0, abs=5)


def chained(*files, seconds=60):
    """The names in each drive, for videos that are given by name and start."""
    shape = {"width": 640, "height": 360, "speedup": 1, "duration": seconds}
    clips = [
        Clip(SimpleNamespace(path=Path(name), **shape), Clock(start, Basis.HEADER), [])
        for name, start in files
    ]
    return [[clip.video.path.name for clip in chain] for chain in chains(clips)]


@pytest.mark.parametrize("seconds", [2, 60])
@pytest.mark.parametrize(
    ("front", "rear"),
    [
        (["F19.mp4", "F20.mp4"], ["R21.mp4", "R39.mp4"]),
        (["7_1.ts", "8_1.ts"], ["7_2.ts", "8_2.ts"]),
    ],
    ids=["by a letter", "by a digit"],
)
def test_the_files_of_two_cameras_are_told_apart_by_name(front, rear, seconds):
    files = (front[0], 0), (rear[0], 0), (rear[1], seconds), (front[1], seconds)
    assert chained(*files, seconds=seconds) == [front, rear]


def test_an_hour_of_files_has_its_clock_checked_every_twenty_minutes():
    drives = chained(*((f"{minute}.mp4", 60 * minute) for minute in range(60)))
    assert [len(drive) for drive in drives] == [20, 20, 20]
