"""End-to-end surveys, from files to signs, with the real models."""

from dataclasses import replace
from datetime import timedelta

import pytest
from PIL.ExifTags import IFD

import signsight
from examples.drive import (
    START,
    THROUGH_TOWN,
    Leg,
    Post,
    geotag,
    set_start,
    write_gpx,
    write_photos,
    write_video,
)
from signsight import InputError
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.scanning.search import find_in_frame
from tests.programs import output_of
from tests.survey.simulation import assert_each_once


@pytest.fixture
def notes():
    return []


@pytest.fixture
def survey(model, notes):
    return lambda *inputs, **options: signsight.survey(
        *inputs, model=model, report=notes.append, **options
    )


def test_a_video_with_its_track_gives_each_sign_once(town):
    assert_each_once(signsight.survey(town, model="stvo"), THROUGH_TOWN)


def test_photos_give_each_sign_once(tmp_path):
    assert_each_once(
        signsight.survey([write_photos(THROUGH_TOWN, tmp_path)], model="stvo"), THROUGH_TOWN
    )


def test_with_no_gps_a_sign_is_listed_once_with_its_time(survey, short, tmp_path, notes):
    for second in range(2):
        write_video(short, tmp_path / f"{second}.mp4", span=range(second, second + 1))
    (sign,) = survey(tmp_path)
    assert (sign.traffic_sign, sign.latitude, sign.needs_review) == ("DE:206", None, False)
    assert (sign.source, sign.time[:19]) == ("1.mp4", "2026-06-14T09:30:01")
    assert sign.__geo_interface__["geometry"] is None
    assert "No GPS" in notes[0]


def test_a_clock_in_local_time_is_mended_by_the_place(survey, short, clip, notes):
    set_start(clip, START + timedelta(hours=2))
    assert_each_once(survey(clip, gps=write_gpx(short, clip.with_name("Track.GPX"))), short)
    assert "moved by -7200.0 s, as it shows local time in Europe/Berlin" in notes[0]


def test_a_timelapse_too_fast_for_the_first_scan_is_searched_again(survey, town, tmp_path, notes):
    lapse = tmp_path / "lapse.mp4"
    output_of("ffmpeg", "-v", "error", "-itsscale", 0.1, "-i", town, "-c", "copy", lapse)
    set_start(lapse, START)
    assert_each_once(survey(lapse, town.with_suffix(".gpx")), THROUGH_TOWN)
    assert "timelapse, 10 times as fast" in notes[0]


def test_a_clock_that_nothing_mends_is_refused_with_the_offset_to_try(survey, short, clip):
    track = write_gpx(replace(short, legs=[Leg(30, 8)]), clip.with_name("track.gpx"))
    set_start(clip, START + timedelta(hours=5))
    with pytest.raises(InputError, match=r"do not overlap.*5 h ahead.*--time-offset=-18000"):
        survey(clip, gps=track)
    assert_each_once(survey(clip, gps=track, time_offset=-18000), short)


@pytest.mark.parametrize(
    ("place", "country", "code", "name"),
    [
        ((48.573, 7.815), "DE", "274-30", "Speed limit (30 km/h)"),  # Kehl.
        ((48.573, 7.78), "FR", "B14", "Speed limit (30 km/h)"),  # Strasbourg.
        ((45.07, 7.69), "IT", None, "Speed limit (30 km/h)"),  # Italy has no table of codes.
        ((52.2, -1.5), "GB", None, "Speed limit (30 mph)"),
    ],
)
def test_the_default_model_takes_any_country(short, tmp_path, place, country, code, name):
    drive = replace(short, posts=[Post("30", 14, beside=2.5)], origin=Plane(*place))
    write_gpx(drive, tmp_path / "clip.gpx")
    result = signsight.survey(write_video(drive, tmp_path / "clip.mp4", rate=6))
    assert [(sign.country, sign.code, sign.name) for sign in result] == [(country, code, name)]
    assert result.limits[-1].sign_id == 1


def test_a_country_that_the_model_lacks_gives_meanings_and_says_so(survey, clip, notes):
    (sign,) = survey(clip, country="jp")
    assert (sign.name, sign.country, sign.code, sign.traffic_sign) == ("Stop", "JP", None, None)
    assert "JP" in notes[-1]


