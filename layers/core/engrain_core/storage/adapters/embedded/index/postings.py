"""Which rows hold each key, and how often."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Holders = tuple[Rows, NDArray[np.uint8]]  # the rows that hold a key, and its count in each
_ROW_BITS = np.uint64(32)
_ROW_MASK = np.uint64(2**32 - 1)
_RECENT_SHARE = 8  # recent entries are sorted apart until they are an eighth of the rest


@dataclass(frozen=True, slots=True)
class _Run:
    """Sorted `key << 32 | row` numbers, and each one's count."""

    entries: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    counts: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))

    def merged(self, other: "_Run") -> "_Run":
        entries = np.concatenate([self.entries, other.entries])
        order = np.argsort(entries, kind="stable")  # fast on two sorted halves
        return _Run(entries[order], np.concatenate([self.counts, other.counts])[order])

    def find(self, keys: Sequence[int]) -> dict[int, Holders]:
        lowest = np.array(keys, np.uint64) << _ROW_BITS
        starts, ends = self.entries.searchsorted([lowest, lowest | _ROW_MASK]).tolist()
        return {
            key: ((self.entries[start:end] & _ROW_MASK).view(np.intp), self.counts[start:end])
            for key, start, end in zip(keys, starts, ends, strict=True)
            if start < end
        }


@dataclass(frozen=True, slots=True)
class Postings:
    """Immutable, so that a search needs no lock. Adding a few rows sorts only the recent ones."""

    _settled: _Run = field(default_factory=_Run)
    _recent: _Run = field(default_factory=_Run)

    def with_rows(self, first_row: int, keys_of_rows: Sequence[bytes]) -> "Postings":
        keys = np.frombuffer(b"".join(keys_of_rows), "<u4").astype(np.uint64)
        numbers = np.arange(first_row, first_row + len(keys_of_rows), dtype=np.uint64)
        rows = np.repeat(numbers, [len(row_keys) // 4 for row_keys in keys_of_rows])
        entries, counts = np.unique(keys << _ROW_BITS | rows, return_counts=True)
        recent = self._recent.merged(_Run(entries, np.minimum(counts, 255).astype(np.uint8)))
        if len(recent.entries) * _RECENT_SHARE > len(self._settled.entries):
            return Postings(self._settled.merged(recent))
        return Postings(self._settled, recent)

    def find(self, keys: Sequence[int]) -> dict[int, Holders]:
        """Keys that no row holds are left out."""
        found = self._settled.find(keys)
        for key, (rows, counts) in self._recent.find(keys).items():
            old_rows, old_counts = found.get(key, (rows[:0], counts[:0]))
            found[key] = np.concatenate([old_rows, rows]), np.concatenate([old_counts, counts])
        return found
