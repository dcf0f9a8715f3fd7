"""The options of `signsight serve`, which starts the REST service."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from signsight.runtime.shipped import SHIPPED


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port to listen on.", show_default="8000")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(help="Worker processes.", show_default="one per core; two on a GPU"),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The model for requests that name none.", show_default="the first"),
    ] = None,
    model_dir: Annotated[
        list[Path] | None,
        typer.Option(
            help="A model folder, or a shipped model's name. Repeat it for more.",
            show_default=", ".join(SHIPPED),
        ),
    ] = None,
    provider: Annotated[
        Literal["auto", "cpu", "cuda"] | None,
        typer.Option(help="auto takes CUDA if it works, else the CPU.", show_default="auto"),
    ] = None,
) -> None:
    """Serve the REST API and its page. Each option is also a variable, such as SIGNSIGHT_PORT."""
    from signsight.api.serve import serve
    from signsight.settings import load_settings

    serve(
        load_settings(
            host=host,
            port=port,
            workers=workers,
            model=model,
            model_dir=model_dir,
            provider=provider,
        )
    )
