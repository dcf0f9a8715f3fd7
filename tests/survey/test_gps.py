import io
import itertools
import struct
import zipfile
from contextlib import suppress
from datetime import timedelta

import numpy as np
import pytest

from examples.drive import START, set_start
from signsight import InputError
from signsight.picture.video import Video
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.gps.clock import Basis
from signsight.surveying.gps.embedded import embedded_track
from signsight.surveying.gps.files import read_tracks
from signsight.surveying.gps.route import poses_on
from signsight.surveying.gps.track import Fix, GpsTrack, by_vehicle
from signsight.surveying.ingest.clips import read_clips
from signsight.surveying.ingest.inputs import SurveyFiles
from signsight.surveying.job import Reporter, SurveyOptions
from tests.programs import output_of

GPX = """<?xml version="1.0"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><name>Straße</name>
<trkseg><trkpt lat="51.5" lon="10.25"><time>2026-06-14T09:30:00Z</time></trkpt></trkseg>
<trkseg><trkpt lat="51.501" lon="10.25"><time>2026-06-14T11:30:01.5+02:00</time></trkpt>
<trkpt lat="0" lon="0"><time>2026-06-14T09:30:02Z</time></trkpt></trkseg></trk></gpx>"""
NMEA = """$GPGSV,1,1,00
$GPRMC,092959.00,V,,,,,,,140626,,,N
$GPRMC,093000.00,A,5130.000,N,01015.000,E,20.0,0.0,140626,,,A
$GPRMC,093001.00,A,5930.000,N,01015.000,E,20.0,0.0,140626,,,A*00
$GNRMC,093001.50,A,5130.060,N,01015.000,E,20.0,0.0,140626,,,A
$GPRMC,0930"""
TCX = """<TrainingCenterDatabase xmlns="http://www.garmin.com/xmlschemas/TrainingCenterDatabase/v2">
<Activities><Activity><Lap><Track><Trackpoint><Time>2026-06-14T09:29:59Z</Time></Trackpoint>
<Trackpoint><Time>2026-06-14T09:30:00Z</Time><Position><LatitudeDegrees>51.5</LatitudeDegrees>
<LongitudeDegrees>10.25</LongitudeDegrees></Position></Trackpoint></Track></Lap><Lap><Track>
<Trackpoint><Time>2026-06-14T09:30:01.500Z</Time><Position><LatitudeDegrees>51.501</LatitudeDegrees>
<LongitudeDegrees>10.25</LongitudeDegrees></Position></Trackpoint></Track></Lap></Activity>
</Activities></TrainingCenterDatabase>"""
KML = """<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">
<Placemark><gx:Track><when>2026-06-14T09:30:00Z</when><when>2026-06-14T09:30:01.5Z</when>
<gx:coord>10.25 51.5 0</gx:coord><gx:coord>10.25 51.501 0</gx:coord></gx:Track></Placemark></kml>"""
KML_POINTS = """<kml><Placemark><TimeStamp><when>2026-06-14T09:30:00Z</when></TimeStamp>
<Point><coordinates>10.25,51.5</coordinates></Point></Placemark>
<Placemark><TimeStamp><when>2026-06-14T09:30:01.5Z</when></TimeStamp>
<Point><coordinates> 10.25,51.501,0 </coordinates></Point></Placemark></kml>"""
PLANE = Plane(51, 10)


def read(file, content, notes=None):
    file.write_bytes(content)
    (track,) = by_vehicle(read_tracks(file, pytest.fail if notes is None else notes.append))
    return track


def northwards(metres, east=0):
    """A track from the metres at each second."""
    return GpsTrack.of(Fix(n, *PLANE.places((east, each))) for n, each in enumerate(metres))


@pytest.mark.parametrize(
    "content",
    [
        GPX.encode(),
        GPX.encode("utf-8-sig"),
        GPX.encode("latin-1"),
        b"\r\n" + GPX.replace("\n", "\r\n").encode(),
        GPX.replace("<time>", "<fix>3D</fix><time>\n ").encode(),
        GPX.replace('lat="0" lon="0">', 'lat="51.502" lon="10.25"><fix>none</fix>').encode(),
        TCX.encode(),
        KML.encode(),
        KML_POINTS.encode(),
        NMEA.replace(",,,A\n", ",,,A,V\n").encode(),
        NMEA.replace(",,,A\n$GPRMC,093001", ",,,A*63;42 km/h\n$GPRMC,093001").encode(),
        NMEA.encode(),
        f"$PGRMC,A,218.8,100,,,,,,A,3,1,2,4,30\n{NMEA}".encode(),  # A Garmin's settings.
        NMEA.replace("$", "[1781429400000]$").replace("\n", " \r\n\r\n").encode(),
    ],
)
def test_tracks_are_read_as_devices_write_them(content, tmp_path):
    track = read(tmp_path / "track", content)
    assert (track.times - START.timestamp()).tolist() == [0, 1.5]
    assert track.places == pytest.approx(np.array([[51.5, 10.25], [51.501, 10.25]]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GPX.replace("</name>", ""), "is damaged"),
        (GPX.replace("time>", "desc>"), "no points with a time"),
        ("latitude;longitude\n51;10", "is not GPX"),
        ("", "is not GPX"),
    ],
)
def test_a_track_that_cannot_be_used_is_refused_with_the_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "track", text.encode())


