import csv
import datetime as dt
import json
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from glassgram import GlassgramError
from glassgram.files import xlsx_output
from glassgram.files.writing import write_table
from glassgram.scoring.columns import Column

DAY, MOMENT = dt.date(2024, 2, 29), dt.datetime(2024, 2, 29, 12, 30)
AWKWARD = ["007", "NA", "café 😀", 'a "b", c', "a\tb", "a\nb", "a\rb", " a ", "\x1b[31m"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\tx", "\rx", "  =1", "\n=1", "-1|cmd", "＝1"]
HARMLESS = ["-5", "+3.2", "-1e-3", "-1,5", "-", "--", " -1", "-5%", "-$1,000.50", "a=b", "'x"]


def write(path, *batches):
    """Each batch is a list of cells, for a column `a` that stands beside a column `b`."""
    columns = ([Column("a", "", c), Column("b", "int64", [1] * len(c))] for c in batches)
    write_table(columns, path)
    return path


def read(path):
    name = path.name
    if name.endswith("parquet"):
        return pq.read_table(path)["a"].to_pylist()
    if name.endswith("xlsx"):
        rows = (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
        return [row[0] for row in rows[1:]]
    if name.endswith("jsonl"):
        return [json.loads(line)["a"] for line in path.read_bytes().splitlines()]
    separator = "\t" if "tsv" in name else ","
    return pd.read_csv(path, sep=separator, dtype=str, na_filter=False)["a"].tolist()


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "tsv.gz", "jsonl", "parquet", "xlsx"])
def test_text_survives_every_format(tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    assert read(write(path, AWKWARD, [], HARMLESS)) == AWKWARD + HARMLESS
    assert read(write(path, ["a\ud800"])) == ["a\ud800" if ending == "jsonl" else "a\\ud800"]
    assert read(write(path, [])) == []
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "xlsx"])
def test_typed_formats_keep_formulas_and_nul_as_text(tmp_path, ending):
    cells = [*FORMULAS, "a\0b", "_x0041_"]
    assert read(write(tmp_path / f"out.{ending}", cells)) == cells


def test_csv_is_marked_as_utf8_and_holds_no_formula(tmp_path):
    path = tmp_path / "out.csv"
    write_table(iter([[Column("=a", "", [*FORMULAS, "a\0b", -1, [1, "é"], DAY])]]), path)
    with path.open(encoding="utf-8", newline="") as lines:
        header, *cells = (row[0] for row in csv.reader(lines))
    assert header == "\ufeff'=a"
    assert cells == ["'" + cell for cell in FORMULAS] + ["a\0b", "-1", '[1, "é"]', "2024-02-29"]


def test_xlsx_strings_are_never_formulas_links_or_markup(tmp_path):
    cells = ["=1+1", "{=A1}", "https://example.com", "<r><t>a & b</t></r>", "<r></r>"]
    sheet = openpyxl.load_workbook(write(tmp_path / "out.xlsx", cells)).active
    found = [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"][1:]]
    assert found == [(cell, "s", None) for cell in cells]


def test_xlsx_keeps_types_and_spells_out_what_excel_would_change(tmp_path):
    kept = [1.5, -3, True, DAY, MOMENT, dt.time(1, 2)]
    spelt = [2**60, dt.date(1850, 1, 1), MOMENT.replace(tzinfo=dt.UTC), float("inf"), {"k": 1}]
    expected = [str(2**60), "1850-01-01", "2024-02-29T12:30:00+00:00", "inf", '{"k": 1}']
    assert read(write(tmp_path / "out.xlsx", kept, spelt)) == kept + expected


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("ROWS", 3, "3 rows"), ("COLUMNS", 1, "1 columns"), ("CELL_LENGTH", 3, "row 4, column 1")],
)
def test_xlsx_refuses_what_does_not_fit(tmp_path, monkeypatch, limit, value, message):
    monkeypatch.setattr(xlsx_output, limit, value)
    with pytest.raises(GlassgramError, match=message):
        write(tmp_path / "out.xlsx", ["a", "b"], ["😀😀"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([None, 2**60], [None, 2**60]),
        ([1, 2.5], [1.0, 2.5]),
        ([1, "007"], ["1", "007"]),
        ([True, 2], ["True", "2"]),
        ([0.5, 2**60], ["0.5", str(2**60)]),
        ([1, 2**70], ["1", str(2**70)]),
        ([DAY, MOMENT], [dt.datetime(2024, 2, 29), MOMENT]),
        ([{"k": [1]}, []], ['{"k": [1]}', "[]"]),
    ],
)
def test_a_parquet_type_suits_every_batch(tmp_path, cells, expected):
    assert read(write(tmp_path / "out.parquet", cells[:1], cells[1:])) == expected


def test_json_is_strict_and_keeps_nesting(tmp_path):
    batches = [{"k": [float("nan"), 1]}], pa.array([MOMENT]), pa.array([Decimal("1.10")]), [b"\xff"]
    expected = [{"k": [None, 1]}, "2024-02-29T12:30:00", "1.10", "/w=="]
    assert read(write(tmp_path / "out.jsonl", *batches)) == expected


@pytest.mark.parametrize("ending", ["jsonl", "parquet"])
def test_repeated_names_lose_no_column(tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    write_table(iter([[Column(n, "", [i]) for i, n in enumerate(["a", "a", "a_2"])]]), path)
    row = json.loads(path.read_text()) if ending == "jsonl" else pq.read_table(path).to_pylist()[0]
    assert row == {"a": 0, "a_3": 1, "a_2": 2}
