import codecs
import csv
import gzip
import io
import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassgram import limits
from glassgram.data.texts import as_list
from glassgram.errors import GlassgramError
from glassgram.files import parquet, source, table
from glassgram.files.columns import TextTable
from glassgram.files.reading import open_table

TEXTS = ['Café, "good"; really', "two\nlines", "007", "NA", "null", "a\u2028b\x0cc\x85d"]
ROWS = [[text, "ab"[i % 2]] for i, text in enumerate(TEXTS)]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(name, content=None, **options):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return open_table(Path(name), **options)


def rows(*arguments, **options):
    batches = opened(*arguments, **options).batches
    return [list(row) for b in batches for row in zip(*map(as_list, b.columns), strict=True)]


def texts(*arguments, **options):
    return list(TextTable.of(opened(*arguments, **options), ["text"]).read_all())


def delimited(header=("text", "label"), body=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *body])
    return text.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        for name, cells in sheets.items():
            sheet = book.book.create_sheet(name)
            for row in cells:
                sheet.append(row)
    return file.getvalue()


CLEAN = delimited()
JSON_LINES = "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in FRAME.to_dict("records"))
FILES = {
    "crlf.csv": CLEAN,
    "lf.csv": delimited(lineterminator="\n"),
    "cr.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no-last-end.csv": CLEAN.rstrip(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.tsv": delimited(delimiter="\t"),
    "excel.txt": delimited(delimiter="\t").encode("utf-16"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "big-endian.csv": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "titles.csv": '"Tickets, May\n\nExported;today\n' + CLEAN,
    "sep.csv": "sep=;\n" + delimited(delimiter=";"),
    "empty-rows.csv": delimited(body=[[], *ROWS[:2], ["", ""], [" "], *ROWS[2:], []]),
    "joined.csv": delimited(body=ROWS[:2]) + delimited(body=ROWS[2:]),
    "headers.csv": delimited([" TEXT\xa0", "Label "]),
    "spaced.csv": "text, label\n"
    + "".join(f'"{t.replace(chr(34), chr(34) * 2)}", "{c}"\n' for t, c in ROWS),
    "data.CSV.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "data.jsonl": "\ufeff" + JSON_LINES.replace("}\n", "}\r\n\n"),
    "data.jsonl.gz": gzip.compress(JSON_LINES.encode(), mtime=0),
    "array.json": FRAME.to_json(orient="records", indent=2),
    "data.parquet": FRAME.to_parquet(),
}


@pytest.mark.filterwarnings("ignore:Passed over 1 row that only repeated the header")
@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("chunk", [3, 2**17])
def test_every_form_gives_the_clean_rows(name, chunk, monkeypatch):
    monkeypatch.setattr(source, "_CHUNK_BYTES", chunk)
    assert texts(name, FILES[name]) == TEXTS
    assert rows(name) == ROWS


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_standard_input(kind, monkeypatch):
    content = JSON_LINES.encode() if kind == "jsonl" else FRAME.to_parquet()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert rows("-", format=kind) == ROWS


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.text('a ,;\t"\r\n\u2028é', max_size=8)), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(documents, separator):
    body = [[str(i), text] for i, text in enumerate(documents)]
    assert rows("d.csv", delimited(["id", "text"], body, delimiter=separator)) == body


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("one.csv", 'text\na, b; c\n\n""\n"d\ne"\n', {}, ["a, b; c", "", "d\ne"]),
        ("lines.txt", 'text\n\n"a\u2028b\r\n\n', {}, ["text", "", '"a\u2028b']),
        ("raw.tsv", 'id\ttext\n1\t"Oh" no\n', {"format": "plain-tsv"}, ['"Oh" no']),
        ("old.csv", b"text\ncaf\xe9", {"encoding": "latin-1"}, ["café"]),
        ("mixed.jsonl", '{"text": 7}\n{"text": null}\n{"text": "007"}', {}, ["7", "", "007"]),
        ("header-only.csv", "text,label\n", {}, []),
    ],
)
def test_texts(name, content, options, expected):
    assert texts(name, content, **options) == expected


def test_a_key_that_first_appears_in_a_late_batch_is_kept(monkeypatch):
    monkeypatch.setattr(table, "BATCH_BYTES", 1)
    content = '{"text": "a"}\n{"text": "b"}\n{"id": 3, "text": "c"}'
    assert rows("d.jsonl", content) == [["a", None], ["b", None], ["c", 3]]


