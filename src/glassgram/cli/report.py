"""`glassgram report`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from glassgram.cli.console import show
from glassgram.cli.options import Data, LabelledSource, ModelFile, NoText
from glassgram.errors import GlassgramError, check_share
from glassgram.text.printable import format_count

if TYPE_CHECKING:
    from glassgram.report.report import Report

_PRINTED_FINDINGS = 5


def report(
    context: Context,
    source: LabelledSource,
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
    no_text: NoText = False,
) -> None:
    """Write a validation report on labelled data that the model was not trained on."""
    from glassgram.model.storage import load_model
    from glassgram.report.assembly import build_report

    check_report_file("--out", out, ".html", model_file, data, train, newer)
    if json:
        check_report_file("--json", json, ".json", model_file, data, train, newer)
    check_share("--target-accuracy", target_accuracy)
    model = load_model(model_file)
    rows = source.read(data, model, others=slices or (), any_labels=True)
    training = source.read(train, model)[:2] if train else None
    later = source.open(newer, model).read_all() if newer else None
    made = build_report(
        model, rows.texts, rows.labels, training, later, rows.others, target_accuracy,
        not no_text, source.threads, rows.positions,
    )  # fmt: skip
    made = made.named(Model=model_file.name, Data=data.name)
    publish(made, context, *filter(None, (out, json)))


def check_report_file(option: str, path: Path, endings: str, *inputs: Path | None) -> None:
    """`endings` is as in ".html or .json"."""
    from glassgram.files.writing import check_output

    if path.suffix.lower() not in endings.split(" or "):
        raise GlassgramError(f"{option} must end in {endings}, but it is {path}.")
    check_output(path, *inputs)


def publish(made: "Report", context: Context, *paths: Path) -> None:
    """Save a report with the command that made it, and print its headlines and first findings."""
    made = replace(made, command=_command_line(context))
    for path in paths:
        made.save(path)
    for name, value, detail in made.headlines:
        show(f"{value} {name} ({detail})" if name[0].islower() else f"{name}: {value} ({detail})")
    findings = made.findings
    show(f"{format_count(len(findings), 'finding')} on {format_count(made.documents, 'document')}.")
    for finding in findings[:_PRINTED_FINDINGS].itertuples():
        show(f"  [{finding.severity}] {finding.sentence}")
        show(*(f"      {command}" for command in finding.commands[1:]))
    if len(findings) > _PRINTED_FINDINGS:
        show(f"  The report has {len(findings) - _PRINTED_FINDINGS} more.")
    if paths:
        show(f"Saved {' and '.join(map(str, paths))}")


def _command_line(context: Context) -> str:
    words = ["glassgram", str(context.info_name)]
    for parameter in context.command.params:
        value, flag = context.params.get(str(parameter.name)), parameter.opts[0]
        if value is None or value == parameter.default:
            continue
        for one in value if isinstance(value, list | tuple) else [value]:
            words += [flag] if flag.startswith("-") else []
            words += [] if one is True else [str(one)]
    return shlex.join(words)
