"""Synthetic images carry the right labels, and the locator's targets the right boxes."""

from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

from signsight.catalogue import GERMANY, Kind, classes_of, meaning_with, meanings, world_classes
from signsight.model.networks.locator import Patch
from signsight.picture import Picture
from signsight.primitives.box import Box
from signsight_train.classifier.examples import Examples
from signsight_train.classifier.labels import IGNORED_OUTPUT
from signsight_train.classifier.network import classifier_loss
from signsight_train.classifier.pictures import class_pictures
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.drawings import Drawing
from signsight_train.datasets.training_data import TrainingData
from signsight_train.locator.frames import Frame
from signsight_train.locator.targets import targets
from signsight_train.recipes.recipe import load_recipe
from signsight_train.synthesis.designs.design import Design
from signsight_train.synthesis.designs.plates import worded_plate
from signsight_train.synthesis.rings import BlankRing
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.stock import Stock
from tests.support import SPEED_50, STOP, YIELD, crop


def drawing(test_data, code, label=UNKNOWN):
    image = Image.open(test_data / "catalogue" / f"{code}.png").convert("RGBA")
    return Drawing(np.asarray(image.crop(image.getbbox())), label, code, meaning_with(code))


@pytest.mark.parametrize(("count", "has_weights"), [(43, False), (327, True)])
def test_a_figure_in_a_ring_is_labelled_as_its_class_or_as_none(test_data, count, has_weights):
    classes = classes_of(GERMANY)[:count]
    data = TrainingData(classes, drawings=[drawing(test_data, "274-50", SPEED_50)])
    rings = Stock(data, variants=4, seed=0).rings
    labels = {each.meaning: each.class_id for each in classes}
    keys = [ring.sprite.meaning and ring.sprite.meaning.key for ring in rings]
    assert [ring.label for ring in rings] == [labels.get(key, UNKNOWN) for key in keys]
    assert Counter(keys)["weight_limit"] > 10
    assert (rings[keys.index("weight_limit")].label != UNKNOWN) == has_weights


def test_a_rings_figure_is_painted_out_and_another_sign_is_left_alone(test_data):
    sign = Image.fromarray(drawing(test_data, "274-50").rgba).resize((80, 80))
    photo = Image.new("RGB", (96, 96), (90, 110, 80))
    photo.paste(sign, (8, 8), sign)
    assert BlankRing.of(np.asarray(photo)).pixels[22:42, 18:46].min() > 200
    assert BlankRing.of(np.asarray(crop("stop").convert("RGB"))) is None


def test_the_small_print_beside_a_drawing_is_no_part_of_the_sign(test_data):
    alpha = Design.of(drawing(test_data, "201-50")).rgba[..., 3] > 127
    assert (alpha == alpha[:, ::-1]).mean() > 0.95


def test_a_class_with_few_photos_gets_no_picture_that_would_show_them():
    photo = np.asarray(crop("stop").convert("RGB"))
    photos = [
        Sample(photo, label, "") for label, count in enumerate((1, 4, 5)) for _ in range(count)
    ]
    assert class_pictures(TrainingData([], photos)).keys() == {2}


def test_a_sign_of_seven_pixels_and_its_plate_each_have_a_cell():
    sign, plate = Box(16.5, 16.5, 7, 7), Box(15, 25, 10, 5)
    cells = targets([sign, plate], [], 64)
    sides = np.exp(cells[cells[..., 0] == 1][:, 3:5]) * 8
    assert sides.round().tolist() == [[7, 7], [10, 5]]


def test_a_german_photo_says_nothing_against_a_class_that_only_another_country_draws(test_data):
    classes = classes_of(GERMANY)[:43]
    foreign = drawing(test_data, "274-50", SPEED_50)._replace(country="FR")
    photos = [Sample(np.asarray(crop("stop").convert("RGB")), STOP, "")]
    data = TrainingData(classes, photos, [drawing(test_data, "205", YIELD), foreign])
    recipe = load_recipe("gtsrb", {"data.figures": 0, "data.unknown": 0, "data.drawn": 0.5})
    _, allowed = Examples(recipe, "", data, variants=2, locator=None).batch(0, 0)
    is_photo = allowed[:, STOP] == 1
    assert 0 < is_photo.sum() < len(allowed)
    assert ((allowed[:, SPEED_50] == IGNORED_OUTPUT) == is_photo).all()

    def loss(logit_of_foreign_class):
        logits = np.zeros_like(allowed[is_photo])
        logits[:, SPEED_50] = logit_of_foreign_class
        return float(classifier_loss(recipe.training, allowed[is_photo], logits))

    assert loss(20) == pytest.approx(loss(0)) == pytest.approx(np.log(42), abs=1e-3)


