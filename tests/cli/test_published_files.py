"""Files in the shapes that data sets are published in, and that other tools export."""

import json
import re
import shlex
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import reviews

from glassgram import load

TEXTS, LABELS = reviews(60, 3)
CLASSES = sorted(set(LABELS))
CODES = [CLASSES.index(label) for label in LABELS]
PAIRS = [sorted({label, LABELS[i // 4]}) for i, label in enumerate(LABELS)]
FRAME = pd.DataFrame({"text": TEXTS, "label": LABELS})
EVERY_FIFTH = FRAME.index % 5 == 0


def lines(form, header=""):
    rows = enumerate(zip(TEXTS, LABELS, CODES, strict=True))
    return header + "".join(form.format(i=i + 1, t=t, y=y, n=n) + "\n" for i, (t, y, n) in rows)


def csv(**columns):
    return FRAME.assign(**columns).to_csv(index=False)


def records(make):
    return [make(i, text, label) for i, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))]


def jsonl(make):
    return "".join(json.dumps(record) + "\n" for record in records(make))


def zipped(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "data/d.jsonl", "__MACOSX/._d.jsonl", "README.md":
            archive.writestr(name, FRAME.to_json(orient="records", lines=True))


def class_label(path):
    features = {"text": {"_type": "Value"}, "label": {"names": CLASSES, "_type": "ClassLabel"}}
    table = pa.table({"text": TEXTS, "label": pd.Series(CODES).mask(EVERY_FIFTH, -1).tolist()})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), path)


def parts(path):
    for label, own in FRAME.groupby("label"):
        (path / f"label={label}").mkdir(parents=True)
        for i in range(2):
            own[["text"]][i::2].to_parquet(path / f"label={label}" / f"part-{i}.snappy.parquet")
    (path / "_SUCCESS").touch()


def split_folders(path):
    for i, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True)):
        (folder := path / ("train" if i < 42 else "test") / label).mkdir(
            parents=True, exist_ok=True
        )
        (folder / f"{i}.txt").write_text(text, "utf-8")


def split_parts(path):
    path.mkdir()
    for split in "train", "test":
        FRAME.to_parquet(path / f"{split}-00000-of-00001.parquet")


def task(label):
    return {"result": [{"value": {"choices": [label]}}]}


