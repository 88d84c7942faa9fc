"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from glassgram.errors import GlassgramError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> Path:
    """Refuse a destination that cannot work, before any time is spent on its content."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise GlassgramError(f"{path} is a folder. Give the name of a file to write.")
    if not target.parent.is_dir():
        raise GlassgramError(f"Cannot write {path}: create the folder {target.parent} first.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise GlassgramError(f"Cannot write {path}: it is read-only. Choose another place.")
    return target


@contextmanager
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """Write to a hidden neighbour of `path`, which takes its place only if all went well."""
    target = check_writable(path)
    if target.exists() and not target.is_file():  # A device or a pipe must not be replaced.
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    draft = target.with_name(f".{target.name[:64]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
