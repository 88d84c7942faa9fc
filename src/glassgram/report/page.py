"""A report as one HTML file."""

import base64
import hashlib
from importlib import resources
from typing import TYPE_CHECKING

from glassgram import __version__
from glassgram.diagnostics.evidence import ROW_NOTE, Exhibit, Section
from glassgram.explain.html import templates
from glassgram.report.charts import Plot, chart
from glassgram.report.tables import table, tiles
from glassgram.text.printable import printable

if TYPE_CHECKING:
    from glassgram.report.record import Report


def page(report: "Report") -> str:
    script = _asset("explorer.js")
    html = (
        templates()
        .get_template("report/templates/report.html")
        .render(
            report=report,
            findings=list(report.findings.itertuples()),
            tiles=tiles(report.tables),
            table=table,
            arranged=_arranged,
            row_note=ROW_NOTE,
            version=__version__,
            styles=_asset("report.css"),
            script=script,
            # The page's policy lets this one script run, and no other.
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    return printable(html)


def _arranged(section: Section) -> list[tuple[Exhibit, list[Plot]]]:
    """Each exhibit and its plots. Charts join the section's first, to stand side by side."""
    drawn = [(exhibit, chart(exhibit)) for exhibit in section.exhibits]
    first = next((i for i, (_, plots) in enumerate(drawn) if plots), 0)
    return drawn[:first] + sorted(drawn[first:], key=lambda pair: not pair[1])


def _asset(name: str) -> str:
    return (resources.files("glassgram.report") / "templates" / name).read_text("utf-8")
