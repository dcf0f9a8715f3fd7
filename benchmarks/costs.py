"""What single things cost: starting, locating, explaining."""

import time
from statistics import median

from benchmarks.servers import MODELS, SERVE, Server, running
from benchmarks.workloads import Request, crop, photo, scene
from signsight.runtime.shipped import shipped_model

_STARTS = 3
_PAIRS_OF_CROPS = 1000  # Requests with a country and with a location, which take turns.


def costs(repeats: int) -> None:
    for workers in ("1", "2"):
        print(f"Ready after {_seconds_to_start(workers):.2f} s with --workers {workers}")
    files = [file for file in shipped_model().parent.rglob("*") if file.is_file()]
    print(f"The model folders: {sum(file.stat().st_size for file in files) / 1e6:.1f} MB")
    with running(SERVE) as server:
        print(f"Idle worker: {server.megabytes('rss'):.0f} MB resident")
        print(f"`location` and `lang` add {_added_by_location(server):.1%} to a crop")
        print(f"Idle after those: {server.megabytes('rss'):.0f} MB resident")
        server.use_every_model()
        print(f"After every model has worked: {server.megabytes('rss'):.0f} MB resident\n")
        print("| Work | Model | Locating adds, ms | /explain, ms |\n|---|---|--:|--:|")
        for work, data in (("1360x800", scene(80)), ("12 megapixels", photo(300))):
            for name in MODELS:
                routes = (f"/predict?model={name}&locate=false", f"/predict?model={name}")
                whole, located, explained = server.medians(
                    [*routes, f"/explain?model={name}"], [data], repeats
                )
                print(f"| {work} | {name} | {located - whole:.1f} | {explained:.0f} |", flush=True)


def _added_by_location(server: Server) -> float:
    """The share of time that a new location with each crop and a language add to a country."""
    picture = crop()

    def ratio(step: int) -> float:
        queries = "country=FR", f"location={45.7 + step / 1e5},4.83&lang=fr"
        plain, located = (server.milliseconds(Request(f"/predict?{q}", picture)) for q in queries)
        return located / plain

    return median(map(ratio, range(_PAIRS_OF_CROPS))) - 1


def _seconds_to_start(workers: str) -> float:
    def once() -> float:
        started = time.perf_counter()
        with running([*SERVE, "--workers", workers], pinned=False):
            return time.perf_counter() - started

    return median(once() for _ in range(_STARTS))
