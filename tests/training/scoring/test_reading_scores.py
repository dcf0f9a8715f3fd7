"""Tests of the OCR metrics, for signs and for supplementary plates."""

import json
from pathlib import Path

import pytest

from signsight import Box
from signsight.catalogue import classes_of
from signsight.catalogue.reading import Reading
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.formats.readings import Transcript, read_transcripts
from signsight_train.datasets.scenes import Plate
from signsight_train.errors import TrainingError
from signsight_train.scoring.plates import ScoredPlates
from signsight_train.scoring.readings import Verdict, judge_reading, score_readings

CLASSES = ClassList(classes_of("DE"))
HEIGHT, HOURS = Reading("3,5 m", 3.5, "m"), Reading("7-18 h", hours="07:00-18:00")
WORDS = Reading("Liefer- / verkehr / frei")
SIGN, BELOW = Box(0, 0, 40, 40), Box(0, 42, 40, 20)


def answer(code="265", box=SIGN, recognized=True, **fields):
    predictions = [{"class_id": CLASSES.labels_under(code)[0], "probability": 0.9}]
    return {"predictions": predictions, "recognized": recognized, "box": box._asdict(), **fields}


@pytest.mark.parametrize(
    ("truth", "said", "verdict"),
    [
        (HEIGHT, {"text": "3.5m", "value": 3.5, "unit": "m"}, Verdict.RIGHT),
        (HEIGHT, {"text": "35 m", "value": 35, "unit": "m"}, Verdict.WRONG),
        (HEIGHT, {"value": 3.5, "unit": "t"}, Verdict.WRONG),
        (HEIGHT, {"hours": "03:00-05:00"}, Verdict.WRONG),
        (HEIGHT, {}, Verdict.UNREAD),
        (HOURS, {"hours": "07:00-18:00"}, Verdict.RIGHT),
        (HOURS, {"hours": "Mo-Fr 07:00-18:00"}, Verdict.WRONG),
        (HOURS, {"text": "7-18 h"}, Verdict.UNREAD),
        (WORDS, {"text": "Lieferverkehr frei"}, Verdict.RIGHT),
        (WORDS, {"text": "Lieferverkehr"}, Verdict.WRONG),
        (Reading(), {"text": "Ende"}, Verdict.WRONG),
        (Reading(), {}, Verdict.UNREAD),
    ],
)
def test_a_reading_is_right_wrong_or_absent(truth, said, verdict):
    assert judge_reading(truth, said) == verdict


def test_readings_are_scored_by_group_and_their_cost_is_the_extra_time(tmp_path):
    class Echo:
        """A fake predictor that returns each file's content. It takes 1 ms, and 20 more for OCR."""

        seconds = 0

        def predict(self, data, read=True):
            self.seconds += 0.021 if read else 0.001
            return answer(**json.loads(data))

        def clock(self):
            return self.seconds

    rows = [
        (HEIGHT, "figures", {"value": 3.5, "unit": "m"}),
        (HEIGHT, "figures", {"value": 8.5, "unit": "m"}),
        (HOURS, "hours", {}),
        (HOURS, "hours", {"hours": "07:00-18:00"}),
        (Reading(), "words", {"text": "Ende"}),
        (Reading(), "words", {}),
    ]
    truths = [Transcript(tmp_path / str(n), *row[:2]) for n, row in enumerate(rows)]
    for truth, row in zip(truths, rows, strict=True):
        truth.file.write_text(json.dumps(row[2]))
    scored = score_readings("", "", truths, Echo())
    assert scored.figures() == {
        "legible": 4,
        "read_rightly": 0.5,
        "read_wrongly": 0.25,
        "illegible": 2,
        "illegible_answered": 0.5,
        "reading_ms": 20,
    }
    assert scored.groups() == {
        "figures": {"legible": 2, "read_rightly": 0.5, "read_wrongly": 0.5},
        "hours": {"legible": 2, "read_rightly": 0.5, "read_wrongly": 0},
    }
    assert [(each.expected, each.said) for each in scored.mistakes()] == [
        ("3.5 m", "8.5 m"),
        ("illegible", "Ende"),
        ("07:00-18:00", ""),
    ]


def test_a_table_of_readings_is_read_as_a_spreadsheet_saves_it(tmp_path, write):
    files = [write(tmp_path / f"crops/{name}.png") for name in "abc"]
    table = tmp_path / "readings.csv"
    rows = ["My crops", "File;Text;Value;Unit;StVO code", "a.png;3,5 m;3,5;m", ";;"]
    table.write_text("\r\n".join([*rows, "b.png;Kehl;;;310", "c.png"]), "utf-8-sig")
    assert read_transcripts(table, tmp_path) == [
        (files[0], HEIGHT, "figures"),
        (files[1], Reading("Kehl"), "town_entrances"),
        (files[2], Reading(), "words"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.png,1200 m,1.200", "line 2: expected a value"),
        ("a.png,3,5 m,3.5", "line 2 has more cells"),
        ("a.png,Ende\na.png,Schule", "line 3: a.png is listed with two readings"),
        ("gone.png,Ende", "Name their folder with --pictures"),
    ],
)
def test_an_ambiguous_table_of_readings_is_refused(tmp_path, write, row, cause):
    write(tmp_path / "a.png")
    (tmp_path / "readings.csv").write_text(f"file,text,value\n{row}")
    with pytest.raises(TrainingError, match=cause):
        read_transcripts(tmp_path / "readings.csv", tmp_path)


def test_plates_count_under_recognized_signs_and_a_rule_must_leave_none_out():
    scored = ScoredPlates("", "", CLASSES)
    for sign in (
        answer(plates=[answer("1040", BELOW, hours="07:00-18:00")]),
        answer(plates=[answer("1040", BELOW, hours="07:00-16:00")]),
        answer(plates=[answer("1053-35", BELOW)]),
        answer(plates=[answer("1040", BELOW, recognized=False)]),
        answer(plates=[], osm_tags={"maxheight": "3"}),
        answer(plates=[], recognized=False),
    ):
        scored.add(Path("a"), [sign], [Plate(BELOW, SIGN, ("1040",), HOURS)])
    assert scored.figures() == {
        "plates": 5,
        "attached": 0.8,
        "named_or_read": 0.2,
        "wrong": 0.4,
        "left_out_of_osm_tags": 1,
    }


def test_the_name_of_a_plate_that_nobody_can_make_out_is_neither_right_nor_wrong():
    scored = ScoredPlates("", "", CLASSES)
    sign = answer(plates=[answer("1053-35", BELOW)], osm_tags={"maxheight": "3"})
    scored.add(Path("a"), [sign], [Plate(BELOW, SIGN, (), Reading())])
    assert list(scored.figures().values()) == [1, 1, 0, 0, 0]
    assert scored.groups()["legible"]["plates"] == 0
