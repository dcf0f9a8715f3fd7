"""The entry point of the `signsight` command, which registers its subcommands with Typer."""

import typer

from signsight.cli.drafts import drafts
from signsight.cli.lifecycle import default_signal_handlers, run
from signsight.cli.predict import predict
from signsight.cli.serve import serve
from signsight.cli.survey import survey

# Each subcommand imports the heavy libraries only when it runs, so that --help is quick and worker
# processes start without what they do not need.
commands = typer.Typer(
    help="Tell which traffic sign is in a photo.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
commands.command()(default_signal_handlers()(serve))
commands.command()(predict)
commands.command()(survey)
commands.command()(drafts)


def main() -> None:
    """Run the subcommand that the command line names."""
    run(commands)
