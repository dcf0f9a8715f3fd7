"""/detect with both models, beside release 0.1.0 on the same core."""

from pathlib import Path
from statistics import median

from benchmarks.servers import SERVE, running
from benchmarks.workloads import Request, photo, town_scene
from signsight.shipped import SHIPPED

_MOST_OWN_SCENES = 30


def scenes(release: Path, own: Path | None, repeats: int) -> None:
    works = {"1360x800 town scene": [town_scene()], "12-megapixel photo": [photo(300)]}
    if own:
        files = sorted(own.glob("*.jpg"))[-_MOST_OWN_SCENES:]
        works[f"{len(files)} scenes in {own.name}"] = [file.read_bytes() for file in files]
    old_command = [str(release.absolute() / "bin/signsight"), *SERVE[1:]]
    with running(old_command) as old, running(SERVE) as new:
        routes = {"0.1.0": (old, "/detect")} | {
            name: (new, f"/detect?model={name}") for name in SHIPPED
        }
        print("| Work | Model | ms | Times as fast |\n|---|---|--:|--:|")
        for work, pictures in works.items():
            # They take turns for each picture, so that the machine's drift hits all alike.
            turns = [
                [server.milliseconds(Request(route, data)) for server, route in routes.values()]
                for data in pictures * max(repeats // len(pictures), 1)
            ]
            for column, name in enumerate(routes):
                time = median(turn[column] for turn in turns)
                ratio = median(turn[0] / turn[column] for turn in turns)
                print(f"| {work} | {name} | {time:.1f} | {ratio:.2f} |", flush=True)
