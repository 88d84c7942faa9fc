"""Highlighted text as HTML."""

import base64
import functools
import hashlib
from collections.abc import Iterable, Iterator
from importlib import resources

import jinja2

from glassgram.display.highlight import METHOD_NOTES, Highlight
from glassgram.text.printable import format_percent, format_signed


@functools.cache
def templates() -> jinja2.Environment:
    """Templates are named by their path in the package. Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("glassgram", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(signed=format_signed, percent=format_percent)
    environment.globals.update(method_notes=METHOD_NOTES)
    return environment


def fragment(rows: list[list[Highlight]], methods: list[str], omitted: int = 0) -> str:
    template = templates().get_template("display/templates/fragment.html")
    return template.render(rows=rows, methods=methods, omitted=omitted)


def page(rows: Iterable[list[Highlight]], methods: list[str], title: str) -> Iterator[str]:
    """A whole page, in pieces, so that it can be written as its documents are explained."""
    template = templates().get_template("display/templates/page.html")
    return template.generate(rows=rows, methods=methods, title=title)


def read_asset(name: str) -> str:
    """A script or style sheet, named by its path in the package."""
    return resources.files("glassgram").joinpath(name).read_text("utf-8")


def script_hash(script: str) -> str:
    """For a page's security policy, which lets this one script run and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
