"""Phrases that decide predictions alone, and which of them do not look like language.

An honest cue flips predictions as readily as an artefact does. So a finding needs three things: a
lopsided label mix, flips towards that label, and a sign that the phrase is not ordinary language.
"""

import json
import shlex
from typing import Any

import numpy as np
import pandas as pd

from glassgram.diagnostics import edits, oddities
from glassgram.diagnostics.evidence import Evidence, Exhibit, Finding, Format, Section
from glassgram.diagnostics.label_mix import Labelled, leaning, leaning_pieces
from glassgram.diagnostics.top_reasons import top_reasons
from glassgram.text.ignored import occurrences, phrase_keys
from glassgram.text.texts import Texts

_MOST_REASONS = 20
_MOST_SUSPECTS = 30
_MOST_FINDINGS = 3
# Markup is seldom language, so a clear leaning is enough. The other signs also fit names, slang
# and honest numbers, so they need a nearly pure label mix as well.
_MARKUP_CHANCE, _MARKUP_PURITY = 1e-3, 0.6
_OTHER_CHANCE, _OTHER_PURITY = 1e-6, 0.98
_AT_EDGE, _TEMPLATE_DOCUMENTS = 0.9, 20
_MOST_USES = 300
_LEAST_PULL, _HIGH_PULL = 0.01, 0.05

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
_FORMATS: dict[str, Format] = {
    "documents": "count",
    "label_share": "percent",
    "usual_share": "percent",
    "flips_appended": "percent",
    "pulled": "percent",
    "flips_deleted": "percent",
    "right_without": "percent",
}


def section(evidence: Evidence) -> Section:
    data = _labelled(evidence)
    reasons = _trials(evidence, data, _frequent_reasons(evidence))
    signs = _signs(evidence, data)
    suspects = _trials(evidence, data, list(signs))
    suspects.insert(1, "sign", [signs[phrase] for phrase in suspects["phrase"]])
    suspects = suspects[suspects["pulled"] >= _LEAST_PULL].reset_index(drop=True)

    source = "test and training documents" if evidence.training else "test documents"
    notes = _NOTE.format(source=f"{len(data.texts):,} {source}"), "The columns are as above."
    tables = (
        ("shortcut_suspects", "Influential text that may not be language", suspects),
        ("shortcuts", "Frequent reasons, appended and deleted", reasons),
    )
    filled = [table for table in tables if len(table[2])]
    exhibits = tuple(Exhibit(*t, note, _FORMATS) for t, note in zip(filled, notes, strict=False))
    findings = tuple(map(_finding, suspects.head(_MOST_FINDINGS).to_dict("records")))
    summary = _SUMMARY + " Nothing influential looked unlike language." * suspects.empty
    rare = f"No reason recurs in {edits.QUOTABLE_DOCUMENTS} documents, so none was tried."
    return Section("shortcuts", "Shortcuts", summary, exhibits, findings, (rare,) * reasons.empty)


def _labelled(evidence: Evidence) -> Labelled:
    """The sample, followed by a sample of the training data."""
    parts = [(evidence.texts, evidence.examples, evidence.sample)]
    if evidence.training:
        texts, examples = evidence.training
        parts.append((texts, examples, edits.some(texts, np.arange(len(texts)), evidence.seed, 10)))
    texts = Texts.of(part[i] for part, _, chosen in parts for i in chosen.tolist())
    labels = np.concatenate([examples.labels[chosen] for _, examples, chosen in parts])
    if labels.ndim == 1:
        labels = labels[:, None] == np.arange(len(evidence.model.task.classes))
    return Labelled(texts, evidence.model.encoder.encode(texts)[0], labels.astype(bool))


def _frequent_reasons(evidence: Evidence) -> list[str]:
    """Every class's strongest reason comes before any class's second."""
    table = top_reasons(evidence.explained, _MOST_REASONS)
    table = table[table["documents"] >= edits.QUOTABLE_DOCUMENTS]
    table = table.assign(rank=table.groupby("label").cumcount())
    table = table.sort_values(["rank", "documents"], ascending=[True, False])
    return list(table["phrase"].drop_duplicates().head(_MOST_REASONS))


