"""Questions that a whole set of memories answers: "suggest a film", "what is on my list?"."""

import re
from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engrain_core.events.search.documents import is_stored, source_events
from engrain_core.events.search.traits import Trait
from engrain_core.recall.query import Query
from engrain_core.recall.ranking.pool import Mask, Scores, unit_vectors
from engrain_core.recall.ranking.rank import Ranking
from engrain_core.storage.embedder import Vector
from engrain_core.storage.index import Document

_TASTE_KINDS = frozenset({"preference", "opinion"})
# A taste seldom names its field ("I love Minari"), so a faint likeness has to do.
_SAME_FIELD_COSINE = 0.15
_PLAINLY_THE_FIELD = 0.25  # with a taste so near, "make me a playlist" asks for advice too
# Among a few, one of another field seldom comes near by chance.
_FEW_TASTES = 8
_AMONG_FEW_COSINE = 0.1
_SHARE_OF_BEST_COSINE = 0.35
_TASTE = re.compile(
    r"\bI(?:'m| am|'ve)? (?:\w+ ){0,2}(?:(?:dis)?like|love|enjoy|prefer|hate|fan|into)d?\b"
)
_LEAST_FIELD = 0.6  # of the query's vector. With less left, it is "what would I like?" of any field

# Cosines with a field's own words.
_REQUEST_IN_A_FIELD = 0.27
_FACT_IN_A_FIELD = 0.17
_TASTE_IN_A_FIELD = 0.22  # a name that the model does not know is below this in every field
_ALIKE = 0.05  # fields so close to the nearest one are meant too
_PLAINLY_ANOTHER = 0.08  # by so much nearer to another field, a taste belongs there


class AskedFor(NamedTuple):
    members: Mask  # the rows of the set, current or not. None of them, for most queries
    bearing: Mask  # the rows that bear on any request in the query's field
    strangers: Mask  # and those that bear on none


def asked_for(query: Query, ranking: Ranking, fields: Callable[[], Sequence[Vector]]) -> AskedFor:
    members, pool = _members(query, ranking), ranking.pool
    in_no_field = AskedFor(members, np.zeros_like(members), np.zeros_like(members))
    if not (pool.has(Trait.STORED) & pool.embedded).any() or not (vectors := fields()):
        return in_no_field
    directions = unit_vectors(vectors)
    nearness = directions @ unit_vectors([query.vector])[0]
    is_meant = nearness >= nearness.max() - _ALIKE
    if nearness.max() < _REQUEST_IN_A_FIELD or is_meant.all():
        return in_no_field
    cosines = pool.directions @ directions.T
    own = cosines[:, is_meant].max(axis=1)
    other = cosines[:, ~is_meant].max(axis=1)
    lead = own - other
    kinds = [document.kind for document in pool.documents]
    is_fact, is_taste = np.isin(kinds, "fact"), np.isin(kinds, sorted(_TASTE_KINDS))
    # "I'm vegetarian" has no word of "a lasagne recipe", and decides the answer.
    bears_on_it = (is_fact | is_taste) & (own >= _FACT_IN_A_FIELD) & (lead >= _ALIKE)
    for old, new in pool.successions:  # "I gave up being vegan" leaves no fact
        bears_on_it[new] |= bears_on_it[old] and is_fact[old] and not pool.states_a_memory[new]
    # Neither a taste in another field nor an earlier request says what to choose.
    elsewhere = is_taste & (lead <= -_PLAINLY_ANOTHER) & (other >= _TASTE_IN_A_FIELD)
    stating = {
        e for row in np.flatnonzero(elsewhere).tolist() for e in source_events(pool.documents[row])
    }
    is_its_turn = np.array([document.source in stating for document in pool.documents], np.bool_)
    strangers = elsewhere | (pool.has(Trait.ASKS) & ~members)
    strangers |= is_its_turn & (lead <= -_PLAINLY_ANOTHER)
    strangers &= ranking.matches.term_overlap == 0
    return AskedFor(members & ~strangers, bears_on_it, strangers)


def _members(query: Query, ranking: Ranking) -> Mask:
    documents = ranking.pool.documents
    if query.asks_to_dos:
        return np.array([document.kind == "intention" for document in documents], np.bool_)
    may_ask = query.asks_advice or query.any_advice
    is_taste = np.array([d.kind in _TASTE_KINDS for d in documents] if may_ask else [], np.bool_)
    if not is_taste.any():
        return np.zeros(len(documents), np.bool_)
    is_taste |= _tells_of_a_taste(ranking)
    likeness = _with_their_turns(documents, _likeness(query, ranking)) * is_taste
    if not query.asks_advice and likeness.max() < _PLAINLY_THE_FIELD:
        return np.zeros(len(documents), np.bool_)
    least = _SAME_FIELD_COSINE if is_taste.sum() > _FEW_TASTES else _AMONG_FEW_COSINE
    return np.asarray(likeness >= max(least, _SHARE_OF_BEST_COSINE * likeness.max()))


def _tells_of_a_taste(ranking: Ranking) -> Mask:
    """Turns with a word of the query that gave no memory, or have not yet.

    A later memory about the same name has the last word.
    """
    pool = ranking.pool
    may = pool.has(Trait.FIRST_HAND) & (ranking.matches.term_overlap > 0)
    may &= ~(pool.by_assistant | pool.states_a_memory | pool.has(Trait.ASKS | Trait.OUTPUT))
    stored = [document for document in pool.documents if is_stored(document)]
    for row in np.flatnonzero(may).tolist():
        turn = pool.documents[row]
        names = set(array("I", turn.entities))
        later = (array("I", memory.entities) for memory in stored if memory.time > turn.time)
        may[row] = bool(_TASTE.search(turn.text)) and all(map(names.isdisjoint, later))
    return may


def _likeness(query: Query, ranking: Ranking) -> Scores:
    """Any taste is like any request for advice. Without that, what is left is their field."""
    pool, cosine = ranking.pool, ranking.matches.cosine
    if query.foreign or not (query.any_advice and pool.embedded.any()):
        return cosine
    asked, any_advice = unit_vectors([query.vector, query.any_advice])
    field = asked - (asked @ any_advice) * any_advice
    if np.linalg.norm(field) < _LEAST_FIELD:
        return np.full(pool.size, float(query.asks_advice))
    return np.where(pool.embedded, pool.directions @ field / np.linalg.norm(field), cosine)


def _with_their_turns(documents: Sequence[Document], likeness: Scores) -> Scores:
    """The turn that stated a taste may name the field that the taste does not."""
    of_event = {d.source: own for d, own in zip(documents, likeness.tolist(), strict=True)}
    of_turns = [max((of_event.get(e, 0) for e in source_events(d)), default=0) for d in documents]
    return np.asarray(np.maximum(likeness, of_turns))
