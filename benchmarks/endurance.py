"""Long runs."""

import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.servers import SERVE, SIGNSIGHT, running
from benchmarks.workloads import Request, crop


def long_run(pictures: int) -> None:
    request, sent = Request("/predict", crop()), 0.0
    with running(SERVE) as server:
        server.load(request, 16, seconds=2)
        before = server.megabytes("rss")
        while sent < pictures:
            sent += server.load(request, 16, seconds=5).per_second * 5
        print(
            f"{before:.1f} MB before and {server.megabytes('rss'):.1f} MB after {sent:.0f} requests"
        )


def folders(pictures: int) -> None:
    for count in (pictures // 10, pictures):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(count):
                Path(folder, f"{number:06}.png").write_bytes(crop())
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
