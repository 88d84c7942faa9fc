"""`glassgram train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from glassgram.cli.console import show, show_table
from glassgram.cli.options import Data, LabelledSource
from glassgram.cli.report import check_report_file, publish
from glassgram.errors import GlassgramError, check_count
from glassgram.text.hub import DEFAULT_VECTORS

if TYPE_CHECKING:
    from glassgram.data.texts import Texts
    from glassgram.estimator import TextClassifier
    from glassgram.files.labelled import LabelledRows
    from glassgram.model.model import Model

_PHRASE_SAMPLE = 20_000
_REPORT_SHARE = 0.2


def train(
    context: Context,
    source: LabelledSource,
    data: Data,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    label_separator: Annotated[
        str | None, Option(metavar="SEP", help="Separator between labels in one cell, as in ';'.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Set aside a fifth of the rows, and report on them."),
    ] = None,
    n_filters: Annotated[int | None, Option(help="Filters of each width.")] = None,
    widths: Annotated[str | None, Option(help="Filter widths, as in 1,2,3.")] = None,
    hidden: Annotated[
        str | None, Option(help="Units in each ReLU layer, as in 30 or 32,16.")
    ] = None,
    vectors: Annotated[
        str, Option(help="A hub model, a folder, a word2vec or GloVe text file, or none.")
    ] = DEFAULT_VECTORS,
    dimension: Annotated[int | None, Option(help="The word vectors' size.")] = None,
    freeze_vectors: Annotated[
        bool, Option("--freeze-vectors", help="Keep the word vectors as they start.")
    ] = False,
    head_l1: Annotated[float | None, Option(help="L1 penalty on the head's weights.")] = None,
    head_l2: Annotated[float | None, Option(help="L2 penalty on the head's weights.")] = None,
    activation_l1: Annotated[float | None, Option(help="L1 penalty on contributions.")] = None,
    l1_on: Annotated[str | None, Option(help="The penalised side: input, output or both.")] = None,
    max_regions: Annotated[
        int | None, Option(help="Choose the L1 penalty for at most this many regions.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the data.")] = None,
    max_tokens: Annotated[int | None, Option(help="Read this many tokens a document.")] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="WORD", help="A word or phrase to ignore. Repeatable.")
    ] = None,
    ignore_pattern: Annotated[
        list[str] | None, Option(metavar="REGEX", help="A pattern to ignore. Repeatable.")
    ] = None,
    class_weight: Annotated[str | None, Option(help="balanced: classes count equally.")] = None,
    validation_fraction: Annotated[
        float | None, Option(help="The share of rows held out to calibrate.")
    ] = None,
    random_state: Annotated[int, Option("--seed", "--random-state", help="The seed.")] = 0,
    quiet: Annotated[bool, Option("--quiet", help="No progress bar.")] = False,
) -> None:
    """Train a model, and print its held-out accuracy and each class's top phrases."""
    options = dict(locals(), n_jobs=source.n_jobs)
    from glassgram.files.labelled import check_trainable, restore_types
    from glassgram.files.writing import check_output

    check_output(out, data)
    if report:
        check_report_file("--report", report, ".html", data)
        if report.resolve() == out.resolve():
            raise GlassgramError("--out and --report name the same file. Name one for each.")
    rows = source.read(data, None, label_separator)
    check_trainable(rows)
    rows = restore_types(rows)
    classifier = _classifier(options)
    if report:
        rows, unseen = _set_aside(rows, random_state)
    classifier.fit(rows.texts, rows.labels)
    model = classifier.model_.with_metadata(
        columns=rows.columns, label_separator=label_separator or None
    )
    classifier.model_ = model
    classifier.save(out)
    kinds = "with {:,} labels" if model.task.multilabel else "in {:,} classes"
    show(f"Trained on {len(rows.texts):,} documents {kinds.format(len(classifier.classes_))}.")
    show(_accuracy(classifier, rows))
    _show_path(model)
    show_top_phrases(model, rows.texts, source.threads)
    show(f"Saved {out}")
    if report:
        from glassgram.report.assembly import build_report

        made = build_report(
            model, *unseen[:2], rows[:2], threads=source.threads, rows=unseen.positions
        )
        publish(made, context, report)


