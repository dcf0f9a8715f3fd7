"""Street scenes and large photos, with each model."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import pillow_heif
from simplejpeg import decode_jpeg

import signsight
from benchmarks.servers import MODELS, SERVE, running
from benchmarks.tables import milliseconds, print_head, print_row
from benchmarks.workloads import heic_photo, photo, town_scene

_SIZES = {"1360x800": (1360, 800), "1080p": (1920, 1080), "4K": (3840, 2160), "12 MP": (4000, 3000)}
_MOST_OWN_SCENES = 30
_READERS = ("world",)  # The default model reads nothing.


def scenes(own: Path | None, repeats: int) -> None:
    works = {f"Town, {name}": [town_scene(size)] for name, size in _SIZES.items()}
    if own:
        files = sorted(own.glob("*.jpg"))[-_MOST_OWN_SCENES:]
        works[f"{len(files)} scenes in {own.name}"] = [file.read_bytes() for file in files]
    queries = [*MODELS, *(f"{name}&read=false" for name in _READERS)]
    routes = [f"/detect?model={query}" for query in queries]
    print_head("/detect, ms", *queries)
    with running(SERVE) as server:
        for work, pictures in works.items():
            print_row(work, *server.medians(routes, pictures, repeats))


def photos(repeats: int) -> None:
    routes = [f"/predict?model={name}" for name in MODELS]
    print_head("/predict, 12 MP, ms", "A full decode alone", *MODELS)
    with running(SERVE) as server:
        for work, data, decode in _photos():
            alone = median(milliseconds(decode) for _ in range(repeats))
            print_row(work, alone, *server.medians(routes, [data], repeats))


def threads(repeats: int) -> None:
    scene = town_scene(_SIZES["4K"])
    print_head("detect in the library, 4K, ms", "threads=1", "threads=2", "Ratio")
    for name in MODELS:
        calls = [partial(signsight.load(name, threads=count).detect, scene) for count in (1, 2)]
        _, *turns = ([milliseconds(call) for call in calls] for _ in range(repeats + 1))
        one, two = map(median, zip(*turns, strict=True))
        print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f} |", flush=True)


def _photos() -> Iterator[tuple[str, bytes, Callable[[], object]]]:
    yield "JPEG, near sign", photo(), lambda: decode_jpeg(photo())
    yield "JPEG, distant sign", photo(100), lambda: decode_jpeg(photo(100))
    pillow_heif.options.DECODE_THREADS = 1  # The server has one core too.
    yield "HEIC, near sign", heic_photo(), lambda: pillow_heif.read_heif(io.BytesIO(heic_photo()))
