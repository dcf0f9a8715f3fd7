"""Overload, the largest inputs, and long runs."""

import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from PIL import ExifTags, Image

from benchmarks.servers import SERVE, SIGNSIGHT, running
from benchmarks.workloads import Request, crop, encoded, form, photo
from examples.draw import street


def overload() -> None:
    print("| Work | Clients | Answers | Slowest /healthz | Peak MB |\n|---|--:|---|--:|--:|")
    for name, request, clients, each in _heavy_work():
        with running(SERVE) as server, ThreadPoolExecutor(clients) as pool:
            for _ in range(10):  # A worker that has been busy holds more than a fresh one.
                server.send(Request("/detect", photo()))
            answers = [pool.submit(server.send, request) for _ in range(clients * each)]
            slowest = 0.0
            while not all(answer.done() for answer in answers):
                started = time.perf_counter()
                server.send("/healthz")
                slowest = max(slowest, time.perf_counter() - started)
                time.sleep(0.05)
            statuses = Counter(repr(answer.exception() or answer.result()) for answer in answers)
            tally = ", ".join(f"{count} x {status}" for status, count in sorted(statuses.items()))
            peak = _peak_megabytes(server.process)
            print(f"| {name} | {clients} | {tally} | {slowest:.2f} s | {peak:.0f} |", flush=True)


def long_run() -> None:
    request, sent = Request("/predict", crop()), 0.0
    with running(SERVE) as server:
        server.load(request, 16, seconds=2)
        before = server.megabytes("rss")
        while sent < 100_000:
            sent += server.load(request, 16, seconds=10).per_second * 10
        print(
            f"{before:.1f} MB before and {server.megabytes('rss'):.1f} MB after {sent:.0f} requests"
        )


def folders() -> None:
    for count in (10_000, 100_000):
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


def _heavy_work() -> Iterator[tuple[str, Request, int, int]]:
    """Name, request, clients, and requests for each."""
    yield "12 MP JPEG", form("/predict", "file", [photo()]), 100, 5
    sideways = Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    small = street((1000, 1000), [("50", 600, 300, 14)])  # So small a sign takes the finest decode.
    huge = encoded(small.resize((15_800, 15_800)), "JPEG", exif=sideways)
    yield "250 MP JPEG", Request("/detect", huge), 20, 1
    large = small.resize((7070, 7070))
    clear = large.convert("RGBA")
    clear.putpixel((0, 0), (0, 0, 0, 0))
    exif = sideways.tobytes()
    webp = encoded(clear, "WEBP", method=0, exif=exif)
    for name, data in (
        ("progressive JPEG", encoded(large.convert("CMYK"), "JPEG", progressive=True, exif=exif)),
        ("PNG with alpha", encoded(clear, "PNG", compress_level=1, exif=exif)),
        ("TIFF with alpha", encoded(clear, "TIFF", compression="tiff_lzw", strip_size=2**30)),
        ("AVIF with alpha", encoded(clear, "AVIF", speed=10, subsampling="4:4:4", exif=exif)),
        ("WebP with alpha", webp),
    ):
        yield f"50 MP {name}", Request("/predict", data), 6, 1
    padded = webp.ljust(31 * 2**20, b"\0")
    yield "124 MiB batch of that WebP", form("/predict/batch", "files", [padded] * 4), 12, 1


def _peak_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
