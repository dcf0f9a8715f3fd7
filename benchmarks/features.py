"""The time that each feature takes through the library, HTTP and the command line."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode

import signsight
from benchmarks.servers import ON_SERVER_CORE, SERVE, SIGNSIGHT, running
from benchmarks.tables import milliseconds, print_head, print_row
from benchmarks.workloads import (
    Request,
    crop,
    doubtful_crop,
    heic_photo,
    photo,
    scene,
    town_scene,
)

_PANORAMA_SIZE = (8000, 4000)  # A large picture with these proportions is taken for 360 degrees.
# The command gets as many copies of a picture as the library answers in about this many seconds.
_COMMAND_SECONDS = 2
_CONNECTIONS = 16  # The number of clients that load a server while capture is measured.


class Feature(NamedTuple):
    """A picture, and the method and options with which a model is called on it."""

    name: str
    picture: bytes
    model: str
    method: str = "predict"
    options: tuple[tuple[str, str], ...] = ()


def features(repeats: int) -> None:
    """Print the milliseconds for one picture, on one core, for each way to call a model."""
    print_head("ms for a picture", "Library", "HTTP", "Command", "The command's start")
    with running(SERVE) as server:
        for each in _features():
            method = getattr(signsight.load(each.model, threads=1), each.method)
            call = partial(method, each.picture, **dict(each.options))
            library = median(milliseconds(call) for _ in range(repeats))
            route = f"/{each.method}?{urlencode([('model', each.model), *each.options])}"
            [http] = server.medians([route], [each.picture], repeats)
            copies = round(_COMMAND_SECONDS * 1000 / library) + 1
            start, whole = _command_milliseconds(each, 1), _command_milliseconds(each, 1 + copies)
            print_row(each.name, library, http, (whole - start) / copies, start)


def capture(rounds: int, seconds: int) -> None:
    """Print the throughput of a server that captures, as a share of that of one that does not."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running(SERVE) as plain,
        running(SERVE, SIGNSIGHT_CAPTURE_DIR=folder) as capturing,
    ):
        for name, picture in (("clear", crop()), ("doubtful", doubtful_crop())):
            load = (Request("/predict", picture), _CONNECTIONS, seconds)
            share = median(
                capturing.load(*load).per_second / plain.load(*load).per_second
                for _ in range(rounds)
            )
            drafts = len(list(Path(folder).rglob("*.jpg")))
            print(f"If every crop is {name}: {share:.1%} of the throughput. Drafts: {drafts}")


def _features() -> Iterator[Feature]:
    french = (("country", "FR"), ("lang", "fr"))
    yield Feature("Crop, with `gtsrb`", crop(), "gtsrb")
    yield Feature("Crop", crop(), "world")
    yield Feature("Crop with `country` and `lang`", crop(), "world", options=french)
    yield Feature("One sign in 1360x800, `detect`", scene(80), "world", "detect")
    yield Feature("Town in 4K, `detect`", town_scene((3840, 2160)), "world", "detect")
    yield Feature("12-megapixel JPEG", photo(), "world")
    yield Feature("12-megapixel HEIC", heic_photo(), "world")
    yield Feature("32-megapixel panorama, `detect`", town_scene(_PANORAMA_SIZE), "world", "detect")


def _command_milliseconds(feature: Feature, copies: int) -> float:
    """Time `signsight predict` on a folder that holds `copies` links to the feature's picture."""
    options = [f"--{name}={value}" for name, value in (("model", feature.model), *feature.options)]
    options += ["--format=jsonl"] + ["--detect"] * (feature.method == "detect")
    with tempfile.TemporaryDirectory() as folder:
        # The command knows a picture's format from its content, and not from the suffix.
        first, *others = (Path(folder, f"{number}.jpg") for number in range(copies))
        first.write_bytes(feature.picture)
        for other in others:
            other.hardlink_to(first)
        command = [*ON_SERVER_CORE, SIGNSIGHT, "predict", folder, *options]
        return milliseconds(partial(subprocess.run, command, capture_output=True, check=True))
