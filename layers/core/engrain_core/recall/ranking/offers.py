"""Which of the ranked memories a pack offers: the relevant and current ones, each once."""

import math
from collections.abc import Callable, Container, Mapping

import numpy as np

from engrain_core.events.search.documents import is_later_passage, source_events
from engrain_core.events.search.traits import Trait
from engrain_core.foundation.kinds import EXPERIENCE
from engrain_core.foundation.text.passages import passages_of
from engrain_core.recall import history
from engrain_core.recall.candidates import Candidates
from engrain_core.recall.query import Query
from engrain_core.recall.ranking import chatter, sets
from engrain_core.recall.ranking.duplicates import without_duplicates
from engrain_core.recall.ranking.memories import ranking_of
from engrain_core.recall.ranking.pool import Mask, Pool, Scores
from engrain_core.recall.ranking.rank import Ranking
from engrain_core.recall.ranking.relevance import chances
from engrain_core.recall.ranking.updates import with_updates
from engrain_core.recall.repeats import STATEMENT_KINDS, said_once
from engrain_core.recall.scored import Scored
from engrain_core.recall.settings import RecallSettings
from engrain_core.recall.stored import QUOTING_KINDS
from engrain_core.storage.index import Document
from engrain_core.storage.reranker import Reranker

# The least chance of being evidence for which a turn of the usual length is worth its tokens.
LEAST_CHANCE = 0.0006
_USUAL_CHARACTERS = 160
_LEAST_CHARACTERS = 80  # with its speaker and date, a shorter entry costs about as much
_MOST_CHARACTERS = 640  # a longer one is cut to its matching part if it is the best
# Beside the whole set that a query asks for, anything else needs this chance and this cosine.
_MEMORY_BESIDE_A_SET = 0.02
_TURN_BESIDE_A_SET = 0.15
_COSINE_BESIDE_A_SET = 0.3
_BROAD_QUERY_TERMS = 6  # a request with more words has particulars, which other turns bear on
_MOST_OF_THE_WORDS = 0.5  # of the query's, by rarity
_IF_WORDED_ALIKE = 0.1  # so much of the least chance will do for the user's own words
_LEADING = 12  # candidates; those below have too little of the chance to matter


def pack_memories(
    found: Candidates,
    settings: RecallSettings,
    reranker: Reranker | None,
    is_held: Callable[[str], bool],
    unasked_kinds: Container[str],
) -> list[Scored]:
    """Best first, with the log of their chance as `log_odds`. The agent has what `is_held`.

    Memories of `unasked_kinds` only say which turns are outdated.
    """
    query = found.query
    own = _own_messages(query, found.memories)
    # An earlier asking stays for ranking, because the turn after it holds the earlier answer.
    unanswered = own and own - {d.previous for d in found.memories if d.id not in own}
    documents = [d for d in found.memories if d.id not in unanswered]
    if not documents:
        return []
    ranking = ranking_of(found, documents, settings, reranker)
    pool, asked = ranking.pool, sets.asked_for(query, ranking, found.fields)
    allowed = np.array([d.id not in own and d.kind not in unasked_kinds for d in documents], bool)
    allowed &= ~chatter.unasked_calls(query, pool, ranking.matches)
    known, checked = {d.id: d for d in documents}, set[int]()
    # What took a chosen turn back may be no candidate. Without that turn, others are chosen.
    while True:
        outdated = history.outdated(list(known.values()))
        current, shortened = _current(query, documents, outdated)
        eligible = allowed & current
        # What the agent has already would take nearly all of the chance from what it lacks.
        for row in np.argsort(-ranking.log_odds)[:_LEADING].tolist():
            eligible[row] &= documents[row].id in outdated or not is_held(documents[row].text)
        chance = _chances_with_the_set(found, ranking, eligible, asked)
        if not (query.asks_history or query.asks_to_dos):
            chance = with_updates(pool, chance, eligible)
        rows = ranking.best_first(chance > 0)
        keys = history.ending_keys([documents[row] for row in rows]) - checked
        ended = {d.id: d for d in (found.ended(sorted(keys)) if keys else ()) if d.id not in known}
        if not ended:
            break
        known, checked = known | ended, checked | keys
    chosen = set(rows)
    rows = [row for row in rows if not chatter.is_idle(pool, row, chosen)]
    rows = without_duplicates(pool, rows, settings.duplicate_similarity, outdated.keys())
    scores, row_chances, ranked = ranking.scores(), chance.tolist(), []
    for row in sorted(rows, key=row_chances.__getitem__, reverse=True):
        document = shortened.get(documents[row].id, documents[row])
        odds, is_outdated = (
            math.log(row_chances[row]),
            query.asks_history and document.id in outdated,
        )
        ranked.append(
            Scored(document, scores[row], document.confidence, odds, is_outdated=is_outdated)
        )
    quotable = (d for d in documents if d.kind == EXPERIENCE and not is_later_passage(d))
    turns = {d.source: d for d in quotable if d.id not in own and d.id not in outdated}
    return said_once(ranked, turns, query)