def test_a_frame_that_is_cut_to_a_sign_looks_as_the_patch_of_a_tight_crop_does():
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    sign, neighbour = Box(16, 16, 32, 32), Box(16, 50, 32, 12)
    cut = Frame(pixels, [sign, neighbour]).cut_to(sign)
    tight = Picture(pixels[16:48, 16:48].copy())
    assert (cut.pixels == Patch.cut(tight, tight.bounds).pixels).all()
    assert cut.signs == [sign]


@pytest.mark.parametrize("classes", [classes_of(GERMANY)[:43], world_classes()], ids=len)
def test_a_look_alike_with_the_opposite_meaning_never_has_the_label_of_its_twin(test_data, classes):
    labels = {each.meaning: each.class_id for each in classes}
    label, cycles = labels.get("plate_cycles", UNKNOWN), meanings()["plate_cycles"]
    plate = Drawing(worded_plate(["o-o"], Rng(0)), label, "", cycles)
    drawings = [drawing(test_data, "274-50", SPEED_50), plate]
    opposites = Stock(TrainingData(classes, drawings=drawings), variants=5, seed=0).opposites
    keys = [sprite.meaning and sprite.meaning.key for sprite, _ in opposites]
    assert [label for _, label in opposites] == [labels.get(key, UNKNOWN) for key in keys]
    twins = {"turn_left_ahead", "no_left_turn", "plate_cycles", "plate_except_cycles"}
    assert twins | {"advisory_speed"} <= set(keys)
    for sprite, _ in opposites:
        red, _, blue = sprite.rgba[sprite.rgba[..., 3] > 127][:, :3].mean(axis=0)
        if sprite.meaning and sprite.meaning.kind in (Kind.MINIMUM_SPEED, Kind.SPEED_LIMIT):
            assert (blue > red) == (sprite.meaning.kind is Kind.MINIMUM_SPEED)


def ring_with_black_arrow(key):
    """Draw a red ring round a black arrow, as Latin America draws several signs."""
    rgba = np.zeros((128, 128, 4), np.uint8)
    cv2.circle(rgba, (64, 64), 63, (210, 20, 30, 255), cv2.FILLED)
    cv2.circle(rgba, (64, 64), 52, (255, 255, 255, 255), cv2.FILLED)
    cv2.arrowedLine(rgba, (64, 100), (64, 28), (0, 0, 0, 255), 12, tipLength=0.3)
    return Drawing(rgba, 0, "", meanings()[key], "BR")


@pytest.mark.parametrize("key", ["ahead_only", "roundabout", "no_entry"])
def test_a_black_symbol_in_a_red_ring_survives_the_variation_of_european_designs(key):
    design, rng = Design.of(ring_with_black_arrow(key)), Rng(0)
    for _ in range(30):
        middle = design.variant(rng)[52:76, 34:94, :3]
        assert (middle.max(axis=2) < 100).mean() > 0.08


def test_a_rectangular_speed_limit_is_never_drawn_white_on_black_like_a_night_limit(test_data):
    round_sign = drawing(test_data, "274-50")
    rectangle = round_sign._replace(rgba=worded_plate(["SPEED", "LIMIT", "50"], Rng(0)))
    assert Design.of(round_sign).is_on_displays
    assert not Design.of(rectangle).is_on_displays


@pytest.mark.parametrize("degrees", [-35, 20])
def test_a_box_follows_its_sign_when_the_camera_rolls(degrees):
    pixels = cv2.ellipse(np.zeros((96, 96, 3), np.uint8), ((66, 36), (36, 16), 0), (255,) * 3, -1)
    frame = Frame(pixels, [Box.around(66.5, 36.5, 37, 17)]).rolled(degrees)
    painted = Box(*cv2.boundingRect((frame.pixels[..., 0] > 127).astype(np.uint8)))
    assert frame.signs[0].iou(painted) > 0.88
