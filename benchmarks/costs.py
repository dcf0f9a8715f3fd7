"""What single things cost: starting, locating, detecting, explaining."""

import time
from statistics import median

from benchmarks.servers import SERVE, Server, running
from benchmarks.workloads import Request, photo, scene
from signsight.shipped import shipped_model


def costs() -> None:
    starts = []
    for _ in range(5):
        started = time.perf_counter()
        with running(SERVE, pinned=False):
            starts.append(time.perf_counter() - started)
    print(f"Ready after {median(starts):.2f} s, with a worker for each core")
    size = sum(file.stat().st_size for file in shipped_model().glob("*.onnx"))
    print(f"All networks: {size / 1e6:.1f} MB")
    with running(SERVE) as server:
        print(f"Idle worker: {server.megabytes('rss'):.0f} MB resident")
        for name, data in (("1360x800", scene(80)), ("12 megapixels", photo(300))):
            whole, located = _milliseconds(server, data, "/predict?locate=false", "/predict")
            print(
                f"Locating a sign of a tenth of the short side, {name}: +{located - whole:.1f} ms"
            )
        for name, data in (("1360x800", scene(24)), ("12 megapixels", photo(300))):
            detect, explain = _milliseconds(server, data, "/detect", "/explain")
            print(f"{name}: /detect {detect:.0f} ms, /explain {explain:.0f} ms")


def _milliseconds(server: Server, data: bytes, *routes: str) -> list[float]:
    def timed(route: str) -> float:
        started = time.perf_counter()
        if server.send(Request(route, data)) != 200:
            raise RuntimeError(f"{route} failed")
        return (time.perf_counter() - started) * 1000

    rounds = [[timed(route) for route in routes] for _ in range(21)]
    return [median(times) for times in zip(*rounds, strict=True)]
