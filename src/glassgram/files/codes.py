"""Reading a user's reason codes."""

from pathlib import Path

from glassgram.errors import GlassgramError
from glassgram.explain.code_book import CodeBook
from glassgram.files.reading import open_table


def read_codes(path: Path) -> CodeBook:
    """From a table with the columns phrase and code."""
    table = open_table(path, ["phrase"])
    columns = [table.find(name, f"the header {name!r}") for name in ("phrase", "code")]
    rows = (
        row
        for batch in table.batches
        for row in zip(*(batch.texts(batch.columns[at]) for at in columns), strict=True)
    )
    pairs = [(phrase, code.strip()) for phrase, code in rows if phrase.strip() or code.strip()]
    try:
        return CodeBook.from_pairs(pairs)
    except GlassgramError as error:
        raise GlassgramError(f"{path}: {error}") from None
