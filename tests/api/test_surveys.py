"""POST /survey on real servers: its answers, its refusals, and what it leaves behind."""

import base64
import io
import json
import select
import shutil
import signal
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import httpx
import psutil
import pytest

import signsight
from examples.camera import Camera
from examples.drive import START, Drive, Leg, Post, write_gpx, write_photos, write_video
from signsight.api.routes.survey_schema import EXAMPLE, SurveyReply
from signsight.api.surveys.spool import _free_name
from signsight.picture.video import Video
from tests.programs import output_of
from tests.support import STOP, crop, encoded, eventually, model_copy, serving, top

# The 50 is passed in the first half, and the stop sign is in view when that half ends.
DRIVE = Drive([Leg(8, 9)], [Post("50", 22, beside=3), Post("stop", 48, beside=3)], Camera(640, 360))
WAIT_SECONDS = 300


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """The drive's files by name: whole, in two halves, and its track."""
    folder = tmp_path_factory.mktemp("drive")
    for name, span in {"drive": None, "first": range(4), "second": range(4, 8)}.items():
        write_video(DRIVE, folder / f"{name}.mp4", rate=6, span=span)
    write_gpx(DRIVE, folder / "track.gpx")
    return {file.name: file for file in folder.iterdir()}


@contextmanager
def surveying(tmp_path_factory, **settings):
    """A server whose temporary folder, `scratch`, is its own."""
    scratch = tmp_path_factory.mktemp("scratch")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        with serving("--model-dir", "stvo", **settings) as server:
            patch.undo()
            server.scratch, server.client.timeout = scratch, WAIT_SECONDS
            yield server


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with surveying(tmp_path_factory) as server:
        yield server


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_survey_bytes": 2**20, "max_survey_seconds": 5, "max_survey_files": 3}
    with surveying(
        tmp_path_factory, api_key="secret", max_surveys=1, max_waiting_surveys=0, **limits
    ) as server:
        server.client.headers["X-API-Key"] = "secret"
        yield server


def form(*files, gps=None):
    """Each file is a path, or a name with its content."""
    fields = [*(("files", each) for each in files), *([("gps", gps)] if gps else [])]
    return [
        (field, each if isinstance(each, tuple) else (each.name, each.read_bytes()))
        for field, each in fields
    ]


def post(server, *files, gps=None, **options):
    return server.client.post("/survey", files=form(*files, gps=gps), data=options)


def begin(server, files, withheld=0):
    """A connection that has sent a survey's request, but for so many bytes that it announced."""
    request = server.client.build_request("POST", "/survey", files=files)
    body = request.read()
    request.headers["Content-Length"] = str(len(body) + withheld)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=WAIT_SECONDS)
    connection.sendall(f"POST /survey HTTP/1.1\r\n{head}\r\n".encode() + body)
    return connection


def child_of(server):
    """Wait for the process of the server's survey."""

    def running():
        children = psutil.Process(server.process.pid).children()
        return [each for each in children if "signsight.api.surveys.child" in each.cmdline()]

    return eventually(running, WAIT_SECONDS)[0]


def open_uploads(server):
    """The descriptors of the worker's open temporary files."""
    found = []
    for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            found += [descriptor] if descriptor.readlink().is_relative_to(server.scratch) else []
    return found


def holds_nothing(server):
    """Whether the server has no survey's process, no temporary file and no open one."""
    children = psutil.Process(server.process.pid).children()
    return not (children or open_uploads(server) or any(server.scratch.iterdir()))


def signs_of(reply):
    return {each["properties"]["id"]: each["properties"]["code"] for each in reply["features"]}


def test_the_reply_is_the_librarys_survey_and_nothing_is_kept_or_logged(service, drive, stvo):
    video, track = drive["drive.mp4"], drive["track.gpx"]
    reply = post(service, video, gps=track, vehicle="hgv", weight_t=12, lang="fr")
    assert holds_nothing(service)
    expected = signsight.survey(video, track, model=stvo, vehicle="hgv", weight_t=12, lang="fr")
    answer = reply.json()
    for member in ("features", "limits", "state"):
        assert answer[member] == json.loads(json.dumps(expected.to_geojson()[member]))
    assert list(signs_of(answer).values()) == ["274-50", "206"]
    assert [each["maxspeed"] for each in answer["limits"]] == [None, 50]
    assert SurveyReply(**answer).model_fields_set == answer.keys() == EXAMPLE.keys()
    assert answer["features"][0]["properties"].keys() > EXAMPLE["features"][0]["properties"].keys()
    assert reply.headers["content-language"] == "fr"
    assert not any(each in service.log_file.read_text() for each in ("51.05", "drive.mp4"))
    metrics = service.client.get("/metrics").text
    assert 'signsight_requests_total{route="/survey",status="200"}' in metrics
    assert 'signsight_survey_seconds_count{model="stvo"' in metrics


