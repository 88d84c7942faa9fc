"""Highlighted text as HTML."""

import functools
from collections.abc import Iterable, Iterator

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
