"""The library's public names."""

import io
import json
import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import signsight
from signsight import InputError, ModelError
from tests.support import ROOT, STOP, TURN_RIGHT, YIELD, crop, encoded, model_copy, photo

SIGN = crop()
RGB = np.asarray(SIGN)
GRAY = np.asarray(SIGN.convert("L"))


def test_a_result_names_its_sign(model):
    result = model.predict(photo())
    best = result.predictions[0]
    assert (best.class_id, best.name, best.stvo_code, best.speed_kmh) == (STOP, "Stop", "206", None)
    assert result.recognized
    assert result.box.iou(signsight.Box(480, 110, 200, 200)) > 0.8
    assert result.probabilities[STOP] == pytest.approx(result.confidence)


def test_a_dict_has_only_the_facts_that_the_class_has(model):
    body = model.predict(SIGN, top_k=1).to_dict()
    assert set(body) == {"predictions", "recognized", "sign_found", "box", "model"}
    assert set(*body["predictions"]) == {
        "class_id",
        "name",
        "probability",
        "stvo_code",
        "name_de",
        "code",
        "meaning",
    }
    assert json.loads(json.dumps(body)) == body


def test_a_model_that_knows_plates_lists_them(model, tmp_path):
    classes = [each.model_dump() for each in model.classes]
    classes[YIELD]["category"] = "plate"
    with_plates = signsight.load(model_copy(tmp_path / "model", classes=classes))
    assert with_plates.predict(SIGN).to_dict()["plates"] == []


def test_a_blank_picture_has_no_sign(model):
    result = model.predict(Image.new("RGB", (400, 300), "gray"))
    assert (result.recognized, result.sign_found, result.box) == (False, False, (0, 0, 400, 300))


def test_min_confidence_makes_only_recognized_stricter(model):
    usual, strict = model.predict(SIGN), model.predict(SIGN, min_confidence=1)
    assert (usual.recognized, strict.recognized, strict.sign_found) == (True, False, True)
    assert strict.predictions == usual.predictions


@pytest.mark.parametrize(
    "option",
    [{"top_k": 0}, {"min_confidence": 0.4}, {"box": (1, 2, 3)}, {"box": (0, 0, 0, 9)}, {"bgr": 1}],
    ids=str,
)
def test_a_bad_option_is_named(model, option):
    with pytest.raises(InputError, match=next(iter(option))):
        model.predict(SIGN, **option)


def test_an_explanation_holds_the_same_result(model):
    explanation = model.explain(SIGN)
    assert explanation.result == model.predict(SIGN)
    assert explanation.explained_class_id == STOP
    assert explanation.heat.shape == explanation.result.view.shape[:2]


def test_for_no_sign_it_explains_none_of_these(model):
    assert model.explain(np.zeros((40, 40), np.uint8)).explained_class_id is None


@pytest.mark.parametrize(
    ("array", "same_as"),
    [
        (RGB / 255, RGB),
        (RGB.astype(np.float32), RGB),
        (RGB.astype(np.int64), RGB),
        (RGB.astype(np.uint16) * 257, RGB),
        (np.asfortranarray(RGB), RGB),
        (np.asarray(SIGN.convert("RGBA")), RGB),
        (np.dstack([RGB, np.zeros_like(GRAY)]), np.full_like(RGB, 255)),
        (GRAY, np.dstack([GRAY] * 3)),
        (GRAY[..., None], np.dstack([GRAY] * 3)),
    ],
    ids=["0-1", "0-255", "int", "16-bit", "strides", "rgba", "transparent", "gray", "channel"],
)
def test_other_arrays_are_read_as_what_they_show(model, array, same_as):
    assert model.predict(array) == model.predict(same_as)


def test_bgr_reads_opencvs_order(model):
    bgr = RGB[..., ::-1]
    assert model.predict(bgr, bgr=True) == model.predict(RGB) != model.predict(bgr)
    assert model.predict(np.dstack([bgr, np.full_like(GRAY, 255)]), bgr=True) == model.predict(RGB)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (RGB[:0], "empty"),
        (RGB.transpose(2, 0, 1), "channels last"),
        (RGB[None], r"\(1, 96, 96, 3\)"),
        (RGB.ravel(), "shape"),
        (RGB / 127.5 - 1, "from -"),
        (np.full((9, 9, 3), np.nan), "nan"),
        (RGB.astype(complex), "complex"),
        (None, "NoneType is no picture"),
        ("no-such.jpg", "Cannot read no-such.jpg"),
        (io.StringIO("text"), '"rb"'),
        (Image.new("RGB", (0, 0)), "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_picture_is_refused_by_name(model, picture, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(picture)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_pil_image_is_turned_upright_and_stays_usable(model, kind):
    data = encoded(crop("turn-right"), kind, orientation=2)
    image = Image.open(io.BytesIO(data))
    assert model.predict(image) == model.predict(image) == model.predict(data)
    assert model.predict(image).predictions[0].class_id == TURN_RIGHT


def test_many_pictures_give_what_each_gives_alone(model):
    pictures = [RGB[: 96 - cut] for cut in range(20)] + [photo("yield"), encoded(SIGN)]
    assert model.predict_many(iter(pictures)) == [model.predict(each) for each in pictures]
    assert model.predict_many(np.stack([RGB, RGB])) == [model.predict(RGB)] * 2
    assert model.predict_many([]) == []


@pytest.mark.parametrize("picture", ["stop.jpg", b"bytes", RGB], ids=["path", "bytes", "array"])
def test_one_picture_is_not_taken_for_many(model, picture):
    with pytest.raises(InputError, match="list of pictures"):
        model.predict_many(picture)


def test_threads_share_a_model(model):
    pictures = [encoded(each) for each in (SIGN, crop("yield"), photo().reduce(2))]
    expected = [model.predict(each) for each in pictures]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(model.predict, pictures * 8)) == expected * 8


def test_a_model_outlives_its_folder_and_works_in_another_process(model, tmp_path):
    folder = model_copy(tmp_path / "model")
    (folder / "pictures").mkdir(exist_ok=True)
    (folder / "pictures" / f"{STOP}.png").write_bytes(encoded(SIGN))
    own = signsight.load(folder)
    shutil.rmtree(folder)
    assert own.explain(SIGN).feature_maps
    assert pickle.loads(pickle.dumps(own)).class_picture(STOP) == encoded(SIGN)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        assert process.submit(own.predict, RGB).result() == model.predict(RGB)


def test_an_unknown_model_is_answered_with_the_shipped_ones():
    with pytest.raises(ModelError, match="gtsrb, stvo"):
        signsight.load("gtsbr")


def test_an_unknown_provider_is_not_taken_for_auto():
    with pytest.raises(ModelError, match="auto, cpu or cuda"):
        signsight.load(provider="gpu")


def test_two_threads_give_the_same_answers(stvo):
    scene = ROOT / "examples" / "town.jpg"
    assert signsight.load("stvo", threads=2).detect(scene) == stvo.detect(scene)
    with pytest.raises(ModelError, match="threads is 0"):
        signsight.load(threads=0)


def test_a_country_is_taken_in_any_letter_case_or_refused_with_the_known_ones(model):
    assert model.predict(SIGN, country="de").predictions[0].code == "206"
    with pytest.raises(InputError, match=r"'FR'.*DE"):
        model.predict(SIGN, country="FR")
