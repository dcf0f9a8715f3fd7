"""python -m benchmarks [PART...]. Run it on a quiet machine."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchmarks.costs import costs
from benchmarks.endurance import folders, long_run
from benchmarks.features import capture, features
from benchmarks.limits import limits
from benchmarks.overload import overload
from benchmarks.review import review
from benchmarks.scenes import photos, scenes, threads
from benchmarks.survey import survey
from benchmarks.throughput import throughput
from benchmarks.yolo import yolo


def main(
    parts: Annotated[
        list[str] | None,
        Argument(
            help="throughput, yolo, scenes, photos, features, capture, threads, costs, overload, "
            "long-run, folders, survey, limits, review",
            show_default="all",
        ),
    ] = None,
    peers: Annotated[Path, Option(help="The peers' venv.")] = Path(".venv-peers"),
    own_scenes: Annotated[Path | None, Option(help="A folder of JPEGs to add to scenes.")] = None,
    only: Annotated[
        list[str] | None, Option(help="Only the servers or floods with this in their name.")
    ] = None,
    rounds: Annotated[int, Option(help="Of throughput and capture.")] = 3,
    seconds: Annotated[int, Option(help="For each load in a round.")] = 4,
    repeats: Annotated[int, Option(help="Requests for each figure in milliseconds.")] = 21,
    pictures: Annotated[int, Option(help="For long-run and folders.")] = 100_000,
) -> None:
    if not shutil.which("wrk"):
        sys.exit("The benchmarks need wrk: apt-get install wrk")

    def is_wanted(name: str) -> bool:
        return any(word.lower() in name.lower() for word in only or [""])

    known: dict[str, Callable[[], None]] = {
        "throughput": lambda: throughput(peers, is_wanted, rounds, seconds),
        "yolo": lambda: yolo(peers, repeats),
        "scenes": lambda: scenes(own_scenes, repeats),
        "photos": lambda: photos(repeats),
        "features": lambda: features(repeats),
        "capture": lambda: capture(rounds, seconds),
        "threads": lambda: threads(repeats),
        "costs": lambda: costs(repeats),
        "overload": lambda: overload(is_wanted),
        "long-run": lambda: long_run(pictures),
        "folders": lambda: folders(pictures),
        "survey": survey,
        "limits": limits,
        "review": review,
    }
    if strays := set(parts or []) - known.keys():
        sys.exit(f"There is no part {strays.pop()}. Choose from {', '.join(known)}.")
    for name in parts or known:
        print(f"\n## {name}\n", flush=True)
        known[name]()


typer.run(main)
