"""One search's scores over one owner's rows."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engrain_core.storage.adapters.embedded.index.columns import (
    SIGN_WORDS,
    IndexColumns,
    Snapshot,
    sign_words,
)
from engrain_core.storage.adapters.embedded.index.postings import Rows
from engrain_core.storage.index import (
    BM25_LENGTH_EFFECT,
    BM25_SATURATION,
    EVERY_DAY,
    SPEAKER_COSINE,
    TURNS_AROUND,
    Corpus,
    Group,
    Search,
    rarity,
)

Mask = NDArray[np.bool_]
Hit = tuple[float, int, int]  # score, partition, row
SHORTLIST = 400  # so many nearest by sign are then compared exactly; they hold 99% of the best 50
SPEAKER_SIGNS = 25  # `SPEAKER_COSINE` in signs: 384 x 0.2 / pi
_TIE_BREAK = 1e-15  # times a timestamp: among equal scores, the newer document wins


class IndexScan:
    def __init__(self, columns: IndexColumns, snapshot: Snapshot, search: Search) -> None:
        self.columns = columns
        self._arrays = snapshot
        self._search = search
        self._postings = snapshot.postings.find(search.keys)
        self._keyword_scores = np.zeros(len(snapshot.alive), np.float32)
        self._allowed = _passing_filters(snapshot, search)

    def keep_only(self, ids: Sequence[str]) -> None:
        rows = np.array([self.columns.row_of.get(each, -1) for each in ids], np.intp)
        self._allowed = self._allowed & np.isin(np.arange(len(self._allowed)), rows)

    def documents_with(self) -> dict[int, int]:
        alive, postings = self._arrays.alive, self._postings.items()
        return {key: int(np.count_nonzero(alive[rows])) for key, (rows, _) in postings}

    def score_keywords(self, corpus: Corpus) -> None:
        per_term = BM25_SATURATION * BM25_LENGTH_EFFECT * corpus.documents / max(1, corpus.terms)
        base = BM25_SATURATION * (1 - BM25_LENGTH_EFFECT)
        for key, (rows, counts) in self._postings.items():
            share = counts / (self._arrays.length[rows] * per_term + base + counts)
            weight = rarity(corpus.documents_with[key], corpus.documents)
            self._keyword_scores[rows] += weight * share

    def admitted(self, group: Group) -> Mask | None:
        """The rows that pass the filters, or None if this owner has nothing of the group."""
        arrays, known = self._arrays, self.columns.kind_codes
        codes = [known[kind] for kind in group.kinds if kind in known]
        if not codes:
            return None
        mask: Mask = self._allowed & np.logical_or.reduce([arrays.kind == code for code in codes])
        if group.agent is not None:
            heard = self.columns.agent_codes.copy().items()  # another thread may add to it
            mask &= np.isin(
                arrays.agent, [code for keys, code in heard if group.agent in keys.split(" ")]
            )
        return mask

    def by_keyword(self, mask: Mask, limit: int) -> list[Hit]:
        rows = np.flatnonzero(mask & (self._keyword_scores > 0))
        return self._best(rows, self._keyword_scores[rows], limit)

    def by_meaning(self, mask: Mask, limit: int) -> list[Hit]:
        arrays = self._arrays
        if not self._search.vector or arrays.vectors.shape[1] != len(self._search.vector):
            return []
        rows = np.flatnonzero(mask & (arrays.vector_norm > 0))
        if len(rows) > SHORTLIST:
            agreement = self._signs_in_common[rows]
            rows = rows[agreement >= np.partition(agreement, -SHORTLIST)[-SHORTLIST]]
        rows = rows[-2 * SHORTLIST :]  # thousands of copies of one text would tie
        query = np.frombuffer(self._search.vector, np.int8).astype(np.float32)
        products = arrays.vectors.take(rows, axis=0).astype(np.float32) @ query
        cosines = products / (arrays.vector_norm[rows] * (np.linalg.norm(query) or 1))
        return self._best(rows, cosines + SPEAKER_COSINE * self._by_named_speaker[rows], limit)

    def by_period(self, mask: Mask, limit: int) -> list[Hit]:
        """The best among the rows that were said in, or speak of, one of the periods."""
        if not self._search.periods:
            return []
        arrays, within = self._arrays, np.zeros_like(mask)
        for first, last in self._search.periods:
            within |= (arrays.first_day <= last) & (arrays.last_day >= first)
            within |= (arrays.day >= first) & (arrays.day <= last)
        within &= mask
        if self._search.vector:
            return self.by_meaning(within, limit)
        rows = np.flatnonzero(within)
        return self._best(rows, self._keyword_scores[rows], limit)

    def turns_around(self, row: int, mask: Mask) -> Iterator[int]:
        columns = self.columns
        for forward in (False, True):
            at = row
            for _ in range(TURNS_AROUND):
                step = columns.following.get(columns.ids[at]) if forward else columns.previous[at]
                at = columns.row_of.get(step or "", len(mask))
                if at >= len(mask) or not mask[at]:  # gone, or newer than the snapshot
                    break
                yield at

    @cached_property
    def _by_named_speaker(self) -> Mask:
        named = np.zeros_like(self._arrays.alive)
        for key in self.columns.speaker_keys.intersection(self._search.keys):
            named |= self._arrays.speaker_key == key
        return named

    @cached_property
    def _signs_in_common(self) -> NDArray[np.int16]:
        query = sign_words(np.frombuffer(self._search.vector, np.int8)[None])[0]
        common = self._by_named_speaker * np.int16(SPEAKER_SIGNS)
        for word in range(SIGN_WORDS):
            common += np.bitwise_count(self._arrays.signs[:, word] ^ ~query[word])
        return common

    def _best(self, rows: Rows, scores: NDArray[Any], limit: int) -> list[Hit]:
        if len(rows) > limit:
            kept = scores >= np.partition(scores, -limit)[-limit]
            rows, scores = rows[kept], scores[kept]
        exact = scores + _TIE_BREAK * self._arrays.time[rows]
        order = np.argsort(exact, kind="stable")[: -limit - 1 : -1]
        return list(
            zip(exact[order].tolist(), repeat(self.columns.partition), rows[order].tolist())
        )


def _passing_filters(arrays: Snapshot, search: Search) -> Mask:
    mask = arrays.alive
    if math.isfinite(search.since) or math.isfinite(search.until):
        mask = mask & (arrays.time >= search.since) & (arrays.time < search.until)
    if search.days != EVERY_DAY:
        mask = mask & (arrays.day >= search.days[0]) & (arrays.day <= search.days[1])
    if search.now:
        mask = mask & (arrays.expires > search.now)
    if search.labels:
        keys = np.frombuffer(bytes.fromhex("".join(search.labels)), "<u4").tolist()
        held = np.zeros(len(mask), np.intp)
        for rows, _ in arrays.labels.find(keys).values():
            held[rows] += 1
        mask = mask & (held == len(set(keys)))
    return mask