def test_a_zipped_kml_is_read(tmp_path):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("doc.kml", KML)
    assert len(read(tmp_path / "track.KMZ", content.getvalue()).times) == 2


FIT_EPOCH = 631_065_600
FIT_TYPES = {"H": 0x84, "i": 0x85, "I": 0x86}
SWITCHED_ON = START.timestamp() - 55.18


def fit_message(number, *fields):
    """A definition and its data. Each field is its number, its struct format and its value."""
    definition = struct.pack("<3BHB", 0x40, 0, 0, number, len(fields)) + b"".join(
        bytes([field, struct.calcsize(kind), FIT_TYPES[kind]]) for field, kind, _ in fields
    )
    return definition + b"\0" + b"".join(struct.pack(f"<{k}", value) for _, k, value in fields)


def fit_of(messages):
    body = b"".join(messages)
    return struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body + bytes(2)


def fit_place(first_field, place):
    return [(first_field + n, "i", round(each * 2**31 / 180)) for n, each in enumerate(place)]


def fit_record(seconds, place):
    return fit_message(20, (253, "I", int(seconds)), *fit_place(0, place))


def fit_file(fixes):
    return fit_of(fit_record(time - FIT_EPOCH, place) for time, *place in fixes)


def fit_time(seconds, whole_field, fraction_field, per_second=1000):
    whole, fraction = divmod(round(seconds * per_second), per_second)
    return (whole_field, "I", whole), (fraction_field, "H", fraction)


def correlation(system, switched_on=SWITCHED_ON, fields=(4, 5), per_second=1000):
    utc = fit_time(switched_on + system - FIT_EPOCH, 253, fields[0], per_second)
    return fit_message(162, *utc, *fit_time(system, 1, fields[1], per_second))


def virb_place(system):
    """The camera goes north at 12 m/s, and passes the plane's origin at START."""
    return PLANE.places((0, 12 * (system - 55.18)))


def virb_records(first=50, last=60):
    return [fit_record(second, virb_place(second)) for second in range(first, last)]


def virb_samples(first=50, last=60):
    """Ten `gps_metadata` messages a second. Their UTC has only whole seconds."""
    return [
        fit_message(
            160,
            *fit_time(system, 253, 0),
            *fit_place(1, virb_place(system)),
            (6, "I", int(SWITCHED_ON + system) - FIT_EPOCH),
        )
        for system in np.arange(first * 10, last * 10) / 10
    ]


@pytest.mark.parametrize(
    ("messages", "count"),
    [
        ([correlation(49.5), *virb_records()], 10),
        ([*virb_samples(), correlation(60)], 100),
        ([correlation(9.5, fields=(0, 2), per_second=2**15), *virb_records()], 10),
        ([correlation(9), *virb_samples(), *virb_records(51, 63)], 102),
        ([*virb_samples(), *virb_records(51, 60)], 100),
        ([correlation(9), fit_message(160, (3, "I", 2600)), *virb_records()], 10),
    ],
    ids=["records", "correlated late", "fractions", "both", "no correlation", "only altitude"],
)
def test_a_fit_file_that_counts_from_switching_on_is_dated_in_utc(messages, count, tmp_path):
    track = read(tmp_path / "virb.fit", fit_of(messages))
    north = PLANE.points(track.places)[:, 1]
    assert track.times - START.timestamp() == pytest.approx(north / 12, abs=0.03)
    assert len(track.times) == count


def test_each_part_of_a_fit_file_is_dated_by_its_own_correlation(tmp_path):
    corrected = [correlation(49), *virb_records(50, 52), correlation(52, SWITCHED_ON + 1)]
    next_day = [correlation(51, SWITCHED_ON + 86_400), *virb_records(50, 52)]
    content = fit_of([*corrected, *virb_records(52, 54)]) + fit_of(next_day)
    times = read(tmp_path / "virb.fit", content).times - SWITCHED_ON
    assert times == pytest.approx([50, 51, 53, 54, 86_450, 86_451], abs=0.001)


