"""The `signsight` command."""

import typer

from signsight.cli.predict import predict
from signsight.cli.process import run, usual_signals
from signsight.cli.serve import serve
from signsight.cli.survey import survey

# Each command imports what it needs, so that --help is quick and workers start lean.
commands = typer.Typer(
    help="Tell which traffic sign is in a photo.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
commands.command()(usual_signals()(serve))
commands.command()(predict)
commands.command()(survey)


def main() -> None:
    run(commands)
