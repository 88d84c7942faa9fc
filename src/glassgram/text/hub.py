"""Fetching a model's files from the Hugging Face hub, once."""

import errno
import re
from pathlib import Path

from glassgram.errors import GlassgramError
from glassgram.runtime.atomic import NO_ROOM

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?")
_REVISIONS = {DEFAULT_VECTORS: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}
_UNWRITABLE = (*NO_ROOM, errno.EACCES, errno.EROFS, errno.ENOTDIR)


def means_hub(name: str) -> bool:
    """Whether a name that is no file or folder is a hub model's, and not a mistyped path."""
    certain = name == DEFAULT_VECTORS or "@" in name
    return bool(HUB_NAME.fullmatch(name)) and (certain or not Path(name).parent.is_dir())


def hub_folder(name: str) -> Path:
    """The cached folder of `owner/model` or `owner/model@revision`; its name is the commit."""
    try:
        return _download(*split_revision(name))
    except Exception as error:  # The hub's HTTP client, and so its errors, vary with its version.
        raise GlassgramError(
            f"Cannot get the word vectors {name!r} from the Hugging Face hub. "
            f"{diagnose_download(error)} "
            "Or set vectors= (--vectors) to a model's folder, to a word2vec, GloVe or fastText "
            "text file, or to None (--vectors none) to train without them."
        ) from None


def split_revision(name: str) -> tuple[str, str | None]:
    """The repository, and the revision that is named or that glassgram was tested with."""
    repository, _, asked = name.partition("@")
    return repository, asked or _REVISIONS.get(repository)


def _download(repository: str, revision: str | None) -> Path:
    """Timeouts and retries are the hub library's own. Nothing that is cached is asked for."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    from glassgram.text.checkpoint import SHARD_INDEX, TOKENIZER, WEIGHTS, table_file

    def fetch(revision: str | None, *choices: str) -> Path:
        """The folder, with one of these files in it."""
        for file in choices:
            if isinstance(path := try_to_load_from_cache(repository, file, revision=revision), str):
                return Path(path).parent
        for file in choices:
            try:
                return Path(hf_hub_download(repository, file, revision=revision)).parent
            except errors.LocalEntryNotFoundError:  # The hub did not say that the file is missing.
                raise
            except errors.EntryNotFoundError:
                continue
        raise ValueError(f"it has no {' or '.join(choices)}")

    folder = fetch(revision, TOKENIZER)
    commit = folder.name  # A branch could move between two files.
    fetch(commit, WEIGHTS, SHARD_INDEX)
    fetch(commit, table_file(folder))
    return folder


def diagnose_download(error: BaseException) -> str:
    """The cause of a failed download, and its fix."""
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    detail = (str(error).strip() or type(error).__name__).splitlines()[0]
    if isinstance(error, errors.GatedRepoError):
        return "The model is gated. Accept its terms on its page, and set HF_TOKEN to your token."
    if isinstance(error, errors.RepositoryNotFoundError):
        return "There is no such model. Check the name; if it is private, set HF_TOKEN."
    if isinstance(error, errors.RevisionNotFoundError):
        return "The model has no such revision. Check what follows the @."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "It is not cached, and downloads are turned off. Unset HF_HUB_OFFLINE."
    if isinstance(error, OSError) and error.errno in _UNWRITABLE:
        return f"Its cache cannot be written ({detail}). Set HF_HOME to a folder with room."
    if isinstance(error, ValueError) and not isinstance(error, OSError):
        return f"The model cannot be used ({detail}). Name another."
    return f"The download failed ({detail}). Check the network and any proxy, and try again."
