"""Saying why a first run is slow."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from glassgram.cli.console import say

NOTICE = "Compiling for this processor. It takes some seconds, and is kept for later runs."


class _Announcer(event.Listener):
    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            say(NOTICE)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def compiling_announced() -> Iterator[None]:
    """Numba sends this event only for a kernel that is not in its cache."""
    with event.install_listener("numba:compile", _Announcer()):
        yield
