"""Loading a sentence-transformers model. Only training with a teacher needs one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from glassgram.errors import GlassgramError, needs_extra
from glassgram.text.hub import diagnose_download, means_hub, split_revision


def load_sentence_encoder(name: str | os.PathLike[str]) -> Any:
    """From a folder, or from the hub as "owner/name" or "owner/name@revision"."""
    folder, name = Path(name).expanduser(), os.fspath(name)
    if not folder.is_dir() and not means_hub(name):
        raise GlassgramError(
            f"The teacher {name!r} is no folder. For a hub model, write owner/name@main."
        )
    with needs_extra("sentence-transformers", "teacher"):
        from sentence_transformers import SentenceTransformer

    source, revision = (str(folder), None) if folder.is_dir() else split_revision(name)
    try:
        with _no_loading_bar():
            return SentenceTransformer(source, revision=revision)
    except Exception as error:  # These vary with the libraries' versions.
        cause = diagnose_download(error.__cause__ or error)
        if folder.is_dir():
            cause = (
                f"The folder holds no sentence-transformers model ({str(error).splitlines()[0]})."
            )
        raise GlassgramError(f"Cannot load the teacher {name!r}. {cause}") from None


@contextmanager
def _no_loading_bar() -> Iterator[None]:
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
