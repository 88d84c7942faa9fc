"""Shortcuts: influential text that may not be language, its fix, and what that leaves."""

from typing import Any

import pandas as pd

from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.families import SHAPES
from glassgram.diagnostics.shortcuts import IN_DEPTH, LEAST_FLIPS, UNQUOTED, Audit, Shortcut
from glassgram.report.content import Finding, ReportContext, ReportTable, Section, Severity
from glassgram.report.examples import EXAMPLES, from_trial
from glassgram.text.printable import one_line

_HIGH_FLIPS, _HARMLESS = 0.05, 0.01
_QUOTED = 3
_SUMMARY = (
    "One phrase anywhere in a document counts in full, so an accident of the training data can "
    "decide a prediction. Honest cues flip predictions too, and that is no fault; only a person "
    "who knows the data can tell the two apart for certain. These checks look for "
    f"{', '.join(SHAPES)}, other markup, stock sentences and stray words, and report those that "
    f"change {LEAST_FLIPS:.0%} or more of predictions."
)
_NONE_FOUND = (
    " None was found, by these checks. They miss a shortcut that is woven into its sentences, such "
    f"as a name, and one that stands in fewer than {QUOTABLE_DOCUMENTS} of the documents given."
)
_NOTE = (
    "Label share is how many of the documents with the phrase have its label, and usual share how "
    "many of all {source} do. The phrase was appended to documents that lack it: flips is the "
    "share of their predictions that changed, and pulled the share that moved to its label. It was "
    "then deleted from examined documents that have it; right without is their accuracy afterwards."
)


def section(context: ReportContext) -> Section:
    audit = Audit(context)
    found, reasons = audit.shortcuts(), audit.reasons()
    source = "examined and training documents" if context.training else "examined documents"
    note, tables = _NOTE.format(source=f"{len(audit.data.texts):,} {source}"), []
    if found:
        suspects = pd.DataFrame([{"family": _name(s), **s.figures} for s in found])
        title = "Influential text that may not be language"
        tables.append(ReportTable("shortcut_suspects", title, suspects, note))
        tables += [_fix_table(shortcut, n) for n, shortcut in enumerate(found[:IN_DEPTH], 1)]
    if len(reasons):
        title = "Frequent reasons, appended and deleted"
        tables.append(ReportTable("shortcuts", title, reasons, note))
    findings = tuple(
        _finding(context, shortcut, n) for n, shortcut in enumerate(found[:IN_DEPTH], 1)
    )
    findings += (_further_finding(context, found[IN_DEPTH:]),) if found[IN_DEPTH:] else ()
    rare = f"No reason recurs in {QUOTABLE_DOCUMENTS} documents, so none was tried."
    summary = _SUMMARY + ("" if found else _NONE_FOUND)
    skipped = () if len(reasons) else (rare,)
    return Section("shortcuts", "Shortcuts", summary, tuple(tables), findings, skipped)


def _name(shortcut: Shortcut) -> str:
    return shortcut.family.name or f"“{one_line(shortcut.members[0].shown)}”"


def _fix_table(shortcut: Shortcut, number: int) -> ReportTable:
    remedy, size = shortcut.remedy, len(shortcut.appended.documents)
    members = zip(shortcut.members, shortcut.flips, remedy.members, strict=True)
    rows: list[tuple[Any, ...]] = [(m.shown, "whole", size, old, new) for m, old, new in members]
    rows += [(phrase, "piece", size, old, new) for phrase, old, new in remedy.pieces.to_numpy()]
    columns = ["phrase", "kind", "appended_to", "flips_before_the_fix", "flips_after_it"]
    before, after, documents = remedy.accuracy
    note = (
        "The share of predictions that change when each is appended. The pieces are those that the "
        f"fix ignores, and the worst that it leaves. With the fix, accuracy on {documents:,} "
        f"documents goes from {before:.1%} to {after:.1%}."
    )
    title = f"The fix for {_name(shortcut)}, and what is left"
    return ReportTable(f"shortcut_{number}", title, pd.DataFrame(rows, columns=columns), note)


def _finding(context: ReportContext, shortcut: Shortcut, number: int) -> Finding:
    family, first, row = shortcut.family, shortcut.members[0], shortcut.figures
    quoted = [f"“{one_line(m.shown)}”" for m in shortcut.members[:_QUOTED] if m.shown != UNQUOTED]
    if family.name:
        like = (
            f" {'such as' if first.exact else 'shaped like'} {', '.join(quoted)}" if quoted else ""
        )
        opening = f"{family.name[0].upper()}{family.name[1:]}{like} may be a shortcut."
        subject = quoted[0] if first.exact else "one"
    else:
        opening, subject = f"{quoted[0]} may be a shortcut: it {family.sign}.", "it"
    sentence = (
        f"{opening} Appending {subject} to {row['appended_to']:,} other documents changes "
        f"{row['flips_appended']:.1%} of their predictions. Of the {row['documents']:,} documents "
        f"with {subject}, {row['label_share']:.0%} are labelled “{one_line(row['label'])}”, "
        f"against {row['usual_share']:.0%} of all. {_what_is_left(shortcut)}"
    )
    deleted = from_trial(
        context, shortcut.deleted, "with the fix", min(2, shortcut.deleted.flipped.sum())
    )
    appended = from_trial(
        context, shortcut.appended, "with the text appended", EXAMPLES - len(deleted) // 2
    )
    return Finding(
        "high" if row["flips_appended"] >= _HIGH_FLIPS else "medium",
        row["flips_appended"],
        sentence,
        f"shortcut_{number}",
        (*deleted, *appended),
        tuple(shortcut.remedy.entries),
    )


def _further_finding(context: ReportContext, rest: list[Shortcut]) -> Finding:
    worst = rest[0].appended
    sentence = (
        f"The table of influential text lists {len(rest):,} more that may be shortcuts. The worst, "
        f"{_name(rest[0])}, changes {worst.flips:.1%} of {len(worst.documents):,} predictions when "
        "it is appended. The fix below takes them all; make a new report to see what it leaves."
    )
    examples = tuple(from_trial(context, worst, "with the text appended"))
    fix = tuple(entry for shortcut in rest for entry in shortcut.remedy.entries)
    severity: Severity = "high" if worst.flips >= _HIGH_FLIPS else "medium"
    return Finding(severity, worst.flips, sentence, "shortcut_suspects", examples, fix)


def _what_is_left(shortcut: Shortcut) -> str:
    remedy = shortcut.remedy
    left = [*zip(remedy.members, (m.shown for m in shortcut.members), strict=True)]
    flips, phrase = max([*left, *zip(remedy.pieces["after"], remedy.pieces["phrase"], strict=True)])
    cost = "accuracy goes from {:.1%} to {:.1%}".format(*remedy.accuracy)
    if flips < _HARMLESS:
        return f"With the fix below, {cost}, and no piece that was tried changes {_HARMLESS:.0%}."
    return (
        f"With the fix below, {cost}; “{one_line(phrase)}”, which is also used elsewhere, still "
        f"changes {flips:.1%}. To unlearn that, train again with the same list ignored."
    )
