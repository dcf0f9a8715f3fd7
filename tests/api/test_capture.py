"""Capture and feedback, through real servers."""

import json
import zipfile
from xml.etree.ElementTree import parse

import numpy as np
import pytest
from PIL import Image

from signsight import Box
from signsight.capture.example import Example, Label, read_example, stored_examples
from signsight.capture.folder import CaptureFolder
from tests.support import LYON, STOP, crop, encoded, eventually, geotagged, photo, run, serving

# gtsrb finds these, but lacks their classes. No two are so alike as to count as near duplicates.
OTHER_SPEEDS = ("5", "25", "40", "75", "90", "110")


def drafts(folder):
    return stored_examples(folder, "draft")


def disk_use(folder):
    return sum(each.stat().st_blocks * 512 for each in (folder, *folder.iterdir()))


def captured(server, outcome):
    lines = server.client.get("/metrics").text.splitlines()
    wanted = f'signsight_captures_total{{outcome="{outcome}"}}'
    return sum(float(line.split()[-1]) for line in lines if line.startswith(wanted))


def send_feedback(server, picture, headers=None, **options):
    files = {"file": ("secret-name.jpg", picture)}
    return server.client.post("/feedback", files=files, data=options, headers=headers)


def noise(model, number, group, kind="draft"):
    """An example that resembles no other."""
    rng = np.random.default_rng(number)
    label = Label.of(model.vocabulary(None), None, Box(0, 0, 32, 32))
    pixels = rng.integers(0, 256, (32, 32, 3), np.uint8)
    return Example(f"{kind}-{rng.bytes(18).hex()}-{group}", pixels, label)


@pytest.fixture(scope="module")
def capturing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("production") / "capture"
    with serving(capture_dir=folder, max_upload_bytes=500_000) as server:
        server.folder = folder
        for speed in OTHER_SPEEDS:
            files = {"file": ("secret-name.jpg", geotagged(photo(speed), LYON))}
            assert server.client.post("/predict", files=files).json()["sign_found"]
        eventually(lambda: len(drafts(folder)) == len(OTHER_SPEEDS))
        yield server


def test_by_default_nothing_is_kept_and_feedback_is_refused(server):
    assert server.client.get("/model").json()["capture"] is False
    reply = send_feedback(server, encoded(crop()), class_id=STOP)
    assert reply.status_code == 403
    assert "SIGNSIGHT_CAPTURE_DIR" in reply.json()["detail"]
    assert "/feedback" not in server.client.get("/openapi.json").json()["paths"]


def test_a_capturing_server_says_so(capturing):
    assert capturing.client.get("/model").json()["capture"] is True
    assert (
        "507"
        in capturing.client.get("/openapi.json").json()["paths"]["/feedback"]["post"]["responses"]
    )


def test_only_the_signs_crop_is_kept_with_no_trace_of_the_client(capturing):
    for file in drafts(capturing.folder):
        label, jpeg = read_example(file)
        with Image.open(file.with_suffix(".jpg")) as picture:
            assert max(picture.size) <= 256
            assert not picture.getexif()
            assert label.box.iou(Box(0, 0, *picture.size).grown(1 / 1.5)) > 0.9
        for secret in (b"secret-name", b"127.0.0.1", b"45.7"):
            assert secret not in file.name.encode() + file.read_bytes() + jpeg


def test_sure_signs_empty_pictures_and_near_duplicates_are_not_kept(capturing):
    before, again = captured(capturing, "duplicate"), photo("40")
    copies = encoded(again, "JPEG", quality=60), encoded(again.resize((640, 480)))
    for picture in (encoded(photo()), encoded(Image.new("RGB", (90, 90), "gray")), *copies):
        assert capturing.client.post("/detect", content=picture).status_code == 200
    eventually(lambda: captured(capturing, "duplicate") == before + 2)
    assert len(drafts(capturing.folder)) == len(OTHER_SPEEDS)


def test_feedback_is_stored_upright_without_metadata_and_can_be_corrected(capturing):
    picture = encoded(photo(), "JPEG", orientation=6)
    for class_id in ("none", STOP):
        reply = send_feedback(capturing, picture, class_id=class_id, box="480,110,200,200")
    file = capturing.folder / f"{reply.json()['id']}.json"
    label, _ = read_example(file)
    assert (label.name, label.box, label.probability) == ("Stop", (480, 110, 200, 200), None)
    with Image.open(file.with_suffix(".jpg")) as stored:
        assert (stored.size, dict(stored.getexif())) == ((800, 600), {})


def test_feedback_without_a_box_is_for_the_sign_that_was_answered(capturing):
    reply = send_feedback(capturing, encoded(photo("90"), "JPEG"), class_id="none")
    label, _ = read_example(capturing.folder / f"{reply.json()['id']}.json")
    assert label.name is None
    assert label.box.iou(Box(480, 110, 200, 200)) > 0.8


