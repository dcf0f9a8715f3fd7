import itertools
import unicodedata
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from signsight.cli.annotate.drawing import annotated
from signsight.cli.annotate.layout import LabelPlacer
from signsight.model.results.query import Query
from signsight.model.results.vocabulary import Vocabulary
from signsight.picture import Picture
from signsight.primitives.box import Box
from tests.cli.support import pole, predict
from tests.support import crop, encoded, photo

GREEN = (10, 125, 51)


def is_green(pixels):
    return np.abs(np.asarray(pixels, int) - GREEN).sum(axis=2) < 45


def test_copies_are_upright_and_never_replace_a_file(tmp_path):
    original = encoded(photo(), "JPEG", orientation=6)
    (tmp_path / "a.jpg").write_bytes(original)
    predict(tmp_path / "a.jpg", "--detect", "--annotate", tmp_path)
    assert (tmp_path / "a.jpg").read_bytes() == original
    with Image.open(tmp_path / "a-2.jpg") as copy:
        assert copy.size == (800, 600)
        left_edge = np.asarray(copy, int)[140:160, 465:495]
    assert (np.abs(left_edge - GREEN).sum(axis=2) < 120).any()


def test_stacked_signs_stay_visible_with_a_label_beside_each(tmp_path, model):
    pole().save(file := tmp_path / "pole.png")
    predict(file, "--detect", "--annotate", tmp_path)
    with Image.open(tmp_path / "pole.jpg") as copy:
        green = is_green(copy)
    signs = model.detect(file)
    assert len(signs) == 3
    for left, top, right, bottom in (sign.box.corners() for sign in signs):
        assert not green[top + 8 : bottom - 8, left + 4 : right - 4].any()
        assert green[top:bottom, right + 10 : right + 70].sum() > 300


@given(st.lists(st.tuples(*[st.integers(0, 360)] * 2, st.integers(20, 400)), max_size=12))
def test_a_label_lies_in_the_picture_and_covers_no_sign_and_no_other_label(marks):
    bounds, signs = Box(0, 0, 400, 400), [Box(x, y, 40, 40) for x, y, _ in marks]
    placer = LabelPlacer(bounds, signs, step=18)
    places = [placer.take((mark[2], 20), sign) for mark, sign in zip(marks, signs, strict=True)]
    places = list(filter(None, places))
    assert all(place.share_inside(bounds) == 1 for place in places)
    pairs = [*itertools.combinations(places, 2), *itertools.product(places, signs)]
    assert not any(one.intersection(other).area for one, other in pairs)


def test_a_label_without_room_goes_below_the_picture(model):
    picture = Picture(np.asarray(crop(side=400)))
    copy = annotated(picture, [model.predict(picture, locate=False)])
    assert is_green(copy[400:]).sum() > 500


def test_umlauts_are_drawn_as_letters_of_their_own(model):
    picture = Picture(np.asarray(photo()))
    sign = model.predict(picture)

    def drawn(name):
        classes = [each.model_copy(update={"name": name}) for each in model.classes]
        named = replace(sign, query=Query(Vocabulary(sign.model, classes, None)))
        return annotated(picture, [named]).tobytes()

    assert len({drawn(letter) for letter in "äöüßa?"}) == 6
    assert drawn(unicodedata.normalize("NFD", "Fußgänger")) == drawn("Fußgänger")
