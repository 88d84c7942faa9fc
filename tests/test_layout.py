"""A part of the package imports only from itself and the parts before it in `ORDER`."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import glassgram

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "glassgram"
ORDER = [
    "__version__",
    "limits",
    "errors",
    "runtime",
    "text",
    "model",
    "training",
    "explain",
    "regions",
    "diagnostics",
    "report",
    # The estimator exports to PyTorch, while the rest of interop takes or makes an estimator.
    "interop.torch_extra",
    "interop.torch_export",
    "classifier",
    "interop",
    "files",
    "cli",
    "__main__",
    "__init__",
]


def rank(name):
    """The place of the narrowest part that holds a dotted name. An export counts as its home."""
    first = name.split(".")[0]
    name = glassgram._HOMES.get(first, name)
    parts = [part for part in ORDER if f"{name}.".startswith(f"{part}.")]
    assert parts, f"{name} has no place in ORDER"
    return ORDER.index(max(parts, key=len))


def imported(module, source):
    """Every name of ours that the source imports, at any depth and for type checking too."""
    package = f"glassgram.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names]
            if isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{origin}.{name}" for name in names]
            for top, _, rest in (name.partition(".") for name in names):
                if top == "glassgram":
                    yield rest or "__init__"


def upward(module, source):
    own = rank(module)
    return [name for name in imported(module, source) if rank(name) > own]


def test_imports_follow_the_order():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        found[module] = upward(module, path.read_text(encoding="utf-8"))
    assert "model.model" in found
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("module", "source", "offender"),
    [
        ("model.heads", "import glassgram.training.fit", "training.fit"),
        ("model.heads", "def f():\n    from glassgram.cli import main", "cli.main"),
        ("model.heads", "from ..explain import lrp", "explain.lrp"),
        ("text.texts", "from glassgram import limits, TextClassifier", "TextClassifier"),
        ("text.texts", "import glassgram", "__init__"),
        ("classifier", "from glassgram.interop import spark, torch_export", "interop.spark"),
    ],
)
def test_an_import_from_further_down_is_caught(module, source, offender):
    assert upward(module, source) == [offender]


def test_a_new_folder_must_be_given_a_place():
    with pytest.raises(AssertionError, match="no place"):
        upward("extras.tools", "")
