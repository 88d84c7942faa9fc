"""Save a small model of each kind with its outputs, for `tests/test_released.py`.

Run it once for each release, with that release installed:

    python scripts/pin_release.py tests/released/VERSION
"""

import json
import runpy
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import glassgram
from glassgram import TextClassifier
from glassgram.cli.main import main
from glassgram.text.tokeniser import word_keys

CORPORA = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests" / "corpora.py"))
reviews, tagged = CORPORA["reviews"], CORPORA["tagged"]
TINY = CORPORA["SMALL"] | {"n_filters": 4, "dimension": 8}
# A word for each rule of the tokeniser. The "scripts" model stores their hashes.
SCRIPTS = (
    "Straße İstanbul CAFÉ naïve didn’t ﬁne Привет खाना 好 吃 ラ 😀 👩‍👩‍👧 🇫🇷 1234567 42 a1 ½ “ …"
)
TEXTS = [
    "",
    "The soup was not good, and we were charged twice!",
    "really WONDERFUL cafe\u0301, but the parcel went missing ref 9876543",
    "an unseen zebra didn't arrive late",
    "a wonderfull evenning, and never charrged for the unparcelled soups",
    SCRIPTS,
]


def fit(data, **parameters):
    return TextClassifier(**TINY | parameters).fit(*data)


def train_by_command(folder):
    texts, labels = tagged(400)
    table = pd.DataFrame({"Body": texts, "Tags": [";".join(row) for row in labels]})
    table.to_csv(folder / "data.csv", index=False)
    options = "--text Body --label Tags --label-separator ; --vectors none --n-filters 4"
    options += " --dimension 8 --jobs 1 --quiet"
    try:
        main(["train", str(folder / "data.csv"), "--out", str(folder / "m"), *options.split()])
    except SystemExit:
        return glassgram.load(folder / "m")


def fit_with_vectors(folder):
    rng = np.random.default_rng(0)
    words = ["zebra", "soup", "good", "bad", "not", "the", "late", "arrive", "an", "we"]
    lines = [" ".join([word, *map("{:.3f}".format, rng.normal(size=6))]) for word in words]
    (folder / "toy.vec").write_text("\n".join(lines) + "\n")
    return fit(reviews(400), vectors="toy.vec")


def import_from_torch():
    import torch
    from torch import nn

    torch.manual_seed(0)
    words = ["<pad>", "<unk>", *CORPORA["FILLER"]]
    layers = nn.Embedding(len(words), 6), [nn.Conv1d(6, 3, w) for w in (3, 2)], nn.Linear(6, 3)
    return glassgram.from_torch(*layers, words, [2.5, 0.5, 1.5], texts=TEXTS, max_tokens=9)


def models(folder):
    two, four = reviews(400), reviews(600, 4)
    network = fit(four, hidden=(10, 6))
    merged = network.merge_regions(*four, n_regions=3)
    scripts = [f"{text} {SCRIPTS}" if i % 4 == 0 else text for i, text in enumerate(two[0])]
    return {
        "binary": fit((two[0], [label == "positive" for label in two[1]])),
        "multiclass": fit(four, class_weight={"billing": 2}, max_tokens=8),
        "multilabel": fit(tagged(400)).with_thresholds({"billing": 0.8}),
        "counted": fit(four, counts=True, hidden=(6,)),
        "policy": fit(two, counts=True).with_policy(review_below=0.8, codes={"wonderful": "P1"}),
        "network": network,
        "merged": merged,
        "flattened": merged.flatten(*four),
        "few_regions": fit(two, hidden=(8,), max_regions=4),
        "selected": network.select_filters(5, *four),
        "ignoring": fit(two, ignore=["the soup"]).without([r"re:ref \d+", "really"]),
        "cut": fit(two, max_tokens=7, ignore=["the", "1234567"]),
        "scripts": fit((scripts, [i % 2 for i in range(400)])),
        "pretrained": fit_with_vectors(folder),
        "command": train_by_command(folder),
        "imported": import_from_torch(),
    }


def outputs(classifier):
    explained = {m: classifier.explain(TEXTS, method=m) for m in ("phrases", "lrp", "shap")}
    return {
        "classes": classifier.classes_.tolist(),
        "scores": classifier.decision_function(TEXTS).round(6).tolist(),
        "labels": classifier.predict_labels(TEXTS),
        "words": {m: ex.words["contribution"].round(6).tolist() for m, ex in explained.items()},
        "tokens": explained["phrases"].words["text"].tolist(),
    }


def pin(out):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fitted = models(Path(folder))
    for name, classifier in fitted.items():
        classifier.save(out / f"{name}.glassgram")
    vocabulary = fitted["scripts"].model_.encoder.vocabulary
    hashes = dict(zip(vocabulary.words, vocabulary.keys.tolist(), strict=True))
    single, keys = word_keys(written := SCRIPTS.split())  # No model stores an identifier.
    hashes |= {written[i]: key for i, key in zip(single, keys.tolist(), strict=True)}
    expected = {"texts": TEXTS, "hashes": hashes}
    expected["models"] = {name: outputs(classifier) for name, classifier in fitted.items()}
    (out / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    pin(Path(sys.argv[1]).resolve())
