"""Imports run one way, and only `Model` leads to the features."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import glassgram

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "glassgram"
SOURCES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*.py")
}
# A part imports only from itself and the parts before it.
ORDER = [
    *("version", "limits", "errors", "runtime", "data", "text", "model", "training", "explain"),
    *("regions", "scoring", "diagnostics", "display", "report", "estimator", "files", "interop"),
    *("service", "cli", "__main__", "__init__"),
]
# Who may touch a model's parts: those that build them, and the methods that walk a head's layers.
BUILDERS = ("model.", "training.", "regions.", "interop.torch_import")
MAY_TOUCH = {
    "bank": BUILDERS,
    "pooled": BUILDERS,
    "head": (*BUILDERS, "explain.lrp", "explain.shapley"),
}


def rank(name):
    first = name.split(".")[0]
    assert first in ORDER, f"{name} has no place in ORDER"
    return ORDER.index(first)


def module_of(name):
    """The file that a dotted name comes from. An export counts as its home."""
    name = glassgram._HOMES.get(name, name)
    while name and not {name, f"{name}.__init__"} & SOURCES.keys():
        name = name.rpartition(".")[0]
    return name if name in SOURCES else f"{name}.__init__".lstrip(".")


def imported(module, source):
    """Every file of ours that the source imports, at any depth and for type checking too."""
    package = f"glassgram.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names]
            if isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{origin}.{name}" for name in names]
            for top, _, rest in (name.partition(".") for name in names):
                if top == "glassgram":
                    yield module_of(rest)


def upward(module, source):
    own = rank(module)
    return [name for name in imported(module, source) if rank(name) > own]


def sort_imports(sources):
    graph = {module: set(imported(module, source)) for module, source in sources.items()}
    return list(TopologicalSorter(graph).static_order())


def trespasses(module, source):
    """A method call, such as a DataFrame's `head(5)`, is not a model's part."""
    nodes = list(ast.walk(ast.parse(source)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute) and node not in called}
    return {part for part in used & MAY_TOUCH.keys() if not module.startswith(MAY_TOUCH[part])}


@pytest.mark.parametrize("offences", [upward, trespasses])
def test_no_file_offends(offences):
    assert "model.model" in SOURCES
    assert {m: found for m, source in SOURCES.items() if (found := offences(m, source))} == {}


def test_no_files_import_in_a_circle():
    order = sort_imports(SOURCES)
    assert order.index("model.heads") < order.index("model.model") < order.index("estimator")
    lazy = "def f():\n    from glassgram.model.model import Model"
    with pytest.raises(CycleError):
        sort_imports(SOURCES | {"model.heads": lazy})


@pytest.mark.parametrize(
    ("module", "source", "offender"),
    [
        ("model.heads", "import glassgram.training.fit", "training.fit"),
        ("model.heads", "def f():\n    from glassgram.cli import main", "cli.main"),
        ("model.heads", "from ..explain import lrp", "explain.lrp"),
        ("data.texts", "from glassgram import limits, TextClassifier", "estimator"),
        ("data.texts", "import glassgram", "__init__"),
    ],
)
def test_an_import_from_further_down_is_caught(module, source, offender):
    assert upward(module, source) == [offender]


def test_a_way_around_the_model_is_caught():
    source = "model.head.scores(model.bank.pool(corpus)); table.head(5)"
    assert trespasses("diagnostics.drift", source) == {"head", "bank"}


def test_a_new_folder_must_be_given_a_place():
    with pytest.raises(AssertionError, match="no place"):
        upward("extras.tools", "")