STRAY = lines("{t}\t{y}", "text\tlabel\n").splitlines(keepends=True)
STRAY[11], STRAY[21] = '"' + STRAY[11], STRAY[21].replace("\t", ' 15"\t')
FLAGS = {label: [int(label in pair) for pair in PAIRS] for label in CLASSES}
SPILL = FRAME.assign(a=FRAME.text.where(FRAME.index < 6), b=None)[["label", "text", "a", "b"]]
FILES = {
    "text_first.txt": lines("{t}\t{n}"),
    "label_first": lines("{y}\thello, {t}"),
    "title_body.csv": lines('"{n}","About {y}","{t}"'),
    "no_header.xlsx": lambda path: FRAME.to_excel(path, header=False, index=False),
    "at.txt": lines("{t} café@{y}").encode("latin-1"),
    "colons.dat": lines("{t}::{y}", "text::label\n"),
    "stray.tsv": "".join(STRAY),
    "row_names.tsv": lines('{i}\t"{t}"\t"{y}"', '"text"\t"label"\n'),
    "spill.csv": SPILL.to_csv(index=False, header=["v1", "v2", "", ""]),
    "c1.csv": csv(text=FRAME.text + "\x9d").encode("latin-1"),
    "download.zip": zipped,
    "parts": parts,
    "title.csv": csv(title="About " + FRAME.label),
    "flags.csv": csv(**FLAGS),
    "python.csv": csv(label=PAIRS),
    "numpy.csv": csv(label=[str(pair).replace(",", "") for pair in PAIRS]),
    "spark.csv": csv(label=[str(pair).replace("'", "") for pair in PAIRS]),
    "choices.csv": csv(label=[json.dumps({"choices": p}) if p[1:] else p[0] for p in PAIRS]),
    "hash.csv": csv(label=["#".join(pair) for pair in PAIRS]),
    "levels.csv": csv(label=FRAME.label + ["/a", "/b"] * 30),
    "cats.jsonl": jsonl(lambda i, t, y: {"text": t, "cats": {c: float(c == y) for c in CLASSES}}),
    "tasks.json": json.dumps(records(lambda i, t, y: {"data": {"text": t}, "done": [task(y)]})),
    "chat.jsonl": jsonl(lambda i, t, y: {"messages": [{"content": t}, {"content": y}]}),
    "verdicts.jsonl": jsonl(
        lambda i, t, y: {"text": t, "label": y, "answer": "accept" if i % 2 else "reject"}
    ),
    "single.jsonl": jsonl(lambda i, t, y: {"text": t, "label": [y] if i % 4 else []}),
    "indicators.jsonl": jsonl(lambda i, t, y: {"text": t, "label": [i % 2, 1 - i % 2]}),
    "class_label.parquet": class_label,
    "na.csv": csv(label=FRAME.label.mask(EVERY_FIFTH, "NA")),
    "typo.csv": csv(label=["biling", *LABELS[1:]]),
    "wide.csv": csv(label=["ｂｉｌｌｉｎｇ", *LABELS[1:]]),
    "savetxt.csv": csv(label=[f"{code:e}" for code in CODES[:30]] + CODES[30:]),
    "comma.txt": lines("__label__{y},{t}"),
    "joined.csv": csv() + csv(),
    "splits": split_folders,
    "shards": split_parts,
    "d.feather": "text,label",
    "two_ways.csv": lines("{i};hello,{y}"),
}  # fmt: skip
BY_NUMBER = "--no-header --text 1 --label 2"
THREE, MULTI = "60 documents in 3 classes", "60 documents with 3 labels"
# The file, the options, the exit code, and what is printed.
CASES = [
    ("text_first.txt", BY_NUMBER, 0, rf"{THREE}.* 0 +20 .* 1 +20 .* 2 +20 "),
    ("text_first.txt", "", 1, "--no-header"),
    ("label_first", "--no-header --text 2 --label 1", 0, THREE),
    ("label_first", "", 1, "--no-header"),
    ("title_body.csv", "--no-header --text 2 --text 3 --label 1", 0, THREE),
    ("title_body.csv", "--text 1 --label 0", 1, "--no-header"),
    ("no_header.xlsx", BY_NUMBER, 0, THREE),
    ("at.txt", f"{BY_NUMBER} --separator @ --encoding latin-1", 0, THREE),
    ("colons.dat", "--separator ::", 0, THREE),
    ("colons.dat", "", 1, "--separator"),
    ("two_ways.csv", BY_NUMBER, 1, "',', ';'.*--separator"),
    ("stray.tsv", "", 1, "line 12.*line 22.*--format plain-tsv"),
    ("stray.tsv", "--format plain-tsv", 0, THREE),
    ("stray.tsv", "--format csv", 0, "50 documents"),
    ("row_names.tsv", "", 0, THREE),
    ("spill.csv", "--text v2 --label v1", 0, "6 rows had text under unnamed.*line 2.*--text 3"),
    ("spill.csv", "--text v2 --text 3 --label v1", 0, rf"\ATrained on {THREE}"),
    ("c1.csv", "--encoding latin-1", 0, THREE),
    ("download.zip", "", 0, THREE),
    ("parts", "", 0, THREE),
    ("title.csv", "--text title --text text", 0, THREE),
    ("title.csv", "--text title --text TITLE", 1, "twice"),
    ("title.csv", "--seed 1 --random-state 2", 1, "--seed is given 2 times"),
    ("flags.csv", " ".join(f"--label {label}" for label in CLASSES), 0, MULTI),
    ("flags.csv", "--label billing --label label", 1, "line 2.*0 or 1"),
    *((name, "", 0, MULTI) for name in ("python.csv", "numpy.csv", "spark.csv", "choices.csv")),
    ("python.csv", "--label-separator none", 0, "in 6 classes"),
    ("hash.csv", "", 1, "--label-separator '#'.*--label-separator none"),
    ("hash.csv", "--label-separator '#'", 0, MULTI),
    ("hash.csv", "--label-separator none", 0, "in 6 classes"),
    ("levels.csv", "", 0, r"\ATrained on 60 documents in 6 classes"),
    ("cats.jsonl", "--label cats", 0, THREE),
    ("tasks.json", "--text data.text --label done.0.result.0.value.choices", 0, THREE),
    ("tasks.json", "--text data.body --label done.0", 1, "anything at 'data.body'.*'text'"),
    ("tasks.json", "--text data --label done", 1, "item 1.*a path"),
    ("chat.jsonl", "--text messages.0.content --label messages.-1.content", 0, THREE),
    ("verdicts.jsonl", "", 0, "30 rows whose label was not accepted.*30 documents in 3 classes"),
    ("single.jsonl", "", 0, rf"15 rows had \[\] and none had two.*--missing-label '\[\]'.*{MULTI}"),
    ("single.jsonl", "--missing-label []", 0, "15 rows without a label.*45 documents in 3 classes"),
    ("indicators.jsonl", "", 1, "indicators.*--label label.0 --label label.1"),
    ("indicators.jsonl", "--label label.0 --label label.1", 0, "60 documents in 2 classes"),
    ("class_label.parquet", "", 0, "12 rows without a label.*48 documents in 3 classes"),
    ("na.csv", "", 0, "'NA' became a class, with 12 rows.*--missing-label NA"),
    ("na.csv", "--missing-label NA", 0, "48 documents in 3 classes"),
    ("typo.csv", "", 0, "line 2.*'biling'.*nearly equals 'billing'"),
    ("wide.csv", "", 1, "form of a character"),
    ("savetxt.csv", "", 0, THREE),
    ("comma.txt", "", 0, THREE),
    ("joined.csv", "", 0, "1 row that only repeated the header.*120 documents"),
    ("splits", "", 1, "splits/train"),
    ("shards", "", 1, "shards/train-00000"),
    ("d.feather", "", 1, r"\.feather.*not read.*Parquet"),
]  # fmt: skip


