"""Run the production loop on Indonesian photos: serve, capture, label, fine-tune and compare.

    signsight-train download indonesia gtsign gtsdb
    python -m benchmarks.loop data runs/loop

The set's own boxes stand in for the person who labels. A captured crop does not say which photo it
came from, so it is matched by its look to the signs that the service has answered for.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np

from benchmarks.servers import SERVE, SIGNSIGHT, running
from signsight import Box
from signsight.capture.sampler import MIN_SURE_PROBABILITY
from signsight.picture import Picture
from signsight.primitives.arrays import Floats
from signsight_train.datasets.layouts import read_boxes
from signsight_train.datasets.validation.duplicates import descriptor

_TRAIN = f"{SIGNSIGHT}-train"
_MIN_MATCH_IOU = 0.5  # A sign that the service found is the labelled one from this IoU on.
_DETAIL = 48  # Signs are cut out with at least this many pixels, to be compared by their look.


class _Answered(NamedTuple):
    """A doubtful sign that the service has answered for."""

    look: Floats
    truth: str | None  # The name of its class in the set's labels, if it has a box there.


def loop(data: Path, out: Path) -> None:
    """Print the commands' output, and the time that each step and the whole loop take."""
    started = time.monotonic()
    answered = _served(data / "indonesia", out / "capture")
    _run(SIGNSIGHT, "drafts", out / "capture", "--out", out / "job")
    _label(out / "job", answered)
    _run(_TRAIN, "fit", "--from", "world", "--data", out / "job", "--out", out / "model")
    compare = _TRAIN, "evaluate", "--model", out / "model", "--against", "world"
    indonesian = "--data", data / "indonesia", "--partly-labelled"
    _run(*compare, "--country", "ID", *indonesian, "--out", out / "indonesia")
    german = "--data", data / "gtsign", "--data", data / "gtsdb"
    _run(*compare, "--country", "DE", *german, "--out", out / "germany")
    print(f"The whole loop took {(time.monotonic() - started) / 60:.1f} minutes.")


def _served(photos: Path, capture: Path) -> list[_Answered]:
    """Send the training photos to a capturing server, and return the signs that it doubted."""
    scenes, answered = read_boxes(photos), []
    assert scenes, f"{photos} holds no photos with boxes."
    with (
        running([*SERVE, "--workers", "1"], SIGNSIGHT_CAPTURE_DIR=str(capture)) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.port}", trust_env=False) as client,
    ):
        for scene in scenes.train:
            photo = scene.file.read_bytes()
            for sign in client.post("/detect?country=ID", content=photo).json()["signs"]:
                if sign["predictions"][0]["probability"] < MIN_SURE_PROBABILITY:
                    box = Box(**sign["box"])
                    labels = (n for truth, n in scene.signs if truth.iou(box) >= _MIN_MATCH_IOU)
                    name = next((scenes.classes[label].name for label in labels), None)
                    answered.append(_Answered(_look(Picture(photo), box), name))
    print(f"The service doubted {len(answered)} signs in {len(scenes.train)} photos.")
    return answered


def _label(job: Path, answered: list[_Answered]) -> None:
    """Write the export that Label Studio would, had a person given the drafts the set's labels."""
    looks = np.array([each.look for each in answered])
    tasks: list[dict[str, Any]] = json.loads((job / "label-studio.json").read_bytes())
    for task in tasks:
        (region,) = task.pop("predictions")[0]["result"]
        picture = Picture((job / task["data"]["image"].partition("?d=")[2]).read_bytes())
        percent = Box(*(region["value"][side] for side in Box._fields))
        look = _look(picture, percent.scaled(0.01, 0.01).placed_in(picture.bounds))
        if truth := answered[np.linalg.norm(looks - look, axis=1).argmin()].truth:
            region["value"]["rectanglelabels"] = [truth]
            task["annotations"] = [{"result": [region]}]
    (job / "export.json").write_text(json.dumps(tasks))
    print(f"The set has a label for {sum('annotations' in each for each in tasks)} of the drafts.")


def _look(picture: Picture, box: Box) -> Floats:
    return descriptor(picture.crop(box, _DETAIL))


def _run(*command: str | Path) -> None:
    started = time.monotonic()
    status = subprocess.run(command, check=False).returncode
    print(
        f"{command[1]} exited with {status} after {time.monotonic() - started:.0f} s.", flush=True
    )


if __name__ == "__main__":
    loop(*map(Path, sys.argv[1:]))