def test_a_second_server_goes_on_from_the_firsts_state(service, strict, drive):
    first = post(service, drive["first.mp4"], gps=drive["track.gpx"]).json()
    second = post(strict, drive["second.mp4"], gps=drive["track.gpx"], state=first["state"]).json()
    assert (signs_of(first), signs_of(second)) == ({1: "274-50", 2: "206"}, {2: "206"})
    assert [(each["maxspeed"], each["sign_id"]) for each in second["limits"]] == [(50, 1)]


def test_ones_own_model_surveys_even_after_its_folder_is_gone(drive, tmp_path):
    with serving("--model-dir", model_copy(tmp_path / "model", name="mine")) as server:
        shutil.rmtree(tmp_path / "model")
        server.client.timeout = WAIT_SECONDS
        assert signs_of(post(server, drive["first.mp4"]).json())[1] == "274-50"


def test_the_zip_is_the_surveys_folder_and_names_no_path_of_the_server(service, tmp_path):
    photos = sorted(write_photos(replace(DRIVE, legs=[Leg(2, 9)]), tmp_path).iterdir())
    reply = post(service, *(("blob", each.read_bytes()) for each in photos), format="zip")
    folder = zipfile.ZipFile(io.BytesIO(reply.content))
    names = {"signs.geojson", "signs.csv", "limits.geojson", "review.html", "crops/0001.jpg"}
    assert set(folder.namelist()) >= names
    assert signs_of(json.loads(folder.read("signs.geojson")))[1] == "274-50"
    assert not any(str(service.scratch).encode() in folder.read(name) for name in names)


def test_the_event_stream_gives_progress_and_then_the_reply_with_its_folder(service, drive):
    nameless = ("../../-clip", drive["first.mp4"].read_bytes())
    reply = post(service, nameless, gps=("", b""), format="events")
    *steps, last = map(json.loads, reply.text.splitlines())
    assert [steps[0], steps[-1]] == [{"progress": {"done": n, "total": 24}} for n in (0, 24)]
    assert last["survey"]["notes"][0].startswith("No GPS for -clip.mp4:")
    folder = zipfile.ZipFile(io.BytesIO(base64.b64decode(last["zip"])))
    assert json.loads(folder.read("signs.geojson"))["features"] == last["survey"]["features"]
    assert holds_nothing(service)


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (["2026_0614_093000_F.MP4", "Straße 1.gpx"], ["2026_0614_093000_F.MP4", "Straße 1.gpx"]),
        (["../../etc/x.mp4", "C:\\DCIM\\y.mp4", ".."], ["x.mp4", "y.mp4", "file"]),
        (["a\0\n.ts", ".hidden", ".mp4"], ["a__.ts", "file.hidden", "file.mp4"]),
        (["a (3).jpg", "a.jpg", "A.JPG"], ["a (3).jpg", "a.jpg", "A (3)+.JPG"]),
        (["é" * 300 + ".mov"], ["é" * 100 + ".mov"]),
    ],
)
def test_an_uploads_name_keeps_its_meaning_and_stays_in_its_folder(sent, expected):
    taken = set()
    assert [_free_name(name, taken) for name in sent] == expected


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_is_refused_even_beside_a_video(service, drive, name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{address}\n#EXT-X-ENDLIST\n"
        reply = post(service, drive["first.mp4"], (name, playlist.encode()))
        assert not select.select([listener], [], [], 0)[0]
    assert reply.status_code == 415
    assert reply.json()["detail"].startswith(f"{name}: The file is a playlist")


def test_a_damaged_clip_is_refused_with_its_name_and_the_cause(service, drive, tmp_path):
    video, copy = drive["first.mp4"], tmp_path / "copy.mp4"
    output_of("ffmpeg", "-v", "error", "-i", video, "-c", "copy", "-movflags", "faststart", copy)
    whole = copy.read_bytes()
    third = len(whole) // 3
    causes = {
        "cut off before its index": video.read_bytes()[:third],
        "cut off before its end": whole[: 2 * third],
        "some of its frames": whole[:third] + bytes(third) + whole[2 * third :],
    }
    for cause, content in causes.items():
        reply = post(service, ("a.mp4", content))
        assert reply.status_code == 422
        assert reply.json()["detail"].startswith("a.mp4: The video is")
        assert cause in reply.json()["detail"]
    assert holds_nothing(service)


def test_a_track_that_does_not_fit_is_refused_with_the_option_to_try(service, drive, tmp_path):
    later = write_gpx(replace(DRIVE, start=START + timedelta(days=3)), tmp_path / "later.gpx")
    last = post(service, drive["first.mp4"], gps=later, format="events").text.splitlines()[-1]
    error = json.loads(last)["error"]
    assert error["status"] == 422
    assert all(each in error["detail"] for each in ("first.mp4", "overlap", " time_offset="))
    assert str(service.scratch) not in last


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({"state": "nonsense"}, 422, "state"),
        ({"state": "A" * 100_000}, 413, "`state` is over"),
        ({"vehicle": "tank"}, 422, "vehicle"),
        ({"fov": 400}, 422, "field of view"),
        ({"model": "other"}, 404, "no model"),
        ({"previous": "/"}, 422, "no parameter"),
    ],
)
def test_a_bad_option_is_refused_by_name(service, drive, options, status, cause):
    reply = post(service, drive["first.mp4"], **options)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)


