"""Fetching a model's files from the Hugging Face hub, once."""

from pathlib import Path

from glassgram.errors import GlassgramError

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
_REVISIONS = {DEFAULT_VECTORS: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}
FILES = ("tokenizer.json", "model.safetensors")
_PATIENCE_SECONDS = 5


def hub_folder(name: str) -> Path:
    """The cached folder of `owner/model` or `owner/model@revision`; its name is the commit."""
    import huggingface_hub as hub

    repository, _, asked = name.partition("@")
    revision = asked or _REVISIONS.get(repository)
    try:
        for file in FILES:
            path = hub.try_to_load_from_cache(repository, file, revision=revision)
            if not isinstance(path, str):
                # One try first: the download's own retries take half a minute to give up.
                url = hub.hf_hub_url(repository, file, revision=revision)
                hub.get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS)
                path = hub.hf_hub_download(repository, file, revision=revision)
    except Exception as error:  # The hub's HTTP client, and so its errors, vary with its version.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise GlassgramError(
            f"The word vectors {name!r} are not cached and could not be downloaded from "
            f"huggingface.co ({cause}). Check the name and the network, or set vectors= "
            f"(--vectors) to a folder with the model's {' and '.join(FILES)}, to a word2vec, GloVe "
            "or fastText text file, or to None (--vectors none) to train without them."
        ) from None
    return Path(str(path)).parent
