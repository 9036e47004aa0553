"""Candidates as arrays, with a row for each."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engrain_core.events.search.documents import is_by_assistant, source_events, successor_id
from engrain_core.events.search.traits import Trait
from engrain_core.foundation.kinds import EXPERIENCE
from engrain_core.storage.index import Document

Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]


class TermArrays:
    """Every document's terms, or entities, end to end."""

    def __init__(self, packed: Sequence[bytes]) -> None:
        # Each key is packed in four bytes. `rows` has the document that each belongs to.
        self.keys = np.frombuffer(b"".join(packed), "<u4")
        self.lengths = np.array(list(map(len, packed)), np.intp) // 4
        self.rows = np.repeat(np.arange(len(packed)), self.lengths)

    def counts(self, wanted: Sequence[int]) -> Scores:
        """How often each wanted key (a row of the result) occurs in each document (a column)."""
        shape = (len(wanted), len(self.lengths))
        matches = np.flatnonzero(np.array(wanted, np.uint32)[:, None] == self.keys)
        key, position = np.divmod(matches, max(1, len(self.keys)))
        cells = np.bincount(key * shape[1] + self.rows[position], minlength=shape[0] * shape[1])
        return cells.reshape(shape).astype(np.float64)


class Pool:
    def __init__(self, documents: Sequence[Document], model: str) -> None:
        self.documents = documents
        self.size = len(documents)
        self.terms = TermArrays([document.terms for document in documents])
        self.entities = TermArrays([document.entities for document in documents])
        self.time = np.array([document.time for document in documents])
        self._traits = np.array([document.traits for document in documents], np.intp)
        vectors = [document.vector if document.model == model else b"" for document in documents]
        # Vectors of another embedding model cannot be compared, and count as missing.
        self.directions = unit_vectors(vectors)
        self.embedded = np.array(list(map(bool, vectors)), np.bool_)

    def has(self, trait: int) -> Mask:
        return (self._traits & trait).astype(np.bool_)

    @cached_property
    def by_assistant(self) -> Mask:
        return np.array(list(map(is_by_assistant, self.documents)), np.bool_)

    @cached_property
    def states_a_memory(self) -> Mask:
        """Stored memories, and the turns that they were drawn from."""
        is_stored = self.has(Trait.STORED)
        events = {
            e
            for row in np.flatnonzero(is_stored).tolist()
            for e in source_events(self.documents[row])
        }
        return np.asarray(is_stored | [document.source in events for document in self.documents])

    @cached_property
    def turn_rows(self) -> dict[str, int]:
        """By event. Of a long turn, the row of one passage."""
        return {d.source: row for row, d in enumerate(self.documents) if d.kind == EXPERIENCE}

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {document.id: row for row, document in enumerate(self.documents)}

    @cached_property
    def successions(self) -> list[tuple[int, int]]:
        """The rows of each superseded memory and of what replaced it, oldest first."""
        old = sorted(np.flatnonzero(self.has(Trait.SUPERSEDED)).tolist(), key=self.time.__getitem__)
        pairs = ((row, self._row_of.get(successor_id(self.documents[row]))) for row in old)
        return [(row, new) for row, new in pairs if new is not None]

    @cached_property
    def previous(self) -> Rows:
        """The row of the turn before each, or `size` where that is not in the pool.

        This and `following` have one more row, which leads to itself, so that steps can be chained.
        """
        rows = [self._row_of.get(document.previous, self.size) for document in self.documents]
        return np.array([*rows, self.size])

    @cached_property
    def following(self) -> Rows:
        rows = np.full(self.size + 1, self.size)
        rows[self.previous] = np.arange(self.size + 1)
        return rows

    @cached_property
    def _sessions(self) -> tuple[Rows, Rows, Rows]:
        """Each row's session number, the rows in order of it, and where each session starts."""
        numbers: dict[str, int] = {}
        session = np.array(
            [numbers.setdefault(d.thread or d.id, len(numbers)) for d in self.documents]
        )
        order = np.argsort(session)
        return session, order, session[order].searchsorted(np.arange(len(numbers)))

    def of_turn(self, scores: Scores, step: int) -> Scores:
        """The scores of the turn `step` after each (before, if negative); 0 where there is none."""
        links = rows = self.following if step > 0 else self.previous
        for _ in range(abs(step) - 1):
            rows = links[rows]
        padded = np.zeros((*scores.shape[:-1], self.size + 1))
        padded[..., :-1] = scores
        return padded.take(rows[:-1], axis=-1)

    def best_of_session(self, scores: Scores) -> Scores:
        """For each row, the highest score of any row in its session."""
        session, order, starts = self._sessions
        best = np.maximum.reduceat(scores.take(order, axis=-1), starts, axis=-1)
        return best.take(session, axis=-1)


def unit_vectors(vectors: Sequence[bytes]) -> NDArray[np.float32]:
    """A row of length 1 for each vector, and of zeros for each missing one."""
    width = max(map(len, vectors), default=0)
    joined = b"".join([vector or bytes(width) for vector in vectors])
    rows = np.frombuffer(joined, np.int8).reshape(len(vectors), width).astype(np.float32)
    rows /= np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1))[:, None]
    return rows
