"""Shortcut detection: phrases that decide predictions alone, and do not look like language.

An honest cue flips predictions as readily as an artefact does. So a finding needs three things: a
lopsided label mix, flips towards that label, and a sign that the phrase is not ordinary language.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.diagnostics.artefacts import Artefact, ArtefactDetector, fits_sentences
from glassgram.diagnostics.association import LabelledTokens, associated_pieces, label_association
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS, Evaluation
from glassgram.diagnostics.perturbations import PROBE_DOCUMENTS, append_phrase, mean_or_nan
from glassgram.diagnostics.top_reasons import top_reasons
from glassgram.text.phrases import occurrences, parse_phrases

_MOST_REASONS = 20
_MOST_SUSPECTS = 30
# Markup is seldom language, so a clear leaning is enough. The other signs also fit names, slang
# and honest numbers, so they need a nearly pure label mix as well.
_MARKUP_CHANCE, _MARKUP_PURITY = 1e-3, 0.6
_OTHER_CHANCE, _OTHER_PURITY = 1e-6, 0.98
_AT_EDGE, _TEMPLATE_DOCUMENTS = 0.9, 20
_MOST_USES = 300
_LEAST_PULL = 0.01
_TRAINING_DOCUMENTS = 10_000
SHARES = "label_share", "usual_share", "flips_appended", "pulled", "flips_deleted", "right_without"


class ShortcutAudit(NamedTuple):
    """Both tables have phrase, label, documents and `SHARES`, the strongest pull first."""

    reasons: pd.DataFrame  # The most frequent reasons.
    suspects: pd.DataFrame  # With each one's `Artefact` under sign.
    documents: int  # On which the label mixes were counted.


def audit_shortcuts(evaluation: Evaluation) -> ShortcutAudit:
    data = _label_tokens(evaluation)
    signs = _find_artefacts(evaluation, data)
    suspects = _probe(evaluation, data, list(signs))
    suspects.insert(1, "sign", [signs[phrase] for phrase in suspects["phrase"]])
    suspects = suspects[suspects["pulled"] >= _LEAST_PULL].reset_index(drop=True)
    return ShortcutAudit(
        _probe(evaluation, data, _frequent_reasons(evaluation)), suspects, len(data.texts)
    )


def _label_tokens(evaluation: Evaluation) -> LabelledTokens:
    """The sample, followed by a sample of the training data."""
    parts = [(evaluation.texts, evaluation.labels, evaluation.sample)]
    if evaluation.training:
        texts, labels = evaluation.training
        parts.append((texts, labels, sample_documents(texts, _TRAINING_DOCUMENTS, evaluation.seed)))
    texts = Texts.concatenate(part.take(chosen.tolist()) for part, _, chosen in parts)
    labels = np.concatenate([labels[chosen] for _, labels, chosen in parts])
    return LabelledTokens(
        texts, evaluation.model.encoder.encode(texts)[0], evaluation.task.indicators(labels)
    )


def _frequent_reasons(evaluation: Evaluation) -> list[str]:
    """Every class's strongest reason comes before any class's second."""
    table = top_reasons(evaluation.explained, _MOST_REASONS)
    table = table[table["documents"] >= QUOTABLE_DOCUMENTS]
    table = table.assign(rank=table.groupby("label").cumcount())
    table = table.sort_values(["rank", "documents"], ascending=[True, False])
    return list(table["phrase"].drop_duplicates().head(_MOST_REASONS))


def _find_artefacts(evaluation: Evaluation, data: LabelledTokens) -> dict[str, Artefact]:
    """Lopsided pieces of text that look unlike language, most lopsided first, and how so."""
    detector = ArtefactDetector(evaluation.model)
    signs: dict[str, Artefact] = {}
    pieces = associated_pieces(data, _MARKUP_CHANCE).sort_values("chance", kind="stable")
    for piece in pieces[pieces["purity"] >= _MARKUP_PURITY].to_dict("records"):
        pure = piece["purity"] >= _OTHER_PURITY and piece["chance"] < _OTHER_CHANCE
        sign = detector.detect(piece["phrase"])
        if sign == Artefact.MARKUP:
            signs[piece["phrase"]] = sign
        elif pure and piece["at_edge"] >= _AT_EDGE and piece["documents"] >= _TEMPLATE_DOCUMENTS:
            signs[piece["phrase"]] = Artefact.FIXED
        elif pure and sign:
            signs[piece["phrase"]] = sign
    doubtful = [p for p, sign in signs.items() if sign not in (Artefact.MARKUP, Artefact.FIXED)]
    for number, uses in occurrences(data.texts, data.tokens, parse_phrases(doubtful)):
        if fits_sentences(data.tokens, uses[:_MOST_USES], evaluation.seed):
            del signs[doubtful[number]]
    return dict(list(signs.items())[:_MOST_SUSPECTS])


def _probe(evaluation: Evaluation, data: LabelledTokens, phrases: list[str]) -> pd.DataFrame:
    """Each phrase's label mix and flips, the strongest pull first."""
    phrases = list(compress(phrases, evaluation.quotable(phrases, data.texts)))
    probe = sample_documents(evaluation.texts, PROBE_DOCUMENTS, evaluation.seed, evaluation.sample)
    rows = []
    for number, positions in occurrences(data.texts, data.tokens, parse_phrases(phrases)):
        having = np.unique(data.tokens.documents(positions[:, 0]))
        if len(having) < QUOTABLE_DOCUMENTS:  # The model ignores or cuts off its other uses.
            continue
        counts = data.labels[having].sum(axis=0, keepdims=True)
        code, purity, usual, _ = label_association(
            counts, np.array([len(having)]), data.labels
        ).iloc[0]
        tested = evaluation.sample[having[having < len(evaluation.sample)]]
        phrase, label = phrases[number], evaluation.task.classes.tolist()[int(code)]
        added = _append(evaluation, phrase, int(code), np.setdiff1d(probe, tested))
        removed = _delete(
            evaluation,
            phrase,
            sample_documents(evaluation.texts, PROBE_DOCUMENTS, evaluation.seed, tested),
        )
        rows.append((phrase, label, len(having), purity, usual, *added, *removed))
    table = pd.DataFrame(rows, columns=["phrase", "label", "documents", *SHARES])
    return table.sort_values("pulled", ascending=False, kind="stable", ignore_index=True)


def _append(
    evaluation: Evaluation, phrase: str, code: int, chosen: np.ndarray
) -> tuple[float, float]:
    """The shares of predictions that flip, and that flip to class `code`."""
    model, longer = evaluation.model, append_phrase(evaluation.texts.take(chosen), phrase)
    before, after = evaluation.decisions[chosen], model.decide(longer, evaluation.threads)
    had, has = (model.task.indicators(decisions)[:, code] for decisions in (before, after))
    return mean_or_nan(~model.task.agree(before, after)), mean_or_nan(has & ~had)


def _delete(evaluation: Evaluation, phrase: str, chosen: np.ndarray) -> tuple[float, float]:
    """The shares of predictions that flip, and that are right afterwards."""
    model = evaluation.model.without([f" {phrase}"])  # The space keeps "re: ..." a phrase.
    after = model.decide(evaluation.texts.take(chosen), evaluation.threads)
    same, right = (
        model.task.agree(d[chosen], after) for d in (evaluation.decisions, evaluation.labels)
    )
    return mean_or_nan(~same), mean_or_nan(right)