def _set_aside(rows: "LabelledRows", seed: int) -> tuple["LabelledRows", "LabelledRows"]:
    """Rows to train on, and rows for the report that the fit never sees."""
    import numpy as np

    from glassgram.data.splitting import MIN_HELD_OUT, stratified_split
    from glassgram.training.job import read_examples

    random = np.random.default_rng(check_count("--seed", seed, least=0))
    task, examples = read_examples(rows.labels, len(rows.labels))
    kept, aside = (
        rows._replace(
            texts=rows.texts.take(part),
            labels=[rows.labels[i] for i in part],
            positions=rows.positions[part],
        )
        for part in stratified_split(task.strata(examples.labels), _REPORT_SHARE, random)
    )
    if not aside.labels:
        raise GlassgramError(
            f"--report sets aside a fifth of the rows and needs {MIN_HELD_OUT} there, but there "
            f"are only {len(rows.labels):,} in all. Add rows, or leave out --report."
        )
    show(f"Set aside {len(aside.labels):,} documents for the report. The model never sees them.")
    return kept, aside


def _show_path(model: "Model") -> None:
    rows = [
        (
            "none" if p.l1 is None else f"{p.l1:g}",
            p.units,
            f"{p.regions:,}",
            f"{p.accuracy:.1%}",
            "chosen" if p.chosen else "",
        )
        for p in model.metadata.l1_path
    ]
    if rows:
        show_table(["L1", "hidden units", "regions", "accuracy", ""], rows)


def show_top_phrases(model: "Model", texts: "Texts | list[str]", threads: int = -1) -> None:
    from glassgram.data.texts import as_texts
    from glassgram.diagnostics.top_reasons import top_reasons
    from glassgram.explain.attributions import explain_predicted

    sample = [texts[i] for i in range(0, len(texts), -(-len(texts) // _PHRASE_SAMPLE))]
    _, explanations = explain_predicted(model, as_texts(sample), threads=threads)
    table = top_reasons(explanations, 8)
    phrases = table.groupby("label")["phrase"].agg(", ".join).to_dict()
    show_table(["class", "top phrases"], [(c, phrases.get(c, "")) for c in model.task.classes])


def _classifier(options: dict[str, Any]) -> "TextClassifier":
    """Options are named as the estimator's parameters, and those left unset keep its defaults."""
    from glassgram.estimator import TextClassifier

    classifier = TextClassifier(verbose=not options["quiet"])
    given = {
        name: options[name] for name in classifier.get_params() if options.get(name) is not None
    }
    for name in {"widths", "hidden"} & set(given):
        try:
            given[name] = tuple(int(size) for size in given[name].replace(",", " ").split())
        except ValueError:
            raise GlassgramError(
                f"--{name} takes numbers, as in 2,3, not {given[name]!r}."
            ) from None
    patterns = [f"re:{pattern}" for pattern in options["ignore_pattern"] or ()]
    given["ignore"] = [*given.get("ignore", ()), *patterns] or None
    if given["vectors"].lower() == "none":
        given["vectors"] = None
    classifier.set_params(**given)
    return classifier


def _accuracy(classifier: "TextClassifier", rows: "LabelledRows") -> str:
    if held_out := classifier.model_.metadata.held_out:
        if classifier.model_.task.multilabel:
            return (
                f"Held-out micro-F1: {held_out.micro_f1:.3f}, macro-F1: "
                f"{held_out.macro_f1:.3f} on {held_out.documents:,} documents."
            )
        return f"Held-out accuracy: {held_out.accuracy:.1%} on {held_out.documents:,} documents."
    if not classifier.validation_fraction:
        return "No held-out accuracy, since --validation-fraction is 0."
    if classifier.model_.task.multilabel:
        return "No held-out F1: there are too few rows to hold any out."
    from sklearn.base import clone
    from sklearn.model_selection import KFold, cross_val_score

    fresh, folds = (
        clone(classifier).set_params(verbose=False),
        KFold(5, shuffle=True, random_state=0),
    )
    try:
        scores = cross_val_score(
            fresh, list(rows.texts), rows.labels, cv=folds, error_score="raise"
        )
    except ValueError:
        return "No held-out accuracy: there are too few rows to hold any out."
    return (
        f"Held-out accuracy: {scores.mean():.1%} over five folds. "
        "There are too few rows to calibrate the probabilities."
    )
