"""Reading Parquet. Columns stay in Arrow, so they keep their types on the way out."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from glassgram.errors import GlassgramError
from glassgram.files.table import Batch, Table

_BATCH_ROWS = 10_000


def read_parquet(path: Path) -> Table:
    try:
        file = pq.ParquetFile(path)
    except pa.ArrowException as error:
        raise GlassgramError(f"{path} is not a readable Parquet file ({error}).") from None

    def batches() -> Iterator[Batch]:
        if not file.metadata.num_rows:
            yield Batch([pa.array([], field.type) for field in file.schema_arrow])
        yield from (Batch(batch.columns) for batch in file.iter_batches(_BATCH_ROWS))

    return Table(str(path), file.schema_arrow.names, batches())
