"""What a question asks for."""

import re
from dataclasses import dataclass
from datetime import datetime

from engrain_core.foundation.text.dates import Period, in_past_tense, periods
from engrain_core.foundation.text.entities import identifiers, possible_entities
from engrain_core.foundation.text.terms import terms
from engrain_core.storage.embedder import Vector

# A query can be a whole message with a pasted file. Its request stands at the start or the end.
_EDGE_CHARACTERS = 500
_MOST_TERMS = 64
_MOST_ENTITIES = 32
_MOST_PERIODS = 16
_ASKS_TIME = re.compile(r"^\W*(?:when|how long)\b|\b(?:what|which) (?:year|month|day|date)\b", re.I)
_ASKS_NAME = re.compile(r"^\W*(?:where|who|which)\b|\b(?:names?|called)\b", re.I)
# Stricter than the past tense, which "based on what I liked" also has.
_ASKS_HISTORY = re.compile(
    r"\b(?:did|was|were|had|used to|ever|previous(?:ly)?|former(?:ly)?|original(?:ly)?|earlier"
    r"|history|changed|no longer|in the past|(?:my|our|the) old|before\W*$"
    r"|ha(?:ve|s) \w+ (?:already |\w+ed\b|done|been|given|made|told))",
    re.I,
)
_ASKS_ADVICE = re.compile(
    r"\b(?:suggest(?:ions?)?|recommend(?:ations?)?|ideas?|should (?:i|we)"
    r"|help me (?:pick|choose|decide)|what to \w+|something (?:\w+ )?to \w+"
    r"|(?:i|we)(?: might| would| could|'d|'ll) (?:like|enjoy|love)(?! to)|looking for|in the mood"
    r"|(?:find|pick|choose) (?:me|us|an?|some)|(?:any|a|some) good"
    r"|do i (?:dis)?(?:like|love|enjoy|prefer|hate)"
    r"|my (?:\w+ )?(?:tastes?|preferences|favou?rites?))\b",
    re.I,
)
_ASKS_TO_DOS = re.compile(
    r"\b(?:to-?dos?|to do list|my (?:task |check)?list|[io]n my (?:plate|agenda|calendar|diary)"
    r"|tasks|errands|chores|reminders|action items"
    r"|(?:left|need|have|got|supposed|meant) to (?:do|get done|finish)"
    r"|(?:what(?:'s| is)|anything) (?:still )?(?:left|pending|outstanding|open|due))\b",
    re.I,
)
_OF_ANY_LIST = frozenset(
    terms(
        """todo to-do list checklist task errand chore reminder remind action item plate agenda
        calendar open pending remain outstanding unfinished due left need get done finish supposed
        meant still show tell give read please all anything everything else current now today
        tomorrow this next week weekend month upcoming coming event appointment diary"""
    )
)
_ABOUT_ASKER = re.compile(r"\b(?:i|my|mine|we|our|the user)\b", re.I)
_ABOUT_REPLIES = re.compile(
    r"\b(?:did you|the assistant"
    r"|you(?:'ve| had| have)? (?:\w+ly )?(?:said|told|gave|wrote|sent|made|found|[a-z]{3,}[^e\W]ed)"
    r"|your (?:\w+ )?(?:answer|advice|suggestion|recommendation|explanation|reply)s?)\b",
    re.I,
)
_OPENS_WITH_QUESTION = re.compile(
    r"\W*(?:wh|how|tell|remind|list|show|(?!(?:can|could|would|will) you)[^.!]*[?\uff1f])", re.I
)
_WANTS = re.compile(r"\W*(?:\w+\W+)?(?:please|(?:i|we)(?: need| want|'d like| would like))\b", re.I)
_ASKS_OF_ONESELF = re.compile(r"\W*wh[^.!?]*\b(?:i|my)\b", re.I)
_MEANS = re.compile(
    r"\b(?:how|do|done|steps?|procedure|process|commands?|tools?|r[au]n|used?|way)\b", re.I
)
# A task is longer than a question, or opens with none and has more words than a search.
_QUESTION_CHARACTERS = 300
_KEYWORDS = 8
_LEAST_ORDER_TERMS = 2  # a verb and its object


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    now: datetime
    terms: tuple[int, ...]
    entities: tuple[int, ...]
    identifiers: tuple[int, ...]  # the terms that stand for each whole identifier
    periods: tuple[Period, ...]
    looks_back: bool  # "what broke today", unlike "what should I cook today"
    asks_time: bool
    asks_name: bool
    is_task: bool = False  # something to do, rather than a question or a few words to look up
    asks_history: bool = False  # so what is no longer true is wanted too
    asks_advice: bool = False  # "suggest a film", which all of one's tastes in films bear on
    asks_to_dos: bool = False
    about_asker: bool = False
    about_replies: bool = False  # "what did you recommend?"
    vector: Vector = b""
    any_advice: Vector = b""  # of a request for advice that names no field, if it may be one
    # The embedding model cannot read its language, so `stems` say what it is about.
    foreign: bool = False
    stems: tuple[str, ...] = ()
    # For a follow-up, whose `text` starts with the turns that it leans on: the question alone.
    follow_up: "Query | None" = None