def test_fit_places_that_nothing_dates_are_refused_or_reported(tmp_path):
    with pytest.raises(InputError, match="10 places that are timed only from when the device"):
        read(tmp_path / "virb.fit", fit_of(virb_records()))
    dated = fit_record(START.timestamp() - FIT_EPOCH, PLANE)
    track = read(tmp_path / "virb.fit", fit_of([*virb_records(), dated]), notes := [])
    assert track.times.tolist() == [START.timestamp()]
    assert "10 places" in notes[0]


def test_fit_is_read(tmp_path):
    fixes = [(START.timestamp() + n, 51.5 + n / 10_000, -10.25) for n in range(3)]
    track = read(tmp_path / "ride.fit", fit_file(fixes))
    assert np.column_stack([track.times, track.places]) == pytest.approx(np.array(fixes), abs=1e-6)


@pytest.mark.parametrize(
    "whole",
    [
        fit_file([(START.timestamp() + n, 51.5, 10.25) for n in range(3)]),
        fit_of([correlation(49), *virb_samples()[:2], *virb_records(51, 52)]),
    ],
    ids=["watch", "camera"],
)
def test_a_fit_file_with_any_byte_spoiled_is_read_or_refused_with_a_message(whole, tmp_path):
    for at, byte in itertools.product(range(len(whole)), (0, 8, 255)):
        with suppress(InputError):
            read(tmp_path / "ride.fit", whole[:at] + bytes([byte]) + whole[at + 1 :], notes=[])


@pytest.mark.parametrize(
    "content",
    [
        GPX[: GPX.index("1.5+02")].encode() + bytes(100),
        TCX[: TCX.rindex("25</Long")].encode(),
        fit_file([(START.timestamp() + n, 51.5, 10.25) for n in range(2)])[:-5],
    ],
)
def test_a_cut_off_track_is_read_up_to_its_last_whole_point(content, tmp_path):
    track = read(tmp_path / "track", content, notes := [])
    assert track.times.tolist() == [START.timestamp()]
    assert "cut off" in notes[0]


@pytest.mark.parametrize("strays", [[0], [0, 1], [7], [7, 8], [5, 6, 7, 8, 9], [4, 6, 8], [29]])
@pytest.mark.parametrize("metres", [80, 2000])
def test_stray_fixes_are_dropped(strays, metres):
    track = northwards([12 * n + metres * (n in strays) for n in range(30)])
    assert track.times.tolist() == [n for n in range(30) if n not in strays]


def test_a_frozen_fix_is_dropped_and_a_halt_is_kept():
    assert northwards([0, 12, 24, 24, 24, 24, 72, 84]).times.tolist() == [0, 1, 2, 6, 7]
    assert northwards([0, 12, 24, 24, 24]).times.tolist() == [0, 1, 2]
    assert len(northwards([0, 10, 16, 18, 18, 18, 18, 19, 23]).times) == 9


def test_a_fix_that_is_frozen_from_the_start_is_dropped():
    assert northwards([0, 0, 0, 0, 48, 60, 72]).times.tolist() == [0, 4, 5, 6]


def track_at(seconds, metres):
    """A track northwards with a fix at each of the given times."""
    return GpsTrack.of(Fix(t, *PLANE.places((0, m))) for t, m in zip(seconds, metres, strict=True))


def test_a_receiver_with_ten_fixes_a_second_loses_none_to_its_noise():
    seconds = np.arange(100) / 10
    scattered = 3 * seconds + 4 * (np.arange(100) % 20 == 10)
    assert len(track_at(seconds, scattered).times) == 100
    at_a_halt = np.arange(100) // 10 % 2  # The place flips by a metre each second.
    assert len(track_at(seconds, at_a_halt).times) == 100


def test_a_vehicle_may_leave_a_tunnel_much_faster_than_it_went_in():
    seconds = [*range(40), *range(100, 110)]
    metres = [*range(40), *range(1600, 1900, 30)]
    assert track_at(seconds, metres).times.tolist() == seconds


@pytest.mark.parametrize(("before", "after"), [(18, 12), (300, 70)])
def test_a_large_or_lasting_part_beyond_a_jump_is_not_taken_for_strays(before, after):
    metres = [12 * n + 5000 * (n >= before) for n in range(before + after)]
    assert len(northwards(metres).times) == before + after


def test_a_logger_that_pauses_at_a_halt_still_places_the_halt():
    track = track_at([0, 1, 2, 3, 63, 64, 65], [0, 8, 13, 15, 17, 22, 30])
    (point,) = poses_on(track, PLANE, np.array([30.0])).points
    assert point == pytest.approx([0, 16], abs=2)


