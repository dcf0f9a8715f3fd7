"""The options of `signsight drafts`, which prepares captured signs for labelling."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from signsight.runtime.shipped import WORLD
from signsight.text.escaping import printable


def drafts(
    capture: Annotated[Path, typer.Argument(help="The server's SIGNSIGHT_CAPTURE_DIR.")],
    out: Annotated[Path, typer.Option(help="The new folder for the labelling job.")],
    model: Annotated[
        str, typer.Option(help="The shipped model or folder whose classes are offered as labels.")
    ] = WORLD,
) -> None:
    """Prepare the signs that a server has captured for labelling in CVAT or Label Studio."""
    from signsight.capture.labelling import write_job
    from signsight.model.folder import open_model

    names = [each.name for each in open_model(model).manifest.classes]
    count = write_job(capture, out, names, lambda note: print(printable(note), file=sys.stderr))
    print(printable(f"Wrote {count} drafts to {out}."))
    print("CVAT imports cvat.zip. Label Studio takes label-studio.xml and label-studio.json.")