@pytest.mark.parametrize(
    ("picture", "options", "status", "cause"),
    [
        (encoded(crop()), {}, 422, "class_id"),
        (encoded(crop()), {"class_id": "stop"}, 422, "class_id"),
        (encoded(crop()), {"class_id": 43}, 422, "no class 43"),
        (encoded(crop()), {"class_id": 1, "model": "other"}, 404, "no model"),
        (encoded(crop()), {"class_id": 1, "box": "500,500,9,9"}, 422, "outside"),
        (encoded(crop()), {"class_id": 1, "note": "hello"}, 422, "no parameter"),
        (encoded(crop())[:200], {"class_id": 1, "box": "0,0,9,9"}, 422, "damaged"),
        (b"hello", {"class_id": 1}, 415, "not a picture"),
        (bytes(500_001), {"class_id": 1}, 413, "SIGNSIGHT_MAX_UPLOAD_BYTES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_feedback_is_refused_and_not_stored(capturing, picture, options, status, cause):
    before = stored_examples(capturing.folder, "feedback")
    reply = send_feedback(capturing, picture, **options)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)
    assert stored_examples(capturing.folder, "feedback") == before


def test_a_broken_disk_fails_no_answer_and_feedback_needs_the_key(tmp_path):
    (tmp_path / "file").touch()
    with serving(capture_dir=tmp_path / "file/capture", api_key="key") as server:
        assert send_feedback(server, encoded(crop()), class_id=STOP).status_code == 401
        server.client.headers["X-API-Key"] = "key"
        assert server.client.post("/predict", content=encoded(photo("40"))).status_code == 200
        eventually(lambda: captured(server, "failed"))
        assert send_feedback(server, encoded(crop()), class_id=STOP).status_code == 507


def test_the_quota_holds_across_workers_and_restarts(tmp_path):
    quota, pictures = 70_000, [encoded(photo(speed), "JPEG") for speed in OTHER_SPEEDS]
    for _ in range(2):
        with serving(capture_dir=tmp_path, capture_max_bytes=quota, workers=2) as server:
            for picture in pictures * 2:
                server.client.post("/predict", content=picture, headers={"Connection": "close"})
            eventually(lambda server=server: captured(server, "full"))
        assert 0 < len(drafts(tmp_path)) < len(pictures)
        assert disk_use(tmp_path) <= quota


def test_in_a_full_folder_rare_classes_take_the_place_of_a_common_one(model, tmp_path):
    folder, groups = CaptureFolder(tmp_path, 110_000), ["1"] * 30 + ["2", "3"] * 10 + ["1"] * 5
    for number, group in enumerate(groups):
        with folder.locked() as contents:
            contents.add_draft(noise(model, number, group))
    assert sorted(file.stem[-1] for file in drafts(tmp_path)) == sorted("123" * 4)
    assert disk_use(tmp_path) <= 110_000


def test_feedback_takes_the_place_of_drafts_but_never_of_other_feedback(model, tmp_path):
    with CaptureFolder(tmp_path, 45_000).locked() as contents:
        for number in range(4):
            assert contents.add_draft(noise(model, number, "1")) == "kept"
        examples = [noise(model, number, "0", "feedback") for number in range(10, 15)]
        for each in examples[:4]:
            contents.add_feedback(each.name, each.files())
        with pytest.raises(OSError, match="quota"):
            contents.add_feedback(examples[4].name, examples[4].files())
        assert contents.add_draft(noise(model, 20, "2")) == "full"
    assert (len(stored_examples(tmp_path, "feedback")), drafts(tmp_path)) == (4, [])


def test_a_look_alike_of_another_class_is_kept_whatever_else_lies_in_the_folder(model, tmp_path):
    (tmp_path / "link").symlink_to("gone")
    with CaptureFolder(tmp_path, 10**6).locked() as contents:
        outcomes = [contents.add_draft(noise(model, 0, group)) for group in "112"]
    assert outcomes == ["kept", "duplicate", "kept"]
    assert not any(file.stat().st_mode & 0o007 for file in tmp_path.glob("draft-*"))


def test_the_drafts_become_a_job_for_both_labelling_tools(capturing, tmp_path):
    assert run("signsight", "drafts", capturing.folder, "--out", tmp_path).returncode == 0
    offered = {each.get("value") for each in parse(tmp_path / "label-studio.xml").iter("Label")}
    assert {"none of these", "Speed limit (40 km/h)"} < offered
    tasks = json.loads((tmp_path / "label-studio.json").read_bytes())
    assert len(tasks) == len(OTHER_SPEEDS)
    for task in tasks:
        (region,) = task["predictions"][0]["result"]
        assert "annotations" not in task
        assert (tmp_path / task["data"]["image"].partition("?d=")[2]).is_file()
        assert region["value"]["rectanglelabels"][0] in offered
        assert region["value"]["width"] == pytest.approx(100 / 1.5, abs=2)
    with zipfile.ZipFile(tmp_path / "cvat.zip") as archive:
        coco = json.loads(archive.read("annotations/instances_default.json"))
        assert {f"images/default/{each['file_name']}" for each in coco["images"]} < {
            *archive.namelist()
        }
    names = {each["id"]: each["name"] for each in coco["categories"]}
    assert {names[each["category_id"]][:6] for each in coco["annotations"]} == {"draft:"}
    again = run("signsight", "drafts", capturing.folder, "--out", tmp_path)
    assert (again.returncode, "not empty" in again.stderr) == (1, True)
