"""python -m benchmarks [PART...]. Run it on a quiet machine."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.costs import costs
from benchmarks.endurance import folders, long_run, overload
from benchmarks.throughput import contenders, throughput


def main(
    parts: Annotated[
        list[str] | None,
        typer.Argument(help="throughput, costs, overload, long-run, folders", show_default="all"),
    ] = None,
    peers: Annotated[Path, typer.Option(help="The peers' venv.")] = Path(".venv-peers"),
    yardstick: Annotated[
        Path | None, typer.Option(help="A folder with a plain_server.py to take as the baseline.")
    ] = None,
    rounds: int = 3,
    seconds: int = 5,
) -> None:
    if not shutil.which("wrk"):
        sys.exit("The benchmarks need wrk: apt-get install wrk")
    field = list(contenders(peers if peers.exists() else None, yardstick))
    known = {
        "throughput": lambda: throughput(field, rounds, seconds),
        "costs": costs,
        "overload": overload,
        "long-run": long_run,
        "folders": folders,
    }
    if strays := set(parts or []) - known.keys():
        sys.exit(f"There is no part {strays.pop()}. Choose from {', '.join(known)}.")
    for name in parts or known:
        print(f"\n## {name}\n", flush=True)
        known[name]()


typer.run(main)
