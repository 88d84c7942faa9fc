"""Shortcut detection: text that decides predictions alone, and does not look like language.

An honest cue flips predictions as readily as an artefact does. So a shortcut needs both: a sign
that it is not ordinary language, and flips towards one label when it is appended to documents.
"""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.diagnostics.association import LabelledTokens, label_association
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS, Evaluation
from glassgram.diagnostics.families import Family, find_families, mask_digits
from glassgram.diagnostics.perturbations import mean_or_nan
from glassgram.diagnostics.probes import Probe, Trial, strengths
from glassgram.diagnostics.remedies import Remedy, find_remedy
from glassgram.diagnostics.top_reasons import top_reasons
from glassgram.text.identifiers import has_identifier
from glassgram.text.ignored import Ignored
from glassgram.text.phrases import occurrences, parse_phrases
from glassgram.text.printable import one_line
from glassgram.text.tokeniser import mask_long_numbers

LEAST_FLIPS = 0.03
_LEAST_PULL, _STRONG_PULL = 0.01, 0.05  # With labels that lean the same way, and without.
_CHANCE = 1e-3
IN_DEPTH = 6  # For later shortcuts, no pieces are tried.
_MOST_REASONS, _MOST_FAMILIES = 20, 150
_STRONGEST, _COMMONEST = 4, 2  # The spellings of a family that are tried.
_SCREENING_DOCUMENTS = 200
_TRAINING_DOCUMENTS = 10_000
UNQUOTED = "(one of them)"


class Member(NamedTuple):
    spelling: str
    shown: str  # What a finding may quote of it.
    documents: np.ndarray  # Among the `LabelledTokens`: those that have what is shown.

    @property
    def exact(self) -> bool:
        """False if it stands for several spellings, none of which may be quoted."""
        return self.shown.lower() == _as_shown(self.spelling).lower()


class Shortcut(NamedTuple):
    family: Family
    members: list[Member]  # The first flips most.
    flips: list[float]  # When each is appended.
    figures: dict[str, Any]  # Of the first, as a row of `Audit.reasons` has them.
    appended: Trial
    deleted: Trial
    remedy: Remedy


