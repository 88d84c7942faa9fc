"""`glassgram report`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from glassgram.cli.console import counted, show
from glassgram.cli.options import (
    Data,
    Encoding,
    Format,
    Jobs,
    LabelColumn,
    ModelFile,
    Sheet,
    TextColumn,
    labelled_for,
    open_data,
)
from glassgram.errors import GlassgramError

if TYPE_CHECKING:
    from glassgram.report.record import Report

_PRINTED_FINDINGS = 5


def report(
    context: Context,
    model_file: ModelFile,
    data: Data,
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    json: Annotated[
        Path | None, Option(metavar="FILE.json", help="Also write the figures as JSON.")
    ] = None,
    train: Annotated[
        Path | None,
        Option(metavar="DATA", help="The training data, for a challenger and near-duplicates."),
    ] = None,
    newer: Annotated[
        Path | None, Option(metavar="DATA", help="Later text, for drift. It needs no labels.")
    ] = None,
    slices: Annotated[
        list[str] | None,
        Option("--slice", metavar="COL", help="Compare accuracy by this column. Repeatable."),
    ] = None,
    target_accuracy: Annotated[
        float, Option(metavar="A", help="The accuracy that the routing threshold aims for.")
    ] = 0.95,
    no_text: Annotated[
        bool, Option("--no-text", help="Leave out every document's text, for sharing.")
    ] = False,
    text: TextColumn = None,
    label: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    format: Format = None,
    n_jobs: Jobs = -1,
) -> None:
    """Write a validation report on labelled data that the model was not trained on."""
    from glassgram.model.storage import load_model
    from glassgram.report import assembly
    from glassgram.runtime.threads import thread_count
    from glassgram.text.texts import Texts

    check_report_file("--out", out, ".html", model_file, data, train, newer)
    if json:
        check_report_file("--json", json, ".json", model_file, data, train, newer)
    assembly.check_target(target_accuracy, "--target-accuracy")
    model, reading = load_model(model_file), (encoding, sheet, format)
    table, text_at = open_data(data, text, model, *reading)
    others = [table.find(name, "--slice") for name in slices or ()]
    rows, _ = labelled_for(model, table, text_at, label, others)
    training = later = None
    if train:
        known, _ = labelled_for(model, *open_data(train, text, model, *reading), label)
        training = known.texts, known.labels
    if newer:
        table, text_at = open_data(newer, text, model, *reading)
        later = Texts.of(one for batch in table.batches for one in batch.texts(text_at))
    made = assembly.report(
        model, rows.texts, rows.labels, training, later, rows.others, target_accuracy,
        not no_text, thread_count(n_jobs), rows.positions,
    )  # fmt: skip
    publish(made, context, *filter(None, (out, json)))


def check_report_file(option: str, path: Path, ending: str, *inputs: Path | None) -> None:
    from glassgram.files.writing import check_output

    if path.suffix.lower() != ending:
        raise GlassgramError(f"{option} must end in {ending}, but it is {path}.")
    check_output(path, *inputs)


def publish(made: "Report", context: Context, *paths: Path) -> None:
    """Save a report with the command that made it, and print its first findings."""
    made = replace(made, command=_command_line(context))
    for path in paths:
        made.save(path)
    findings = made.findings
    show(f"{counted(len(findings), 'finding')} on {counted(made.documents, 'document')}.")
    for finding in findings[:_PRINTED_FINDINGS].itertuples():
        show(f"  [{finding.severity}] {finding.sentence}")
    if len(findings) > _PRINTED_FINDINGS:
        show(f"  The report has {len(findings) - _PRINTED_FINDINGS} more.")
    show(f"Saved {' and '.join(map(str, paths))}")


def _command_line(context: Context) -> str:
    words = ["glassgram", str(context.info_name)]
    for parameter in context.command.params:
        value, flag = context.params.get(str(parameter.name)), parameter.opts[0]
        if value is None or value == parameter.default:
            continue
        for one in value if isinstance(value, list | tuple) else [value]:
            words += [flag] * flag.startswith("-") + [str(one)] * (one is not True)
    return shlex.join(words)
