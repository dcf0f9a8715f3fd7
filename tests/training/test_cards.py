import json
import shutil

import pytest

from signsight.model.folder import open_model
from signsight_train.commands.cards import write_card
from signsight_train.errors import TrainingError
from tests.support import ROOT, model_copy


@pytest.mark.parametrize("name", ["gtsrb", "world"])
def test_a_shipped_card_shows_the_scores_of_the_shipped_weights(tmp_path, name):
    for file in ("MODEL_CARD.md", "metrics.json"):
        shutil.copy(ROOT / "models" / name / file, tmp_path)
    write_card(tmp_path, [])
    card = (ROOT / "models" / name / "MODEL_CARD.md").read_text()
    assert (tmp_path / "MODEL_CARD.md").read_text() == card
    assert f"version {open_model(name).manifest.version}" in card


def test_evaluations_replace_the_tables_and_leave_the_prose(tmp_path):
    folder, night = model_copy(tmp_path / "model"), tmp_path / "night"
    (folder / "metrics.json").write_text('{"model": {}, "sets": {}}')
    (folder / "MODEL_CARD.md").write_text("Mine.\n<!-- From metrics.json -->\nOld.\n<!-- End -->\n")
    night.mkdir()
    sets = {"roads": {"signs": 1200, "recall": 0.5}}
    (night / "metrics.json").write_text(json.dumps({"sets": sets}))
    write_card(folder, [night])
    card = (folder / "MODEL_CARD.md").read_text()
    assert card.startswith("Mine.")
    assert "Old." not in card
    assert "| night: roads | 1,200 signs; 50.00% recall |" in card

    (folder / "MODEL_CARD.md").write_text("Mine.")
    with pytest.raises(TrainingError, match="needs <!--"):
        write_card(folder, [])