def _current(
    query: Query, documents: list[Document], outdated: Mapping[str, list[Document]]
) -> tuple[Mask, dict[str, Document]]:
    """Which rows may be told, and by id, the turns of which only a part may."""
    current, shortened = np.ones(len(documents), np.bool_), {}
    for row, document in enumerate(documents if outdated and not query.asks_history else ()):
        if statements := outdated.get(document.id):
            if rest := history.still_true(document, statements, query):
                shortened[document.id] = document._replace(text=rest)
            else:
                current[row] = False
    return current, shortened


def _own_messages(query: Query, documents: list[Document]) -> set[str]:
    """The query itself, which may have been captured already, and the turns that it leans on."""
    asked = set(passages_of(query.text))
    if query.follow_up:
        asked.update([query.follow_up.text.strip(), *query.text.splitlines()])
    return {d.id for d in documents if d.thread and d.text in asked}


def _chances_with_the_set(
    found: Candidates, ranking: Ranking, eligible: Mask, asked: sets.AskedFor
) -> Scores:
    """0 for each row that is not worth its tokens."""
    pool = ranking.pool
    chance = _shared_with_facts(
        pool, chances(found.query, ranking, eligible, found.corpus.documents)
    )
    lengths = np.clip([len(d.text) for d in pool.documents], _LEAST_CHARACTERS, _MOST_CHARACTERS)
    least = LEAST_CHANCE * lengths / _USUAL_CHARACTERS
    # One strong match takes nearly all of the chance, and a later figure may be the true one.
    is_worded_alike = ranking.matches.term_overlap >= _MOST_OF_THE_WORDS
    least[is_worded_alike & pool.has(Trait.FIRST_HAND) & ~pool.by_assistant] *= _IF_WORDED_ALIKE
    members = asked.members
    is_short = len(found.query.terms) <= _BROAD_QUERY_TERMS
    is_broad = found.query.asks_advice and is_short
    if members.any() and (found.query.asks_to_dos or is_broad):
        raised = np.where(pool.has(Trait.STORED), _MEMORY_BESIDE_A_SET, _TURN_BESIDE_A_SET)
        least = np.maximum(least, raised)
        chance = chance * (members | (ranking.matches.cosine >= _COSINE_BESIDE_A_SET))
    if is_short:
        chance = chance * ~asked.strangers
    if found.query.asks_to_dos:  # "that is done" has a list's words, and is not on it
        chance[[new for _, new in pool.successions]] = 0
        chance[[document.kind in QUOTING_KINDS for document in pool.documents]] = 0
    chance = chance + (members | asked.bearing) * np.maximum(least, _MEMORY_BESIDE_A_SET)
    return np.asarray(chance * (eligible & (chance >= least)))


def _shared_with_facts(pool: Pool, chance: Scores) -> Scores:
    """A turn and the best fact drawn from it are one piece of evidence, with the better chance."""
    turn_rows = pool.turn_rows
    best_fact: dict[int, int] = {}
    worst_first = np.argsort(chance)
    for row in worst_first[pool.has(Trait.STORED)[worst_first]].tolist():
        if (document := pool.documents[row]).kind in STATEMENT_KINDS:
            for event in filter(turn_rows.__contains__, source_events(document)):
                best_fact[turn_rows[event]] = row
    shared = chance.tolist()
    for turn, fact in best_fact.items():
        shared[turn] = shared[fact] = max(shared[turn], shared[fact])
    return np.array(shared)
