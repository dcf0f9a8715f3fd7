import json
import os

import pytest
from PIL import Image

from signsight.primitives.box import Box
from signsight_train.datasets.formats.exports.reading import read_export
from tests.cli.support import (
    STREET,
    assert_stops_with_one_line,
    lines,
    model_with,
    pole,
    predict,
    rows,
)
from tests.support import (
    LIMITS,
    ROOT,
    TURN_RIGHT,
    border_model,
    crop,
    crowded_sheet,
    encoded,
    photo,
)

UNKNOWN_TO_GTSRB = ROOT / "examples" / "speed-40.jpg"
FIRST_COLUMNS = (
    "filename,recognized,class_id,name,probability,x,y,width,height,"
    "class_id_2,name_2,probability_2,class_id_3,name_3,probability_3,"
    "class_id_4,name_4,probability_4,class_id_5,name_5,probability_5,error,"
)


@pytest.fixture
def knows_a_plate(tmp_path):
    plate = {"category": "plate", "name": "To the right", "stvo_code": "1000-20"}
    return model_with(tmp_path / "model", {TURN_RIGHT: plate})


def test_the_command_line_and_the_server_agree(client):
    (line,) = lines(predict(STREET, "--detect", "--format", "jsonl"))
    body = client.post("/detect", content=STREET.read_bytes()).json()
    assert line == {"filename": str(STREET)} | body


def test_the_table_from_the_server_has_the_rows_of_the_command_lines_csv(client):
    town = ROOT / "examples" / "town.jpg"
    sheet = rows(predict(town, "--detect", "--model", "stvo", "--format", "csv"))
    table = client.post("/detect?model=stvo&table=true", content=town.read_bytes()).json()["table"]
    assert table["columns"] == list(sheet[0])
    assert any("plates" in row for row in table["rows"])
    assert [{key: str(cell) for key, cell in row.items()} for row in table["rows"]] == [
        {key: cell for key, cell in row.items() if cell and key != "filename"} for row in sheet
    ]


def test_pictures_that_share_a_batch_get_the_answers_that_they_get_alone(tmp_path, model):
    files = [tmp_path / f"{side:03}.jpg" for side in range(30, 330, 25)]
    for file in files:
        crop(side=int(file.stem)).save(file)
    assert lines(predict(tmp_path, "--format", "jsonl", workers=1)) == [
        {"filename": str(file)} | model.predict(file).to_dict() for file in files
    ]


def test_a_shipped_model_is_chosen_by_its_name(stvo):
    (line,) = lines(predict(STREET, "--model", "stvo", "--format", "jsonl"))
    assert line == {"filename": str(STREET)} | stvo.predict(STREET).to_dict()


def test_csv_keeps_its_first_columns_and_adds_the_facts_of_the_sign():
    outcome = predict(STREET, "--format", "csv")
    assert outcome.stdout.startswith(FIRST_COLUMNS)
    (row,) = rows(outcome)
    assert (row["class_id"], row["stvo_code"], row["speed_kmh"]) == ("2", "274-50", "50")
    assert "Höchstgeschwindigkeit" in row["name_de"]


@pytest.mark.parametrize("arguments", [[UNKNOWN_TO_GTSRB], [STREET, "--min-confidence", 1]])
def test_an_unrecognized_sign_gets_no_name(arguments):
    (row,) = rows(predict(*arguments, "--format", "csv"))
    filled = {column for column, cell in row.items() if cell} - set(Box._fields)
    assert filled == {"filename", "recognized", "sign_found", "probability"}
    assert (row["recognized"], row["sign_found"]) == ("false", "true")
    assert predict(*arguments).stdout.endswith(": not recognized\n")


def test_a_blank_picture_has_no_sign(tmp_path):
    Image.new("RGB", (640, 480), "gray").save(file := tmp_path / "blank.png")
    assert predict(file).stdout == f"{file}\n  no sign found\n"
    (row,) = rows(predict(file, "--detect", "--format", "csv"))
    assert (row["sign_found"], row["name"]) == ("false", "")


def test_a_plate_comes_with_its_sign(tmp_path, knows_a_plate):
    pole().save(file := tmp_path / "pole.png")
    arguments = file, "--detect", "--model-dir", knows_a_plate
    sheet = rows(predict(*arguments, "--format", "csv"))
    assert {row["name"]: (row["plates"], row["plate_codes"]) for row in sheet} == {
        "Yield": ("", ""),
        "Stop": ("To the right", "1000-20"),
    }
    _, plate = predict(*arguments).stdout.split("with a plate, ")
    assert plate.splitlines()[1].count("To the right [1000-20]") == 1


def test_file_names_stay_text_in_terminals_and_spreadsheets(tmp_path):
    names = ["=cmd().png", "[red]\x1b[2J\n.png", os.fsdecode(b"\xff.png")]
    for name in names:
        (tmp_path / name).write_bytes(encoded(crop()))
    assert r"[red]\x1b[2J\n.png" in predict(*names, cwd=tmp_path).stdout.splitlines()
    sheet = rows(predict(*names, "--format", "csv", cwd=tmp_path))
    assert [(row["filename"], row["name"]) for row in sheet] == [
        ("'=cmd().png", "Stop"),
        (r"[red]\x1b[2J\n.png", "Stop"),
        (r"\udcff.png", "Stop"),
    ]


