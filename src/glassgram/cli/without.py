"""`glassgram without`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glassgram.cli.console import say, show, show_table
from glassgram.cli.options import LabelledSource, ModelFile
from glassgram.errors import GlassgramError

if TYPE_CHECKING:
    from glassgram.model.model import Model


def without(
    source: LabelledSource,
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
) -> None:
    """Make a model ignore words, phrases or patterns, with no retraining."""

    from glassgram.diagnostics.comparison import Comparison
    from glassgram.files.writing import check_output
    from glassgram.model.storage import load_model, save_model
    from glassgram.text.patterns import PATTERN_PREFIX

    entries = [*(words or []), *(PATTERN_PREFIX + one for one in pattern or [])]
    if not entries:
        raise GlassgramError("There is nothing to ignore. Give a word, or --pattern REGEX.")
    if data is None and source != LabelledSource(n_jobs=source.n_jobs):
        raise GlassgramError("The column and format options describe a table. Add --data DATA.")
    check_output(out, data, model_file)
    model, threads = load_model(model_file), source.threads
    fixed = model.without(entries)
    _mention_unknown(model, [entry for entry in entries if not entry.startswith(PATTERN_PREFIX)])
    if data is None:
        say("Add --data DATA to see what this does to accuracy.")
    else:
        texts, labels, _ = source.read_if_labelled(data, model, "accuracy is not shown")
        rows = Comparison.of(model, fixed, texts, labels, threads).summary().to_numpy()
        show_table(
            ["measure", "before", "after"], ((m, f"{b:.2%}", f"{a:.2%}") for m, b, a in rows)
        )
    if model.metadata.policy.review_below:
        say("The review threshold was chosen for the old model. Run route again.")
    save_model(fixed, out)
    show(f"Saved {out}")


def _mention_unknown(model: "Model", phrases: list[str]) -> None:
    from glassgram.text.phrases import parse_phrases

    for phrase, (keys, _) in zip(phrases, parse_phrases(phrases), strict=True):
        if not (rows := model.encoder.vocabulary.rows(keys)).all():
            subject = f"Part of {phrase!r}" if rows.any() else repr(phrase)
            say(f"{subject} is not in the model's vocabulary. Check the spelling.")
