"""The `signsight` command."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from signsight.cli.serve import serve
from signsight.errors import SignSightError
from signsight.text import printable

# Each command imports what it needs, so that --help is quick and workers start lean.
commands = typer.Typer(
    help="Tell which traffic sign is in a photo.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ModelDir = Annotated[
    Path | None, typer.Option(help="A model folder.", show_default="the shipped model")
]
ProviderOption = Annotated[
    Literal["auto", "cpu", "cuda"] | None,
    typer.Option(help="auto takes CUDA if it works, else the CPU.", show_default="auto"),
]
Workers = Annotated[int | None, typer.Option(help="Processes.", show_default="one per core")]


commands.command()(serve)


@commands.command()
def predict(
    paths: Annotated[list[Path], typer.Argument(help="Pictures, or folders to search.")],
    output: Annotated[Literal["table", "jsonl", "csv"], typer.Option("--format")] = "table",
    detect: Annotated[bool, typer.Option("--detect", help="Report every sign.")] = False,
    locate: Annotated[bool, typer.Option(help="Look for the sign within the picture.")] = True,
    annotate: Annotated[
        Path | None, typer.Option(help="Write copies with labelled boxes into this folder.")
    ] = None,
    min_confidence: Annotated[float, typer.Option(min=0.5, max=1)] = 0.5,
    workers: Workers = None,
    model: Annotated[str | None, typer.Option(show_default="gtsrb")] = None,
    model_dir: ModelDir = None,
    provider: ProviderOption = None,
) -> None:
    """Classify pictures without a server. Exits with 1 if a file could not be read."""
    from signsight.cli.job import Job
    from signsight.cli.run import predict_paths
    from signsight.settings import load_settings

    settings = load_settings(workers=workers, model=model, model_dir=model_dir, provider=provider)
    if not predict_paths(
        paths,
        Job(settings, settings.default_folder(), detect, locate, min_confidence, annotate),
        output,
    ):
        raise typer.Exit(1)


def run(program: typer.Typer) -> None:
    """Run a command, and turn a failure that the user can mend into one line."""
    # Our pictures are small. Left alone, these libraries spin a thread for each core of the host.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        program()
    except (SignSightError, OSError) as error:
        sys.exit(f"Error: {printable(str(error))}")


def main() -> None:
    run(commands)
