"""The options of `signsight predict`, which names the signs in files without a server."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from signsight.errors import InputError
from signsight.runtime.shipped import SHIPPED, WORLD

# The default and lowest probability at which a sign counts as recognized. It repeats the library's
# value, because importing the library here would slow down --help.
_MIN_CONFIDENCE = 0.5


def predict(
    paths: Annotated[
        list[Path], typer.Argument(help="Pictures, videos, or folders to search.", readable=False)
    ],
    output: Annotated[
        Literal["table", "jsonl", "csv", "coco"],
        typer.Option("--format", help="The output. coco is for labelling, and implies --detect."),
    ] = "table",
    detect: Annotated[bool, typer.Option("--detect", help="Report every sign.")] = False,
    locate: Annotated[bool, typer.Option(help="Look for the sign within the picture.")] = True,
    read: Annotated[bool, typer.Option(help="Read figures, hours and words.")] = True,
    country: Annotated[
        str | None, typer.Option(help="Only this country's signs, with its codes. For example: FR.")
    ] = None,
    location: Annotated[
        str | None,
        typer.Option(help="Latitude,longitude in place of --country. For example: 45.76,4.83."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(help="The language of names and rules. For example: fr.")
    ] = None,
    min_confidence: Annotated[
        float, typer.Option(help="The probability from which a sign is recognized, 0.5 to 1.")
    ] = _MIN_CONFIDENCE,
    fps: Annotated[
        float | None,
        typer.Option(help="Frames to read in each second of a video.", show_default="all"),
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(help="Write copies with labelled boxes into this folder.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(help="Worker processes.", show_default="one per core; two on a GPU"),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            help=f"One of {', '.join(SHIPPED)}.",
            show_default=f"{SHIPPED[0]}; {WORLD} with a country or location",
        ),
    ] = None,
    model_dir: Annotated[Path | None, typer.Option(help="A model folder of your own.")] = None,
    provider: Annotated[
        Literal["auto", "cpu", "cuda"] | None,
        typer.Option(help="auto takes CUDA if it works, else the CPU.", show_default="auto"),
    ] = None,
) -> None:
    """Name the signs in pictures and videos. Exits with 1 if a file could not be read."""
    from signsight.catalogue.territories import country_asked
    from signsight.cli.predict_files import predict_files
    from signsight.cli.predict_worker import PredictWorker
    from signsight.model.model import load
    from signsight.model.results.query import TOP_K
    from signsight.model.tasks import Detect, Keywords, Predict
    from signsight.settings import load_settings
    from signsight.translation import checked_language

    detect = detect or output == "coco"
    _check_options(detect, locate, min_confidence, fps)
    if lang is not None and output == "coco":
        raise InputError("A COCO file keeps the names that training reads. Leave out --lang.")
    country = country_asked(country, location)
    lang = None if lang is None else checked_language(lang)
    settings = load_settings(workers=workers, model=model, model_dir=model_dir, provider=provider)
    fallback = SHIPPED[0] if country is None else WORLD
    loaded = load(settings.default_folder(fallback), settings.provider)
    keywords = Keywords(TOP_K, min_confidence, read, country, lang)
    task = Detect(loaded, keywords) if detect else Predict(loaded, keywords, locate)
    if not predict_files(paths, PredictWorker(task, settings, annotate), output, fps):
        raise typer.Exit(1)


def _check_options(detect: bool, locate: bool, min_confidence: float, fps: float | None) -> None:
    """Raise an InputError for options that are out of range or contradict each other."""
    if detect and not locate:
        raise InputError("--detect and --format coco look for signs. Leave out --no-locate.")
    if not _MIN_CONFIDENCE <= min_confidence <= 1:
        raise InputError(f"--min-confidence is {min_confidence}; it must be from 0.5 to 1.")
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"--fps is {fps}; it must be a number above 0.")
