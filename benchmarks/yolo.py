"""SignSight's `/detect` beside the smallest current YOLO, on the same scenes."""

import math
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from benchmarks.servers import PEERS, SERVE, Server, running
from benchmarks.tables import print_head, print_row
from benchmarks.workloads import Request, town_scene

_SIZES = {"1360x800": (1360, 800), "4K": (3840, 2160)}
_USUAL_WIDTH = 640  # YOLO's default input, in pixels.
_STRIDE = 32  # The sides of YOLO's input must be multiples of this many pixels.
_ROUTES = ("/detect?model=gtsrb", "/detect?model=world&read=false")


def yolo(peers: Path, repeats: int) -> None:
    """Print the median milliseconds of `/detect`. The servers take turns on one core."""
    python = str(peers.absolute() / "bin" / "python")
    print_head("/detect, ms", "gtsrb", "world&read=false", "YOLO at 640", "YOLO at full size")
    for name, size in _SIZES.items():
        picture = town_scene(size)
        with ExitStack() as stack:
            ours = stack.enter_context(running(SERVE))
            calls = [(ours, Request(route, picture)) for route in _ROUTES]
            request = Request("/detect", picture)
            for width in (_USUAL_WIDTH, size[0]):
                shape = (width * size[1] / size[0], width)
                calls.append((stack.enter_context(_serving(python, shape, request)), request))
            turns = [[each.milliseconds(sent) for each, sent in calls] for _ in range(repeats)]
        print_row(f"Town, {name}", *map(median, zip(*turns, strict=True)))


@contextmanager
def _serving(python: str, shape: tuple[float, float], ready: Request) -> Iterator[Server]:
    """Export YOLO for an input of this height and width, and serve it."""
    sides = [str(math.ceil(side / _STRIDE) * _STRIDE) for side in shape]
    with tempfile.TemporaryDirectory() as folder:
        export = [python, "export_yolo.py", folder, *sides]
        subprocess.run(export, cwd=PEERS, stdout=subprocess.DEVNULL, check=True)
        network = str(Path(folder, "yolo.onnx"))
        with running([python, "on_yolo.py"], ready, True, PEERS, BENCHMARK_MODEL=network) as server:
            yield server
