"""The manual is true: its examples run, its links lead somewhere, and its reference is whole."""

import inspect
import re
import shlex
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from serving import serving

import glassgram
from glassgram.cli.demo import imdb_reviews
from glassgram.cli.main import main
from glassgram.report import figures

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


MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if any(examples(page))]


@pytest.fixture(scope="module")
def reviews_table():
    table = pd.DataFrame(dict(zip(["text", "label"], imdb_reviews(), strict=True)))
    return table[table["text"].str.len() < 450].sample(800, random_state=0)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, reviews_table, tmp_path, monkeypatch, cleanup):
    monkeypatch.chdir(tmp_path)
    reviews_table[:600].to_csv("reviews.csv", index=False)
    reviews_table[600:].to_csv("unseen.csv", index=False)
    reviews_table[700:][["text"]].to_csv("march.csv", index=False)
    names, port = {}, 8000
    for example in examples(page):
        if example[:1] == ["serve"]:
            pytest.importorskip("fastapi")
            port = cleanup.enter_context(serving(example[1])).port  # Any that is free.
            continue
        if isinstance(example, list):
            with pytest.raises(SystemExit, match=r"^0$"):
                main(example)
            continue
        for library in re.findall(r"^(?:import|from) (torch|pyspark)", example, re.MULTILINE):
            pytest.importorskip(library)
        exec(compile(example.replace(":8000/", f":{port}/"), page.name, "exec"), names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def documented(heading):
    """Each name in code type under a heading of the API reference, and its listed arguments."""
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    found = re.findall(r"`(\w+)(?:\(([^`]*)\))?`", section)
    return {(name, tuple(re.findall(r"\w+", arguments))) for name, arguments in found}


def entry(name, member):
    arguments = inspect.signature(member).parameters if inspect.isroutine(member) else ()
    return name, tuple(argument for argument in arguments if argument != "self")


@pytest.mark.parametrize(("heading", "module"), [("glassgram", glassgram), ("Figures", figures)])
def test_the_reference_has_every_export(heading, module):
    exports = {name: getattr(module, name) for name in module.__all__}
    functions = {entry(name, item) for name, item in exports.items() if inspect.isroutine(item)}
    assert exports.keys() - {name for name, _ in documented(heading)} == set()
    assert functions - documented(heading) == set()


def test_the_reference_has_every_method_and_its_arguments():
    estimator = glassgram.TextClassifier
    ours = [base for base in estimator.__mro__ if base.__module__.startswith("glassgram")]
    # scikit-learn adds the set_*_request methods to our classes.
    names = [name for base in ours for name in vars(base) if not name.startswith(("_", "set_"))]
    assert "explain" in names
    members = {entry(name, getattr(estimator, name)) for name in names}
    assert members - documented("TextClassifier") == set()


def test_the_guide_has_every_parameter():
    guide = (ROOT / "docs" / "guide.md").read_text(encoding="utf-8")
    assert [
        name for name in glassgram.TextClassifier().get_params() if f"`{name}`" not in guide
    ] == []
