"""What `report` returns: one set of figures, as DataFrames, JSON or a page."""

import datetime
import json
import math
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from glassgram.data.texts import is_missing
from glassgram.display.html import read_asset, script_hash, templates
from glassgram.errors import GlassgramError
from glassgram.report.charts import arrange
from glassgram.report.content import ROW_NOTE, Finding, Headline, Section, Severity
from glassgram.report.explorer import Explorer
from glassgram.report.tables import lay_out
from glassgram.runtime.atomic import PathLike, atomic_write
from glassgram.text.printable import printable
from glassgram.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Findings about a model on a set of documents, and the tables behind them."""

    title: str
    about: dict[str, str]  # What was examined, for the top of the page.
    documents: int
    left_out: int  # Training rows, which are not among the documents.
    sections: tuple[Section, ...]
    command: str  # What makes this report again.
    appendix: Section | None = None
    explorer: Explorer | None = None
    has_text: bool = True
    date: str = field(default_factory=lambda: datetime.date.today().isoformat())

    def named(self, **names: str) -> "Report":
        """With a file's name before each of these entries of `about`."""
        named = {key: f"{names[key]}: {v}" if key in names else v for key, v in self.about.items()}
        return replace(self, about=named)

    def without_text(self) -> "Report":
        """With nothing from a single document but its row number, label and predictions."""
        appendix = self.appendix and _without_text(self.appendix)
        sections = tuple(map(_without_text, self.sections))
        return replace(self, sections=sections, appendix=appendix, explorer=None, has_text=False)

    @property
    def findings(self) -> pd.DataFrame:
        """Worst first: severity, section, size (about the share of documents), sentence, the table
        with its figures, the fix to give `without` and its commands, and examples."""
        rows = [
            (f.severity, name, f.size, f.sentence, f.table, list(f.fix), f.commands, _examples(f))
            for name, f in self._ranked
        ]
        columns = "severity", "section", "size", "sentence", "table", "fix", "commands", "examples"
        return pd.DataFrame(rows, columns=columns)

    @property
    def headlines(self) -> list[Headline]:
        return [headline for section in self.sections for headline in section.headlines]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table and every chart's figures, by name."""
        return {e.name: e.frame.copy() for section in self._parts for e in section.tables}

    def to_dict(self) -> dict[str, Any]:
        """Plain values only. A figure that is missing or infinite is None."""
        return {
            "about": self.about,
            "date": self.date,
            "command": self.command,
            "documents": self.documents,
            "left_out": self.left_out,
            "findings": _records(self.findings),
            "sections": {section.name: _outline(section) for section in self._parts},
            "tables": {name: _records(frame) for name, frame in self.tables.items()},
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False, indent=1)

    def to_html(self) -> str:
        """A whole page, which needs no other file and no network."""
        scripts = ["page.js", *(["explorer.js"] if self.explorer else [])]
        script = "\n".join(map(_asset, scripts))
        template = templates().get_template("report/templates/report.html")
        html = template.render(
            report=self,
            findings=[finding for _, finding in self._ranked],
            tiles=self.headlines,
            held=self.explorer.rows if self.explorer else None,
            layout=lay_out,
            arranged=arrange,
            row_note=ROW_NOTE,
            version=__version__,
            styles=_asset("report.css"),
            script=script,
            script_hash=script_hash(script),
        )
        return printable(html)

    def save(self, path: PathLike) -> None:
        """Write the page (.html) or the figures (.json). The file appears whole or not at all."""
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".json"):
            raise GlassgramError(f"A report's file must end in .html or .json, but it is {path}.")
        content = self.to_json() if ending == ".json" else self.to_html()
        with atomic_write(path) as stream:
            stream.write(content.encode())

    @property
    def _parts(self) -> tuple[Section, ...]:
        return (*self.sections, self.appendix) if self.appendix else self.sections

    @property
    def _ranked(self) -> list[tuple[str, Finding]]:
        found = [(section.name, finding) for section in self._parts for finding in section.findings]
        return sorted(found, key=lambda p: (get_args(Severity).index(p[1].severity), -p[1].size))

    def __repr__(self) -> str:
        lines = [f"[{row.severity}] {row.sentence}" for row in self.findings.itertuples()]
        return "\n".join([f"<Report on {self.documents:,} documents>", *lines])

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            '<iframe title="Validation report" sandbox="allow-scripts" '
            f'style="width:100%;height:44em;border:0" srcdoc="{escape(self.to_html())}"></iframe>'
        )


def _asset(name: str) -> str:
    return read_asset(f"report/templates/{name}")


def _without_text(section: Section) -> Section:
    tables = (
        replace(t, frame=t.frame.drop(columns=list(t.quotations)), quotations=())
        for t in section.tables
    )
    findings = (
        f._replace(examples=tuple(example._replace(pieces=()) for example in f.examples))
        for f in section.findings
    )
    return replace(section, tables=tuple(tables), findings=tuple(findings))


def _examples(finding: Finding) -> list[dict[str, Any]]:
    return [example._asdict() for example in finding.examples]


def _outline(section: Section) -> dict[str, Any]:
    return {
        "title": section.title,
        "summary": section.summary,
        "skipped": list(section.skipped),
        "tables": {e.name: {"title": e.title, "note": e.note} for e in section.tables},
    }


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [{str(k): _plain(v) for k, v in row.items()} for row in frame.to_dict("records")]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if is_missing(value) or (isinstance(value, float) and math.isinf(value)):
        return None
    return value if isinstance(value, bool | int | float | str) else str(value)
