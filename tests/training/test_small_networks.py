"""The training of the two small networks, on miniature data sets."""

import numpy as np

from examples.draw import street
from signsight.model.networks.plate_finder import PATCH_SIDE
from signsight.reading.variants import INPUT_SIDE, VARIANTS
from signsight.runtime.session import Session
from signsight_train.commands.variant_reader import fit_variant_reader
from signsight_train.plate_finder.fit import fit_plate_finder
from tests.reading.drawn import lettered, no_stopping, ring


def test_a_short_run_writes_a_plate_finder_that_the_library_can_run(tmp_path):
    scenes, drawings = tmp_path / "scenes", tmp_path / "drawings"
    scenes.mkdir(), drawings.mkdir()
    for number in range(3):
        street((400, 300), [("stop", 200, 60, 60)]).save(scenes / f"{number:05}.jpg")
    (scenes / "gt.txt").write_text("".join(f"{n:05}.jpg;200;60;259;119;14\n" for n in range(3)))
    ring().save(drawings / "250.png")
    lettered("Anlieger", "frei").save(drawings / "1020-30.png")
    fit_plate_finder(scenes, drawings, [], tmp_path / "out", epochs=1, steps=2)
    network = Session((tmp_path / "out/plate_finder.onnx").read_bytes())
    outputs = network(np.zeros((3, PATCH_SIDE, PATCH_SIDE, 3), np.float32))
    assert outputs.shape == (3, 5)
    assert np.isfinite(outputs).all()


def test_a_short_run_writes_a_variant_reader_that_the_library_can_run(tmp_path):
    no_stopping().save(tmp_path / "283.png")
    fit_variant_reader(tmp_path, [], tmp_path / "out", epochs=1, steps=2)
    network = Session((tmp_path / "out/variant_reader.onnx").read_bytes())
    assert network(np.zeros((3, INPUT_SIDE, INPUT_SIDE, 3), np.float32)).shape == (3, len(VARIANTS))
