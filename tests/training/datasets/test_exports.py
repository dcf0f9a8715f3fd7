"""Tests of the YOLO, COCO and VOC readers.

The layouts follow the exporters of CVAT, Label Studio, Roboflow and Ultralytics.
"""

import json
import unicodedata

import pytest

from signsight import Box
from signsight_train.datasets.layouts import read_boxes, read_datasets
from signsight_train.datasets.scenes import Scene
from signsight_train.errors import TrainingError
from signsight_train.skips import noting_skips
from tests.support import photo, run

SIZE, BOX = (200, 100), Box(20, 10, 40, 50)
ROW = "0.2 0.35 0.2 0.5"
CORNERS = "<bndbox><xmin>21</xmin><ymin>11</ymin><xmax>60</xmax><ymax>60</ymax></bndbox>"


def coco(file_name, size=SIZE, **shape):
    image = {"id": 7, "file_name": file_name, "width": size[0], "height": size[1]}
    categories = [
        {"id": 0, "name": "signs", "supercategory": "none"},
        {"id": 4, "name": "no", "supercategory": "signs"},
        {"id": 9, "name": "止まれ", "supercategory": "signs"},
    ]
    annotation = {"id": 1, "image_id": 7, "category_id": 9} | (shape or {"bbox": BOX})
    return json.dumps({"images": [image], "categories": categories, "annotations": [annotation]})


def voc(shape=CORNERS, name="止まれ"):
    size = "<size><width>200</width><height>100</height></size>"
    thing = f"<object><name>{name}</name>{shape}</object>"
    return f"<annotation><filename>stale.jpg</filename>{size}{thing}</annotation>"


@pytest.fixture
def export(tmp_path, write):
    """Return a function that writes an export from each file's text. None makes a picture."""

    def export(files):
        for name, text in files.items():
            write(tmp_path / name, SIZE)
            if text is not None:
                (tmp_path / name).write_bytes(text.encode())
        return tmp_path

    return export


def signs_in(scenes, part):
    return [
        [(box, scenes.classes[label].name) for box, label in scene.signs]
        for scene in getattr(scenes, part)
    ]


