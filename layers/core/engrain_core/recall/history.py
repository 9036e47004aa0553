"""The turns that go with a statement once it has been taken back."""

import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import chain

from engrain_core.events.search.documents import (
    ending_key,
    is_by_assistant,
    is_later_passage,
    is_stored,
    memory_id,
    source_events,
    successor_id,
)
from engrain_core.events.search.traits import Trait
from engrain_core.foundation.ids import memory_id_of
from engrain_core.foundation.text.passages import sentences
from engrain_core.foundation.text.terms import terms
from engrain_core.recall.query import Query
from engrain_core.storage.index import Document

_SAME_STATEMENT = 0.6  # a text with this share of a statement's terms says it again
_LEAST_TERMS = 2  # a single word is shared by chance
_ADDRESSES_USER = re.compile(r"\byour?\b", re.IGNORECASE)


def outdated(documents: Sequence[Document]) -> dict[str, list[Document]]:
    """For each document that is no longer true, by id, the ended statements that make it so."""
    ended = [d for d in documents if d.traits & Trait.SUPERSEDED]
    if not ended:
        return {}
    found = defaultdict(list, {statement.id: [statement] for statement in ended})
    turns = {d.id: d for d in documents if not is_stored(d)}
    words_of = {turn.id: frozenset(array("I", turn.terms)) for turn in turns.values()}
    current = {e for d in documents if is_stored(d) and d.id not in found for e in source_events(d)}
    for statement in ended:
        events, successor = set(source_events(statement)), successor_id(statement)
        words = set(array("I", statement.terms)) - {statement.speaker_key}
        stating = {turn.id for turn in turns.values() if turn.source in events}
        stating.update(map(memory_id_of, events))
        for turn in (
            turns[i] for i, its_words in words_of.items() if not words.isdisjoint(its_words)
        ):
            shared = words & words_of[turn.id]
            repeats = len(shared) >= max(_LEAST_TERMS, _SAME_STATEMENT * len(words))
            if turn.source in events:
                goes = repeats or shared == words or not is_later_passage(turn)
            elif is_by_assistant(turn):
                goes = repeats or turn.previous in stating or _mentions_to_user(turn, statement)
            elif turn.source in current or memory_id(turn) == successor:
                goes = False
            else:
                # A turn in the same words after it may be what took it back.
                goes = (repeats and turn.time < statement.time) or _goes_on(turn, stating, turns)
                goes = goes and statement.speaker in ("", turn.speaker)
            if goes and turn.owner == statement.owner:
                found[turn.id].append(statement)
    return dict(found)


def ending_keys(told: Sequence[Document]) -> set[int]:
    """For the turns that these are, quote or reply to."""
    turns = set(map(memory_id_of, chain.from_iterable(map(source_events, told))))
    turns.update(reply.previous for reply in filter(is_by_assistant, told))
    return set(map(ending_key, turns - {""}))


def still_true(turn: Document, statements: Sequence[Document], query: Query) -> str:
    """The other sentences of a turn that stated these, if the query asks for what they say."""
    if is_stored(turn) or is_by_assistant(turn):
        return ""
    ended = [set(terms(statement.text)) for statement in statements]
    asked = set(query.terms).difference(*ended, [turn.speaker_key])
    kept = []
    for sentence in sentences(turn.text):
        words = set(terms(sentence))
        states = any(2 * len(words & each) >= min(len(each), len(words)) for each in ended)
        if words & asked and not states:
            kept.append(sentence)
    return " \u2026 ".join(kept)


def _goes_on(turn: Document, stating: Set[str], turns: Mapping[str, Document]) -> bool:
    """Whether it is the speaker's next turn after one of these, and so says more of the same."""
    reply = turns.get(turn.previous)
    return bool(reply and is_by_assistant(reply) and reply.previous in stating)


def _mentions_to_user(reply: Document, statement: Document) -> bool:
    """ "Since you are in Lisbon" repeats it. An account of Lisbon does not."""
    names = set(array("I", statement.entities))
    is_named = not names.isdisjoint(array("I", reply.entities))
    return is_named and bool(_ADDRESSES_USER.search(reply.text))
