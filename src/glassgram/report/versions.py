"""A report on what changed from one model to the next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassgram.diagnostics.comparison import Comparison
from glassgram.diagnostics.evaluation import Evaluation
from glassgram.diagnostics.metrics import class_metrics
from glassgram.diagnostics.reason_changes import reason_changes
from glassgram.diagnostics.significance import SIGNIFICANCE, mcnemar_p_value
from glassgram.explain.attributions import explain
from glassgram.report.content import (
    Example,
    Finding,
    Headline,
    Part,
    ReportTable,
    Section,
    Severity,
)
from glassgram.report.examples import EXAMPLES, describe_predictions, join_labels, quote_reason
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


class _Writer:
    def __init__(self, comparison: Comparison, numbers: np.ndarray) -> None:
        self.comparison, self.numbers, self.size = comparison, numbers, len(numbers)
        self.known = np.zeros((2, len(comparison.task.classes)), bool)
        for own, model in zip(self.known, comparison.models, strict=True):
            own[comparison.columns(model)] = True

    def accuracy(self) -> Part:
        comparison = self.comparison
        groups: dict[str, Any] = {"all": np.ones(self.size, bool)}
        assert comparison.truth is not None
        if not self.known.all():
            groups["of classes that both have"] = ~comparison.truth[:, ~self.known.all(axis=0)].any(
                axis=1
            )
        rows: list[tuple[Any, ...]] = []
        for name, chosen in groups.items():
            old, new = comparison.correct[:, chosen]
            shares = (old.mean(), new.mean()) if chosen.any() else (np.nan, np.nan)
            alone = np.sum(new & ~old), np.sum(old & ~new)
            rows.append((name, len(old), *shares, *alone, mcnemar_p_value(old, new)))
        columns = ["group", "documents", "before", "after", "mended", "broken", "p_value"]
        note = (
            "Mended and broken count the documents that only the new or only the old model gets "
            "right. The p value is McNemar's test on those."
        )
        findings = []
        for name, size, before, after, mended, broken, p_value in rows:
            if p_value < SIGNIFICANCE:
                better = mended > broken
                sentence = (
                    f"The new model is {'more' if better else 'less'} accurate on "
                    f"{'all ' if name == 'all' else 'the '}{size:,} documents"
                    f"{'' if name == 'all' else f' {name}'}: {after:.1%} against {before:.1%}, a "
                    f"gap beyond noise. It mends {mended:,} mistakes and makes {broken:,} new ones."
                )
                shown = groups[name] & comparison.changed & comparison.correct[int(better)]
                findings.append(
                    self._finding(
                        "note" if better else "high",
                        abs(after - before),
                        sentence,
                        "accuracy",
                        shown,
                    )
                )
        _, _, before, after, mended, broken, p_value = rows[0]
        verdict = (
            "Level with" if p_value >= SIGNIFICANCE else "Ahead of" if mended > broken else "Behind"
        )
        headline = Headline(
            "the old model", verdict, f"{after:.1%} against {before:.1%} on {self.size:,}"
        )
        return Part(
            [ReportTable("accuracy", "Overall", pd.DataFrame(rows, columns=columns), note)],
            findings,
            (headline,),
        )

    def classes(self) -> Part:
        comparison, (old, new) = self.comparison, self.known
        status = np.select([~old, ~new], ["added", "removed"], "kept")
        table = pd.DataFrame({"label": comparison.task.classes, "status": status})
        table["predicted_before"], table["predicted_after"] = comparison.predicted.sum(axis=1)
        if comparison.truth is not None:
            figures = [
                class_metrics(comparison.by_label, comparison.truth, p)
                for p in comparison.predicted
            ]
            table["documents"] = figures[0]["documents"]
            for name in "recall", "f1":
                table[f"{name}_before"], table[f"{name}_after"] = (own[name] for own in figures)
        findings = []
        for word, own, side in ("added", ~old, 1), ("removed", ~new, 0):
            if own.any():
                shown, names = (
                    comparison.predicted[side][:, own].any(axis=1),
                    comparison.task.classes[own].tolist(),
                )
                sentence = (
                    f"Classes were {word}: {one_line(join_labels(names), 300)}. The "
                    f"{'new' if side else 'old'} model gives them to {shown.sum():,} of "
                    f"{self.size:,} documents."
                )
                findings.append(self._finding("medium", shown.mean(), sentence, "classes", shown))
        table = table.sort_values(
            "status", key=lambda s: s == "kept", kind="stable", ignore_index=True
        )
        return Part([ReportTable("classes", "Each class", table.head(_MOST_CLASSES))], findings)

    def changes(self) -> Part:
        comparison = self.comparison
        changed = np.flatnonzero(comparison.changed)
        before, after = (self._names(own[changed]) for own in comparison.predicted)
        every = pd.DataFrame({"row": self.numbers[changed], "before": before, "after": after})
        counts = {"documents": np.ones(len(changed), int)}
        if comparison.truth is not None:
            counts |= {
                "mended": comparison.correct[1, changed],
                "broken": comparison.correct[0, changed],
            }
            every["label"] = self._labels(changed)
        moves = (
            every.assign(**counts).groupby(["before", "after"], as_index=False)[list(counts)].sum()
        )
        moves = moves.sort_values("documents", ascending=False, kind="stable", ignore_index=True)
        first = np.sort(
            np.argsort(every.groupby(["before", "after"]).cumcount().to_numpy(), kind="stable")[
                :_MOST_ROWS
            ]
        )
        texts = [one_line(comparison.texts[i], _QUOTED_CHARACTERS) for i in changed[first]]
        listed = every.iloc[first].assign(text=texts).reset_index(drop=True)
        note = f"Of {self.size:,} documents, {len(changed):,} changed. These are up to {_MOST_ROWS}"
        tables = [
            ReportTable(
                "changes",
                "From one class to another",
                moves.head(_MOST_ROWS),
                f"{note} of the moves.",
            ),
            ReportTable(
                "changed_documents", "Examples", listed, f"{note}, of every kind.", ("text",)
            ),
        ]
        detail = f"{len(changed):,} of {self.size:,}"
        return Part(
            tables,
            [],
            (Headline("Predictions changed", f"{len(changed) / self.size:.1%}", detail),),
        )

    def reasons(self, include_text: bool) -> Part:
        comparison = self.comparison
        table, size = reason_changes(comparison)
        judge = Evaluation(
            comparison.models[1], comparison.texts, np.empty(0), include_text=include_text
        )
        table = table[judge.quotable(table["phrase"], comparison.texts)].head(_MOST_ROWS)
        findings = []
        for change, own in table.groupby("change"):
            top = list(own.head(EXAMPLES).itertuples())
            listed = ", ".join(
                f"“{r.phrase}” for {one_line(r.label)} (in {r.documents_before:,} of the "
                f"documents, now {r.documents_after:,})"
                for r in top
            )
            pairs = [
                r.examples[rank] for rank in range(EXAMPLES) for r in top if rank < len(r.examples)
            ]
            examples = self._examples(*zip(*pairs[:EXAMPLES], strict=True))
            share = abs(own["documents_after"] - own["documents_before"]).max() / size
            findings.append(
                Finding(
                    "note",
                    share,
                    f"Reasons that the new model has {change}: {listed}.",
                    "reasons",
                    examples,
                )
            )
        shown = table.drop(columns="examples").assign(
            row=[self.numbers[own[0][0]] for own in table["examples"]],
            example=[one_line(own[0][1]) for own in table["examples"]],
        )
        note = (
            f"In how many of {size:,} documents a phrase stands in one of the top reasons for the "
            "class. Listed are those that are twice as common under one model, beyond noise."
        )
        return Part(
            [
                ReportTable(
                    "reasons", "Key phrases", shown.reset_index(drop=True), note, ("example",)
                )
            ],
            findings,
        )

    def _finding(
        self, severity: Severity, size: float, sentence: str, table: str, among: np.ndarray
    ) -> Finding:
        documents = np.flatnonzero(among)[:EXAMPLES].tolist()
        reasons = explain(self.comparison.models[1], self.comparison.texts.take(documents)).reasons(
            1, "for"
        )
        quoted = dict(zip(reasons["document"], reasons["text"], strict=True))
        return Finding(
            severity,
            size,
            sentence,
            table,
            self._examples(documents, [quoted.get(i, "") for i in range(len(documents))]),
        )

    def _examples(self, documents: Sequence[int], reasons: Sequence[str]) -> tuple[Example, ...]:
        texts, labels = (
            self.comparison.texts.take(documents),
            self._labels(np.array(documents, int)),
        )
        old, new = (describe_predictions(model, texts) for model in self.comparison.models)
        return tuple(
            Example(
                int(self.numbers[d]),
                "examined",
                labels[i],
                old[i],
                "by the new model",
                new[i],
                quote_reason(texts[i], reasons[i]),
            )
            for i, d in enumerate(documents)
        )

    def _labels(self, documents: np.ndarray) -> Sequence[str | None]:
        truth, strange = self.comparison.truth, self.comparison.strange
        if truth is None:
            return [None] * len(documents)
        names = zip(documents.tolist(), self._names(truth[documents]), strict=True)
        return ["(one that neither model has)" if i in strange else name for i, name in names]

    def _names(self, indicators: np.ndarray) -> list[str]:
        return list(map(join_labels, self.comparison.by_label.decode(indicators)))
