"""The command `signsight survey`: runs a survey with a progress bar, and prints its summary.

Notes go to standard error and the summary to standard output. The survey's modules are imported
only when the command runs, so that the other commands start quickly.
"""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from signsight.runtime.shipped import WORLD
from signsight.text.escaping import printable

if TYPE_CHECKING:
    from signsight.surveying.inventory.sign import Sign
    from signsight.surveying.job import Reporter


def survey(
    inputs: Annotated[list[Path], typer.Argument(help="Videos, photos, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder to write the survey into.")],
    gps: Annotated[
        list[Path] | None,
        typer.Option(
            help="A GPX, NMEA, FIT, TCX or KML track. Repeat it for more.",
            show_default="the file beside a video, or the GPS inside it",
        ),
    ] = None,
    previous: Annotated[
        Path | None,
        typer.Option(help="An earlier survey, or OpenStreetMap's signs, to compare with."),
    ] = None,
    country: Annotated[
        str | None,
        typer.Option(help="The signs' country, such as FR.", show_default="from each sign's place"),
    ] = None,
    time_offset: Annotated[
        float | None,
        typer.Option(
            help="Seconds to add to the camera's clock to get UTC.", show_default="from the drive"
        ),
    ] = None,
    fov: Annotated[
        float | None,
        typer.Option(help="Degrees across the picture's width.", show_default="from the drive"),
    ] = None,
    vehicle: Annotated[
        Literal["car", "hgv", "bus", "motorcycle"],
        typer.Option(help="The vehicle whose speed limit limits.geojson gives."),
    ] = "car",
    weight_t: Annotated[
        float | None, typer.Option(help="The vehicle's permitted mass in tonnes.")
    ] = None,
    lang: Annotated[
        str | None,
        typer.Option(help="The review page's language, such as de.", show_default="the browser's"),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier survey in --out.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(help="A model's name.", show_default=WORLD),
    ] = None,
    model_dir: Annotated[Path | None, typer.Option(help="A model folder.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="Threads.", show_default="one per core")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(help="A Dask scheduler whose workers scan the files.", metavar="ADDRESS"),
    ] = None,
    provider: Annotated[
        Literal["auto", "cpu", "cuda"] | None,
        typer.Option(help="auto takes CUDA if it works, else the CPU.", show_default="auto"),
    ] = None,
) -> None:
    """List each sign of a drive once, in its place. Exits with 1 if a file could not be read."""
    from rich.console import Console
    from rich.progress import Progress

    from signsight.model.model import load
    from signsight.settings import load_settings
    from signsight.surveying.job import Reporter, SurveyOptions
    from signsight.surveying.pipeline import run
    from signsight.surveying.scanning.cluster import dask_executor

    settings = load_settings(workers=workers, model=model, model_dir=model_dir, provider=provider)
    options = SurveyOptions(
        inputs=inputs,
        gps=gps or [],
        out=out,
        time_offset=time_offset,
        fov=fov,
        overwrite=overwrite,
        workers=settings.workers,
        limits=settings.pixel_limits,
        previous=previous,
        country=country,
        vehicle=vehicle,
        weight_t=weight_t,
        lang=lang,
    )
    console = Console(stderr=True)

    def note(sentence: str) -> None:
        console.out(printable(sentence), highlight=False)

    with (
        dask_executor(scheduler, note) if scheduler else nullcontext() as executor,
        Progress(console=console) as bar,
    ):
        task = bar.add_task("Searching", total=None, visible=False)
        reporter = Reporter(
            note, lambda done, total: bar.update(task, completed=done, total=total, visible=True)
        )
        signs = run(
            replace(options, executor=executor),
            lambda: load(settings.default_folder(WORLD), settings.provider),
            reporter,
        )
    print(printable(_summary(signs, reporter, out)))
    if reporter.unread:
        raise typer.Exit(1)


def _summary(signs: "list[Sign]", reporter: "Reporter", out: Path) -> str:
    """Return the command's last line: what was found, what was left out, and where to review it."""
    from signsight.surveying.inventory.summary import summary

    left_out = ", ".join(f"{count} {reason}" for reason, count in (+reporter.left_out).items())
    sentences = (
        summary(signs),
        left_out and f"Left out: {left_out}.",
        reporter.unread and f"Files that could not be read: {len(reporter.unread)}.",
        f"Check them in {out / 'review.html'}",
    )
    return " ".join(str(sentence) for sentence in sentences if sentence)
