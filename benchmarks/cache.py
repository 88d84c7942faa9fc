"""Results of slow peers, kept between runs in `.benchmark-cache`. Delete it to measure again."""

import hashlib
import pickle
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_FILE = Path(__file__).resolve().parents[1] / ".benchmark-cache"


def cached(keys: Sequence[Any], compute: Callable[[list[Any]], Sequence[T]]) -> list[T]:
    """A value for each key. `compute` gets the keys that have none yet."""
    names = [hashlib.sha256(repr(key).encode()).digest() for key in keys]
    with closing(sqlite3.connect(_FILE, timeout=60, isolation_level=None)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS results (name BLOB PRIMARY KEY, value BLOB)")

        def find(name: bytes) -> Any:
            return store.execute("SELECT value FROM results WHERE name = ?", [name]).fetchone()

        if missing := {name: key for name, key in zip(names, keys, strict=True) if not find(name)}:
            rows = zip(missing, map(pickle.dumps, compute(list(missing.values()))), strict=True)
            store.execute("BEGIN")
            store.executemany("REPLACE INTO results VALUES (?, ?)", rows)
            store.execute("COMMIT")
        return [pickle.loads(find(name)[0]) for name in names]