LAYOUTS = {
    "Roboflow YOLO": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnames: [no, 止まれ]",
        "train/images/a.b.jpg": None,
        "train/labels/a.b.txt": f"1 {ROW}",
        "valid/images/a.b.jpg": None,
        "valid/labels/a.b.txt": "",
    },
    "Ultralytics with polygons": {
        "set/signs.yml": "train: /colab/images/mine\nval: images/kept\nnames:\n 1: 止まれ\n 0: no",
        "set/images/mine/a.JPG": None,
        "set/labels/mine/a.txt": "1 0.1 0.1 0.3 0.2 0.2 0.6\r\n\r\n",
        "set/images/kept/b.jpg": None,
        "set/labels/kept/b.txt": "\n",
    },
    "CVAT YOLO 1.1": {
        "obj.names": "\ufeffno\r\n止まれ\r\n",
        "train.txt": "data/obj_train_data/a.jpg",
        "obj_train_data/a.jpg": None,
        "obj_train_data/a.txt": f"1 {ROW} 17\n1 {ROW} 17",
        "obj_valid_data/a.jpg": None,
        "obj_valid_data/a.txt": "",
    },
    "Label Studio YOLO with a list": {
        "classes.txt": "no\n止まれ\n",
        "notes.json": '{"categories": [{"id": 0, "name": "no"}, {"id": 1, "name": "止まれ"}]}',
        "val.txt": "C:\\set\\images\\no label file.jpg",
        "images/a.jpg": None,
        "images/no label file.jpg": None,
        "labels/a.txt": f"1 {ROW}",
    },
    "Label Studio YOLO with ids of the user's choice": {
        "classes.txt": "止まれ\nno\n",
        "notes.json": '{"categories": [{"id": "7", "name": "止まれ"}, {"id": "0", "name": "no"}]}',
        "val.txt": "b.jpg",
        "images/a.jpg": None,
        "images/b.jpg": None,
        "labels/a.txt": f"7 {ROW}",
    },
    "Roboflow COCO": {
        "train/_annotations.coco.json": coco("a.jpg"),
        "train/a.jpg": None,
        "valid/_annotations.coco.json": coco("a.jpg", bbox=[500, 0, 9, 9]),
        "valid/a.jpg": None,
    },
    "CVAT COCO with polygons": {
        "annotations/instances_Train.json": coco("a.jpg", segmentation=[[20, 10, 60, 20, 40, 60]]),
        "annotations/instances_Validation.json": coco("a.jpg", bbox=[]),
        "images/Train/a.jpg": None,
        "images/Validation/a.jpg": None,
    },
    "CVAT VOC": {
        "Annotations/a.xml": voc(),
        "JPEGImages/a.jpg": None,
        "JPEGImages/b.jpg": None,
        "SegmentationClass/a.png": None,
        "ImageSets/Main/train.txt": "a",
        "ImageSets/Main/val.txt": "a\nb",
    },
    "Roboflow VOC with polygons": {
        "train/a.xml": voc(
            "<polygon><x1>21</x1><y1>11</y1><x2>61</x2><y2>20</y2><x3>30</x3><y3>61</y3></polygon>"
        ),
        "train/a.jpg": None,
        "valid/b.xml": "<annotation/>",
        "valid/b.jpg": None,
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_tools_export_gives_the_same_box_and_parts(export, layout):
    scenes = read_boxes(export(LAYOUTS[layout]))
    assert signs_in(scenes, "train") == [[(BOX, "止まれ")]]
    assert signs_in(scenes, "validation") == [[]]


def test_names_stay_text_and_only_those_with_a_box_are_trained(export):
    names = "names: [no, unused, 030, unknown sign]"
    root = export({"data.yaml": names, "a.jpg": None, "a.txt": f"2 {ROW}\n0 {ROW}\n3 {ROW}"})
    dataset = read_datasets([root])
    assert [each.name for each in dataset.classes] == ["no", "030"]
    assert dataset.scenes.train == [Scene(root / "a.jpg", [(BOX, 1), (BOX, 0)], [(BOX, "sign")])]


def test_what_predict_writes_for_labelling_is_read_back(tmp_path):
    photo().save(tmp_path / "a.jpg")
    written = run("signsight", "predict", tmp_path, "--detect", "--format", "coco")
    (tmp_path / "boxes.json").write_text(written.stdout)
    [[(box, name)]] = signs_in(read_boxes(tmp_path), "train")
    assert (box.iou(Box(480, 110, 200, 200)) > 0.8, name) == (True, "Stop")


def test_names_match_across_unicode_forms_and_label_studios_paths(export):
    on_a_mac = unicodedata.normalize("NFD", "images/straße ü.jpg")
    root = export({on_a_mac: None, "result.json": coco("\\data\\upload\\straße%20ü.jpg")})
    assert signs_in(read_boxes(root), "train") == [[(BOX, "止まれ")]]


@pytest.mark.parametrize(
    ("orientation", "size", "box"),
    [
        (6, SIZE, BOX),  # The labelling tool applied the EXIF rotation.
        (6, (400, 200), [40, 20, 80, 100]),  # The photo was shrunk after it was labelled.
        (5, (100, 200), [10, 20, 50, 40]),  # The labelling tool ignored the EXIF rotation.
        (6, (100, 200), [10, 140, 50, 40]),
        (7, (100, 200), [40, 140, 50, 40]),
        (8, (100, 200), [40, 20, 50, 40]),
    ],
)
def test_boxes_land_on_the_upright_photo(export, write, orientation, size, box):
    root = export({"result.json": coco("a.jpg", size, bbox=box)})
    write(root / "a.jpg", SIZE, "JPEG", orientation=orientation)
    assert signs_in(read_boxes(root), "train") == [[(BOX, "止まれ")]]


@pytest.mark.parametrize(
    ("degrees", "box"), [(0, BOX), (270, (15, 15, 50, 40)), (30, (10.2, 3.3, 59.6, 63.3))]
)
@pytest.mark.parametrize("suffix", ["json", "xml"])
def test_a_rotated_box_counts_as_the_box_around_it(export, degrees, box, suffix):
    angle = f"<attribute><name>rotation</name><value>{degrees}</value></attribute>"
    labels = {
        "json": coco("a.jpg", bbox=BOX, attributes={"rotation": degrees}),
        "xml": voc(f"{CORNERS}<attributes>{angle}</attributes>"),
    }
    root = export({"a.jpg": None, f"a.{suffix}": labels[suffix]})
    assert signs_in(read_boxes(root), "train") == [[(box, "止まれ")]]


def test_exports_that_were_misread_are_read_or_refused_by_name(test_data):
    exports = test_data / "failing-exports"
    rotated = read_boxes(exports / "cvat-rotation")
    assert signs_in(rotated, "train") == [[(Box(175, 25, 50, 200), "plate")]]
    assert [each.name for each in read_boxes(exports / "label-studio-order").classes] == [
        "stop",
        "yield",
    ]
    with pytest.raises(TrainingError, match=r"data\.yaml is nested too deeply"):
        read_boxes(exports / "deep-yaml")


def test_what_cannot_be_used_is_listed(export):
    files = {"classes.txt": "a", "plots/curve.png": None, "images/bad.jpg": "no picture"}
    files |= {f"labels/{name}.txt": f"0 {ROW}" for name in ("good", "bad", "gone")}
    with noting_skips() as skipped:
        scenes = read_boxes(export(files | {"images/good.jpg": None}))
    assert [scene.file.name for scene in scenes.train] == ["good.jpg"]
    assert [each.file.split("/")[-1] for each in skipped] == ["gone.txt", "bad.jpg", "plots"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": f"0 {ROW}"}, "no class names"),
        ({"a.txt": f"0 {ROW}\n5 {ROW}", "classes.txt": "a"}, r"a\.txt, line 2: the class 5"),
        ({"a.txt": "0 40 35 40 50", "classes.txt": "a"}, "line 1: .*from 0 to 1"),
        ({"a.txt": f"0 {ROW}", "data.yaml": "names: [a"}, "is not YAML"),
        ({"a.txt": f"0 {ROW}", "data.yaml": "names: [[a, b]]"}, "`names` is nested"),
        ({"a.txt": f"0 {ROW}", "data.yaml": "names: [a]\nval: [[b]]"}, "`val` is nested"),
        ({"a.txt": f"0 {ROW}", "classes.txt": "a", "notes.json": "[" * 999}, "json is damaged"),
        (
            {"a.txt": f"0 {ROW}", "classes.txt": "a", "notes.json": '{"categories": []}'},
            "name different classes",
        ),
        ({"a.json": coco("a.jpg")[:150]}, "damaged or not COCO"),
        ({"a.json": coco("gone.jpg")}, "none of their pictures"),
        ({"a.xml": voc()[:90]}, "damaged or not Pascal VOC"),
        ({"a.xml": voc("<bndbox/>")}, "has no bndbox/xmin"),
        ({"gt.txt": "a.jpg;20;10;9;9;14"}, "line 1: .*ends before it starts"),
        ({"a.json": '{"shapes": []}'}, "LabelMe's format"),
        ({"annotations.xml": "<annotations></annotations>"}, "CVAT's video format"),
        ({"_annotations.csv": "filename,class,xmin"}, "CSV format"),
        ({"train/a.jpg": None, "valid/a.jpg": None}, "train, valid are no classes"),
        ({"images/a.jpg": None, "masks/a.png": None}, "images, masks are no classes"),
    ],
)
def test_an_export_that_we_do_not_understand_is_refused_by_name(export, files, cause):
    with pytest.raises(TrainingError, match=cause):
        read_datasets([export(files | {"a.jpg": None})])


