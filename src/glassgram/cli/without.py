"""`glassgram without`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glassgram.cli.console import say, show, show_table
from glassgram.cli.options import (
    Encoding,
    Format,
    Jobs,
    LabelColumn,
    ModelFile,
    Sheet,
    TextColumn,
    column_name,
    labelled_for,
    open_data,
)
from glassgram.errors import GlassgramError

if TYPE_CHECKING:
    import numpy as np

    from glassgram.files.table import Table
    from glassgram.model.model import Model
    from glassgram.text.texts import Texts


def without(
    model_file: ModelFile,
    out: Annotated[Path, Option(metavar="MODEL", help="The new model to write.")],
    words: Annotated[
        list[str] | None, Argument(metavar="WORD...", help="Words or quoted phrases to ignore.")
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="REGEX", help="Ignore what this matches. May be repeated.")
    ] = None,
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="Compare before and after on this.")
    ] = None,
    text: TextColumn = None,
    label: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    format: Format = None,
    n_jobs: Jobs = -1,
) -> None:
    """Make a model ignore words, phrases or patterns, with no retraining."""

    from glassgram.diagnostics.comparison import before_and_after
    from glassgram.files.writing import check_output
    from glassgram.model.storage import load_model, save_model
    from glassgram.runtime.threads import thread_count
    from glassgram.text.ignored import PATTERN_PREFIX
    from glassgram.training.examples import Examples

    entries = [*(words or []), *(PATTERN_PREFIX + one for one in pattern or [])]
    if not entries:
        raise GlassgramError("There is nothing to ignore. Give a word, or --pattern REGEX.")
    if data is None and (text or label or encoding or sheet or format):
        raise GlassgramError("The column and format options describe a table. Add --data DATA.")
    check_output(out, data, model_file)
    model, threads = load_model(model_file), thread_count(n_jobs)
    fixed = model.without(entries)
    _mention_unknown(model, [entry for entry in entries if not entry.startswith(PATTERN_PREFIX)])
    if data is None:
        say("Add --data DATA to see what this does to accuracy.")
    else:
        table, text_at = open_data(data, text, model, encoding, sheet, format)
        texts, labels = _documents(model, table, text_at, label)
        examples = None if labels is None else Examples.unweighted(model.task, labels)
        rows = before_and_after(model, fixed, texts, examples, threads).to_numpy()
        show_table(
            ["measure", "before", "after"], ((m, f"{b:.2%}", f"{a:.2%}") for m, b, a in rows)
        )
    save_model(fixed, out)
    show(f"Saved {out}")


def _mention_unknown(model: "Model", phrases: list[str]) -> None:
    from glassgram.text.ignored import phrase_keys

    for phrase, keys in zip(phrases, phrase_keys(phrases), strict=True):
        if not (rows := model.encoder.vocabulary.rows(keys)).all():
            subject = f"Part of {phrase!r}" if rows.any() else repr(phrase)
            say(f"{subject} is not in the model's vocabulary. Check the spelling.")


def _documents(
    model: "Model", table: "Table", text_at: int, label: str | None
) -> tuple["Texts", "np.ndarray | None"]:
    from glassgram.files.table import matching
    from glassgram.text.texts import Texts

    name = column_name(label, "label", model, table.columns)
    if label or matching(table.columns, name):
        rows, codes = labelled_for(model, table, text_at, label)
        return rows.texts, codes
    say(f"There is no column {name!r}, so accuracy is not shown. --label names another.")
    return Texts.of(one for batch in table.batches for one in batch.texts(text_at)), None