@dataclass(frozen=True, eq=False)
class Audit:
    evaluation: Evaluation

    @functools.cached_property
    def data(self) -> LabelledTokens:
        """The sample, followed by a sample of the training data."""
        own = self.evaluation
        parts = [(own.texts, own.labels, own.sample)]
        if own.training:
            texts, labels = own.training
            parts.append((texts, labels, sample_documents(texts, _TRAINING_DOCUMENTS, own.seed)))
        texts = Texts.concatenate(part.take(chosen.tolist()) for part, _, chosen in parts)
        labels = own.task.indicators(np.concatenate([codes[chosen] for _, codes, chosen in parts]))
        return LabelledTokens(texts, own.model.encoder.encode(texts)[0], labels, own.sources(texts))

    def shortcuts(self) -> list[Shortcut]:
        """Most flips first. Each still flips predictions once those before it are fixed."""
        found, fixes = list[Shortcut](), list[str]()
        for family, members in self._screen():
            probe = self._lacking(members[0].documents if family.name else family.documents)
            trials = [probe.append(member.spelling) for member in members]
            order = np.argsort([-trial.flips for trial in trials], kind="stable")
            members, appended = [members[i] for i in order], trials[order[0]]
            code = int(probe.pulls(appended).argmax())
            if not self._decides(probe, appended, members[0]):
                continue
            left = Ignored.of(fixes).erase(Texts.of([members[0].spelling]))[0]
            if left != members[0].spelling and probe.append(left).flips < LEAST_FLIPS:
                continue
            if family.by_shape and self._is_honest_word(probe, appended, members[0]):
                continue
            spellings = [member.spelling for member in members]
            remedy = find_remedy(probe, self.data, family, spellings, len(found) < IN_DEPTH)
            deleted = self._having(family.documents).ignore(remedy.entries)
            flips = [trials[i].flips for i in order]
            figures = self._figures(members[0], code, probe, appended, deleted)
            found.append(Shortcut(family, members, flips, figures, appended, deleted, remedy))
            fixes += remedy.entries
        parts = found[:IN_DEPTH], found[IN_DEPTH:]
        return [s for part in parts for s in sorted(part, key=lambda s: -s.appended.flips)]

    def reasons(self) -> pd.DataFrame:
        """The most frequent reasons, appended and deleted; the strongest pull first."""
        table = top_reasons(self.evaluation.explained, _MOST_REASONS)
        table = table[table["documents"] >= QUOTABLE_DOCUMENTS]
        table = table.assign(rank=table.groupby("label").cumcount())
        # Every class's strongest reason comes before any class's second.
        table = table.sort_values(["rank", "documents"], ascending=[True, False])
        phrases, rows = list(table["phrase"].drop_duplicates().head(_MOST_REASONS)), []
        texts, tokens = self.data[:2]
        phrases = list(compress(phrases, self.evaluation.quotable(phrases, texts)))
        for number, positions in occurrences(texts, tokens, parse_phrases(phrases)):
            phrase, having = phrases[number], np.unique(tokens.documents(positions[:, 0]))
            if len(having) < QUOTABLE_DOCUMENTS:  # The model ignores or cuts off its other uses.
                continue
            probe, code = self._lacking(having), int(self._lean(having)["code"])
            deleted = self._having(having).ignore([f" {phrase}"])  # A space keeps "re:" a phrase.
            member = Member(phrase, phrase, having)
            rows.append(self._figures(member, code, probe, probe.append(phrase), deleted))
        return pd.DataFrame(sorted(rows, key=lambda row: -np.nan_to_num(row["pulled"])))

    def _screen(self) -> Iterator[tuple[Family, list[Member]]]:
        """The families that flip some of a few documents, most first."""
        families = [(f, self._members(f)) for f in find_families(self.data)]
        families = [pair for pair in families if pair[1]]
        families.sort(key=lambda pair: -self._strengths(pair[1]).max())
        probe, flips = Probe.of(self.evaluation, self.evaluation.sample, _SCREENING_DOCUMENTS), []
        for _, members in families[:_MOST_FAMILIES]:
            flips.append(max(probe.append(member.spelling).flips for member in members))
        for i in np.argsort(-np.array(flips), kind="stable"):
            if flips[i] >= _LEAST_PULL:
                yield families[i]

    def _members(self, family: Family) -> list[Member]:
        """The spellings that weigh most with the model, and the commonest. Those of a single
        writer serve only if there are no others."""
        uses = pd.DataFrame({"text": family.spellings, "document": family.documents})
        uses = uses.assign(
            exact=uses["text"].map(_as_shown), writer=self.data.sources[family.documents]
        )
        uses = uses.assign(shape=uses["exact"].map(mask_digits), any=UNQUOTED)
        for column in ("exact", "shape", "any") if family.name else ("exact", "shape"):
            groups = uses.groupby(uses[column].str.lower(), sort=False)
            own = uses[groups["writer"].transform("nunique") >= QUOTABLE_DOCUMENTS]
            if not self.evaluation.include_text and column != "any":
                digitless = own[column].str.replace("0", "")
                own = own[~has_identifier(digitless if column == "shape" else own[column])]
            if len(own):
                break
        else:
            return []
        members = [
            Member(
                Counter(g["text"]).most_common(1)[0][0], g[column].iloc[0], g["document"].unique()
            )
            for _, g in own.groupby(own[column].str.lower(), sort=False)
        ]
        members.sort(key=lambda member: -len(member.documents))
        strongest = np.argsort(-self._strengths(members), kind="stable")
        chosen = {*strongest[:_STRONGEST].tolist(), *range(min(_COMMONEST, len(members)))}
        return [members[i] for i in sorted(chosen)]

    def _strengths(self, members: list[Member]) -> np.ndarray:
        return strengths(self.evaluation.model, [member.spelling for member in members])

    def _decides(self, probe: Probe, appended: Trial, member: Member) -> bool:
        """Any added text unsettles a few close calls. Those do not go one way, with the labels."""
        pulls, lean = probe.pulls(appended), self._lean(member.documents)
        leans = lean["chance"] < _CHANCE and pulls[int(lean["code"])] >= _LEAST_PULL
        strong = member.exact and pulls.max() >= _STRONG_PULL
        return appended.flips >= LEAST_FLIPS and bool(leans or strong)

    def _is_honest_word(self, probe: Probe, appended: Trial, member: Member) -> bool:
        """Whether the flips are those of an ordinary word with a mark on it, as in ">hockey"."""
        words = re.findall(r"[^\W\d_]{2,}", member.spelling)
        found = occurrences(self.data.texts, self.data.tokens, parse_phrases(words))
        uses = {words[i]: len(np.unique(self.data.tokens.documents(at[:, 0]))) for i, at in found}
        common = [word for word in words if uses.get(word, 0) >= 2 * len(member.documents)]
        return bool(common) and probe.append(" ".join(common)).flips >= appended.flips / 2

    def _lean(self, documents: np.ndarray) -> pd.Series:
        counts = self.data.labels[documents].sum(axis=0, keepdims=True)
        return label_association(counts, np.array([len(documents)]), self.data.labels).iloc[0]

    def _examined(self, documents: np.ndarray) -> np.ndarray:
        sample = self.evaluation.sample
        return np.unique(sample[documents[documents < len(sample)]])

    def _having(self, documents: np.ndarray) -> Probe:
        return Probe.of(self.evaluation, self._examined(documents))

    def _lacking(self, documents: np.ndarray) -> Probe:
        others = np.setdiff1d(self.evaluation.sample, self._examined(documents))
        return Probe.of(self.evaluation, others)

    def _figures(
        self, member: Member, code: int, probe: Probe, appended: Trial, deleted: Trial
    ) -> dict[str, Any]:
        own, labels = self.evaluation, self.data.labels[:, code]
        return {
            "phrase": member.shown,
            "label": own.task.classes.tolist()[code],
            "documents": len(member.documents),
            "label_share": labels[member.documents].mean(),
            "usual_share": labels.mean(),
            "appended_to": len(appended.documents),
            "flips_appended": appended.flips,
            "pulled": probe.pulls(appended)[code],
            "deleted_from": len(deleted.documents),
            "flips_deleted": deleted.flips,
            "right_without": mean_or_nan(
                own.task.agree(own.labels[deleted.documents], deleted.after)
            ),
        }


def _as_shown(spelling: str) -> str:
    return mask_long_numbers(one_line(spelling, 400))
