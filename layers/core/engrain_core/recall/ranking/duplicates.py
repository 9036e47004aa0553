"""Near duplicates among ranked memories."""

import re
from array import array
from collections.abc import Container, Sequence

import numpy as np

from engrain_core.events.search.documents import is_by_assistant, is_stored
from engrain_core.events.search.traits import Trait
from engrain_core.recall.ranking.pool import Pool
from engrain_core.storage.index import Document

_DETAILS = re.compile(r"\d+|\b(?:not?|never)\b|n['\u2019]t\b", re.IGNORECASE)
_NO_STATEMENT = Trait.ASKS | Trait.CALL | Trait.OUTPUT
_LONGEST_REMARK = 160  # characters
_ANOTHER_OCCASION = 3_600  # seconds
_TERM_BUCKETS = 1024  # terms are hashed into a vector this long, where there is no embedding


def without_duplicates(
    pool: Pool, rows: Sequence[int], threshold: float, outdated: Container[str]
) -> list[int]:
    """`rows`, best first, less each one that says what a better one says."""
    directions = (pool.directions if pool.embedded[rows].all() else _term_directions(pool))[rows]
    later, earlier = np.divmod(
        np.flatnonzero(directions @ directions.T >= threshold - 1e-6), len(rows)
    )
    pairs = earlier < later
    dropped: set[int] = set()
    for one, other in zip(later[pairs].tolist(), earlier[pairs].tolist(), strict=True):
        if one in dropped or other in dropped:
            continue
        first, second = pool.documents[rows[one]], pool.documents[rows[other]]
        if (first.id in outdated) == (second.id in outdated) and _same_details(first, second):
            dropped.add(one)
    return [row for position, row in enumerate(rows) if position not in dropped]


def _term_directions(pool: Pool) -> np.typing.NDArray[np.float32]:
    directions = np.zeros((pool.size, _TERM_BUCKETS), np.float32)
    directions[pool.terms.rows, pool.terms.keys % _TERM_BUCKETS] = 1
    directions /= np.sqrt(np.maximum(1, directions.sum(axis=1)))[:, None]
    return directions


def _adds_news(one: Document, other: Document) -> bool:
    """ "My therapist retired" is as near to "my therapist is Dr Ames" as a repeat would be."""
    is_remark = len(one.text) <= _LONGEST_REMARK and not one.traits & _NO_STATEMENT
    is_later = is_remark and not is_by_assistant(one) and one.time - other.time >= _ANOTHER_OCCASION
    return is_later and not set(array("I", other.terms)).issuperset(array("I", one.terms))


def _same_details(one: Document, other: Document) -> bool:
    """Embeddings barely tell "room 12" from "room 21", Lisbon from Porto, or is from is not."""
    two_people = one.speaker_key and other.speaker_key and one.speaker != other.speaker
    return (
        not two_people
        and not _adds_news(one, other)
        and is_stored(one) == is_stored(other)  # `recall.repeats` decides between those
        and one.entities == other.entities
        and _DETAILS.findall(one.text) == _DETAILS.findall(other.text)
    )
