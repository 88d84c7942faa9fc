"""20news with its subject line: as a column of its own, and joined to the body."""

from argparse import Namespace

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.command import count, new_parser, run
from benchmarks.tables import print_table
from glassgram import TextClassifier


def load(options: Namespace, part: str) -> pd.DataFrame:
    table = pd.read_parquet(options.data / "20news" / f"{part}.parquet")
    table["subject"] = table["header"].str.extract(r"(?m)^Subject: (.*)$")[0].fillna("")
    table["joined"] = table["subject"] + "\n" + table["text"]
    return table.sample(options.rows, random_state=0) if options.rows else table


def main(options: Namespace) -> None:
    train, test = load(options, "train"), load(options, "test")
    if options.validation:
        train, test = train_test_split(train, test_size=0.2, random_state=0)
    rows = []
    for name, columns in ("two columns", ["subject", "text"]), ("joined", "joined"):
        models = (TextClassifier(random_state=seed) for seed in range(options.seeds))
        fitted = (model.fit(train[columns], train["label"]) for model in models)
        scores = [100 * model.score(test[columns], test["label"]) for model in fitted]
        rows.append([name, f"{np.mean(scores):.2f}", ", ".join(f"{s:.2f}" for s in scores)])
    print_table("Accuracy, %", ["subject and body", "mean", "each seed"], rows)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--seeds", type=count, default=3, metavar="N", help="average N seeds")
    parser.add_argument("--validation", action="store_true", help="score a split of train")
    run(main, parser)
