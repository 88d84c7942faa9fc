"""A notice when Numba compiles, so that a slow first run is explained."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from glassgram.cli.console import say

NOTICE = "Compiling for this processor. It takes some seconds, and is kept for later runs."


class _CompileListener(event.Listener):
    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            say(NOTICE)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Numba sends this event only for a kernel that is not in its cache."""
    with event.install_listener("numba:compile", _CompileListener()):
        yield