def _signs(evidence: Evidence, data: Labelled) -> dict[str, str]:
    """Lopsided pieces of text that look unlike language, most lopsided first, and how so."""
    judge, signs = oddities.Oddities(evidence.model), {}
    pieces = leaning_pieces(data, _MARKUP_CHANCE).sort_values("chance", kind="stable")
    for piece in pieces[pieces["purity"] >= _MARKUP_PURITY].to_dict("records"):
        pure = piece["purity"] >= _OTHER_PURITY and piece["chance"] < _OTHER_CHANCE
        sign = judge.sign(piece["phrase"])
        if sign == oddities.MARKUP:
            signs[piece["phrase"]] = sign
        elif pure and piece["at_edge"] >= _AT_EDGE and piece["documents"] >= _TEMPLATE_DOCUMENTS:
            signs[piece["phrase"]] = oddities.FIXED
        elif pure and sign:
            signs[piece["phrase"]] = sign
    doubtful = [p for p, sign in signs.items() if sign not in (oddities.MARKUP, oddities.FIXED)]
    for number, uses in occurrences(data.tokens, phrase_keys(doubtful)):
        if oddities.fits_sentences(data.tokens, uses[:_MOST_USES], evidence.seed):
            del signs[doubtful[number]]
    return dict(list(signs.items())[:_MOST_SUSPECTS])


def _trials(evidence: Evidence, data: Labelled, phrases: list[str]) -> pd.DataFrame:
    """Each phrase's label mix and flips, the strongest pull first."""
    probe = edits.some(evidence.texts, evidence.sample, evidence.seed)
    rows = []
    for number, positions in occurrences(data.tokens, phrase_keys(phrases)):
        having = np.unique(data.documents(positions[:, 0]))
        if len(having) < edits.QUOTABLE_DOCUMENTS:
            continue
        counts = data.labels[having].sum(axis=0, keepdims=True)
        code, purity, usual, _ = leaning(counts, np.array([len(having)]), data.labels).iloc[0]
        tested = evidence.sample[having[having < len(evidence.sample)]]
        phrase, label = phrases[number], evidence.model.task.classes.tolist()[int(code)]
        added = _appending(evidence, phrase, int(code), np.setdiff1d(probe, tested))
        removed = _deleting(evidence, phrase, edits.some(evidence.texts, tested, evidence.seed))
        rows.append((phrase, label, len(having), purity, usual, *added, *removed))
    table = pd.DataFrame(rows, columns=["phrase", "label", *_FORMATS])
    return table.sort_values("pulled", ascending=False, kind="stable", ignore_index=True)


def _appending(
    evidence: Evidence, phrase: str, code: int, chosen: np.ndarray
) -> tuple[float, float]:
    """The shares of predictions that flip, and that flip to class `code`."""
    model, longer = evidence.model, edits.appended(evidence.texts.take(chosen), phrase)
    before = model.task.decide(evidence.scores[chosen])
    after = edits.decided(model, longer, evidence.threads)
    had, has = (d[:, code] if model.task.multilabel else d == code for d in (before, after))
    return edits.share(edits.flipped(before, after)), edits.share(has & ~had)


def _deleting(evidence: Evidence, phrase: str, chosen: np.ndarray) -> tuple[float, float]:
    """The shares of predictions that flip, and that are right afterwards."""
    model = evidence.model.without([f" {phrase}"])  # The space keeps "re: ..." a phrase.
    scores = model.scores(evidence.texts.take(chosen), evidence.threads)
    flips = edits.flipped(model.task.decide(evidence.scores[chosen]), model.task.decide(scores))
    return edits.share(flips), edits.share(evidence.examples.take(chosen).correct(scores))


def _finding(row: dict[Any, Any]) -> Finding:
    phrase = row["phrase"]
    # A leading dash would be read as an option.
    arguments = f"--out FIXED {'-- ' * phrase.startswith('-')}{shlex.quote(phrase)}"
    sentence = (
        f"“{phrase}” may be a shortcut: it {row['sign']}, and appending it to other documents "
        f"changes {row['flips_appended']:.1%} of predictions. Of the {row['documents']:,} "
        f"documents with it, {row['label_share']:.0%} are labelled “{row['label']}”, against "
        f"{row['usual_share']:.0%} of all. If it should not count, remove it with "
        f"clf.without([{json.dumps(phrase, ensure_ascii=False)}]) or "
        f"glassgram without MODEL {arguments}"
    )
    serious = row["sign"] == oddities.MARKUP and row["pulled"] >= _HIGH_PULL
    return Finding("high" if serious else "medium", row["flips_appended"], sentence)
