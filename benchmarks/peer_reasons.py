"""TF-IDF's explanation: each word's and word pair's weight times its value."""

import re
from collections import Counter

import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.datasets import Split
from benchmarks.peers import tfidf
from benchmarks.tokens import WORDS


class TfidfExplainer:
    def __init__(self, train: Split) -> None:
        self.pipeline = make_pipeline(tfidf(2), LinearSVC(C=1, random_state=0))
        self.pipeline.fit(train.texts, train.labels)

    def terms(self, texts: list[str]) -> pd.DataFrame:
        """document, start, end, text, contribution: each use of a term, for the prediction."""
        vectoriser, svm = self.pipeline
        features, rows = vectoriser.transform(texts), []
        for i, label in enumerate(svm.predict(features)):
            code = list(svm.classes_).index(label)
            weights = svm.coef_[code] if len(svm.coef_) > 1 else svm.coef_[0] * (2 * code - 1)
            values = dict(zip(features[i].indices, features[i].data, strict=True))
            words = list(re.finditer(WORDS, texts[i], re.IGNORECASE))
            runs = [words[j : j + n] for n in (1, 2) for j in range(len(words) - n + 1)]
            columns = [vectoriser.vocabulary_.get(" ".join(w[0].lower() for w in r)) for r in runs]
            uses = Counter(columns)
            for run, column in zip(runs, columns, strict=True):
                if column in values:
                    start, end = run[0].start(), run[-1].end()
                    value = weights[column] * values[column] / uses[column]
                    rows.append((i, start, end, texts[i][start:end], value, run[-1].start()))
        names = ["document", "start", "end", "text", "contribution", "last_start"]
        return pd.DataFrame(rows, columns=names)

    def reasons(self, texts: list[str], most: int) -> pd.DataFrame:
        """The strongest different terms, each at its first use."""
        terms = self.terms(texts)
        same = [terms["document"], terms["text"].str.lower()]
        terms["contribution"] = terms.groupby(same)["contribution"].transform("sum")
        terms = terms.groupby(same).head(1).query("contribution > 0")
        return terms.sort_values("contribution", ascending=False).groupby("document").head(most)

    def words(self, texts: list[str]) -> pd.DataFrame:
        """A pair's words get half each."""
        terms = self.terms(texts)
        halves = pd.concat([terms, terms.assign(start=terms["last_start"])])
        return (halves.groupby(["document", "start"])["contribution"].sum() / 2).reset_index()
