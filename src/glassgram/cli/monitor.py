"""`glassgram monitor`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from glassgram.cli.console import say
from glassgram.cli.options import Data, ModelFile, NoText, ReportFile, TextSource
from glassgram.cli.report import check_report_file, publish

_ALARM = 3  # 1 is for bad input, and 2 for a wrong command.


def monitor(
    context: Context,
    source: TextSource,
    model_file: ModelFile,
    data: Data,
    reference: Annotated[
        Path, Option(metavar="DATA", help="Earlier texts, such as those it was validated on.")
    ],
    out: ReportFile = None,
    exit_code: Annotated[
        bool, Option("--exit-code", help=f"Exit with status {_ALARM} if there is a finding.")
    ] = False,
    no_text: NoText = False,
) -> None:
    """Look for drift and new topics in texts that have no labels yet."""
    from glassgram.model.storage import load_model
    from glassgram.report.monitoring import monitor as build

    if out:
        check_report_file("--out", out, ".html or .json", model_file, data, reference)
    model = load_model(model_file)
    newer, earlier = (source.open(path, model).read_all() for path in (data, reference))
    report = build(model, newer, earlier, not no_text, source.threads)
    report = report.named(Model=model_file.name, Data=data.name, Reference=reference.name)
    publish(report, context, *filter(None, [out]))
    for reason in report.sections[0].skipped:
        say(reason)
    if exit_code and len(report.findings):
        raise Exit(_ALARM)
