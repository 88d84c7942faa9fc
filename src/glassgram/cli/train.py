"""`glassgram train`."""

from collections.abc import Mapping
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
    from glassgram.model.metadata import HeldOutMetrics
    from glassgram.model.model import Model

_REPORT_SHARE = 0.2


def train(
    context: Context,
    source: LabelledSource,
    data: Data,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    label_separator: Annotated[
        str | None, Option(metavar="SEP", help="Between labels in one cell, as in ';'; or none.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Set aside a fifth of the rows, and report on them."),
    ] = None,
    unlabelled: Annotated[
        Path | None, Option(metavar="DATA", help="More texts, for a teacher to label.")
    ] = None,
    teacher: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help=f"A sentence-transformers model or its folder. [default: {DEFAULT_VECTORS}]",
        ),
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
    counts: Annotated[
        bool | None, Option(help="Count words, pairs and 4-grams too. [default: if it helps]")
    ] = None,
    correct_typos: Annotated[bool, Option(help="Read a typo as the nearest known word.")] = True,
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
        float | None, Option(help="The least share of rows held out to calibrate.")
    ] = None,
    random_state: Annotated[int, Option("--seed", "--random-state", help="The seed.")] = 0,
    quiet: Annotated[bool, Option("--quiet", help="No progress bar.")] = False,
) -> None:
    """Train a model. Print its held-out accuracy, and each class's rows, recall and phrases."""
    options = dict(locals(), n_jobs=source.n_jobs)
    from glassgram.files.label_cells import KEEP_WHOLE
    from glassgram.files.label_checks import check_trainable, count_labels
    from glassgram.files.labelled import restore_types
    from glassgram.files.writing import check_output
    from glassgram.training.validation import measure

    check_output(out, data, unlabelled)
    if teacher and not unlabelled:
        raise GlassgramError("--teacher needs texts to label. Name a file with --unlabelled.")
    if report:
        check_report_file("--report", report, ".html", data, unlabelled)
        if report.resolve() == out.resolve():
            raise GlassgramError("--out and --report name the same file. Name one for each.")
    rows = source.read(data, None, label_separator)
    check_trainable(rows, label_separator)
    rows = restore_types(rows)
    classifier, sizes = _classifier(options), count_labels(rows)
    more = source.open(unlabelled, None).read_all() if unlabelled else None
    if report:
        rows, unseen = _set_aside(rows, random_state, source.threads)
        more = more and _without_copies(more, unseen.texts, source.threads)
    classifier.fit(rows.texts, rows.labels, unlabelled=more, teacher=teacher)
    model = classifier.model_.with_metadata(
        columns=rows.columns,
        label_separator=None if label_separator in ("", KEEP_WHOLE) else label_separator,
        missing_labels=list(source.missing_label or ()),
    )
    classifier.model_ = model
    classifier.save(out)
    kinds = "with {:,} labels" if model.task.multilabel else "in {:,} classes"
    show(f"Trained on {len(rows.texts):,} documents {kinds.format(len(classifier.classes_))}.")
    if more is not None:
        added = (model.metadata.documents or 0) - len(rows.texts)
        show(f"It also learned from {added:,} texts that the teacher labelled.")
    metrics = model.metadata.held_out
    if report:  # These rows measure the saved model itself, and give the report's figure.
        labels = model.task.encode(unseen.labels, len(unseen.labels))
        metrics = measure(model.task, labels, model.decide(unseen.texts, source.threads))
    show(_describe(metrics, classifier.validation_fraction))
    _show_path(model)
    show_classes(model, rows.texts, sizes, metrics, source.threads)
    show(f"Saved {out}")
    if report:
        from glassgram.report.assembly import build_report

        made = build_report(
            model, *unseen[:2], rows[:2], threads=source.threads, rows=unseen.positions
        )
        publish(made.named(Model=out.name, Data=f"part of {data.name}"), context, report)


def _set_aside(
    rows: "LabelledRows", seed: int, threads: int
) -> tuple["LabelledRows", "LabelledRows"]:
    """Rows to train on, and rows for the report that the fit never sees."""
    import numpy as np

    from glassgram.data.splitting import MIN_HELD_OUT, hold_out, one_of_each
    from glassgram.text.copies import copy_groups
    from glassgram.training.job import read_examples

    random = np.random.default_rng(check_count("--seed", seed, least=0))
    task, examples = read_examples(rows.labels, len(rows.labels))
    groups = copy_groups(rows.texts, threads)
    training, held = hold_out(task.strata(examples.labels), groups, _REPORT_SHARE, random)
    kept, aside = rows.take(training), rows.take(held[one_of_each(groups, held)])
    if not aside.labels:
        raise GlassgramError(
            f"--report sets aside a fifth of the rows and needs {MIN_HELD_OUT} there, but there "
            f"are only {len(set(groups)):,} in all, not counting copies. Add rows, or leave out "
            "--report."
        )
    show(f"Set aside {len(aside.labels):,} documents for the report. The model never sees them.")
    if copies := len(held) - len(aside.labels):
        show(
            f"Their copies and near-copies ({copies:,}) are in neither the training nor the report."
        )
    return kept, aside


def _without_copies(texts: "Texts", others: "Texts", threads: int) -> "Texts":
    import numpy as np

    from glassgram.data.texts import Texts
    from glassgram.text.copies import copy_groups

    own, taken = np.split(copy_groups(Texts.concatenate([texts, others]), threads), [len(texts)])
    return texts.take(np.flatnonzero(~np.isin(own, taken)))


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


def _describe(metrics: "HeldOutMetrics | None", fraction: float) -> str:
    if not metrics:
        cause = "there are too few different rows" if fraction else "--validation-fraction is 0"
        return f"No held-out figure and no calibration, since {cause}."
    name, form, value = "accuracy", ".1%", metrics.accuracy
    if metrics.micro_f1 is not None:
        name, form, value = "micro-F1", ".3f", metrics.micro_f1
    low, high = metrics.interval
    return (
        f"Held-out {name}: {value:{form}} (95% interval {low:{form}} to {high:{form}}) on "
        f"{metrics.documents:,} documents."
    )


def show_classes(
    model: "Model",
    texts: "Texts",
    sizes: Mapping[Any, int],
    metrics: "HeldOutMetrics | None" = None,
    threads: int = -1,
) -> None:
    """Each class's rows in all, its held-out count and recall, and its top phrases in `texts`."""
    from glassgram.diagnostics.top_reasons import TOP_REASONS_SAMPLE, top_reasons
    from glassgram.explain.attributions import explain_predicted

    sample = texts.take(range(0, len(texts), -(-len(texts) // TOP_REASONS_SAMPLE)))
    _, explained = explain_predicted(model, sample, threads=threads, most=TOP_REASONS_SAMPLE)
    phrases = top_reasons(explained, 8).groupby("label")["phrase"].agg(", ".join).to_dict()
    columns = {"class": model.task.classes.tolist()}
    columns["rows"] = [f"{sizes[label]:,}" for label in columns["class"]]
    if metrics:
        pairs = zip(metrics.found, metrics.support, strict=True)
        columns["held out"] = [f"{count:,}" for count in metrics.support]
        columns["recall"] = [f"{found / count:.1%}" if count else "-" for found, count in pairs]
    columns["top phrases"] = [phrases.get(label, "") for label in model.task.classes]
    show_table(list(columns), zip(*columns.values(), strict=True))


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
