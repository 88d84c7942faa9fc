"""The files of a tiny BERT-like model."""

import json

import numpy as np
from safetensors.numpy import save_file

WORDS = ["the", "not", "good", "bad", "really", "wonderful", "awful", "wait", "splendid", "smith"]
PIECES = ["[UNK]", "##er", *WORDS]
TABLE = np.random.default_rng(0).standard_normal((len(PIECES), 24), np.float32)
TABLE[PIECES.index("splendid")] = TABLE[PIECES.index("wonderful")]
TABLE_NAME = "embeddings.word_embeddings.weight"
_FLAGS = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
_TOKENIZER = {
    "version": "1.0",
    "added_tokens": [{"id": 0, "content": "[UNK]", "special": True, **_FLAGS}],
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {piece: i for i, piece in enumerate(PIECES)},
    },
}


def save_model(folder, tensors=None, file="model.safetensors"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(_TOKENIZER))
    save_file(tensors or {TABLE_NAME: TABLE}, folder / file)
    return folder


def save_shards(folder):
    """Returns the two shards. The second holds the embeddings."""
    shards = {
        "dense.weight": "model-00001-of-00002.safetensors",
        TABLE_NAME: "model-00002-of-00002.safetensors",
    }
    for name, file in shards.items():
        save_model(folder, {name: TABLE}, file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    return [folder / file for file in shards.values()]
