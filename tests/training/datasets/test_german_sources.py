import numpy as np
from PIL import Image

from examples.draw import sign
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.drawings import read_drawings
from signsight_train.datasets.public import gtsrb
from signsight_train.datasets.public.gtsign import read_gtsign


def test_drawings_are_labelled_by_their_code(tmp_path):
    for code in ("206", "274-40", "295"):  # The code 295 is a road marking, not a sign.
        sign("stop").resize((64, 64)).save(tmp_path / f"{code}.png")
    drawings = read_drawings(tmp_path, gtsrb.classes())
    assert {each.code: each.label for each in drawings} == {"206": 14, "274-40": UNKNOWN}


def test_gtsign_keeps_a_mixed_folders_variants_and_leaves_out_the_test_photos(tmp_path):
    def save(folder, name):
        (tmp_path / "crops" / folder).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.zeros((8, 8, 3), np.uint8)).save(tmp_path / "crops" / folder / name)

    for number in range(1, 121):
        save(f"{number:03}", f"{number}_1_O_7.jpg")
    save("035", "500_1_S_7.jpg")
    save("037", "500_2_O_7.jpg")
    (tmp_path / "test.txt").write_text("035/500_1_S_7.jpg\n")
    dataset = read_gtsign(tmp_path)
    assert [(case.source.name, case.label) for case in dataset.test] == [("500_1_S_7.jpg", 14)]
    by_photo = {sample.group: sample.variants for sample in dataset.train}
    assert "500" not in by_photo
    assert by_photo["37"] == (33, 34, 35)


def test_a_plate_with_only_a_vehicle_is_cut_from_the_one_that_excepts_it(tmp_path):
    for code in ("1022-10", "1022-11", "1024-12"):
        Image.new("RGBA", (60, 50), "white").save(tmp_path / f"{code}.png")
    heights = {each.code: len(each.rgba) for each in read_drawings(tmp_path, gtsrb.classes())}
    assert heights == {"1010-51": 37, "1010-52": 37, "1022-10": 50, "1022-11": 50, "1024-12": 50}
