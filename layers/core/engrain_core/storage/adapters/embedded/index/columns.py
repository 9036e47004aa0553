"""One owner's documents as arrays: all that finding them takes, without their text."""

import threading
from collections.abc import Sequence, Set
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engrain_core.storage.adapters.embedded.index import rows
from engrain_core.storage.adapters.embedded.index.postings import Postings
from engrain_core.storage.index import Document, day_of

SIGN_WORDS = 6  # vectors are first compared by the signs of their first 6 x 64 dimensions
_KEPT_DOCUMENTS = 40_000  # about 1.6 KB each
_ROWS_PER_STEP = 20_000  # bounds the memory that loading takes


class RowChange(NamedTuple):
    revision: int
    id: str
    kind: str | None  # None where the document was removed
    time: float
    first_day: int
    last_day: int
    terms: bytes
    entities: bytes
    agent: str
    previous: str
    speaker_key: int
    model: str
    vector: bytes
    labels: str
    expires: float
    utc_offset: int


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Arrays of one length, with a row for each version of each document."""

    alive: NDArray[np.bool_]
    kind: NDArray[np.int32]
    agent: NDArray[np.int32]
    speaker_key: NDArray[np.uint32]
    time: NDArray[np.float64]
    expires: NDArray[np.float64]  # infinite where it never does
    day: NDArray[np.int32]
    first_day: NDArray[np.int32]
    last_day: NDArray[np.int32]
    length: NDArray[np.float32]
    vector_norm: NDArray[np.float32]  # 0 where the row has no vector from this model
    vectors: NDArray[np.int8]
    signs: NDArray[np.uint64]
    postings: Postings
    labels: Postings  # each label as two keys


class IndexColumns:
    """Rows are only appended, and a replaced one is marked dead, so a snapshot stays valid."""

    def __init__(self, partition: int, model: str) -> None:
        self.partition = partition
        self.model = model
        self.ids: list[str] = []
        self.previous: list[str] = []
        self.row_of: dict[str, int] = {}
        self.following: dict[str, str] = {}
        self.kind_codes: dict[str | None, int] = {}
        self.agent_codes: dict[str, int] = {}
        self.speaker_keys: set[int] = set()
        self.term_count = 0
        self.kept: dict[int, Document] = {}
        self._buffers: dict[str, NDArray[Any]] = {}
        self._snapshot: Snapshot | None = None
        self._revision = 0
        self._lock = threading.Lock()

    @property
    def weight(self) -> int:
        """Roughly the kilobytes held."""
        return 8 + len(self.ids) + 2 * len(self.kept)

    @property
    def mostly_dead(self) -> bool:
        return len(self.ids) > 2 * len(self.row_of) + _ROWS_PER_STEP

    def current(self, db: Connection) -> Snapshot | None:
        """Catches up with what any process has written. None if that is nothing."""
        with self._lock:
            cursor = rows.changes(db, self.partition, self._revision)
            while changes := list(map(RowChange._make, cursor.fetchmany(_ROWS_PER_STEP))):
                self._apply(changes)
                self._revision = changes[-1].revision
            return self._snapshot

    def documents(self, db: Connection, wanted: Set[int]) -> list[Document]:
        """The documents of these rows. Reading one costs more than ranking it, so some are kept."""
        with self._lock:
            if len(self.kept) > _KEPT_DOCUMENTS:
                self.kept.clear()
            alive = self._buffers["alive"]
            row_of = {self.ids[row]: row for row in set(wanted).difference(self.kept) if alive[row]}
            for document in rows.read(db, self.partition, list(row_of)) if row_of else ():
                self.kept[row_of[document.id]] = document
            return list(filter(None, map(self.kept.get, sorted(wanted))))

    def _apply(self, changes: Sequence[RowChange]) -> None:
        for change in changes:
            if (row := self.row_of.pop(change.id, None)) is not None:
                self._buffers["alive"][row] = False
                self.kept.pop(row, None)
                self.term_count -= int(self._buffers["length"][row])
        added = [change for change in changes if change.kind]
        if not added:
            return
        start = len(self.ids)
        arrays = {name: self._append(name, start, new) for name, new in self._arrays(added).items()}
        postings = self._snapshot.postings if self._snapshot else Postings()
        postings = postings.with_rows(start, [change.terms + change.entities for change in added])
        labels = self._snapshot.labels if self._snapshot else Postings()
        labels = labels.with_rows(start, [bytes.fromhex(change.labels) for change in added])
        for row, change in enumerate(added, start):
            self.ids.append(change.id)
            self.previous.append(change.previous)
            self.row_of[change.id] = row
            self.following[change.previous] = change.id
            self.speaker_keys.add(change.speaker_key)
            self.term_count += len(change.terms) // 4
        self._snapshot = Snapshot(postings=postings, labels=labels, **arrays)

    def _arrays(self, added: Sequence[RowChange]) -> dict[str, NDArray[Any]]:
        usable = [change.vector if change.model == self.model else b"" for change in added]
        width = max(map(len, usable))
        padded = b"".join(vector.ljust(width, b"\0") for vector in usable)
        vectors = np.frombuffer(padded, np.int8).reshape(len(added), width)
        kinds, agents = self.kind_codes, self.agent_codes
        return {
            "alive": np.ones(len(added), np.bool_),
            "kind": np.array([kinds.setdefault(c.kind, len(kinds)) for c in added], np.int32),
            "agent": np.array([agents.setdefault(c.agent, len(agents)) for c in added], np.int32),
            "speaker_key": np.array([c.speaker_key for c in added], np.uint32),
            "time": np.array([c.time for c in added], np.float64),
            "expires": np.array([c.expires or np.inf for c in added], np.float64),
            "day": np.array([day_of(c.time + c.utc_offset) for c in added], np.int32),
            "first_day": np.array([c.first_day for c in added], np.int32),
            "last_day": np.array([c.last_day for c in added], np.int32),
            "length": np.array([len(c.terms) // 4 for c in added], np.float32),
            "vector_norm": np.linalg.norm(vectors.astype(np.float32), axis=1),
            "vectors": vectors,
            "signs": sign_words(vectors),
        }

    def _append(self, name: str, start: int, new: NDArray[Any]) -> NDArray[Any]:
        """Writes `new` at `start` of a buffer that grows by half, and gives the part in use."""
        end = start + len(new)
        buffer = self._buffers.get(name, new[:0])
        # Vectors have no width until the first one arrives.
        if end > len(buffer) or new.shape[1:] > buffer.shape[1:]:
            layout: Literal["F", "C"] = "F" if name == "signs" else "C"  # scanned word by word
            shape = (end + end // 2, *max(new.shape[1:], buffer.shape[1:]))
            old, buffer = buffer[:start], np.zeros(shape, new.dtype, layout)
            if old.size:
                buffer[:start] = old
            self._buffers[name] = buffer
        if new.size:
            buffer[start:end] = new
        return buffer[:end]


def sign_words(vectors: NDArray[np.int8]) -> NDArray[np.uint64]:
    bits = np.packbits(vectors[:, : SIGN_WORDS * 64] > 0, axis=1)
    words = np.zeros((len(vectors), SIGN_WORDS * 8), np.uint8)
    words[:, : bits.shape[1]] = bits
    return words.view(np.uint64)