def gist(text: str) -> str:
    """The part of a query that is searched for."""
    if len(text) <= 2 * _EDGE_CHARACTERS:
        return text
    return f"{text[:_EDGE_CHARACTERS]} {text[-_EDGE_CHARACTERS:]}"


def parse_query(text: str, now: datetime, vector: Vector = b"") -> Query:
    wording = gist(text)
    distinct = list(dict.fromkeys(terms(wording)))
    if len(distinct) > _MOST_TERMS:
        distinct = distinct[: _MOST_TERMS // 2] + distinct[-_MOST_TERMS // 2 :]
    exact = {term for word in identifiers(wording) for term in terms(word)[-1:]}
    named = tuple(periods(wording, now.date())[:_MOST_PERIODS])
    about_replies = _ABOUT_REPLIES.search(wording)
    is_over = any(period.last < now.toordinal() for period in named)
    is_brief, is_short = len(distinct) <= _KEYWORDS, len(text) <= _QUESTION_CHARACTERS
    is_task = not (is_brief or (is_short and _OPENS_WITH_QUESTION.match(text)))
    may_look_back = not is_task or (is_short and "?" in text)
    asks_history = may_look_back and (is_over or bool(_ASKS_HISTORY.search(wording)))
    # "What did Ana recommend?" asks for no new advice.
    recalls = about_replies or (asks_history and wording.lower().startswith("wh"))
    return Query(
        text=text,
        now=now,
        terms=tuple(distinct),
        entities=tuple(possible_entities(wording)[:_MOST_ENTITIES]),
        identifiers=tuple(term for term in distinct if term in exact),
        periods=named,
        looks_back=in_past_tense(wording) or is_over,
        asks_time=bool(_ASKS_TIME.search(wording)),
        asks_name=bool(_ASKS_NAME.search(wording)),
        is_task=is_task,
        asks_history=asks_history,
        asks_advice=not recalls and bool(_ASKS_ADVICE.search(wording)),
        asks_to_dos=not asks_history and _asks_to_dos(wording, distinct),
        about_asker=bool(_ABOUT_ASKER.search(wording)),
        about_replies=bool(about_replies),
        vector=vector,
    )


def is_request(query: Query) -> bool:
    """A task, or a short one that its length does not give away: "Refund the charge"."""
    is_asking = _OPENS_WITH_QUESTION.match(query.text) and not _WANTS.match(query.text)
    is_search = len(query.terms) < _LEAST_ORDER_TERMS and not query.about_asker
    return query.is_task or not (is_asking or is_search or query.looks_back or query.asks_history)


def asks_of_own_case(query: Query) -> bool:
    """ "What happened to my order?", unlike "How did I fix it?" and "What did I do to fix it?"."""
    is_past = not query.is_task and (query.looks_back or query.asks_history)
    return is_past and bool(_ASKS_OF_ONESELF.match(query.text) and not _MEANS.search(query.text))


def _asks_to_dos(text: str, its_terms: list[int]) -> bool:
    """ "Which tasks use the new queue?" has a subject of its own."""
    return len(set(its_terms) - _OF_ANY_LIST) <= 1 and bool(_ASKS_TO_DOS.search(text))