def test_a_walk_has_a_heading_and_a_drifting_receiver_has_none():
    times = np.arange(5.0, 55)
    assert poses_on(northwards(1.2 * np.arange(60)), PLANE, times).headings == pytest.approx(0)
    drift = poses_on(northwards(4 * np.sin(np.arange(60) / 4)), PLANE, times)
    assert np.isnan(drift.headings).all()


def test_a_noisy_receiver_is_smoothed_more():
    points = np.random.default_rng(0).normal(size=(200, 2)) * 4 + np.outer(range(200), [0, 10])
    track = GpsTrack(np.arange(200.0), PLANE.places(points))
    assert np.degrees(poses_on(track, PLANE, np.arange(20.0, 180)).headings).std() < 4


def test_two_receivers_in_one_vehicle_give_one_track_and_two_vehicles_two():
    metres = range(0, 120, 12)
    assert len(by_vehicle([northwards(metres), northwards(metres, east=5)])) == 1
    assert len(by_vehicle([northwards(metres), northwards(metres, east=500)])) == 2


def embed_nmea(video, seconds):
    """Some dashcams keep their NMEA in a box of the MP4 file."""
    output_of("exiftool", "-ver")
    lines = "".join(
        f"[178142940{n}000]$GPRMC,09300{n}.00,A,5130.00{n},N,01015.000,E,20.0,0.0,140626,,,A*00\r\n"
        for n in seconds
    ).encode()
    gps = struct.pack(">I4s", 8 + len(lines), b"gps ") + lines
    video.write_bytes(video.read_bytes() + struct.pack(">I4s", 8 + len(gps), b"free") + gps)
    return video


def test_gps_inside_a_video_is_read(clip):
    track, start, is_tied, _ = embedded_track(Video(embed_nmea(clip, range(3))))
    assert (start, is_tied) == (START.timestamp(), True)
    assert track.places[:, 0] == pytest.approx(51.5 + np.arange(3) / 60_000)


def test_embedded_gps_that_far_outlasts_its_video_shows_a_timelapse(clip):
    assert embedded_track(Video(embed_nmea(clip, range(10)))).speedup == 5


def test_embedded_gps_that_ends_early_is_tied_by_the_header_in_any_time_zone(clip):
    set_start(clip, START + timedelta(hours=2))
    video = Video(embed_nmea(clip, range(3, 6)))
    video.duration = 20
    assert embedded_track(video)[1:3] == (START.timestamp(), True)


@pytest.mark.parametrize(("real_seconds", "speedup"), [(1.01, 1), (10, 10)])
def test_embedded_gps_with_video_times_tells_a_timelapse_from_drift(
    clip, monkeypatch, real_seconds, speedup
):
    """The records are as exiftool gives them for a GoPro, which times each within the video."""
    times = (START + timedelta(seconds=n * real_seconds) for n in range(6))
    documents = [
        [{"SampleTime": n, "GPSDateTime": f"{time:%Y:%m:%d %H:%M:%S.%f}"}]
        for n, time in enumerate(times)
    ]
    for (tags,) in documents:
        tags.update(GPSLatitude=51.5 + tags["SampleTime"] / 10_000, GPSLongitude=10.25)
    output_of("exiftool", "-ver")
    monkeypatch.setattr("signsight.surveying.gps.embedded._documents", lambda _: documents)
    assert embedded_track(Video(clip)).speedup == pytest.approx(speedup)


def test_embedded_gps_sets_the_clock_for_a_track_that_was_given(clip):
    set_start(clip, START + timedelta(minutes=7))
    given = track_at(START.timestamp() + np.arange(9), 12 * np.arange(9))
    files = SurveyFiles([embed_nmea(clip, range(3))], [], {})
    (found,) = read_clips(files, [given], SurveyOptions([]), Reporter(print))
    assert (found.clock, found.tracks) == ((START.timestamp(), Basis.VOUCHED), [given])


def test_a_stray_fix_and_a_tunnel_give_no_false_places():
    plane, seconds = Plane(51, 10), [*range(20), *range(60, 80)]
    points = {second: (0, 15 * second) for second in seconds} | {10: (900, 0)}
    track = GpsTrack.of(Fix(second, *plane.places(point)) for second, point in points.items())
    poses = poses_on(track, plane, np.array([10.0, 40, 70, 200]))
    assert poses.points[[0, 2]] == pytest.approx(np.array([[0, 150], [0, 1050]]), abs=0.1)
    assert np.isnan(poses.points[[1, 3]]).all()
