"""How fast a survey is, whether its memory grows with the video, and how it slows a worker.

python -m benchmarks.survey [VIDEO] measures that video in place of a drawn one.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import quantiles
from subprocess import DEVNULL

import psutil

from benchmarks.servers import SERVE, SIGNSIGHT, running
from benchmarks.workloads import Request, crop, form
from examples.camera import Camera
from examples.drive import Drive, Leg, Post, write_gpx, write_video
from signsight.picture.video import Video

_MINUTE = [Leg(20, 12), Leg(8, 12, 40), Leg(4, 0), Leg(6, 0), Leg(6, 12), Leg(16, 12, -40)]
_KINDS = ("50", "stop", "priority", "30", "no-entry", "yield", "turn-right")
_SIGN_EVERY = 25  # Metres.
_CROP_INTERVAL = 0.05  # Seconds between the crops that a surveying worker is sent.


def survey(video: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        video = video or _drawn(folder, 1, Camera(1920, 1080), rate=25)
        seconds, megabytes = _measured(video, folder)
        header = Video(video)
        print(
            f"{header.duration:.0f} s of {header.width}x{header.height} in {seconds:.1f} s: "
            f"{header.duration / seconds:.1f} times as fast as it plays, {megabytes:.0f} MB at most"
        )
        through_the_service(video)
        for minutes in (1, 10):
            _, megabytes = _measured(_drawn(folder, minutes, Camera(640, 360), rate=6), folder)
            print(f"{minutes} min of 640x360: {megabytes:.0f} MB at most")


def through_the_service(video: Path) -> None:
    """Send crops to a worker on one core while it surveys the video."""
    sign = Request("/predict", crop())
    with running([*SERVE, "--workers", "1"]) as server, ThreadPoolExecutor(1) as client:
        server.milliseconds(sign)
        before, times = server.megabytes("rss"), []
        surveying = client.submit(
            server.milliseconds, form("/survey", "files", [video.read_bytes()])
        )
        while not surveying.done():
            times.append(server.milliseconds(sign))
            time.sleep(_CROP_INTERVAL)
        print(
            f"POST /survey in {surveying.result() / 1000:.1f} s. Of {len(times)} crops meanwhile, "
            f"95% took at most {quantiles(times, n=20)[-1]:.0f} ms and all {max(times):.0f} ms. "
            f"The worker had {before:.0f} MB before and {server.megabytes('rss'):.0f} MB after"
        )


def _drawn(folder: Path, minutes: int, camera: Camera, rate: int) -> Path:
    places = range(40, 560 * minutes, _SIGN_EVERY)
    posts = [Post(_KINDS[n % len(_KINDS)], along) for n, along in enumerate(places)]
    drive = Drive(_MINUTE * minutes, posts, camera)
    write_gpx(drive, folder / "drive.gpx")
    return write_video(drive, folder / "drive.mp4", rate)


def _measured(video: Path, folder: Path) -> tuple[float, float]:
    """The whole command's seconds, and its resident megabytes at their peak."""
    command = [SIGNSIGHT, "survey", video, "--overwrite"]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*command, "--out", folder / "out"], stdout=DEVNULL, stderr=DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"The survey of {video} failed")
    return time.perf_counter() - started, peak / 1e6


if __name__ == "__main__":
    survey(*map(Path, sys.argv[1:]))
