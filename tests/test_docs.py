"""Runs each page's examples in order: its Python blocks, and its `glassgram` commands."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from glassgram.cli.demo import imdb_reviews
from glassgram.cli.main import main

ROOT = Path(__file__).resolve().parents[1]
BLOCKS = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    for language, code in BLOCKS.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield code
        else:
            lines = (
                shlex.split(line, comments=True) for line in code.replace("\\\n", "").split("\n")
            )
            yield from (words[1:] for words in lines if words[:1] == ["glassgram"])


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if any(examples(page))
]


@pytest.fixture(scope="module")
def reviews_table():
    table = pd.DataFrame(dict(zip(["text", "label"], imdb_reviews(), strict=True)))
    return table[table["text"].str.len() < 450].sample(600, random_state=0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, reviews_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reviews_table.to_csv("reviews.csv", index=False)
    names = {}
    for example in examples(page):
        if isinstance(example, list):
            with pytest.raises(SystemExit, match=r"^0$"):
                main(example)
            continue
        for library in re.findall(r"^(?:import|from) (torch|pyspark)", example, re.MULTILINE):
            pytest.importorskip(library)
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
