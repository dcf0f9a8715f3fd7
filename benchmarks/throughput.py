"""SignSight beside other ways to serve the same classifier."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.servers import SERVE, Load, running
from benchmarks.workloads import Request, crop, form, photo
from signsight.shipped import shipped_model

_PEERS = Path(__file__).with_name("peers")


class Contender(NamedTuple):
    name: str
    command: list[str]
    bodies: tuple[str, ...] = ("multipart",)


class Job(NamedTuple):
    work: str
    body: str
    request: Request
    connections: int


def contenders(peers: Path | None, yardstick: Path | None) -> Iterator[Contender]:
    """The first one is the baseline."""
    if yardstick:
        uvicorn = [sys.executable, "-B", "-m", "uvicorn", "plain_server:app", "--port", "{port}"]
        options = ["--app-dir", str(yardstick.resolve()), "--log-level", "warning"]
        yield Contender("Yardstick", uvicorn + options)
    yield Contender("Plain FastAPI", [sys.executable, "on_fastapi.py"])
    yield Contender("SignSight", SERVE, ("raw", "multipart", "batch"))
    if peers:
        python, bentoml = (str(peers.absolute() / "bin" / name) for name in ("python", "bentoml"))
        yield Contender("LitServe", [python, "on_litserve.py"])
        options = ["--host", "127.0.0.1", "--port", "{port}", "--do-not-track"]
        yield Contender("BentoML", [bentoml, "serve", "on_bentoml:Signs", *options])
        options = ["--address", "127.0.0.1", "--port", "{port}", "--log-level", "warning"]
        yield Contender("mosec", [python, "on_mosec.py", *options], ("raw",))
        yield Contender("Tuned mosec", [python, "on_mosec_tuned.py", *options], ("raw",))


def throughput(field: list[Contender], rounds: int, seconds: int) -> None:
    jobs = [
        Job(work, body, request, connections)
        for work, data, connections in (("Crop", crop(), 16), ("Photo", photo(), 2))
        for body, request in (
            ("raw", Request("/predict", data)),
            ("multipart", form("/predict", "file", [data])),
        )
    ]
    jobs.insert(2, Job("Crop", "batch", form("/predict/batch", "files", [crop()] * 64), 16))
    runs: dict[tuple[str, str, str], list[tuple[Load, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        variables = {"BENCHMARK_MODEL": str(shipped_model()), "BENTOML_HOME": folder}
        for _ in range(rounds):  # Taking turns spreads the machine's moods over all of them.
            for name, command, bodies in field:
                own = [job for job in jobs if job.body in bodies]
                with running(command, own[0].request, True, _PEERS, **variables) as server:
                    server.load(own[0].request, 2, seconds=1)
                    for job in own:
                        load = server.load(job.request, job.connections, seconds)
                        runs[job.work, name, job.body].append((load, server.megabytes()))
                        server.wait_for(job.request)  # Lets the requests in flight drain.
    print(f"Crop: {len(crop()):,} bytes. Photo: {len(photo()):,} bytes.\n")
    _print_table(runs, baseline=field[0].name)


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