def test_a_second_survey_is_compared_with_the_first(survey, short, clip, tmp_path):
    write_gpx(short, clip.with_suffix(".gpx"))
    (first,) = survey(clip, out=tmp_path / "first")
    (second,) = survey(clip, previous=tmp_path / "first/signs.geojson")
    assert (second.id, second.change) == (first.id, "same")


def test_a_video_with_no_clock_begins_with_its_track_and_says_so(survey, short, clip, notes):
    output_of("ffmpeg", "-v", "error", "-i", clip, "-c", "copy", clip.with_suffix(".avi"))
    write_gpx(short, clip.with_name("CLIP.GPX"))
    assert_each_once(survey(clip.with_suffix(".avi")), short)
    assert "does not say when" in notes[0]


def test_an_empty_track_beside_a_video_does_not_stop_the_survey(survey, clip, notes):
    clip.with_suffix(".nmea").write_text("$GPRMC,092959.00,V,,,,,,,140626,,,N")
    assert [sign.latitude for sign in survey(clip)] == [None]
    assert "clip.nmea" in notes[0]


def test_a_track_places_photos_that_have_only_a_time(survey, short, tmp_path):
    for second in (0, 0.5, 1, 1.5):
        exif = geotag(short, second)
        del exif[IFD.GPSInfo]
        short.picture(second).save(tmp_path / f"{second}.webp", exif=exif, quality=95)
    assert_each_once(survey(tmp_path, write_gpx(short, tmp_path / "track.gpx")), short)


def test_a_lone_photo_gives_its_sign_at_the_cameras_place(survey, short, tmp_path):
    short.picture(1.5).save(tmp_path / "lone.jpg", exif=geotag(short, 1.5))
    (sign,) = survey(tmp_path / "lone.jpg")
    assert (sign.latitude, sign.longitude) == pytest.approx(tuple(short.gps(1.5)), abs=1e-6)
    assert sign.needs_review
    assert sign.reason == "single view; at the camera's place"


def test_whatever_is_not_used_is_reported(survey, short, tmp_path, notes):
    write_photos(short, tmp_path)
    (tmp_path / "notes.txt").write_text("Sunny.")
    (tmp_path / "empty.jpg").touch()
    assert len(survey(tmp_path, write_gpx(short, tmp_path / "track.gpx"))) == 1
    for name, note in zip(("notes.txt", "empty.jpg", "track.gpx"), notes, strict=True):
        assert name in note


def test_a_picture_too_crowded_to_search_in_full_is_reported(survey, test_data, notes):
    survey(test_data / "failing-pictures/dense-sheet.png")
    assert any("Too crowded" in note and "dense-sheet.png" in note for note in notes)


def test_an_interrupted_survey_goes_on_from_the_last_finished_file(
    survey, short, tmp_path, monkeypatch
):
    videos = [write_video(short, tmp_path / f"{n}.mp4", span=range(n, n + 1)) for n in range(2)]
    unbroken = survey(videos)
    searched = []

    def find_until_interrupted(model, picture, near_only):
        searched.append(picture)
        if len(searched) == 9:
            raise KeyboardInterrupt
        return find_in_frame(model, picture, near_only)

    monkeypatch.setattr("signsight.surveying.scanning.files.find_in_frame", find_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        survey(videos, out=tmp_path / "out", workers=1)
    searched.clear()
    assert survey(videos, out=tmp_path / "out", workers=1) == unbroken
    assert len(searched) == 6  # The second file's frames.


def test_a_survey_among_its_photos_is_replaced_only_when_asked(survey, short, tmp_path, notes):
    photos = write_photos(short, tmp_path)
    first = survey(photos, out=photos / "out")
    with pytest.raises(InputError, match="--overwrite"):
        survey(photos, out=photos / "out")
    assert survey(photos, out=photos / "out", overwrite=True) == first
    assert {file.name[:4] for file in (photos / "out/crops").iterdir()} == {"0001"}
    assert not notes


@pytest.mark.parametrize(
    "option", [{"fov": 360}, {"time_offset": float("nan")}, {"workers": 0}, {"country": "France"}]
)
def test_a_senseless_option_is_refused(survey, tmp_path, option):
    with pytest.raises(InputError, match=r"must be|in seconds"):
        survey(tmp_path, **option)
