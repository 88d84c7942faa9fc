"""`glassgram serve`."""

from typing import Annotated

from typer import Option

from glassgram.cli.options import ModelFile


def serve(
    model_file: ModelFile,
    host: Annotated[
        str, Option(help="The address to listen on. It asks nobody for a password.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, help="0 for any that is free.")] = 8000,
    workers: Annotated[int, Option(metavar="N", min=1, help="Processes, one a core at most.")] = 1,
) -> None:
    """Serve a model's decisions over HTTP, with a page to try it on."""
    from glassgram.service.server import run

    run(model_file, host, port, workers)
