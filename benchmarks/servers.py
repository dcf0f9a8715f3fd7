"""Start a server on the first core, and load it from the second."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.workloads import Request, photo, town_scene
from signsight.runtime.shipped import SHIPPED

SERVER_CORE, CLIENT_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
ON_SERVER_CORE = ["taskset", "-c", str(SERVER_CORE)]  # Goes before a command.
PEERS = Path(__file__).with_name("peers")
MODELS = ("gtsrb", "world")  # The other shipped names are presets of `world`, and as fast.
SIGNSIGHT = str(Path(sys.executable).with_name("signsight"))
SERVE = [SIGNSIGHT, "serve", "--port", "{port}"]

_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1"}  # The peers leave it on.


class Load(NamedTuple):
    per_second: float
    p50_ms: float
    p99_ms: float
    failures: int


@dataclass
class Server:
    process: psutil.Popen
    port: int

    def send(self, request: Request | str) -> int:
        """POST a request or GET a route, and give the status."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            if isinstance(request, str):
                connection.request("GET", request)
            else:
                headers = {"Content-Type": request.content_type}
                connection.request("POST", request.route, request.body, headers)
            reply = connection.getresponse()
            reply.read()
            return reply.status
        finally:
            connection.close()

    def milliseconds(self, request: Request | str) -> float:
        started = time.perf_counter()
        if (status := self.send(request)) != 200:
            raise RuntimeError(f"{self.process.args} answered {status}")
        return (time.perf_counter() - started) * 1000

    def medians(self, routes: list[str], pictures: list[bytes], repeats: int) -> list[float]:
        """Milliseconds for each route. They take turns, so the machine's drift hits all alike."""
        _, *turns = (  # The first turn warms up.
            [self.milliseconds(Request(route, data)) for route in routes]
            for data in [pictures[0], *pictures * max(repeats // len(pictures), 1)]
        )
        return [median(times) for times in zip(*turns, strict=True)]

    def use_every_model(self) -> None:
        """A worker that has searched large photos and read text holds more than a fresh one."""
        for name in SHIPPED * 2:
            for data in (photo(), town_scene((1360, 800))):
                self.milliseconds(Request(f"/detect?model={name}", data))

    def wait_for(self, request: Request | str) -> None:
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(OSError):
                if self.send(request) == 200:
                    return
            time.sleep(0.01)
        raise RuntimeError(f"No answer from {self.process.args}")

    def megabytes(self, measure: str = "pss") -> float:
        """Of all its processes. PSS counts the pages that they share once."""
        family = [self.process, *self.process.children(recursive=True)]
        return float(sum(getattr(each.memory_full_info(), measure) for each in family) / 1e6)

    def load(self, request: Request, connections: int, seconds: int) -> Load:
        with tempfile.NamedTemporaryFile() as body:
            body.write(request.body)
            body.flush()
            script = Path(__file__).with_name("post.lua")
            command = f"taskset -c {CLIENT_CORE} wrk -t1 -c{connections} -d{seconds} --timeout 30"
            address = f"http://127.0.0.1:{self.port}{request.route}"
            arguments = ["-s", str(script), address, "--", body.name, request.content_type]
            output = subprocess.check_output([*command.split(), *arguments], text=True)
        rate, p50, p99, failures = map(float, output.splitlines()[-1].split())
        return Load(rate * request.pictures, p50, p99, int(failures))


@contextmanager
def running(
    command: list[str],
    ready: Request | str = "/readyz",
    pinned: bool = True,
    folder: Path | None = None,
    **variables: str,
) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    pin = ON_SERVER_CORE if pinned else []
    with tempfile.TemporaryFile() as log:  # A real file, so that logging costs what it costs.
        process = psutil.Popen(
            [*pin, *(word.replace("{port}", str(port)) for word in command)],
            cwd=folder,
            env=os.environ | _NO_TELEMETRY | variables | {"BENCHMARK_PORT": str(port)},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            server = Server(process, port)
            server.wait_for(ready)
            yield server
        finally:
            with suppress(ProcessLookupError, psutil.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(2)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
