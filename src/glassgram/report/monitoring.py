"""A report on newer text, which needs no labels."""

from dataclasses import replace

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.model.model import Model
from glassgram.report.content import Headline, ReportContext
from glassgram.report.report import Report
from glassgram.report.sections import drift
from glassgram.report.sections.identity import describe_data, describe_model

_HEADLINES = 3


def monitor(
    model: Model, newer: Texts, reference: Texts, include_text: bool, threads: int
) -> Report:
    if min(len(newer), len(reference)) < 2:
        raise GlassgramError("Monitoring needs two or more newer texts, and as many for reference.")
    context = ReportContext(
        model, reference, np.empty(0), threads=threads, include_text=include_text, newer=newer
    )
    section = drift.section(context)
    frames = {table.name: table.frame for table in section.tables}
    shifts = frames["drift"].head(_HEADLINES).to_dict("records") if "drift" in frames else []
    headlines = [
        Headline(row["measure"].capitalize(), f"{row['newer']:.1%}", f"{row['before']:.1%} before")
        for row in shifts
    ]
    headlines.append(Headline("Growing topics", str(len(frames["drift_topics"])), "found"))
    about = {"Data": describe_data(newer), "Reference": describe_data(reference)}
    report = Report(
        title="Monitoring report",
        about={"Model": describe_model(model)} | about,
        documents=len(newer),
        left_out=0,
        sections=(replace(section, headlines=tuple(headlines)),),
        command="classifier.monitor(texts, reference=earlier_texts)",
    )
    return report if include_text else report.without_text()
