"""Atomic writes: a file appears whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from glassgram.errors import GlassgramError

PathLike = str | os.PathLike[str]
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_writable(path: PathLike) -> Path:
    """Refuse a destination that cannot work, before any time is spent on its content."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise GlassgramError(f"{path} is a folder. Give the name of a file to write.")
    if not target.parent.is_dir():
        raise GlassgramError(f"Cannot write {path}: create the folder {target.parent} first.")
    needed = [target] if target.exists() else []
    if target.is_file() or not target.exists():
        needed.append(Path(os.path.realpath(target)).parent)  # The draft goes there.
    if not all(os.access(place, os.W_OK) for place in needed):
        raise GlassgramError(f"Cannot write {path}: it is read-only. Choose another place.")
    return target


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Write to a hidden neighbour of `path`, which takes its place only if all went well."""
    target = check_writable(path)
    special = target.exists() and not target.is_file()  # A device or a pipe is not replaced.
    try:
        with target.open("wb") if special else _draft(target.resolve()) as stream:
            yield stream
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise GlassgramError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another place."
        ) from error


@contextmanager
def _draft(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:64]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb", buffering=2**20) as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    try:
        draft.replace(target)
    except OSError as error:  # Windows does not replace a file that Excel has open.
        raise GlassgramError(
            f"Cannot replace {target} ({error.strerror}); another program may have it open. "
            f"The result is kept as {_reveal(draft, target)}. Close the old file, then rename "
            "the new one."
        ) from error


def _reveal(draft: Path, target: Path) -> Path:
    """Give a finished draft a visible name that ends as `target` does. Returns where it now is."""
    visible = target.with_name(f"new-{secrets.token_hex(4)}-{target.name[-48:]}")
    try:
        return draft.rename(visible)
    except OSError:
        return draft
