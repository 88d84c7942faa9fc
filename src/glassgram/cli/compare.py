"""`glassgram compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from glassgram.cli.options import Data, LabelledSource, NoText, ReportFile
from glassgram.cli.report import check_report_file, publish


def compare(
    context: Context,
    source: LabelledSource,
    old: Annotated[Path, Argument(metavar="OLD", help="A model file.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Its successor.")],
    data: Data,
    out: ReportFile = None,
    no_text: NoText = False,
) -> None:
    """Show what changed between two models, on rows that neither was trained on."""
    from glassgram.diagnostics.comparison import Comparison, joint_task
    from glassgram.model.storage import load_model
    from glassgram.report.versions import compare_versions

    if out:
        check_report_file("--out", out, ".html or .json", old, new, data)
    before, after = load_model(old), load_model(new)
    reader = replace(after, task=joint_task(before.task, after.task))
    texts, labels, rows = source.read_if_labelled(data, reader, "accuracy is not shown", True)
    comparison = Comparison.of(before, after, texts, labels, source.threads)
    report = compare_versions(comparison, not no_text, rows)
    publish(report.named(Old=old.name, New=new.name, Data=data.name), context, *filter(None, [out]))
