"""A model's folder, as transformers and model2vec save it: where its input embeddings are."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
NEEDS = f"{TOKENIZER} and {WEIGHTS}, or {SHARD_INDEX} with the shard that holds the embeddings"

_TABLE_NAMES = re.compile(
    r"(word_embeddings|tok_embeddings|wte|shared|embed_tokens|embed_in|^embedding)\.weight$"
    r"|^embeddings$"
)


def table_file(folder: Path) -> str:
    """The name of the file that holds the embeddings. It need not be in the folder yet."""
    if (folder / WEIGHTS).exists() or not (folder / SHARD_INDEX).exists():
        return WEIGHTS
    try:
        shards = dict(json.loads((folder / SHARD_INDEX).read_bytes())["weight_map"])
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{SHARD_INDEX} is damaged") from None
    return str(shards[_table_name(shards)])


def read_table(folder: Path) -> np.ndarray:
    """The input embeddings in float32, a row for each of the tokenizer's ids."""
    import ml_dtypes  # noqa: F401  Importing it teaches NumPy bfloat16.
    from safetensors import safe_open

    with safe_open(folder / table_file(folder), "np") as file:
        names = file.keys()
        table = file.get_tensor(_table_name(names)).astype(np.float32, copy=False)
        if table.ndim != 2:
            raise ValueError(f"its embeddings have the shape {table.shape}")
        # model2vec may let ids share a row, and give each id a weight of its own.
        if "mapping" in names:
            rows = file.get_tensor("mapping")
            if rows.ndim != 1 or not np.isin(rows, np.arange(len(table))).all():
                raise ValueError("its mapping names rows that its embeddings lack")
            table = table[rows.astype(np.int64)]
        if "weights" in names:
            weights = file.get_tensor("weights").astype(np.float32)
            if weights.shape != (len(table),):
                raise ValueError("its weights are not one for each token")
            table = table * weights[:, None]
    if not np.isfinite(table).all():
        raise ValueError("its embeddings are not all finite")
    return table


def _table_name(names: Iterable[str]) -> str:
    found = sorted(filter(_TABLE_NAMES.search, names))
    if not found:
        raise ValueError("it has no table of input embeddings")
    return found[0]