def test_only_gtsdbs_own_names_make_test_scenes_and_get_its_other_signs(export, write):
    names = ("00001", "00600", "20240101", "700")
    root = export({"gt.txt": "00600.ppm;20;10;59;59;14"} | {f"{n}.jpg": None for n in names})
    scenes = read_boxes(root)
    assert signs_in(scenes, "test") == [[(BOX, "Stop")]]
    assert [scene.others for scene in scenes.validation + scenes.train] == [[], [], []]
    write(root / "00001.jpg", (1360, 800))
    assert read_boxes(root).validation[0].others
    write(root / "00603.jpg", (1360, 800))
    assert read_boxes(root).test[1].plates[0].reading.hours == "06:00-19:00"


def test_a_named_yaml_file_wins_over_the_others_beside_it(export):
    files = {"data.yaml": "names: [old]", "new.yaml": "names: [new]", "train.yaml": "epochs: 3"}
    root = export(files | {"a.jpg": None, "a.txt": f"0 {ROW}"})
    assert signs_in(read_boxes(root), "train") == [[(BOX, "old")]]
    assert signs_in(read_boxes(root / "new.yaml"), "train") == [[(BOX, "new")]]
    with pytest.raises(TrainingError, match=r"train\.yaml has no `names`"):
        read_boxes(root / "train.yaml")
    (root / "a.txt").unlink()
    with pytest.raises(TrainingError, match="no YOLO labels"):
        read_boxes(root / "new.yaml")


def test_a_second_file_with_other_boxes_for_a_photo_is_listed(export):
    files = {"a.json": coco("a.jpg"), "b.json": coco("a.jpg"), "a.jpg": None}
    with noting_skips() as skipped:
        scenes = read_boxes(export(files | {"c.json": coco("a.jpg", bbox=[90, 10, 40, 50])}))
    assert signs_in(scenes, "train") == [[(BOX, "止まれ")]]
    assert [each.file for each in skipped] == [str(scenes.train[0].file)]


def test_an_export_that_is_all_validation_is_split_like_one_without_parts(export):
    files = {"classes.txt": "a\nb", "valid/a.jpg": None, "valid/a.txt": f"0 {ROW}\n1 {ROW}"}
    scenes = read_datasets([export(files)]).scenes
    assert (len(scenes.train), scenes.validation) == (1, [])


def test_gtsdbs_table_is_no_hidden_file_and_a_second_one_is_listed(export):
    row = "00001.ppm;20;10;59;59;14"
    files = {"._gt.txt": "\0\5", "a/gt.txt": row, "a/00001.jpg": None, "b/gt.txt": row}
    with noting_skips() as skipped:
        scenes = read_boxes(root := export(files))
    assert signs_in(scenes, "validation") == [[(BOX, "Stop")]]
    assert [each.file for each in skipped] == [str(root / "b/gt.txt")]
