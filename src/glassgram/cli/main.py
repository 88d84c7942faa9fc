"""The command's entry point."""

import sys
from typing import Annotated

import typer

from glassgram import __version__
from glassgram.cli.console import say
from glassgram.cli.demo import demo
from glassgram.cli.explain import explain
from glassgram.cli.predict import predict
from glassgram.cli.regions import regions
from glassgram.cli.train import train
from glassgram.errors import GlassgramError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, train, predict, explain, regions):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"glassgram {__version__}")
        raise typer.Exit


@app.callback()
def glassgram(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Classify text, and see exactly which phrases decided."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="glassgram")
    except (GlassgramError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
