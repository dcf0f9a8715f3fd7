"""Tests of `fit --country`. The drawings are a shipped model's class pictures, and our own."""

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import signsight
from signsight.catalogue import (
    GERMANY,
    NationalSign,
    classes_of,
    countries,
    signs_of,
    systems,
    world_classes,
)
from signsight_train.commands.run import load_recipe_and_parent
from signsight_train.countries.adding import AddedCountry
from signsight_train.countries.catalogued import read_countries, with_countries
from signsight_train.countries.edits import edited
from signsight_train.countries.supplied import read_supplied
from signsight_train.datasets.layouts import read_datasets
from signsight_train.errors import TrainingError
from signsight_train.networks.parent import ParentModel
from signsight_train.skips import noting_skips
from signsight_train.synthesis.rng import Rng
from tests.support import run

STAR = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">
<rect width="100" height="100" fill="#80c"/>
<path d="M15 85 50 10 85 85 30 60z" fill="#ff0"/></svg>"""
DRAWN = {
    "P6": "stop",
    "B2": "no_entry",
    "B20": "speed_limit_50",
    "A1": "curve_right",
    "C2": "ahead_only",
}


@pytest.fixture(scope="module")
def parent():
    return ParentModel.named("stvo", keeps_classes=True)


@pytest.fixture(scope="module")
def picture_of(stvo):
    ids = {each.meaning: each.class_id for each in classes_of(GERMANY)}
    return lambda key: Image.open(io.BytesIO(stvo.class_picture(ids[key]))).convert("RGBA")


@pytest.fixture
def drawings(tmp_path, picture_of):
    folder = tmp_path / "drawings"
    folder.mkdir()
    for code, key in DRAWN.items():
        picture_of(key).save(folder / f"{code}.png")
    (folder / "X9.svg").write_text(STAR)
    return folder


@pytest.fixture
def add(parent, drawings):
    recipe, _ = load_recipe_and_parent("country", {}, parent)
    return lambda photos=None: AddedCountry.read("CZ", drawings, photos, parent, recipe)


def codes(added):
    classes = added.dataset.classes
    return {each.meaning or each.name: each.codes["CZ"] for each in classes if "CZ" in each.codes}


def on_gray(sign):
    photo, sign = Image.new("RGB", (80, 80), (130, 140, 130)), ImageOps.contain(sign, (64, 64))
    photo.paste(sign, (8, 8), sign)
    return photo


def test_a_drawing_gets_its_meaning_and_stands_for_other_speeds_mirror_images_and_turns(add):
    given = codes(add())
    assert {key: given[key] for key in DRAWN.values()} == {key: code for code, key in DRAWN.items()}
    assert (given["speed_limit_90"], given["curve_left"], given["keep_left"]) == ("B20", "A1", "C2")
    assert given["X9"] == "X9"
    assert "yield" not in given


def test_a_sign_with_its_own_drawing_keeps_its_own_code(add, drawings, picture_of):
    picture_of("curve_left").save(drawings / "A1b.png")
    picture_of("speed_limit_30").save(drawings / "B20-30.png")
    given = codes(add())
    assert (given["curve_left"], given["speed_limit_30"]) == ("A1b", "B20-30")
    assert given["speed_limit_90"] == ""  # The code of an undrawn speed is unknown.


def test_identical_drawings_are_merged_and_unusable_files_named(drawings, picture_of):
    picture_of("stop").save(drawings / "P6_copy.png")
    (drawings / "broken.svg").write_text("<svg")
    (drawings / "notes.txt").write_text("")
    Image.new("RGBA", (50, 50)).save(drawings / "blank.png")
    with noting_skips() as skipped:
        found = {each.code: each.aliases for each in read_supplied(drawings)}
    assert found == dict.fromkeys([*DRAWN, "X9"], ()) | {"P6": ("P6_copy",)}
    assert sorted(each.file.rsplit("/")[-1] for each in skipped) == [
        "blank.png",
        "broken.svg",
        "notes.txt",
    ]


@pytest.mark.parametrize(("name", "page"), [("a.jpg", "white"), ("a.png", (0, 0, 0, 0))])
def test_a_ring_on_a_white_or_clear_page_becomes_a_white_disc(tmp_path, name, page):
    image = Image.new("RGB" if page == "white" else "RGBA", (300, 200), page)
    ImageDraw.Draw(image).ellipse((100, 50, 199, 149), outline="red", width=12)
    image.save(tmp_path / name)
    rgba = read_supplied(tmp_path)[0].rgba
    assert rgba.shape[:2] == pytest.approx((100, 100), abs=8)
    assert (rgba[0, 0, 3], rgba[50, 50].min() > 240) == (0, True)


def test_the_table_overrules_the_guesses(add, drawings):
    (drawings / "signs.csv").write_text(
        "Czech signs\nCode;Name;Meaning;Values;Mirror image;Variants\n"
        "B20;;;50 90;;\nA1;;;;A1b;\nC2;;;;;no\nB2;Own ban;new;;;\nx9;;no_left_turn;;none;\n"
    )
    assert codes(add()) == {
        "speed_limit_50": "B20",
        "speed_limit_90": "B20",
        "curve_right": "A1",
        "curve_left": "A1b",
        "ahead_only": "C2",
        "stop": "P6",
        "Own ban": "B2",
        "no_left_turn": "X9",
    }


def test_the_written_table_gives_the_same_classes_when_given_back(add, drawings):
    first = add()
    first.write_table(drawings)
    assert add().dataset.classes == first.dataset.classes


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("code,meaning\nP6,stopp", r"line 2: no meaning is called stopp.*stop"),
        ("code,values\nP6,30", "P6 has values, but shows no speed"),
        ("code,values\nB20,33", "B20 for 33 km/h"),
        ("code,colour\nP6,red", "has a column colour"),
        ("code,name\nP6,a\nP6,b", "line 3: P6 is listed twice"),
    ],
)
def test_a_mistake_in_the_table_is_named(add, drawings, table, cause):
    (drawings / "signs.csv").write_text(table)
    with pytest.raises(TrainingError, match=cause):
        add()


def test_photos_are_named_by_code_and_make_their_class_learn(add, tmp_path, picture_of):
    for code, key in (("p6", "stop"), ("B20", "speed_limit_70"), ("206", "yield")):
        (tmp_path / "photos" / code).mkdir(parents=True)
        on_gray(picture_of(key)).save(tmp_path / "photos" / code / "1.png")
    added = add(read_datasets([tmp_path / "photos"]))
    classes = added.dataset.classes
    names = [{classes[label].name for label in each.variants} for each in added.dataset.train]
    assert {"Stop"} in names
    assert {"206"} in names  # This 206 is a Czech code, and not Germany's stop sign.
    assert any({"Speed limit (30 km/h)", "Speed limit (70 km/h)"} < each for each in names)
    assert 14 not in added.data.frozen_labels
    assert 17 in added.data.frozen_labels


def test_the_command_adds_a_country_and_keeps_the_old_one(tmp_path, drawings, stvo, picture_of):
    out = tmp_path / "czech"
    outcome = run(
        *("signsight-train", "fit", "--from", "stvo", "--country", "cz"),
        *("--drawings", drawings, "--out", out, "--set", "data.repeats=40"),
        *("--set", "training.epochs=2", "--set", "export.int8=false"),
    )
    assert outcome.returncode == 0, outcome.stderr
    model, stop = signsight.load(out), on_gray(picture_of("stop"))
    assert list(model.countries) == ["CZ", "DE"]
    star = Image.fromarray(next(each for each in read_supplied(drawings) if each.code == "X9").rgba)
    for photo, country, code in [
        (stop, "CZ", "P6"),
        (stop, "DE", "206"),
        (on_gray(star.resize((64, 64))), "CZ", "X9"),
    ]:
        result = model.predict(photo, country=country)
        assert (result.recognized, result.predictions[0].code) == (True, code)
    assert not model.predict(on_gray(picture_of("yield")), country="CZ").recognized
    assert model.class_picture(14, "CZ") != model.class_picture(14, "DE")
    with (out / "signs.csv").open(encoding="utf-8-sig") as file:
        assert {row["code"]: row["meaning"] for row in csv.DictReader(file)} == DRAWN | {
            "X9": "new"
        }
    assert "validation_made_up" in json.loads((out / "metrics.json").read_text())["sets"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--country", "CZ"], "--country with --from and --drawings"),
        (["--country", "CZE", "--from", "stvo", "--drawings", "."], "two-letter"),
    ],
)
def test_the_command_says_what_it_needs(tmp_path, options, cause):
    outcome = run("signsight-train", "fit", "--out", tmp_path / "out", *options)
    assert (outcome.returncode, cause in outcome.stderr) == (1, True)


@pytest.mark.parametrize(
    ("key", "edit", "value", "becomes"),
    [
        ("curve_right", "mirror", None, "Dangerous curve to the left"),
        ("ahead_only", "turn:135", None, "Keep right"),
        ("speed_limit_50", "write:black:.5:.5:.56:.42", "70", "Speed limit (70 km/h)"),
    ],
)
def test_an_edit_makes_the_other_sign(stvo, picture_of, key, edit, value, becomes):
    rgba = edited(np.asarray(picture_of(key)), NationalSign("", "", (), value, (edit,)), Rng(0))
    assert stvo.predict(on_gray(Image.fromarray(rgba))).predictions[0].name == becomes


def test_a_catalogued_country_follows_the_old_classes_and_needs_all_its_drawings(
    tmp_path, picture_of
):
    (tmp_path / "NL").mkdir()
    german = classes_of(GERMANY)
    classes = with_countries(german, tmp_path)
    assert classes == classes_of(GERMANY, "NL")
    for name in {name for sign in signs_of("NL") for name in sign.drawings}:
        picture_of("no_vehicles").save(tmp_path / "NL" / f"{name}.png")
    drawn = read_countries(tmp_path, classes)
    assert {classes[each.label].name for each in drawn if each.code == "D2"} == {
        "Keep right",
        "Keep left",
    }
    (tmp_path / "NL/B7.png").unlink()
    with pytest.raises(TrainingError, match=r"lacks the drawing B7\.png"):
        read_countries(tmp_path, classes)


def test_the_worlds_classes_follow_europes_and_a_sign_system_is_no_country(tmp_path):
    europe = signsight.load("europe")
    for table in countries() + systems():
        (tmp_path / ("" if table in europe.countries else "world") / table).mkdir(parents=True)
    classes = with_countries(with_countries(classes_of(GERMANY), tmp_path), tmp_path / "world")
    assert [each.meaning for each in classes[:512]] == [each.meaning for each in europe.classes]
    assert classes == world_classes()
