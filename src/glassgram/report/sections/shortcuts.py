"""Shortcuts: influential phrases, and which of them may be artefacts."""

import json
import shlex
from typing import Any

from glassgram.diagnostics.artefacts import Artefact
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.shortcuts import audit_shortcuts
from glassgram.report.content import Finding, ReportContext, ReportTable, Section

_HIGH_PULL = 0.05
_SIGNS = {
    Artefact.MARKUP: "looks like markup or a mask",
    Artefact.CODE: "looks like a code or number",
    Artefact.UNLISTED: "is not a word that the pretrained vectors list",
    Artefact.MISSPELT: "is spelt unlike the other words",
    Artefact.FIXED: "nearly always opens or closes the document",
}
_MOST_FINDINGS = 3
_SUMMARY = (
    "One phrase anywhere in a document counts in full, so an accident of the training data can "
    "decide a prediction. Honest cues flip predictions too, and that is no fault. The figures "
    "cannot tell the two apart for certain: a person who knows the data must judge."
)
_NOTE = (
    "Label share is how many of the documents with the phrase have its label, and usual share how "
    "many of all do. Both count {source}. Each phrase was added to documents that lack it: flips "
    "appended is the share of predictions that changed, and pulled the share that moved to its "
    "label. It was then removed from documents that have it: flips deleted is the share that "
    "changed, and right without is their accuracy afterwards."
)


def section(context: ReportContext) -> Section:
    reasons, suspects, documents = audit_shortcuts(context)
    suspects["sign"] = suspects["sign"].map(_SIGNS)
    source = "test and training documents" if context.training else "test documents"
    notes = _NOTE.format(source=f"{documents:,} {source}"), "The columns are as above."
    frames = (
        ("shortcut_suspects", "Influential text that may not be language", suspects),
        ("shortcuts", "Frequent reasons, appended and deleted", reasons),
    )
    filled = [table for table in frames if len(table[2])]
    tables = tuple(ReportTable(*t, note) for t, note in zip(filled, notes, strict=False))
    findings = tuple(map(_finding, suspects.head(_MOST_FINDINGS).to_dict("records")))
    summary = _SUMMARY + (" Nothing influential looked unlike language." if suspects.empty else "")
    rare = f"No reason recurs in {QUOTABLE_DOCUMENTS} documents, so none was tried."
    return Section(
        "shortcuts", "Shortcuts", summary, tables, findings, (rare,) if reasons.empty else ()
    )


def _finding(row: dict[Any, Any]) -> Finding:
    phrase = row["phrase"]
    # A leading dash would be read as an option.
    arguments = f"--out FIXED {'-- ' if phrase.startswith('-') else ''}{shlex.quote(phrase)}"
    sentence = (
        f"“{phrase}” may be a shortcut: it {row['sign']}, and appending it to other documents "
        f"changes {row['flips_appended']:.1%} of predictions. Of the {row['documents']:,} "
        f"documents with it, {row['label_share']:.0%} are labelled “{row['label']}”, against "
        f"{row['usual_share']:.0%} of all. If it should not count, remove it with "
        f"clf.without([{json.dumps(phrase, ensure_ascii=False)}]) or "
        f"glassgram without MODEL {arguments}"
    )
    serious = row["sign"] == _SIGNS[Artefact.MARKUP] and row["pulled"] >= _HIGH_PULL
    return Finding("high" if serious else "medium", row["flips_appended"], sentence)
