"""A report on what changed from one model to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgram.diagnostics.comparison import Comparison
from glassgram.diagnostics.evaluation import Evaluation
from glassgram.diagnostics.metrics import class_metrics
from glassgram.diagnostics.perturbations import mean_or_nan
from glassgram.diagnostics.reason_changes import reason_changes
from glassgram.diagnostics.significance import SIGNIFICANCE, mcnemar_p_value
from glassgram.display.highlight import join_labels
from glassgram.explain.attributions import explain
from glassgram.report.content import Example, Finding, Headline, Part, ReportTable, Section
from glassgram.report.examples import EXAMPLES, describe_predictions, quote_reason
from glassgram.report.report import Report
from glassgram.report.sections.identity import describe_data, describe_model
from glassgram.text.printable import one_line

_MOST_ROWS, _MOST_CLASSES, _QUOTED_CHARACTERS = 40, 200, 240


def compare_versions(
    comparison: Comparison, include_text: bool, numbers: np.ndarray | None = None
) -> Report:
    """`numbers` says where each given document stands in its file."""
    own = _Writer(comparison, comparison.rows if numbers is None else numbers[comparison.rows])
    labelled = comparison.truth is not None
    unlabelled = () if labelled else ("Accuracy needs labels, which were not given.",)
    accuracy = [own.accuracy()] if labelled else []
    sections = (
        Section.of("accuracy", "Accuracy", "", [*accuracy, own.classes()], unlabelled),
        Section.of("changes", "Predictions that changed", "", [own.changes()]),
        Section.of("reasons", "Reasons gained and lost", "", [own.reasons(include_text)]),
    )
    old, new = map(describe_model, comparison.models)
    report = Report(
        title="Model comparison",
        about={"Old": old, "New": new, "Data": describe_data(comparison.texts)},
        documents=len(comparison.texts),
        left_out=comparison.left_out,
        sections=sections,
        command=f"old.compare_report(new, texts{', labels' if labelled else ''})",
    )
    return report if include_text else report.without_text()


class _Paired(NamedTuple):
    group: str
    documents: int
    before: float
    after: float
    mended: int
    broken: int
    p_value: float


class _Writer:
    def __init__(self, comparison: Comparison, numbers: np.ndarray) -> None:
        self.comparison, self.numbers, self.size = comparison, numbers, len(numbers)
        self.known = np.zeros((2, len(comparison.task.classes)), bool)
        for own, model in zip(self.known, comparison.models, strict=True):
            own[comparison.columns(model)] = True

    def accuracy(self) -> Part:
        truth, groups = self.comparison.truth, {"documents": np.ones(self.size, bool)}
        if truth is not None and not self.known.all():
            apart = truth[:, ~self.known.all(axis=0)].any(axis=1)
            groups["documents of classes that both have"] = ~np.asarray(apart)
        rows = [self._paired(name, chosen) for name, chosen in groups.items()]
        significant = [row for row in rows if row.p_value < SIGNIFICANCE]
        findings = [self._accuracy_finding(row, groups[row.group]) for row in significant]
        whole = rows[0]
        verdict = "Ahead of" if whole.mended > whole.broken else "Behind"
        detail = f"{whole.after:.1%} against {whole.before:.1%} on {self.size:,}"
        headline = Headline(
            "the old model", verdict if whole in significant else "Level with", detail
        )
        note = (
            "Mended and broken count the documents that only the new or only the old model gets "
            "right. The p value is McNemar's test on those."
        )
        table = ReportTable("accuracy", "Overall", pd.DataFrame(rows), note)
        return Part([table], findings, (headline,))

    def _paired(self, name: str, chosen: np.ndarray) -> _Paired:
        old, new = self.comparison.correct[:, chosen]
        before, after, p_value = mean_or_nan(old), mean_or_nan(new), mcnemar_p_value(old, new)
        return _Paired(name, len(old), before, after, sum(new & ~old), sum(old & ~new), p_value)

    def _accuracy_finding(self, row: _Paired, chosen: np.ndarray) -> Finding:
        better = row.mended > row.broken
        sentence = (
            f"The new model is {'more' if better else 'less'} accurate on the {row.documents:,} "
            f"{row.group}: {row.after:.1%} against {row.before:.1%}, a gap beyond noise. It mends "
            f"{row.mended:,} mistakes and makes {row.broken:,} new ones."
        )
        shown = chosen & self.comparison.changed & self.comparison.correct[int(better)]
        size, examples = abs(row.after - row.before), self._first_examples(shown)
        return Finding("note" if better else "high", size, sentence, "accuracy", examples)

    def classes(self) -> Part:
        comparison, (old, new) = self.comparison, self.known
        status = np.select([~old, ~new], ["added", "removed"], "kept")
        table = pd.DataFrame({"label": comparison.task.classes, "status": status})
        table["predicted_before"], table["predicted_after"] = comparison.predicted.sum(axis=1)
        if (truth := comparison.truth) is not None:
            figures = [class_metrics(comparison.by_label, truth, p) for p in comparison.predicted]
            table["documents"] = figures[0]["documents"]
            for name in "recall", "f1":
                table[f"{name}_before"], table[f"{name}_after"] = (own[name] for own in figures)
        findings = [self._class_finding(side) for side in (1, 0) if not self.known[1 - side].all()]
        shown = table.iloc[np.argsort(old & new, kind="stable")[:_MOST_CLASSES]]
        return Part([ReportTable("classes", "Each class", shown.reset_index(drop=True))], findings)

    def _class_finding(self, side: int) -> Finding:
        """On the classes that only the old model has, or with `side` 1 the new."""
        own = ~self.known[1 - side]
        names = one_line(join_labels(self.comparison.task.classes[own].tolist()), 300)
        given = self.comparison.predicted[side][:, own].any(axis=1)
        sentence = (
            f"Classes were {'added' if side else 'removed'}: {names}. The "
            f"{'new' if side else 'old'} model gives them to {given.sum():,} of {self.size:,} "
            "documents."
        )
        return Finding("medium", given.mean(), sentence, "classes", self._first_examples(given))

    def changes(self) -> Part:
        comparison = self.comparison
        changed = np.flatnonzero(comparison.changed)
        before, after = (self._names(own[changed]) for own in comparison.predicted)
        every = pd.DataFrame({"row": self.numbers[changed], "before": before, "after": after})
        counts = {"documents": np.ones(len(changed), int)}
        if comparison.truth is not None:
            counts["mended"], counts["broken"] = comparison.correct[::-1, changed]
            every["label"] = self._labels(changed)
        kinds = every.assign(**counts).groupby(["before", "after"], as_index=False)
        moves = kinds[list(counts)].sum().sort_values("documents", ascending=False, kind="stable")
        moves = moves.head(_MOST_ROWS).reset_index(drop=True)
        # Every kind of move has an example before any has two.
        first = np.sort(np.argsort(kinds.cumcount().to_numpy(), kind="stable")[:_MOST_ROWS])
        texts = [one_line(comparison.texts[i], _QUOTED_CHARACTERS) for i in changed[first]]
        listed = every.iloc[first].assign(text=texts).reset_index(drop=True)
        detail = f"{len(changed):,} of {self.size:,}"
        note = f"{detail} predictions changed. The table has up to {_MOST_ROWS} rows."
        tables = [
            ReportTable("changes", "From one class to another", moves, note),
            ReportTable("changed_documents", "Examples", listed, note, ("text",)),
        ]
        headline = Headline("Predictions changed", f"{len(changed) / self.size:.1%}", detail)
        return Part(tables, [], (headline,))

    def reasons(self, include_text: bool) -> Part:
        model, texts = self.comparison.models[1], self.comparison.texts
        table, size = reason_changes(self.comparison)
        judge = Evaluation(model, texts, np.empty(0), include_text=include_text)
        table = table[judge.quotable(table["phrase"], texts)].head(_MOST_ROWS)
        findings = [self._reason_finding(own, size) for _, own in table.groupby("change")]
        firsts = [own[0] for own in table["examples"]]
        shown = table.drop(columns="examples").reset_index(drop=True)
        shown["row"] = [self.numbers[document] for document, _ in firsts]
        shown["example"] = [one_line(reason) for _, reason in firsts]
        note = (
            f"In how many of {size:,} documents a phrase stands in one of the top reasons for the "
            "class. Listed are those that are twice as common under one model, beyond noise."
        )
        return Part([ReportTable("reasons", "Key phrases", shown, note, ("example",))], findings)

    def _reason_finding(self, rows: pd.DataFrame, size: int) -> Finding:
        top = list(rows.head(EXAMPLES).itertuples())
        listed = ", ".join(
            f"“{r.phrase}” for {one_line(r.label)} (in {r.documents_before:,} of the documents, "
            f"now {r.documents_after:,})"
            for r in top
        )
        pairs = [pair for rank in range(EXAMPLES) for r in top for pair in r.examples[rank:][:1]]
        share = abs(top[0].documents_after - top[0].documents_before) / size
        sentence = f"Reasons that the new model has {top[0].change}: {listed}."
        return Finding("note", share, sentence, "reasons", self._examples(dict(pairs[:EXAMPLES])))

    def _first_examples(self, among: np.ndarray) -> tuple[Example, ...]:
        """With the new model's strongest reasons."""
        documents = np.flatnonzero(among)[:EXAMPLES].tolist()
        explained = explain(self.comparison.models[1], self.comparison.texts.take(documents))
        reasons = explained.reasons(1, "for").set_index("document")["text"]
        return self._examples({d: reasons.get(i, "") for i, d in enumerate(documents)})

    def _examples(self, reasons: dict[int, str]) -> tuple[Example, ...]:
        """For these documents, each with the text to mark."""
        documents, change = np.array(list(reasons), int), "by the new model"
        texts, rows = self.comparison.texts.take(documents), self.numbers[documents].tolist()
        old, new = (describe_predictions(model, texts) for model in self.comparison.models)
        quoted, labels = map(quote_reason, texts, reasons.values()), self._labels(documents)
        return tuple(
            Example(rows[i], "examined", labels[i], old[i], change, new[i], pieces)
            for i, pieces in enumerate(quoted)
        )

    def _labels(self, documents: np.ndarray) -> Sequence[str | None]:
        truth, strange = self.comparison.truth, self.comparison.strange
        if truth is None:
            return [None] * len(documents)
        names = zip(documents.tolist(), self._names(truth[documents]), strict=True)
        return ["(one that neither model has)" if i in strange else name for i, name in names]

    def _names(self, indicators: np.ndarray) -> list[str]:
        return list(map(join_labels, self.comparison.by_label.decode(indicators)))