def write(name):
    content = FILES[name]
    if callable(content):
        content(Path(name))
    else:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize(("name", "options", "code", "printed"), CASES)
def test_a_file_is_read_rightly_or_the_cause_is_named(run, name, options, code, printed):
    outcome = run("train", write(name), "--out", "m", "--epochs", 1, *shlex.split(options))
    assert re.search(printed, outcome.err + outcome.out, re.DOTALL), outcome
    assert (outcome.code, Path("m").exists()) == (code, code == 0)


def test_every_way_to_write_several_labels_gives_one_model(run):
    ways = {
        "flags.csv": [word for label in CLASSES for word in ("--label", label)],
        "hash.csv": ["--label-separator", "#"],
        **{name: [] for name in ("python.csv", "numpy.csv", "spark.csv", "choices.csv")},
    }
    scores = set()
    for name, options in ways.items():
        run("train", write(name), "--out", "m", "--epochs", 2, *options)
        scores.add(load("m").decision_function(TEXTS).tobytes())
    assert len(scores) == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("chat.jsonl", "--text messages.0.content --label messages.1.content"),
        ("flags.csv", " ".join(f"--label {label}" for label in CLASSES)),
        ("single.jsonl", "--missing-label []"),
        ("python.csv", "--label-separator none"),
    ],
)
def test_a_model_remembers_how_its_file_was_read(run, name, options):
    run("train", write(name), "--out", "m", "--epochs", 1, *options.split())
    outcome = run("regions", "m", name)
    assert (outcome.code, "judged on its own documents" in outcome.out) == (0, True)


def test_predict_needs_no_header_again(run):
    run("train", write("text_first.txt"), "--out", "m", "--epochs", 1, *BY_NUMBER.split())
    Path("new.tsv").write_text("so late\t1\nso wrong\t0\n")
    assert "--no-header" in run("predict", "m", "new.tsv").err
    assert len(run("predict", "m", "new.tsv", "--no-header").out.splitlines()) == 3


def test_predict_changes_only_cells_that_would_run(run, model_file):
    kept = ["@shop so late (again)", "+1-555-0100", "+44 (0)20 7946", "- a point", "@a_b hi", "\tx"]
    risky = ["=1+1", " =A1", "@SUM(1)", "-2+3+cmd|' /C calc'!A0", "+LOG10(2)", "@SUM (1)"]
    pd.DataFrame({"text": kept + risky}).to_csv("d.csv", index=False)
    outcome = run("predict", model_file, "d.csv", "--out", "o.csv")
    assert pd.read_csv("o.csv").text.tolist() == kept + ["'" + cell for cell in risky]
    assert "apostrophe before 6 cells" in outcome.err
