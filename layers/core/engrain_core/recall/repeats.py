"""Saying a thing once: in a pack, a fact, its turns and their echoes are one entry."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from engrain_core.artifacts.patterns.choices import option_advised
from engrain_core.events.search.documents import (
    is_by_assistant,
    is_later_passage,
    memory_id,
    source_events,
)
from engrain_core.events.search.traits import Trait
from engrain_core.foundation.kinds import EXPERIENCE
from engrain_core.foundation.scope import EVERYONE
from engrain_core.foundation.text.entities import identifiers
from engrain_core.foundation.text.languages import stem_text
from engrain_core.foundation.text.passages import sentences
from engrain_core.foundation.text.terms import terms
from engrain_core.memories.extraction.from_events import tells_choice_of
from engrain_core.recall.query import Query, is_request
from engrain_core.recall.scored import Scored
from engrain_core.recall.stored import QUOTING_KINDS, stands_in
from engrain_core.storage.index import Document

STATEMENT_KINDS = frozenset({"fact", "preference", "opinion", "intention", "note"})
_LONGEST_WITH_ITS_FACT = 500  # characters; a longer turn is about other things too
_LONGEST_ECHO = 400
_ECHO_EXTRA_TERMS = 5  # "Sure! As you mentioned earlier, ..., which is lovely."
_NEARLY_ALL = 0.8
_REMARK_CHARACTERS = 120  # a longer turn that opens a session is its request
_LIKELY_BESIDE_A_PROCEDURE = math.log(0.2)
_OF_ONES_OWN_CASE = re.compile(
    r"\b(?:I|[Mm][ey](?! (?:approval|sign-?off|permission|review))|[Yy]our?|[Pp]lease)\b"
)
_REQUESTS = re.compile(r"\b(?:I(?: need| want|.d like)|(?:can|could) you|go ahead|please)\b", re.I)
_ASKS_HOW = re.compile(
    r"\W*(?:how (?:to|(?:do|can|should) (?:I|we|you))|what are the steps to)\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+")


def said_once(
    ranked: Sequence[Scored], turns: Mapping[str, Document], query: Query
) -> list[Scored]:
    """`ranked` without what repeats. `turns` are those that may be quoted, by their event."""
    entries = _facts_for_turns(_without_summaries(ranked), turns, query)
    return _best_passages(_without_echoes(entries, turns, query), query)


def beside(given: Sequence[Scored], found: Sequence[Scored]) -> list[Scored]:
    """What a pack has in any case, then what was found and does not say the same."""
    first = list({each.document.id: each for each in reversed(given)}.values())[::-1]
    ids = {each.document.id for each in first}
    stated: dict[str, set[int]] = defaultdict(set)
    for each in first:
        for event in _events(each):
            stated[event] |= _terms(each.document)

    ids.update(
        said.id
        for said in (each.document for each in found if stated.get(each.document.source))
        if len(_terms(said) - stated[said.source]) <= _ECHO_EXTRA_TERMS
    )
    return first + [each for each in found if each.document.id not in ids]


def beside_a_procedure(query: Query, memories: Sequence[Scored]) -> list[Scored]:
    """For a task, a procedure stands in for earlier requests of its kind, and their talk."""
    if how := _ASKS_HOW.match(query.text):
        query = replace(query, text=query.text[how.end() :].strip(" ?"), is_task=True)
    if not is_request(query):
        return list(memories)
    return [
        each
        for each in memories
        if not (_is_another_case(each, query) or (query.is_task and _is_earlier_talk(each)))
    ]


def beside_choices(memories: Sequence[Scored], artifacts: Sequence[Scored]) -> list[Scored]:
    """A lesson on what to choose stands in for each time that it was chosen."""
    advised = [(option_advised(a.artifact.title), a.content) for a in artifacts if a.artifact]
    lessons = {option: set(terms(f"chose because {text}")) for option, text in advised if option}
    if not lessons:
        return list(memories)

    def is_told(text: str) -> bool:
        """One with another rival or another reason is a choice of its own."""
        return any(
            tells_choice_of(text, option) and words.issuperset(terms(text))
            for option, words in lessons.items()
        )

    return [each for each in memories if not is_told(each.document.text)]


def _is_earlier_talk(each: Scored) -> bool:
    """Whoever said it: a request, or a turn that is unlikely to bear on this one."""
    said = each.document
    if said.kind != EXPERIENCE:
        asks = said.kind == "intention" or "?" in said.text
        return asks and said.kind in STATEMENT_KINDS and bool(source_events(said))
    opens = not said.previous and len(said.text) >= _REMARK_CHARACTERS
    return opens or is_later_passage(said) or each.log_odds < _LIKELY_BESIDE_A_PROCEDURE


def _is_another_case(each: Scored, query: Query) -> bool:
    """Where nobody is named, the "I" of an earlier session may be any customer."""
    said = each.document
    if said.owner != EVERYONE or each.has_authority or not source_events(said):
        return False
    if said.traits & (Trait.CALL | Trait.OUTPUT):
        return _terms(said).isdisjoint(query.identifiers)
    if said.kind not in (EXPERIENCE, "fact", "intention", "opinion"):
        return False
    if said.kind == "intention" or each.log_odds < _LIKELY_BESIDE_A_PROCEDURE:
        return said.kind != "fact" or bool(_OF_ONES_OWN_CASE.search(said.text))
    opens = said.kind == EXPERIENCE and not said.previous
    if opens and said.text.lower().split()[:1] == query.text.lower().split()[:1]:
        return True  # it opened its session with the same verb
    is_particular = identifiers(said.text) or _REQUESTS.search(said.text)
    return bool(is_particular and _OF_ONES_OWN_CASE.search(said.text))


def _without_summaries(ranked: Sequence[Scored]) -> list[Scored]:
    """One that is made of other memories goes in only if none of them does."""
    if QUOTING_KINDS.isdisjoint([each.document.kind for each in ranked]):
        return list(ranked)
    told = {e for each in ranked if each.document.kind not in QUOTING_KINDS for e in _events(each)}
    kept = []
    for each in ranked:
        if each.document.kind not in QUOTING_KINDS or told.isdisjoint(_events(each)):
            told.update(_events(each))
            kept.append(each)
    return kept


def _facts_for_turns(
    ranked: Sequence[Scored], turns: Mapping[str, Document], query: Query
) -> list[Scored]:
    facts_of: dict[str, list[Scored]] = defaultdict(list)
    for each in ranked:
        for event in _events(each) if each.document.kind in STATEMENT_KINDS else ():
            facts_of[event].append(each)
    replaced: dict[str, Document | None] = {}
    for event, facts in facts_of.items():
        untold = [fact for fact in facts if fact.document.id not in replaced]
        if untold and (turn := turns.get(event)) and (quote := _quote(turn, facts, query)):
            replaced |= dict.fromkeys([turn.id, *(fact.document.id for fact in untold)])
            best = untold[0].document
            # A turn that tells of others, and says more, reads better in its conversation.
            is_own = query.about_asker and best.kind != "intention"
            is_fact = is_own or quote != turn.text or stands_in(best, turn)
            replaced[best.id] = best._replace(text=quote) if is_fact else turn
    for turn in (each.document for each in ranked if each.document.kind == EXPERIENCE):
        if turn.id in replaced or not (facts := facts_of.get(turn.source, [])):
            continue
        unsaid = _terms(turn).difference(*(_terms(fact.document) for fact in facts))
        if unsaid.isdisjoint(query.terms) or query.asks_to_dos:
            replaced[turn.id] = None
        else:  # the query asks for the rest of the turn, which then says its facts too
            quoted = (f.document.id for f in facts if _quotes(f.document, turn))
            replaced = dict.fromkeys(quoted) | replaced
    return [
        each if document is each.document else each._replace(document=document)
        for each in ranked
        if (document := replaced.get(each.document.id, each.document))
    ]


def _best_passages(ranked: list[Scored], query: Query) -> list[Scored]:
    """A further passage of a turn must have more of the query's words, or be asked for."""
    turns = (each.document for each in ranked if each.document.kind == EXPERIENCE)
    if not (long_turns := set(map(memory_id, filter(is_later_passage, turns)))):
        return ranked
    covered: dict[str, set[int]] = {}
    kept = []
    for each in ranked:
        if memory_id(each.document) in long_turns:
            turn, words = memory_id(each.document), _terms(each.document).intersection(query.terms)
            if turn in covered and words <= covered[turn] and not query.about_replies:
                continue
            covered[turn] = covered.get(turn, set()) | words
        kept.append(each)
    return kept


