"""From a user's message to the statements in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice

from engrain_core.foundation.text.dates import periods
from engrain_core.foundation.text.english import MONTHS, WEEKDAYS
from engrain_core.memories.extraction import facts, intentions, preferences, requests
from engrain_core.memories.extraction.assignments import is_assignment, outlasts_assignment
from engrain_core.memories.extraction.classifier import classify
from engrain_core.memories.extraction.clauses import without
from engrain_core.memories.extraction.filing import (
    CLAUSE_CHARACTERS,
    by_rule,
    judged,
    pointing_back,
    statements_in,
)
from engrain_core.memories.extraction.foreign_dangers import foreign_danger
from engrain_core.memories.extraction.forget_requests import requests_in
from engrain_core.memories.extraction.labels import ENDINGS
from engrain_core.memories.extraction.losses import is_doubtful
from engrain_core.memories.extraction.rules import SELF
from engrain_core.memories.extraction.sentences import (
    CHARACTERS_READ,
    OwnClause,
    own_clauses,
    sentences,
    still_holds,
)
from engrain_core.memories.extraction.statements import Statement
from engrain_core.memories.extraction.vocabulary import TECHNICAL, any_of
from engrain_core.memories.extraction.voice import in_own_voice
from engrain_core.storage.embedder import Embedder

# No one states more than this of themselves in one breath, and each costs several writes.
MOST_STATEMENTS = 20
# Each may cost an embedding. A message with more than this is mostly pasted.
_MOST_SENTENCES = 60
_ASKS_FOR_HELP = re.compile(
    r"(?!.*\b(?:list|to-?dos?|tasks|remind)\b)"
    r".*(?:#\w*\d{3}|\b(?-i:[A-Z]{2,3}-\w+)|```|\b(?:help|(?:can|could) you|how do I)\b)",
    re.IGNORECASE | re.DOTALL,
)
_DENIAL = re.compile(r"\b(?:not|never|no)\b|n't\b", re.IGNORECASE)
_REASON = re.compile(r"\b(?:because(?: of)?|since(?= (?:it|they|we)\b)|so that|due to) (.+)", re.I)
_TRAVELS = any_of("moved moving relocated went going flew flying drove travell?ed trip been")
_PLACE = re.compile(
    rf"\b(?:in|at|near|visit(?:ed|ing)?|{_TRAVELS} (?:back |from (?:[A-Z]\w+ )+)?to) "
    r"((?:[A-Z][\w'-]+ ?){1,4})"
)
# What follows these is a language or a subject.
_NO_PLACE_AFTER = re.compile(
    r"(?i)\b(?:answers?|reply|replies|respond|speak|write|written|fluent|interested|degree|good)"
    r"(?: to me)? $"
)


@dataclass(frozen=True, slots=True)
class MessageReading:
    statements: list[Statement]
    # What the user asked to have forgotten.
    forget: list[str]


def read(
    message: str,
    today: date,
    speaker: str = "",
    *,
    embedder: Embedder | None = None,
    remarks: bool = False,
) -> MessageReading:
    """With `remarks`, it also gives the plain statements that are of no known kind."""
    forget = requests_in(message)[:MOST_STATEMENTS]
    wording = {clause for request in forget for clause in request.wording}
    # To someone who is asking for help, "I need to ..." is the task at hand, not one for later.
    wants_help = bool(_ASKS_FOR_HELP.match(message[:CLAUSE_CHARACTERS]))
    rest = without(message, wording.__contains__) if forget else message
    opening = " ".join(message[:CHARACTERS_READ].replace("’", "'").split())
    found: list[Statement] = []
    before = ""
    for sentence in in_own_voice(list(islice(sentences(rest), _MOST_SENTENCES)), embedder):
        if asked := _requested(sentence, embedder):
            found += asked
            continue
        if danger := foreign_danger(sentence, opening):
            found.append(danger)
            continue
        in_sentence: list[Statement] = []
        for clause, said in _each_clause(sentence, embedder):
            if still_holds(clause.text):
                found, in_sentence = _without_endings(found), _without_endings(in_sentence)
                continue
            if remarks and not (said or clause.mood != "asserted" or _DENIAL.search(clause.text)):
                said = [facts.remark(clause.text)]
            said, before = [pointing_back(each, before) for each in said], clause.text
            in_sentence += [_at_hand(each) if wants_help else each for each in said]
        found += _without_former_tastes(in_sentence)
        before = sentence[:CLAUSE_CHARACTERS] if sentence.endswith("?") else before
    found = [each for each in found if not is_doubtful(each, opening)]
    if is_assignment(message) and not remarks:
        found = list(filter(outlasts_assignment, found))
    unique = {(s.topic, s.value, s.retracts): s for s in found}.values()
    statements = [situated(each, today, speaker) for each in list(unique)[:MOST_STATEMENTS]]
    return MessageReading(statements, [request.about or "that" for request in forget])


def _each_clause(
    sentence: str, embedder: Embedder | None
) -> Iterator[tuple[OwnClause, list[Statement]]]:
    own = [each for each in own_clauses(sentence) if len(each.text) <= CLAUSE_CHARACTERS]
    return ((clause, statements_in(clause, embedder)) for clause in own[:MOST_STATEMENTS])


def _label(statement: Statement) -> str:
    return statement.meaning.label if statement.meaning else ""


def _without_endings(said: list[Statement]) -> list[Statement]:
    return [each for each in said if not each.retracts and _label(each) not in ENDINGS]


def _without_former_tastes(said: list[Statement]) -> list[Statement]:
    """Beside a new taste, "I used to like jazz" ends the old one and needs no memory."""
    has_new = any(_label(each) == "likes" for each in said)
    return [s for s in said if s.retracts or not (has_new and _label(s) in ENDINGS)]


def situated(statement: Statement, today: date, speaker: str) -> Statement:
    """With who, when, where and why, as far as they are stated."""
    text = statement.text[:CLAUSE_CHARACTERS]
    meaning = statement.meaning
    details = dict(statement.details) | ({"who": speaker} if speaker else {})
    if when := next(iter(periods(text, today)), None):
        days = [date.fromordinal(max(1, min(day, date.max.toordinal()))) for day in when]
        details["when"] = {"from": days[0].isoformat(), "to": days[1].isoformat()}
        if meaning and meaning.is_loss:
            meaning = meaning.model_copy(update={"lost_days_ago": max(0, (today - days[1]).days)})
    if where := next(_places(text), None):
        details["where"] = where
    if reason := _REASON.search(text):
        details.setdefault("reason", reason[1])
    topic = tuple(speaker.casefold() if part == SELF else part for part in statement.topic)
    return replace(statement, topic=topic, details=details, meaning=meaning)


def _requested(sentence: str, embedder: Embedder | None) -> list[Statement]:
    if what := requests.to_remember(sentence):
        whole = facts.remark(what)
    elif what := requests.standing_order(sentence):
        whole = preferences.instruction(what)
    else:
        return []
    parts = [said for _, said in _each_clause(what, embedder)]
    found = [statement for said in parts for statement in said]
    is_order = whole.form == "instruction"
    # "From now on, be brief" is an instruction, whatever "be brief" would be alone.
    if not all(parts) or (is_order and not all(map(_says_more_than_an_order, found))):
        found = []
    # Asked for by name, it is kept beyond the session, and even if it only takes something back.
    kept = [each for each in found if each.kind != "note"]
    if len(kept) < len(found) or all(each.retracts for each in kept):
        kept.append(judged(whole, classify(what, embedder, thorough=True)))
    return [replace(each, explicit=True) for each in kept]


def _says_more_than_an_order(statement: Statement) -> bool:
    return statement.retracts or bool(by_rule(statement.text))


def _at_hand(statement: Statement) -> Statement:
    is_now = not (
        statement.explicit or statement.retracts or intentions.LATER.search(statement.text)
    )
    if statement.kind == "intention" and is_now:
        return intentions.note(statement.text)
    return statement


def _places(text: str) -> Iterator[str]:
    for match in _PLACE.finditer(text):
        is_date = match[1].split()[0].lower() in (*MONTHS, *WEEKDAYS)
        if not (
            is_date or TECHNICAL.match(match[1]) or _NO_PLACE_AFTER.search(text[: match.start()])
        ):
            yield match[1].strip()
