"""The table port on SQLite."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any

import pydantic_core

from engrain_core.foundation.clock import Clock, system_clock
from engrain_core.storage.adapters.embedded.database import Database
from engrain_core.storage.adapters.embedded.disk_space import DiskSpace, counting_deletions
from engrain_core.storage.formats import check_format, current_format, upgraded
from engrain_core.storage.table import (
    ABSENT,
    Add,
    ConditionFailedError,
    Delete,
    Item,
    Put,
    Reads,
    Write,
    check_limits,
)
from engrain_core.storage.table_keys import KEY_END, Key, Range

# A row's keys, and their index, take about as much room as its data.
_ROW_BYTES = "2 * length(old.data)"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS items (
    partition TEXT NOT NULL,
    sort TEXT NOT NULL,
    organization TEXT NOT NULL,
    namespace TEXT NOT NULL,
    format INTEGER NOT NULL,
    version TEXT,
    expires INTEGER,
    data BLOB NOT NULL,
    PRIMARY KEY (partition, sort)
);
CREATE INDEX IF NOT EXISTS expiring ON items (expires) WHERE expires IS NOT NULL;
{counting_deletions("items", _ROW_BYTES)}
"""
_SELECT = "SELECT partition, sort, organization, namespace, format, version, data FROM items"
_AT_KEY = "WHERE partition = ? AND sort = ?"
# Keeps a sweep from holding the write lock for long.
_EXPIRED_PER_SWEEP = 2000


class SqliteTable:
    def __init__(self, path: Path, clock: Clock = system_clock) -> None:
        self._database = Database(path, _SCHEMA)
        self._space = DiskSpace(path)
        self._clock = clock
        # From here on items are written in this format, so an older version must keep out.
        if (found := self._database.version()) != current_format():
            with closing(self._database):  # which opens again when it is next used
                check_format(found)
                self._database.set_version(current_format())

    def get(self, key: Key) -> Item | None:
        with self._database.reading() as connection:
            return _get(connection, key)

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Item]:
        with self._database.reading() as connection:
            connection.execute("BEGIN")  # or each statement locks the file anew
            return {key: item for key in keys if (item := _get(connection, key))}

    def wait_and_get(self, keys: Sequence[Key]) -> dict[Key, Item]:
        """A commit shows all at once here, so there is nothing to wait for."""
        return self.get_many(keys)

    def query(self, span: Range) -> list[Item]:
        return self.query_many([span])[0]

    def query_many(self, spans: Sequence[Range]) -> list[list[Item]]:
        with self._database.reading() as connection:
            return [_query(connection, span) for span in spans]

    def reading_ahead(self) -> AbstractContextManager[None]:
        return nullcontext()

    def read_ahead(self, reads: Reads) -> None:
        """A local read has no wait to save."""

    def drop_read_ahead(self) -> None:
        """There is none."""

    def write(self, writes: Sequence[Write]) -> None:
        check_limits(writes, atomic=True)
        with self._database.writing() as connection:
            if failed := [w.key for w in writes if not _is_as_expected(connection, w)]:
                raise ConditionFailedError(failed)
            _apply(connection, [_total(connection, w) if isinstance(w, Add) else w for w in writes])

    def write_each(self, writes: Sequence[Put | Delete]) -> None:
        check_limits(writes, atomic=False)
        with self._database.writing() as connection:
            _apply(connection, [w for w in writes if _is_as_expected(connection, w)])

    def sweep(self, *, at_rest: bool = False) -> None:
        """Removes expired items, as DynamoDB does by itself, and traces of deleted ones."""
        removed = _EXPIRED_PER_SWEEP
        while removed == _EXPIRED_PER_SWEEP:
            with self._database.writing() as connection:
                removed = connection.execute(
                    "DELETE FROM items WHERE rowid IN "
                    "(SELECT rowid FROM items WHERE expires < ? LIMIT ?)",
                    (self._clock().timestamp(), _EXPIRED_PER_SWEEP),
                ).rowcount
        self._space.tidy(self._database, at_rest=at_rest)

    def forget_deleted(self) -> None:
        self._space.after_erasure(self._database)

    def verify(self) -> None:
        self._database.verify()

    def copy_to(self, path: Path, while_paused: Callable[[], None]) -> None:
        self._database.copy_to(path, while_paused)

    def close(self) -> None:
        self._database.close()


def _item(row: tuple[Any, ...]) -> Item:
    partition, sort, organization, namespace, stored_format, version, body = row
    key = Key(partition, sort)
    data = upgraded(key, stored_format, pydantic_core.from_json(body))
    return Item(key, organization, namespace, data, version)


def _get(connection: sqlite3.Connection, key: Key) -> Item | None:
    row = connection.execute(f"{_SELECT} {_AT_KEY}", key).fetchone()
    return _item(row) if row else None


def _query(connection: sqlite3.Connection, span: Range) -> list[Item]:
    # SQLite seeks by only one bound on each side, so the tighter one is chosen here.
    if span.after is not None and span.after >= span.prefix:
        above, low = ">", span.after
    else:
        above, low = ">=", span.prefix
    high = span.prefix + KEY_END
    if span.before is not None:
        high = min(high, span.before)
    rows = connection.execute(
        f"{_SELECT} WHERE partition = ? AND sort {above} ? AND sort < ? "
        f"ORDER BY sort {'DESC' if span.descending else 'ASC'} LIMIT ?",
        (span.partition, low, high, -1 if span.limit is None else span.limit),
    )
    return [_item(row) for row in rows.fetchall()]


def _is_as_expected(connection: sqlite3.Connection, write: Write) -> bool:
    if isinstance(write, Add) or write.expect is None:
        return True
    row = connection.execute(f"SELECT version FROM items {_AT_KEY}", write.key).fetchone()
    return row is None if write.expect is ABSENT else row == (write.expect,)


def _total(connection: sqlite3.Connection, add: Add) -> Put:
    item = _get(connection, add.key)
    counters = Counter(item.data if item else {})
    counters.update(add.amounts)
    return Put(add.key, add.scope, dict(counters), expires=add.expires)


def _apply(connection: sqlite3.Connection, writes: Sequence[Put | Delete]) -> None:
    connection.executemany(
        f"DELETE FROM items {_AT_KEY}", [w.key for w in writes if isinstance(w, Delete)]
    )
    connection.executemany(
        "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [_row(w) for w in writes if isinstance(w, Put)],
    )


def _row(put: Put) -> tuple[object, ...]:
    expires = int(put.expires.timestamp()) if put.expires else None
    stamp = (put.scope.organization, put.scope.namespace, current_format())
    return (*put.key, *stamp, put.version, expires, put.body)