def test_fasttext():
    content = "__label__a good one\n\n__label__a __label__b both\nlast __label__b\nnone\n"
    expected = [["good one", "a"], ["both", ["a", "b"]], ["last", "b"], ["none", None]]
    assert rows("cooking.train", content) == expected


def test_a_folder_of_classes():
    for name in ["a/1.txt", "b/old/2.txt", "b/.DS_Store", "README"]:
        Path("d", name).parent.mkdir(parents=True, exist_ok=True)
        Path("d", name).write_bytes(b"one\ntwo")
    found = sorted((name, label) for name, _, label in rows("d"))
    assert found == [("README", None), ("a/1.txt", "a"), ("b/old/2.txt", "b")]
    assert texts("d") == ["one\ntwo"] * 3


def test_the_sheet_that_has_the_text_column_is_read():
    data = [["Title"], [], [None, "Text", "label"], [None, "007", 1], [], [None, 7, 2.5]]
    content = workbook(notes=[["Read me"]], blank=[], data=data)
    assert [row[-2:] for row in rows("d.xlsx", content)] == [["007", 1], [7, 2.5]]
    assert texts("d.xlsx") == ["007", "7"]
    assert list(next(opened("d.xlsx").batches).places) == [4, 6]


def test_several_sheets_need_a_choice():
    content = workbook(May=[["text"], ["a"]], June=[["text"], ["b"]])
    with pytest.raises(GlassgramError, match=r"'May', 'June'.*--sheet"):
        opened("d.xlsx", content)
    assert texts("d.xlsx", sheet="june") == ["b"]
    with pytest.raises(GlassgramError, match=r"no sheet 'July'.*'May', 'June'"):
        opened("d.xlsx", sheet="July")


REFUSED = {
    "windows.csv": (b"text\na\ncaf\xe9 au lait\n", "line 3.*--encoding"),
    "no-bom.csv": ("text\na\n".encode("utf-16-le"), "--encoding utf-16le"),
    "long.csv": ('Title\ntext,label\n"a\nb",x\nc,d,x\n', "line 5.*has 2 cells.*has 3"),
    "short.csv": ("text,label\na,x\nb\n", "line 3.*has 1"),
    "unclosed.csv": ('text,label\n"a,x\nb,y\nc,x\n', "line 2.*never closed"),
    "swallowed.csv": ('text,label\n"a,x\n"b",y\n', "line 2.*quote"),
    "raw.tsv": ('text\tlabel\n"Oh" no\tx\n', "line 2.*--format plain-tsv"),
    "other.csv": ("id;body\n1;a\n", "no column 'text'.*'id', 'body'.*--text"),
    "twice.csv": ("text,text\na,b\n", "2 columns"),
    "empty.csv": ("\n", "empty"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "whole gzip"),
    "cut.jsonl": ('{"text": "a"}\n{"text": "b', "line 2.*not JSON"),
    "strings.json": ('[{"text": "a"}, "b"]', "item 2.*not a JSON object"),
    "comma.json": ('[\n{"text": "a"}\n{"text": "b"}]', "line 3.*not JSON"),
    "fenced.jsonl": ('```\n{"text": "a"}\n```', "line 1.*one whole object a line"),
    "fenced.csv": ("```\ntext,label\na,x\n```", "line 4.*has 1"),
    "nested.jsonl": ('{"text": "a"}\n{"text": ["b"]}', "line 2.*not a string"),
    "not.parquet": (CLEAN, "not a readable Parquet"),
    "not.xlsx": (CLEAN, "not a readable workbook"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_cause(name):
    content, message = REFUSED[name]
    with pytest.raises(GlassgramError, match=f"{name}.*{message}"):
        texts(name, content)


@pytest.mark.parametrize("document", ["é" * 60, "a" * 1000], ids=["bytes", "line"])
def test_a_document_over_the_limit_is_refused_with_its_line(document, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    with pytest.raises(GlassgramError, match=r"line 3.*100 bytes"):
        texts("d.csv", f"text\nshort\n{document}")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_batches_are_bounded_in_bytes(kind, monkeypatch):
    for module in (table, parquet):
        monkeypatch.setattr(module, "BATCH_BYTES", 10_000)
    frame = pd.DataFrame({"text": ["word " * 200] * 300})
    getattr(frame, f"to_{kind}")(f"d.{kind}", index=False)
    sizes = [len(batch.columns[0]) for batch in opened(f"d.{kind}").batches]
    assert sum(sizes) == 300
    assert max(sizes) <= 20
