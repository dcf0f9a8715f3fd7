"""SignSight beside other ways to serve the same classifier."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.servers import PEERS, SERVE, Load, running
from benchmarks.workloads import Request, crop, form, photo
from signsight.runtime.shipped import shipped_model


class Contender(NamedTuple):
    name: str
    command: list[str]
    bodies: tuple[str, ...] = ("multipart",)


class Workload(NamedTuple):
    work: str
    body: str
    request: Request
    connections: int


def contenders(peers: Path) -> Iterator[Contender]:
    """The first one is the baseline."""
    python, bentoml = (str(peers.absolute() / "bin" / name) for name in ("python", "bentoml"))
    yield Contender("Plain FastAPI", [python, "on_fastapi.py"])
    yield Contender("SignSight", SERVE, ("raw", "multipart", "batch"))
    yield Contender("LitServe", [python, "on_litserve.py"])
    options = ["--host", "127.0.0.1", "--port", "{port}", "--do-not-track"]
    yield Contender("BentoML", [bentoml, "serve", "on_bentoml:Signs", *options])
    options = ["--address", "127.0.0.1", "--port", "{port}", "--log-level", "warning"]
    yield Contender("mosec", [python, "on_mosec.py", *options], ("raw",))
    yield Contender("Tuned mosec", [python, "on_mosec_tuned.py", *options], ("raw",))


def _workloads() -> Iterator[Workload]:
    for kind in ("JPEG", "PNG"):
        work, data = f"{kind} crop", crop(kind)
        yield Workload(work, "raw", Request("/predict", data), 16)
        yield Workload(work, "multipart", form("/predict", "file", [data]), 16)
        yield Workload(work, "batch", form("/predict/batch", "files", [data] * 64), 16)
    yield Workload("Photo", "raw", Request("/predict", photo()), 2)
    yield Workload("Photo", "multipart", form("/predict", "file", [photo()]), 2)


def throughput(peers: Path, is_wanted: Callable[[str], bool], rounds: int, seconds: int) -> None:
    if not peers.is_dir():
        sys.exit(f"There is no venv {peers}. `make benchmark` installs the peers into one.")
    baseline, *others = contenders(peers)
    field = [baseline, *(each for each in others if is_wanted(each.name))]
    runs: dict[tuple[str, str, str], list[tuple[Load, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        variables = {"BENCHMARK_MODEL": str(shipped_model()), "BENTOML_HOME": folder}
        for _ in range(rounds):  # Taking turns spreads the machine's drift over all of them.
            for name, command, bodies in field:
                own = [each for each in _workloads() if each.body in bodies]
                with running(command, own[0].request, True, PEERS, **variables) as server:
                    server.load(own[0].request, 2, seconds=1)
                    for each in own:
                        load = server.load(each.request, each.connections, seconds)
                        runs[each.work, name, each.body].append((load, server.megabytes()))
                        server.wait_for(each.request)  # Lets the requests in flight drain.
    print(f"Bytes: JPEG {len(crop()):,}, PNG {len(crop('PNG')):,}, photo {len(photo()):,}.\n")
    _print_table(runs, baseline=baseline.name)


def _print_table(runs: dict[tuple[str, str, str], list[tuple[Load, float]]], baseline: str) -> None:
    print("| Work | Server | Body | Pictures/s | Ratio | p50 ms | p99 ms | MB | Failed |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    for (work, name, body), results in sorted(runs.items(), key=lambda item: item[0][0]):
        loads, megabytes = zip(*results, strict=True)
        bases = [load for load, _ in runs[work, baseline, "multipart"]]
        ratio = median(a.per_second / b.per_second for a, b in zip(loads, bases, strict=True))
        rates, p50, p99, failures = zip(*loads, strict=True)
        print(
            f"| {work} | {name} | {body} | {median(rates):.1f} | {ratio:.2f} | {median(p50):.1f} "
            f"| {median(p99):.1f} | {median(megabytes):.0f} | {sum(failures)} |"
        )
