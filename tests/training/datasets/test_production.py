"""Training reads what people have confirmed in production, and never a model's own draft."""

import json
import shutil
import zipfile

import numpy as np
import pytest

import signsight
from signsight import Box
from signsight.capture.example import Example, Label
from signsight.capture.folder import CaptureFolder
from signsight.capture.labelling import write_job
from signsight.surveying.inventory.naming import with_crop_names
from signsight.surveying.inventory.sign import Face, Inventory, Sign, View
from signsight.surveying.output.files import Contents
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.layouts import read_boxes, read_datasets
from signsight_train.errors import TrainingError
from signsight_train.skips import noting_skips
from tests.support import NO_ENTRY, STOP, YIELD, crop, encoded, photo

KINDS = ("stop", "yield", "no-entry", "priority")
SIGN = Box(8, 8, 80, 80)


def store(folder, model, kind, number, image, class_id, box=SIGN):
    sign = None if class_id is None else model.classes[class_id]
    name = f"{kind}-{np.random.default_rng(number).bytes(18).hex()}-0"
    example = Example(name, np.asarray(image), Label.of(model.vocabulary(None), sign, box, 0.6))
    with CaptureFolder(folder, 10**7).locked() as contents:
        contents.add_feedback(name, example.files())


def learned(model, *paths):
    """Each training crop's label, beside the class that the model sees in it."""
    dataset = read_datasets(list(paths), model.classes)
    assert not dataset.scenes.train
    return sorted((each.label, model.predict(each.pixels).best) for each in dataset.train)


@pytest.fixture
def capture(model, tmp_path):
    """Four drafts, which all suggest the wrong class."""
    for number, kind in enumerate(KINDS):
        store(tmp_path / "capture", model, "draft", number, crop(kind), 0)
    return tmp_path / "capture"


@pytest.fixture
def job(model, capture, tmp_path):
    write_job(capture, tmp_path / "job", [each.name for each in model.classes], print)
    return tmp_path / "job"


def corrections(model, job):
    """What a person says of each picture: two classes, one non-sign, and one left untouched."""
    seen = {model.predict(file).best: file.name for file in (job / "images").iterdir()}
    return {seen[STOP]: "Stop", seen[YIELD]: "Yield", seen[NO_ENTRY]: "none of these"}


CORRECTED = [(UNKNOWN, NO_ENTRY), (YIELD, YIELD), (STOP, STOP)]


def test_drafts_that_nobody_confirmed_are_refused_in_every_form(model, capture, job, tmp_path):
    shutil.unpack_archive(job / "cvat.zip", tmp_path / "cvat")
    for path, cause in (
        (capture, "signsight drafts"),
        (job, "no annotation that a person submitted"),
        (tmp_path / "cvat", "only drafts"),
    ):
        with pytest.raises(TrainingError, match=cause):
            read_datasets([path], model.classes)


def test_feedback_is_read_and_the_drafts_beside_it_are_reported(model, capture):
    store(capture, model, "feedback", 8, photo(), STOP, Box(480, 110, 200, 200))
    store(capture, model, "feedback", 9, crop("no-entry"), None, Box(0, 0, 96, 96))
    with noting_skips() as skipped:
        assert learned(model, capture) == [(UNKNOWN, NO_ENTRY), (STOP, STOP)]
    assert "nobody has confirmed" in skipped[0].reason


def test_none_of_a_small_models_classes_is_no_negative_for_a_larger_one(model, capture):
    store(capture, model, "feedback", 8, crop("40"), None)
    store(capture, model, "feedback", 9, crop(), STOP)
    dataset = read_datasets([capture], signsight.load("world").classes)
    assert [each.label for each in dataset.train] == [STOP]


def test_label_studios_json_export_gives_only_what_was_submitted(model, job):
    tasks, said = json.loads((job / "label-studio.json").read_bytes()), corrections(model, job)
    for task in tasks:
        (draft,) = task["predictions"][0]["result"]
        label = said.get(task["data"]["image"].rpartition("/")[2])
        region = draft | {"value": draft["value"] | {"rectanglelabels": [label or "Stop"]}}
        task["annotations"] = [{"result": [region], "was_cancelled": label is None}]
    (job / "project-1-at-2027-01-02.json").write_text(json.dumps(tasks))
    assert learned(model, job) == CORRECTED


@pytest.mark.parametrize("keeps_drafts", [True, False], ids=["CVAT", "Label Studio"])
def test_a_coco_export_gives_only_what_was_corrected(model, job, tmp_path, keeps_drafts):
    shutil.unpack_archive(job / "cvat.zip", export := tmp_path / "export")
    coco = json.loads((export / "annotations/instances_default.json").read_bytes())
    ids, said = {each["name"]: each["id"] for each in coco["categories"]}, corrections(model, job)
    for image, box in zip(coco["images"], coco["annotations"].copy(), strict=True):
        if label := said.get(image["file_name"]):
            box["category_id"] = ids[label]
        elif not keeps_drafts:
            coco["annotations"].remove(box)
    (export / "annotations/instances_default.json").write_text(json.dumps(coco))
    assert learned(model, export) == CORRECTED