def _without_echoes(
    ranked: list[Scored], turns: Mapping[str, Document], query: Query
) -> list[Scored]:
    replies = [each.document for each in ranked if is_by_assistant(each.document)]
    if not replies or query.about_replies:
        return ranked
    statements = [each.document for each in ranked if each.document.kind in STATEMENT_KINDS]
    told = {turns[e].id: turns[e] for each in ranked for e in _events(each) if e in turns}
    echoes = {r.id for r in replies if _is_echo(r, told.get(r.previous), statements, query)}
    return [each for each in ranked if each.document.id not in echoes]


def _quote(turn: Document, facts: Sequence[Scored], query: Query) -> str:
    """The words of a turn to give for its facts, since they have the when and the why. Or none."""
    is_mixed = len({fact.is_outdated for fact in facts}) > 1
    if is_mixed or query.asks_to_dos or not all(_quotes(fact.document, turn) for fact in facts):
        return ""
    if query.asks_advice and not query.asks_history:
        clauses = [stem_text(fact.document.text) for fact in facts]
        plain = {sentence: stem_text(sentence) for sentence in sentences(turn.text)}
        return " ".join(s for s in plain if any(c in plain[s] or plain[s] in c for c in clauses))
    is_short = len(turn.text) <= _LONGEST_WITH_ITS_FACT
    return turn.text if is_short or stands_in(facts[0].document, turn) else ""


def _quotes(fact: Document, turn: Document) -> bool:
    return fact.text in turn.text or stem_text(fact.text) in stem_text(turn.text)


def _is_echo(
    reply: Document, prompt: Document | None, statements: Sequence[Document], query: Query
) -> bool:
    """An assistant's turn that says back what the pack has, with no name or number of its own."""
    if len(reply.text) > _LONGEST_ECHO:
        return False
    words = _terms(reply)
    if prompt and not is_by_assistant(prompt) and not prompt.traits & Trait.ASKS:
        known = _terms(prompt)
        is_about_it = not words.isdisjoint(known) and (words - known).isdisjoint(query.terms)
        if is_about_it and prompt.traits & Trait.FIRST_HAND and _adds_no_detail(reply, prompt):
            return True
    return any(
        reply.time >= statement.time
        and len(words & (known := _terms(statement))) >= _NEARLY_ALL * len(known)
        and len(words - known) <= _ECHO_EXTRA_TERMS
        and _adds_no_detail(reply, statement)
        for statement in statements
    )


def _adds_no_detail(reply: Document, said: Document) -> bool:
    has_name = not set(array("I", said.entities)).issuperset(array("I", reply.entities))
    return not has_name and set(_NUMBER.findall(said.text)).issuperset(_NUMBER.findall(reply.text))


def _events(each: Scored) -> list[str]:
    return source_events(each.document)


def _terms(document: Document) -> set[int]:
    return set(array("I", document.terms))
