"""The command's entry point."""

import gc
import inspect
import io
import os
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from glassgram.cli.codes import codes
from glassgram.cli.compare import compare
from glassgram.cli.console import say
from glassgram.cli.demo import demo
from glassgram.cli.explain import explain
from glassgram.cli.monitor import monitor
from glassgram.cli.predict import predict
from glassgram.cli.regions import regions
from glassgram.cli.report import report
from glassgram.cli.route import route
from glassgram.cli.serve import serve
from glassgram.cli.suggest import suggest
from glassgram.cli.train import train
from glassgram.cli.without import without
from glassgram.errors import DataWarning, GlassgramError, TrainingRowsWarning
from glassgram.runtime.atomic import NO_ROOM
from glassgram.version import __version__

_FILE_LIBRARIES = {"gzip", "pyarrow", "python_calamine", "zipfile", "zlib"}
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_SWITCH_SECONDS = 0.0002


class _Command(TyperCommand):
    """Refuses a second use of an option that takes one value. Click would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, used = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(used).items():
            switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if count > 1 and not (option.multiple or switch):
                raise GlassgramError(f"{option.opts[0]} is given {count} times. Give it once.")
        return super().parse_args(ctx, args)


def _wrap(command: Callable[..., None]) -> Callable[..., None]:
    """Expand a command's `source` parameter into one option a field, and announce any compiling."""
    parameters = dict(inspect.signature(command).parameters)
    source = parameters.pop("source", None)
    shared = inspect.signature(source.annotation).parameters if source else {}

    @wraps(command)
    def run(**options: Any) -> None:
        # Numba is imported only now, so that --help does not wait for it.
        from glassgram.cli.compiling import announce_compiling

        if source:
            options["source"] = source.annotation(**{name: options.pop(name) for name in shared})
        with announce_compiling(), warnings.catch_warnings():
            warnings.simplefilter("always", TrainingRowsWarning)
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = lambda message, *_, **__: say(str(message))
            command(**options)

    run.__dict__["__signature__"] = inspect.Signature([*parameters.values(), *shared.values()])
    return run


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(demo, train, suggest, predict, explain, codes, report, regions, route, without),
    *(serve, monitor, compare),
):
    app.command(cls=_Command)(_wrap(command))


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
    """Run a command and exit. Without `arguments`, the process is the command's own."""
    if arguments is None:
        _prepare_process()
    status = _run(sys.argv[1:] if arguments is None else list(arguments))
    if arguments is None:
        _finish_process()
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    # Typer's own runner would print arguments unescaped, and call a truncated file "Aborted".
    group = typer.main.get_command(app)
    try:
        with group.make_context("glassgram", arguments) as context:
            group.invoke(context)
        sys.stdout.flush()
    except typer.Exit as exit_:
        return exit_.exit_code
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        message = _message(error)
        if message is None:
            raise
        say(message)
        return getattr(error, "exit_code", 1)
    return 0


def _message(error: Exception) -> str | None:
    """What to tell the user; None for a fault in glassgram, which keeps its traceback."""
    if hasattr(error, "show"):  # A usage error. Its class depends on Typer's version.
        error.show(text := io.StringIO())
        return text.getvalue().rstrip()
    if isinstance(error, MemoryError):
        return "Error: Out of memory. Use fewer rows, shorter documents or a smaller model."
    if isinstance(error, EOFError) or type(error).__module__.split(".")[0] in _FILE_LIBRARIES:
        return f"Error: A file is damaged or cannot be converted ({error}). Export it again."
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return f"Error: Cannot write the output: {error.strerror}. Free some space."
    return f"Error: {error}" if isinstance(error, GlassgramError | OSError) else None


def _prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):
        # Exiting by an exception removes drafts. A signal that nohup ignores stays ignored.
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    # Imports make many objects and little garbage, and the collector would search them repeatedly.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # While rows are parsed, a scoring thread waits this long for the GIL after every kernel.
    sys.setswitchinterval(_SWITCH_SECONDS)


def _finish_process() -> None:
    gc.freeze()  # Spares Python a last search of every object as it exits.
    try:
        sys.stdout.flush()
    except OSError:  # Python would otherwise try again as it exits, and report it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