def test_cvats_own_export_gives_only_what_was_corrected(model, job, tmp_path):
    with zipfile.ZipFile(job / "cvat.zip") as archive:
        archive.extractall(export := tmp_path / "export", archive.namelist()[1:])
    said = corrections(model, job)
    images = (
        f'<image name="{file.name}" width="96" height="96">'
        f'<box label="{said.get(file.name, "draft: Stop")}" xtl="8" ytl="8" xbr="88" ybr="88"/>'
        "</image>"
        for file in (job / "images").iterdir()
    )
    (export / "annotations.xml").write_text(f"<annotations>{''.join(images)}</annotations>")
    assert learned(model, export) == CORRECTED


def test_a_none_is_no_negative_once_another_data_set_adds_a_class(model, capture, write, tmp_path):
    store(capture, model, "feedback", 8, crop("40"), None)
    store(capture, model, "feedback", 9, crop(), STOP)
    for name in ("Forty", "Yield"):
        write(tmp_path / "more" / name / "0.png")
    dataset = read_datasets([capture, tmp_path / "more"], model.classes)
    assert sorted(each.label for each in dataset.train) == [YIELD, STOP, len(model.classes)]


def cvat_export(folder, images):
    """Each image is a file name, the name of its part, and its shape."""
    for name, _, _ in images:
        crop().save(folder / name)
    tags = (
        f'<image name="{n}" subset="{s}" width="96" height="96">{x}</image>' for n, s, x in images
    )
    (folder / "annotations.xml").write_text(f"<annotations>{''.join(tags)}</annotations>")


def test_only_captured_signs_become_crops_and_a_test_part_is_not_trained_on(model, tmp_path):
    box = '<box label="Stop" xtl="8" ytl="8" xbr="88" ybr="88"/>'
    names = [f"draft-{digit * 36}-0.jpg" for digit in "ab"] + ["street.jpg"]
    cvat_export(tmp_path, [*zip(names, ("Train", "Test", "Train"), [box] * 3, strict=True)])
    dataset = read_datasets([tmp_path], model.classes)
    assert [each.label for each in dataset.train] == [STOP]
    scenes = dataset.scenes.test + dataset.scenes.train
    assert [each.file.name for each in scenes] == names[1:]


def test_a_photo_whose_sign_is_outlined_by_an_ellipse_is_not_taken_for_background(tmp_path):
    box = '<box label="Stop" xtl="8" ytl="8" xbr="88" ybr="88"/>'
    cvat_export(tmp_path, [("a.jpg", "", box), ("b.jpg", "", '<ellipse label="Stop"/>')])
    assert [each.file.name for each in read_boxes(tmp_path).train] == ["a.jpg"]


def test_the_newest_label_studio_export_counts_and_other_data_names_no_picture(tmp_path):
    for number, label in ((1, "Stop"), (2, "Yield")):
        crop().save(tmp_path / f"{number}.jpg")
        value = {"x": 10, "y": 10, "width": 80, "height": 80, "rectanglelabels": [label]}
        region = {"value": value, "original_width": 96, "original_height": 96}
        task = {
            "data": {"camera": "1", "image": "/data/local-files/?d=2.jpg"},
            "annotations": [{"result": [region], "updated_at": f"2027-01-0{number}"}],
        }
        (tmp_path / f"project-{number}.json").write_text(json.dumps([task]))
    scenes = read_boxes(tmp_path)
    assert [each.file.name for each in scenes.train] == ["2.jpg"]
    assert [each.name for each in scenes.classes] == ["Yield"]


def test_label_studios_rectangles_turn_about_their_corner_and_uploads_lose_their_prefix(tmp_path):
    photo(size=(200, 100)).save(tmp_path / "my street.jpg")
    value = {"x": 30, "y": 10, "width": 25, "height": 40, "rotation": 90, "rectanglelabels": ["a"]}
    region = {"value": value, "original_width": 200, "original_height": 100}
    task = {"data": {"image": "/data/upload/3/0a1b2c3d-my%20street.jpg"}}
    (tmp_path / "a.json").write_text(json.dumps([task | {"annotations": [{"result": [region]}]}]))
    assert read_boxes(tmp_path).train[0].signs == [(Box(20, 10, 40, 50), 0)]


def test_a_survey_gives_only_the_signs_that_a_reviewer_confirmed_or_corrected(model, tmp_path):
    def sign(number, image, meaning, review, **more):
        views = (View(source="a.mp4", jpeg=encoded(image, "JPEG")),)
        return Sign(
            id=number,
            meaning=meaning,
            name=meaning,
            views=1,
            best_views=views,
            review=review,
            **more,
        )

    with_plate = photo("yield", (96, 190), (8, 8), 80)
    signs = [
        sign(1, crop(), "stop", "confirmed"),
        sign(2, with_plate, "yield", "corrected", plates=(Face(),)),
        sign(3, crop("no-entry"), "no_entry", None),
        sign(4, crop("no-entry"), "no_entry", "rejected"),
    ]
    inventory = Inventory([with_crop_names(each, set()) for each in signs], 4)
    for name, content in Contents(inventory, [], model).files().items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert learned(model, tmp_path) == [(YIELD, YIELD), (STOP, STOP)]
