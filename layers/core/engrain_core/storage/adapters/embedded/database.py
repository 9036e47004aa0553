"""A SQLite file that threads and processes share."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from engrain_core.foundation.errors import UnavailableError

# How long to wait for another process's write before giving up.
BUSY_SECONDS = 30
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some space on its disk.",
    sqlite3.SQLITE_IOERR: "Its disk may be full.",
    sqlite3.SQLITE_CANTOPEN: "Check its owner and permissions, and that its disk has room.",
    sqlite3.SQLITE_READONLY: "Check its owner and permissions.",
    sqlite3.SQLITE_BUSY: "Another program holds it.",
}


class DamagedError(UnavailableError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path.name} in the data folder is damaged. Restore the folder from a backup."
        )


class Database:
    def __init__(self, path: Path, schema: str, *, durable: bool = True) -> None:
        """With `durable`, a commit has been synced to disk when it returns."""
        self._path = path
        self._durable = durable
        self._idle: list[sqlite3.Connection] = []
        # SQLite's own lock makes waiters sleep and poll. This one wakes them at once.
        self._write_lock = threading.Lock()
        with self.reading() as connection:
            _make_private(path)
            if connection.execute("PRAGMA page_count").fetchone() == (0,):
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")  # lets the file shrink
            _switch_to_wal(connection)
            connection.executescript(f"BEGIN IMMEDIATE; {schema}; COMMIT;")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                connection.rollback()
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise  # a fault in the statement, not in the store
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extension
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedError(self._path) from error
            message = f"The data folder cannot be used: {error}. {_ADVICE.get(code, '')}"
            raise UnavailableError(message.rstrip()) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, committed unless the block raises."""
        with self._write_lock, self.reading() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def run_alone(self, script: str) -> None:
        """For statements that make their own transaction."""
        with self._write_lock, self.reading() as connection:
            connection.executescript(script)

    def empty_log(self, wait_seconds: int) -> None:
        """Earlier versions of deleted rows linger in the write-ahead log. Waits for its readers."""
        with self._write_lock, self.reading() as connection:
            connection.execute(f"PRAGMA busy_timeout = {wait_seconds * 1000}")
            try:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def version(self) -> int:
        """0 until it is set."""
        with self.reading() as connection:
            return int(connection.execute("PRAGMA user_version").fetchone()[0])

    def set_version(self, version: int) -> None:
        with self.writing() as connection:
            connection.execute(f"PRAGMA user_version = {version:d}")

    def verify(self) -> None:
        """Reads the whole file. Raises `DamagedError`."""
        with self.reading() as connection:
            if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise DamagedError(self._path)

    def copy_to(self, path: Path, while_paused: Callable[[], None]) -> None:
        """The copy is of the time that `while_paused` runs, for which alone writers wait."""
        with self.reading() as snapshot:
            with self.writing():
                snapshot.execute("BEGIN")
                snapshot.execute("SELECT count(*) FROM sqlite_master").fetchone()
                while_paused()
            with closing(sqlite3.connect(path)) as copy:
                snapshot.backup(copy)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _borrow(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(
                self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute("PRAGMA fullfsync = ON")  # plain fsync is not durable on macOS
            connection.execute("PRAGMA secure_delete = ON")
            # In pages. Fewer checkpoints copy a busy page less often.
            connection.execute("PRAGMA wal_autocheckpoint = 8000")
            return connection


def _make_private(path: Path) -> None:
    """The folder may be one that others can read. SQLite gives a new log the file's mode."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # there is none, or it is another user's
            Path(f"{path}{suffix}").chmod(0o600)


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    # Two processes that create the file together collide here, and the busy timeout does not apply.
    give_up = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.02)
        else:
            return
