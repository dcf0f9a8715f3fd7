"""Long runs."""

import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.servers import SERVE, SIGNSIGHT, running
from benchmarks.workloads import Request, crop
from signsight.runtime.shipped import SHIPPED

_TURN_SECONDS = 2


def long_run(pictures: int) -> None:
    """The models take turns."""
    requests, sent = cycle(Request(f"/predict?model={name}", crop()) for name in SHIPPED), 0.0
    with running(SERVE) as server:
        server.use_every_model()
        for request in islice(requests, len(SHIPPED)):
            server.load(request, 16, seconds=1)
        before = server.megabytes("rss")
        while sent < pictures:
            sent += server.load(next(requests), 16, _TURN_SECONDS).per_second * _TURN_SECONDS
        after = server.megabytes("rss")
        print(f"{before:.1f} MB before and {after:.1f} MB after {sent:.0f} requests")


def folders(pictures: int) -> None:
    for count in (pictures // 10, pictures):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(count):
                Path(folder, f"{number:06}.jpg").write_bytes(crop())
            started, peak = time.perf_counter(), 0.0
            command = [SIGNSIGHT, "predict", folder, "--format", "csv"]
            process = psutil.Popen(command, stdout=subprocess.DEVNULL)
            while process.poll() is None:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family) / 1e6)
                time.sleep(0.2)
            rate = count / (time.perf_counter() - started)
            print(f"{count:,} files: {rate:.0f} a second, {peak:.0f} MB in all processes")
