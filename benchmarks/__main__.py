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
from benchmarks.overload import overload
from benchmarks.scenes import scenes
from benchmarks.survey import survey
from benchmarks.throughput import contenders, throughput


def main(
    parts: Annotated[
        list[str] | None,
        Argument(
            help="throughput, scenes, costs, overload, long-run, folders, survey",
            show_default="all",
        ),
    ] = None,
    peers: Annotated[Path, Option(help="The peers' venv.")] = Path(".venv-peers"),
    release: Annotated[Path, Option(help="The venv of release 0.1.0.")] = Path(".venv-release"),
    yardstick: Annotated[
        Path | None, Option(help="A folder with a plain_server.py to take as the baseline.")
    ] = None,
    own_scenes: Annotated[Path | None, Option(help="A folder of JPEGs to add to scenes.")] = None,
    only: Annotated[str, Option(help="Only the servers or floods with this in their name.")] = "",
    rounds: Annotated[int, Option(help="Of throughput.")] = 3,
    seconds: Annotated[int, Option(help="For each load in a round.")] = 4,
    repeats: Annotated[int, Option(help="Requests for each figure of scenes and costs.")] = 21,
    pictures: Annotated[int, Option(help="For long-run and folders.")] = 100_000,
) -> None:
    if not shutil.which("wrk"):
        sys.exit("The benchmarks need wrk: apt-get install wrk")
    baseline, *others = contenders(peers if peers.exists() else None, yardstick)
    field = [baseline, *(each for each in others if only.lower() in each.name.lower())]
    known: dict[str, Callable[[], None]] = {
        "throughput": lambda: throughput(field, rounds, seconds),
        "scenes": lambda: scenes(release, own_scenes, repeats),
        "costs": lambda: costs(repeats),
        "overload": lambda: overload(only),
        "long-run": lambda: long_run(pictures),
        "folders": lambda: folders(pictures),
        "survey": survey,
    }
    if strays := set(parts or []) - known.keys():
        sys.exit(f"There is no part {strays.pop()}. Choose from {', '.join(known)}.")
    for name in parts or known:
        print(f"\n## {name}\n", flush=True)
        known[name]()


typer.run(main)