def test_a_form_without_files_is_told_how_to_send_them(service, drive):
    for reply in (
        post(service, gps=drive["track.gpx"]),
        service.client.post("/survey", content=b"raw"),
        service.client.post("/survey", files={"file": drive["drive.mp4"].read_bytes()}),
    ):
        assert (reply.status_code, "files" in reply.json()["detail"]) == (422, True)


def test_each_limit_gives_413_and_names_its_setting(strict, drive):
    with begin(strict, form(("a.mp4", b"")), withheld=2**30) as connection:
        assert b" 413 " in connection.recv(100)
    endless = strict.client.build_request("POST", "/survey", files=form(("a.mp4", bytes(2**22))))
    headers = {"Content-Type": endless.headers["Content-Type"]}
    chunked = strict.client.post("/survey", content=iter([endless.read()]), headers=headers)
    for setting, reply in [
        ("BYTES", chunked),
        ("BYTES", post(strict, ("a.mp4", bytes(2**20 + 1)))),
        ("FILES", post(strict, *[("a.jpg", b"")] * 4)),
        ("SECONDS", post(strict, drive["first.mp4"], drive["second.mp4"])),
    ]:
        assert reply.status_code == 413
        assert f"SIGNSIGHT_MAX_SURVEY_{setting}" in reply.json()["detail"]
    assert holds_nothing(strict)


def test_a_video_that_does_not_tell_its_length_is_stopped_at_the_limit(strict, drive, tmp_path):
    live = tmp_path / "live.mkv"
    output_of("ffmpeg", "-v", "error", "-i", drive["drive.mp4"], "-c", "copy", "-live", 1, live)
    assert Video(live).duration == 0
    assert post(strict, live).status_code == 413


def test_a_survey_needs_the_key(strict):
    assert httpx.post(f"{strict.url}/survey", trust_env=False).status_code == 401


def test_a_full_worker_refuses_surveys_answers_crops_and_stops_when_its_client_leaves(
    strict, drive
):
    with begin(strict, form(drive["first.mp4"])):
        child_of(strict).suspend()
        busy = post(strict, drive["first.mp4"])
        assert (busy.status_code, busy.headers["retry-after"]) == (503, "1")
        assert top(strict.client.post("/predict", content=encoded(crop())).json()) == STOP
    eventually(lambda: holds_nothing(strict), 30)  # That is less than a hung survey is given.
    assert eventually(lambda: post(strict, ("a.mp4", b"")).status_code == 422)


def test_a_slow_upload_takes_no_place_and_gives_way_when_the_disk_is_used_up(strict):
    with begin(strict, form(("a.mp4", bytes(800_000))), withheld=100) as slow:
        eventually(lambda: sum(each.stat().st_size for each in open_uploads(strict)) > 700_000)
        assert post(strict, ("a.mp4", bytes(800_000))).status_code == 415
        assert b" 503 " in slow.recv(100)
    eventually(lambda: holds_nothing(strict))


def test_a_client_that_leaves_a_stream_stops_its_survey(service, drive):
    files = form(drive["drive.mp4"])
    with service.client.stream("POST", "/survey?format=events", files=files):
        child_of(service).suspend()
    eventually(lambda: holds_nothing(service), 30)


@pytest.mark.parametrize(
    ("number", "status", "cause"),
    [(signal.SIGSEGV, 422, "crashed the decoder"), (signal.SIGKILL, 503, "was killed")],
)
def test_a_survey_that_dies_costs_only_its_own_request(service, drive, number, status, cause):
    with ThreadPoolExecutor(1) as background:
        reply = background.submit(post, service, drive["drive.mp4"])
        child_of(service).send_signal(number)
    assert reply.result().status_code == status
    assert cause in reply.result().json()["detail"]
    assert holds_nothing(service)
    assert service.is_ready()


def test_a_survey_that_hangs_is_ended(tmp_path_factory, drive):
    with (
        surveying(tmp_path_factory, survey_stall_timeout=3) as server,
        ThreadPoolExecutor(1) as background,
    ):
        reply = background.submit(post, server, drive["drive.mp4"])
        child_of(server).suspend()
        assert reply.result().status_code == 422
        assert "hang the decoder" in reply.result().json()["detail"]
        assert holds_nothing(server)


def test_nothing_outlives_a_killed_worker(tmp_path_factory, drive):
    files = form(drive["drive.mp4"])
    with (
        surveying(tmp_path_factory) as server,
        server.client.stream("POST", "/survey?format=events", files=files),
    ):
        child = child_of(server)
        (folder,) = server.scratch.iterdir()
        assert [each.is_symlink() for each in folder.iterdir()] == [True]  # No data has a name.
        server.process.kill()
        eventually(lambda: not any(server.scratch.iterdir()))
        with suppress(psutil.NoSuchProcess):
            eventually(lambda: child.status() == psutil.STATUS_ZOMBIE)