def test_our_own_reader_takes_the_coco_boxes_of_signs_and_plates(tmp_path, knows_a_plate, model):
    for folder in ("north", "süd"):
        (tmp_path / "job" / folder).mkdir(parents=True)
    (tmp_path / "job/north/1.jpg").write_bytes(encoded(pole(), "JPEG", orientation=6, quality=95))
    Image.new("RGB", (640, 480), "gray").save(tmp_path / "job/süd/1.jpg")
    options = "--detect", "--format", "coco", "--model-dir", knows_a_plate
    outcome = predict("job/north", "job/north/../süd", *options, cwd=tmp_path)
    (tmp_path / "job/boxes.json").write_text(outcome.stdout)
    scenes = read_export(tmp_path / "job")
    with_pole, blank = scenes.train
    signs = sorted(with_pole.signs, key=lambda sign: sign[0].y)
    assert [scenes.classes[label].name for _, label in signs] == ["Yield", "Stop", "To the right"]
    assert {box for box, _ in signs} == {sign.box for sign in model.detect(with_pole.file)}
    assert (blank.file.parent.name, blank.signs) == ("süd", [])


def test_coco_has_what_cvat_needs_and_leaves_errors_to_standard_error(tmp_path):
    photo().save(tmp_path / "a.png")
    (tmp_path / "b.jpg").write_bytes(UNKNOWN_TO_GTSRB.read_bytes())
    for unusable in ("c.jpg", "d.mp4"):
        (tmp_path / unusable).touch()
    outcome = predict(tmp_path, "--format", "coco", workers=1)
    table = json.loads(outcome.stdout)
    names = {each["id"]: each["name"] for each in table["categories"]}
    assert sorted(names) == list(range(1, 45))
    assert table["images"][0] == {"id": 1, "file_name": "a.png", "width": 800, "height": 600}
    assert [
        (
            each["id"],
            each["image_id"],
            names[each["category_id"]],
            each["iscrowd"],
            each["segmentation"],
        )
        for each in table["annotations"]
    ] == [(1, 1, "Stop", 0, []), (2, 2, "unknown sign", 0, [])]
    assert "c.jpg: The file is empty" in outcome.stderr
    assert "d.mp4: This format takes no videos" in outcome.stderr
    assert outcome.returncode == 1


def test_every_format_gives_what_was_read():
    arguments = LIMITS, "--model", "stvo", "--detect", "--format"
    speed, height = rows(predict(*arguments, "csv"))
    assert (height["value"], height["unit"], height["hours"]) == ("3.8", "m", "")
    assert (height["traffic_sign"], height["complete"]) == ("DE:265[3.8]", "true")
    assert json.loads(height["osm_tags"]) == {"maxheight": "3.8"}
    assert speed["plate_readings"] == "Mo-Fr 07:00-17:00"
    table = predict(*arguments, "table").stdout
    assert "says 3.8 m" in table
    assert f"rule: {speed['rule']}" in table
    _, plate, height = json.loads(predict(*arguments, "coco").stdout)["annotations"]
    assert plate["attributes"]["hours"] == "Mo-Fr 07:00-17:00"
    assert height["attributes"].items() >= {"value": "3.8", "code": "265"}.items()


def test_no_read_leaves_the_cells_empty_and_the_signs_incomplete():
    sheet = rows(predict(LIMITS, "--model", "stvo", "--detect", "--no-read", "--format", "csv"))
    cells = [(row["value"], row["plate_readings"], row["complete"]) for row in sheet]
    assert cells == [("", "", "false")] * 2


def test_the_country_chooses_the_code_and_the_categories(tmp_path):
    arguments = ROOT / "examples/stop.jpg", "--model-dir", border_model(tmp_path / "border")
    (row,) = rows(predict(*arguments, "--country", "fr", "--format", "csv"))
    assert (row["code"], row["stvo_code"]) == ("AB4", "206")
    coco = json.loads(predict(*arguments, "--country", "FR", "--format", "coco").stdout)
    assert [each["name"] for each in coco["categories"]] == ["Yield", "Stop", "unknown sign"]
    assert_stops_with_one_line(predict(*arguments, "--country", "IT"), "DE, FR")


def test_a_crowded_picture_is_reported(tmp_path):
    (file := tmp_path / "sheet.jpg").write_bytes(crowded_sheet())
    outcome = predict(file, "--detect", "--format", "csv")
    assert {row["truncated"] for row in rows(outcome)} == {"true"}
    assert f"signs may be missing: {file}" in outcome.stderr


def test_a_plate_that_is_not_recognized_gets_no_name(stvo):
    sign = stvo.predict(LIMITS, read=False)
    confidence = (sign.plates[0].confidence + 1) / 2
    options = "--model", "stvo", "--no-read", "--min-confidence", confidence, "--format", "csv"
    (row,) = rows(predict(LIMITS, *options))
    assert (row["plates"], row["plate_codes"]) == ("?", "?")
