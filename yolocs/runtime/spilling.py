"""A dictionary in bounded memory, for state that has an entry per file of a job."""

import pickle
import threading
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlite3

MAX_MEMORY_ENTRIES = 2048
PAGE_CACHE_KIB = 512
_UPSERT = "INSERT INTO entries VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"


class SpillingDict[Value]:
    """A thread-safe mapping from strings that moves its entries to disk whenever it holds `MAX_MEMORY_ENTRIES`.

    They go to an anonymous temporary SQLite database, which the operating system reclaims even after `kill -9`. Values
    are pickled, so assign a value again after mutating it. A value must not be None.
    """

    def __init__(self) -> None:
        self._recent: dict[str, Value] = {}
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def __setitem__(self, key: str, value: Value) -> None:
        with self._lock:
            self._recent[key] = value
            if len(self._recent) >= MAX_MEMORY_ENTRIES:
                self._spill_entries()

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self.items())

    def get(self, key: str) -> Value | None:
        """Return the value of `key`, or None if it has none."""
        with self._lock:
            if key in self._recent or self._database is None:
                return self._recent.get(key)
            record = self._database.execute("SELECT value FROM entries WHERE key = ?", [_encode_key(key)]).fetchone()
        return record and pickle.loads(record[0])

    def items(self, sort: bool = False) -> Iterator[tuple[str, Value]]:
        """Yield the entries in order of first insertion, or with `sort` in order of their keys' code points."""
        if self._database is None:
            yield from sorted(self._recent.items()) if sort else list(self._recent.items())
            return
        column = "key" if sort else "rowid"
        query = f"SELECT {column}, key, value FROM entries WHERE {column} >= ? ORDER BY {column} LIMIT 256"
        start: Any = b"" if sort else 0
        while True:
            with self._lock:
                records = self._spill_entries().execute(query, [start]).fetchall()
            if not records:
                return
            yield from ((key.decode(errors="surrogatepass"), pickle.loads(value)) for _, key, value in records)
            start = records[-1][0] + (b"\0" if sort else 1)

    def values(self) -> Iterator[Value]:
        """Yield the values in order of first insertion."""
        return (value for _, value in self.items())

    def _spill_entries(self) -> "sqlite3.Connection":
        """Move the entries in memory to the database, and return the database."""
        import sqlite3

        try:
            if self._database is None:
                self._database = sqlite3.connect("", check_same_thread=False)
                weakref.finalize(self, self._database.close)
                self._database.executescript(
                    f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{PAGE_CACHE_KIB};"
                    "CREATE TABLE entries (key BLOB UNIQUE, value BLOB)"
                )
            records = ((_encode_key(key), pickle.dumps(value)) for key, value in self._recent.items())
            self._database.executemany(_UPSERT, records)
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot write a temporary file: {error}; set TMPDIR to a directory with space") from None
        self._recent.clear()
        return self._database


def _encode_key(key: str) -> bytes:
    """Encode `key`, which may be a file name with invalid Unicode. UTF-8 preserves the order of code points."""
    return key.encode(errors="surrogatepass")
