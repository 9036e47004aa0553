"""The evidence that a candidate answers a query, as named features and their weights.

A turn can answer in two ways. "What did the vet say?" is answered in context: by the turn after
the one that mentions the vet, whatever its words. "Which sports does Ana play?" is answered by
turns that stand alone, each in another session. So a feature has two weights, in log-odds.
They come from a mixture of two softmax regressions, which benchmarks/recall/fit.py fits.
"""

from typing import Literal, NamedTuple

import numpy as np

from engrain_core.events.search.documents import is_later_passage
from engrain_core.events.search.traits import Trait
from engrain_core.recall.query import Query, is_request
from engrain_core.recall.ranking.matching import QueryMatches
from engrain_core.recall.ranking.pool import Pool, Scores
from engrain_core.recall.settings import Part

RANK_FUSION_K = 60
_FULL_LENGTH = 40  # terms; a passage longer than this is no more likely to hold an answer
_KEYWORD_WORTH = 0.3  # the best keyword match is worth this much cosine


class Weight(NamedTuple):
    part: Part
    in_context: float
    alone: float


WEIGHTS = {
    "cosine": Weight("semantic", 8.0, 7.6),
    "bm25": Weight("keyword", 0.0, 3.2),
    "word_overlap": Weight("keyword", 0.0, 4.1),
    "identifier_overlap": Weight("keyword", 4.4, 3.6),
    "entity_overlap": Weight("graph", 1.0, 1.0),
    "answers_identifier": Weight("neighbours", 3.2, 0.9),  # the call or question before has them
    "words_in_window": Weight("neighbours", 1.0, 0.0),  # within two turns on each side
    "answers_match": Weight("neighbours", 3.8, 0.0),  # the turn before is a question that matches
    "continues_match": Weight("neighbours", 2.0, 0.0),  # the one before that matches
    "leads_to_match": Weight("neighbours", 0.8, 0.0),  # a reply often names what the turn is about
    "best_match": Weight("session", 6.4, 0.0),
    "named_in_query": Weight("speaker", 2.6, 2.7),
    "by_assistant": Weight("speaker", -3.7, -3.2),
    "asker_stated": Weight("speaker", 0.6, 1.1),
    "said_near": Weight("temporal", 4.5, 2.5),
    "speaks_of": Weight("temporal", 0.0, 2.3),
    "tells_time_asked": Weight("temporal", 2.7, 2.0),
    "length": Weight("statement", 0.4, 0.9),
    "length_for_asker": Weight("statement", -1.0, -1.0),  # of oneself, a short remark will do
    "first_hand": Weight("statement", 0.0, 1.8),
    "names_something_asked": Weight("statement", 2.1, 0.4),
    "opens_session": Weight("statement", 1.8, 0.0),
    "asks": Weight("statement", -0.6, -0.6),
    "later_passage": Weight("statement", -1.3, -3.3),
    "tool_output": Weight("statement", 3.9, 4.8),
}


def features(
    query: Query,
    pool: Pool,
    matches: QueryMatches,
    parts: frozenset[Part],
    fusion: Literal["score", "rank"],
) -> dict[str, Scores]:
    cosine = matches.cosine * ("semantic" in parts)
    term_scores = matches.term_scores * ("keyword" in parts)
    term_scores /= term_scores.sum(axis=0).max() or 1
    keyword, said_near = term_scores.sum(axis=0), matches.said_near_period
    overlap = matches.term_overlap
    if fusion == "rank":
        cosine, overlap = reciprocal_ranks(cosine) * _KEYWORD_WORTH, reciprocal_ranks(overlap)
        keyword, said_near = reciprocal_ranks(keyword), reciprocal_ranks(said_near)
    # What stands out from the pool, so that a merely average neighbour passes nothing on.
    ordinary = np.partition(cosine, (pool.size - 1) // 2)[(pool.size - 1) // 2]
    own = np.maximum(0, cosine - ordinary) + _KEYWORD_WORTH * keyword
    exact = matches.identifier_overlap
    return {
        "cosine": cosine,
        "bm25": keyword,
        "word_overlap": overlap,
        "identifier_overlap": exact,
        "entity_overlap": matches.entity_overlap,
        "answers_identifier": np.maximum(0, pool.of_turn(exact * pool.has(Trait.ASKS), -1) - exact),
        **_neighbours(pool, own, term_scores),
        "best_match": pool.best_of_session(own),
        "named_in_query": matches.by_named_speaker * 1.0,
        "said_near": said_near,
        "speaks_of": matches.about_period * 1.0,
        "tells_time_asked": pool.has(Trait.TELLS_TIME) * float(query.asks_time),
        **_statement(query, pool),
    }


def reciprocal_ranks(scores: Scores) -> Scores:
    """1 / (k + rank), scaled so that the first has 1. A way gives 0 to what it did not find."""
    rank = 1 + np.sort(-scores).searchsorted(-scores)
    return np.asarray((scores > 0) * (RANK_FUSION_K + 1) / (RANK_FUSION_K + rank))


def _neighbours(pool: Pool, own: Scores, term_scores: Scores) -> dict[str, Scores]:
    in_window = term_scores
    for step in (-2, -1, 1, 2):
        in_window = np.maximum(in_window, pool.of_turn(term_scores, step))
    return {
        "words_in_window": in_window.sum(axis=0),
        "answers_match": pool.of_turn(own * pool.has(Trait.ASKS), -1),
        "continues_match": pool.of_turn(own, -2),
        "leads_to_match": pool.of_turn(own, 1),
    }


def _statement(query: Query, pool: Pool) -> dict[str, Scores]:
    """How likely a turn is to state something, whatever the topic."""
    first_hand = pool.has(Trait.FIRST_HAND) & ~pool.has(Trait.OUTPUT) & ~pool.by_assistant
    # People are mostly asked about what they said themselves, and said first.
    of_people = 0.0 if query.about_replies else 1.0
    is_later = np.array([is_later_passage(d) and bool(d.thread) for d in pool.documents])
    length = np.log1p(np.minimum(pool.terms.lengths, _FULL_LENGTH))
    # Asked what came of something, an agent's report of its tools' results is as good as they are.
    reports = pool.has(Trait.REPORT) & (not is_request(query))
    return {
        "by_assistant": (pool.by_assistant & ~reports) * of_people,
        "asker_stated": pool.states_a_memory * (of_people * query.about_asker),
        "later_passage": is_later * of_people,
        "length": length,
        "length_for_asker": length * query.about_asker,
        "first_hand": first_hand * of_people,
        "names_something_asked": pool.has(Trait.NAMES_SOMETHING) * float(query.asks_name),
        "opens_session": np.array([not document.previous for document in pool.documents]) * 1.0,
        "asks": pool.has(Trait.ASKS) * 1.0,
        "tool_output": (pool.has(Trait.OUTPUT) | reports) * 1.0,
    }
