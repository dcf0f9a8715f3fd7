"""`make models` runs valid commands, starts from random weights, and skips what is finished."""

import shlex
import subprocess
from pathlib import Path

from typer.main import get_command

from signsight_train.cli import commands
from signsight_train.commands.download import DATA_SETS
from signsight_train.recipes.recipe import load_recipe, parse_setting


def planned(out, *settings):
    """Return the parsed options of each training step that make would run, by its folder's name."""
    make = ["make", "--dry-run", "--old-file=setup", "models", f"OUT={out}", *settings]
    script = subprocess.check_output(make, cwd=Path(__file__).parents[2], text=True)
    steps = {}
    for line in script.replace("\\\n", "").splitlines():
        if "signsight-train fit" in line:
            _, name, *options = shlex.split(line.partition(" 2>&1")[0])
            parsed = get_command(commands).commands[name].make_context(name, options).params
            steps[Path(parsed["out"]).name] = parsed
    return steps


def test_each_model_is_built_from_random_weights_and_downloaded_data(tmp_path):
    steps = planned(tmp_path)
    assert steps.pop("plate_finder")["scenes"] == Path("data/gtsdb")
    assert steps.pop("variant_reader")["drawings"] == Path("data/drawings")
    assert steps.keys() == {
        f"{name}{step}"
        for name in ("gtsrb", "world")
        for step in ("", "-locator", "-draft-locator")
    }
    for step in steps.values():
        assert step["start"] is None
        for path in (*step["data"], *step["negatives"], *(step["countries"] or ()), step["scenes"]):
            assert Path(path).parts[1] in DATA_SETS
    for name in ("gtsrb", "world"):
        recipe = load_recipe(steps[name]["recipe"])
        assert recipe.pretrained is None
        assert recipe == load_recipe(name, dict(map(parse_setting, steps[name]["changes"])))
        assert steps[name]["locator"] == str(tmp_path / f"{name}-draft-locator")


def test_gtsrb_never_trains_on_the_share_alike_data(tmp_path):
    steps = planned(tmp_path)
    for name in ("gtsrb", "gtsrb-locator", "gtsrb-draft-locator"):
        assert [Path(each).name for each in steps[name]["data"]] == ["gtsrb"]


def test_one_setting_shortens_every_step(tmp_path):
    full, trial = planned(tmp_path), planned(tmp_path, "SCALE=0.1")
    assert trial["plate_finder"]["steps"] * 10 == full["plate_finder"]["steps"]
    for name in ("gtsrb", "world"):
        assert trial[f"{name}-locator"]["steps"] * 10 == full[f"{name}-locator"]["steps"]
        _, pictures = parse_setting(*trial[name]["changes"])
        assert pictures * 10 == load_recipe(name).data.max_epoch_size


def test_a_finished_step_is_not_run_again(tmp_path):
    locators = ("world", "world-draft", "gtsrb", "gtsrb-draft")
    for file in (
        *(f"{name}-locator/locator.json" for name in locators),
        "draft/gtsrb/metrics.json",
    ):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    assert planned(tmp_path).keys() == {"world", "plate_finder", "variant_reader"}
