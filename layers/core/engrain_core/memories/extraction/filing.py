"""From a judged clause to its statements.

The classifier decides whether a clause states or ends something. A rule that knows its wording
files it under a topic with its rivals and repeats, and any other has a topic of its own.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engrain_core.foundation.meaning import Meaning
from engrain_core.memories.extraction import facts, intentions, people, preferences, projects
from engrain_core.memories.extraction.classifier import ClauseVerdict, classify, tagged
from engrain_core.memories.extraction.cues import is_personal, tokens
from engrain_core.memories.extraction.interpreting import (
    PERHAPS,
    SURE,
    could_be_either,
    did_not_happen,
    interpret,
    is_ambiguous,
    meaning_of,
)
from engrain_core.memories.extraction.labels import ATTRIBUTES, ENDINGS, LABELS, TASTES
from engrain_core.memories.extraction.losses import loss_in
from engrain_core.memories.extraction.moves import with_destination
from engrain_core.memories.extraction.qualifiers import is_former, is_qualified
from engrain_core.memories.extraction.rules import SELF, core
from engrain_core.memories.extraction.sentences import WHEN_FIRST, OwnClause, with_subject
from engrain_core.memories.extraction.statements import Form, Statement
from engrain_core.storage.embedder import Embedder

# Longer than this is no clause, and the rules' patterns would take long over it.
CLAUSE_CHARACTERS = 500
# The chance from which a clause is kept. One with no "I" or "my" is seldom about its speaker.
_STATED, _STATED_IF_DANGER, _STATED_WITHOUT_SELF = 0.7, 0.5, 0.9
_WORDS_WITHOUT_SELF, _WORDS_OF_INSTRUCTION = 14, 30
# Chat drops its "I", as in "Quit smoking". With any other subject, it is somebody else's news.
_NO_SUBJECT = re.compile(
    r"(?:\w{3,}(?:ed|ing|ly)|got|left|quit|sold|gave|went|just|now|new|no|not|back|at|on|off)\b"
    r"|turns out\b|(?:\w+ ){1,3}here\b",
    re.IGNORECASE,
)
# A step of one task is an order too. A standing one says that it lasts, or speaks of the replies.
_LASTS = re.compile(
    r"\b(?:always|n?ever|whenever|(?:every|each|any) ?time|at all times|by default|in general"
    r"|a rule|standing|future|forward|(?:now|here) on|for good|no matter|habit"
    r"|(?:when|(?<!even )if|unless) I"
    r"|(?:to|with) me|me as|answers?|answering|repl(?:y|ies)|respon(?:d|ses?)"
    r"|explanations|chats|conversations)\b",
    re.IGNORECASE,
)
# A clause that was cut short at a name, or a polite answer to advice.
_SAYS_NOTHING = re.compile(r"^(?:my|our) \w+$|\b(?:keep|bear) (?:that|it) in mind", re.IGNORECASE)
_FINISHED = re.compile(
    r"(?:(?:I|we)(?:'ve| have)? )?(?:just |finally )?(?:finished|completed) ", re.I
)
_ALIKE = (
    set(TASTES),
    {"fact", "event", "danger", *ATTRIBUTES},
    {"instruction", "language"},
    {"done", "event"},
    set(ENDINGS),
)
# The chance that it is none, from which even a rule that knows its wording is overruled.
_OVERRULED = {"words": 0.98, "embedding": 0.9}
_RULES = [*preferences.RULES, *people.RULES, *projects.RULES, *intentions.RULES]
_FILED_AS: dict[str, tuple[str, Form]] = {
    **dict.fromkeys(ATTRIBUTES, ("fact", "attribute")),
    **dict.fromkeys(TASTES, ("preference", "taste")),
    **dict.fromkeys(("instruction", "language"), ("preference", "instruction")),
    **dict.fromkeys(("fact", "danger"), ("fact", "trait")),
    "task": ("intention", "intention"),
    "event": ("fact", "milestone"),
}
_POSSIBLE_IF = {
    "asserted": tuple(LABELS),
    "requested": ("task", "done", "instruction", "language", "revoked"),
    "quoting": ("task", "done"),
    "supposed": ("instruction", "language", "danger"),
}


def statements_in(clause: OwnClause, embedder: Embedder | None) -> list[Statement]:
    if _SAYS_NOTHING.search(clause.text):
        return []
    if clause.mood == "asserted" and (loss := loss_in(clause.text)):
        return [loss]
    ruled = by_rule(clause.text) if clause.mood == "asserted" else []
    # What a rule knows is mostly kept, and so would be embedded for the index anyway.
    verdict = _knowing(ruled, classify(clause.text, embedder, thorough=bool(ruled)))
    verdict = with_destination(verdict, embedder)
    label, possible = verdict.best(LABELS), _POSSIBLE_IF[clause.mood]
    is_stated = label in possible and _is_stated(verdict, label)
    ruled = [_refiled(each, verdict) for each in ruled if not _is_small_talk(each, verdict)]
    if is_stated and label in ENDINGS:
        meaning = interpret(verdict, label)
        if meaning.acts_as or not ruled:
            # "We decided to drop Redis" is a decision, whatever else it ends.
            stands = any(each.retracts or _is_settled(each) for each in ruled)
            known = ruled if stands else []
            return [
                *(judged(each, verdict) for each in known),
                *_with_successor(clause.text, meaning),
            ]
    if ruled:
        return [judged(each, verdict) for each in ruled]
    if not is_stated:
        return _perhaps_done(verdict) if clause.mood == "asserted" else []
    meaning = interpret(verdict, label)
    return by_label(clause.text, meaning) if meaning.things or meaning.standing else []


def by_rule(clause: str) -> list[Statement]:
    """What the first rule that knows the clause's wording makes of it."""
    plain = _in_plain_order(clause)
    for rule in _RULES if len(plain) <= CLAUSE_CHARACTERS else ():
        if (match := rule.pattern.match(plain)) and (found := list(rule.read(match))):
            return [replace(s, text=clause, details=_what(match) | s.details) for s in found]
    return []


def by_label(text: str, meaning: Meaning) -> list[Statement]:
    found = []
    if meaning.label in ENDINGS and meaning.acts_as:
        found.append(ending(text, meaning))
    if meaning.label in _FILED_AS:
        kind, form = _FILED_AS[meaning.label]
        details = {"priority": intentions.priority(text)} if kind == "intention" else {}
        statement = facts.fact(_in_plain_order(text), form)
        found.append(replace(statement, kind=kind, text=text, details=details, meaning=meaning))
    return found


def ending(text: str, meaning: Meaning) -> Statement:
    """It is no memory, and is filed under the keys of its meaning."""
    return Statement("fact", "remark", text, ("ending", text), retracts=True, meaning=meaning)


def judged(statement: Statement, verdict: ClauseVerdict) -> Statement:
    """With the likeliest meaning that a statement of its kind can have."""
    if statement.retracts or statement.kind in ("note", "opinion"):
        return statement
    if statement.form == "instruction" and not re.match(r"(?i)(?:I|we) \w+ use", statement.text):
        labels = ["instruction", "language"]
    else:
        labels = [label for label, (kind, _) in _FILED_AS.items() if kind == statement.kind]
    label = verdict.best(labels)
    if label in ("instruction", "language") and statement.form != "instruction":
        label = label if _is_stated(verdict, label) else "fact"
    meaning = interpret(verdict, label)
    if statement.form == "passing" and verdict.chance(label) >= _least_to_last(label):
        statement = replace(statement, form=_FILED_AS[label][1])
    return replace(statement, meaning=meaning)


def _is_settled(statement: Statement) -> bool:
    is_a_rule = statement.form == "constraint" and not statement.text.startswith(("I ", "I'"))
    return is_a_rule or statement.form == "decision"


def _is_stated(verdict: ClauseVerdict, label: str) -> bool:
    """Chances that are spread over unlike kinds show a clause unlike any that the model knows."""
    alike = {label}.union(*(group for group in _ALIKE if label in group))
    chance = verdict.chance(*alike)
    if label == "event" and did_not_happen(verdict.text):
        return False
    if label in ("instruction", "language"):  # it will be in every pack
        is_brief = len(verdict.text.split()) <= _WORDS_OF_INSTRUCTION
        return chance >= _STATED_WITHOUT_SELF and is_brief and bool(_LASTS.search(verdict.text))
    if is_personal(tokens(verdict.text)):
        return chance >= _STATED or verdict.chance("danger") >= _STATED_IF_DANGER
    is_of_a_person = label in (*ATTRIBUTES, "ended", "danger") and label != "value"
    if is_of_a_person and not _NO_SUBJECT.match(verdict.text):
        return False
    is_brief = len(verdict.text.split()) <= _WORDS_WITHOUT_SELF
    is_update = label in ATTRIBUTES or label in ENDINGS  # "Moved to Oslo", "The rent is paid"
    is_update &= label != "value" or verdict.text.lower().startswith("the ")
    return is_brief and chance >= (_STATED if is_update else _STATED_WITHOUT_SELF)


def _with_successor(text: str, meaning: Meaning) -> list[Statement]:
    """ "I've gone from jazz to soul" ends one taste and states another."""
    if meaning.label != "gone_off" or not meaning.value:
        return by_label(text, meaning)
    words = tagged(text, meaning.label)
    if all(tag != "about" for _, tag in words):
        return by_label(text, meaning)
    old = [(word, "other" if tag == "value" else tag) for word, tag in words]
    new = [(word, "about") for word, tag in words if tag == "value"]
    liked = meaning_of("", new, "likes", [], meaning.judge)
    ended = meaning_of(text, old, meaning.label, meaning.acts_as, meaning.judge)
    return [ending(text, ended), *by_label(text, liked)]


def pointing_back(statement: Statement, before: str) -> Statement:
    """ "I finished it" ends what was spoken of just before."""
    meaning = statement.meaning
    if not (statement.retracts and meaning) or meaning.things or not before:
        return statement
    acts_as = [each for each in meaning.acts_as if each != "ended"]
    words = tagged(before, meaning.label)
    return replace(
        statement, meaning=meaning_of(before, words, meaning.label, acts_as, meaning.judge)
    )


def _perhaps_done(verdict: ClauseVerdict) -> list[Statement]:
    """Too slight to keep, "I descaled the kettle" still ends a task that it names in full."""
    is_told = re.match(r"(?i)(?:I|we|just)\b", verdict.text)
    is_likely = verdict.chance("done", "event") >= PERHAPS or _FINISHED.match(verdict.text)
    if not (is_told and is_likely) or did_not_happen(verdict.text):
        return []
    meaning = interpret(verdict, "done").model_copy(update={"acts_as": ["event"]})
    return [ending(verdict.text, meaning)]


def _knowing(ruled: Sequence[Statement], verdict: ClauseVerdict) -> ClauseVerdict:
    """ "I work at" gives an employer, however odd its name looks to the classifier."""
    for each in ruled:
        is_plain = not (each.retracts or could_be_either(verdict.text))
        if each.topic[:2] in ((SELF, "home"), (SELF, "employer")) and is_plain:
            is_ending = verdict.chance(*ENDINGS) >= SURE
            return verdict if is_ending else verdict.certain_of(each.topic[1])
    return verdict


def _least_to_last(label: str) -> float:
    """ "The deadline is Friday" lasts more often than "I love the warm colours"."""
    return _STATED if label == "value" else _OVERRULED["words"]


def _refiled(statement: Statement, verdict: ClauseVerdict) -> Statement:
    """A rule takes "I moved to Marketing" for a home. In doubt, it is the rival of nothing."""
    is_own = statement.topic[0] == SELF and not statement.retracts
    is_partial = statement.form == "attribute" and (
        is_qualified(verdict.text) or is_former(verdict.text)
    )
    if is_own and (is_partial or is_ambiguous(verdict, statement.topic[1])):
        alone = facts.fact(_in_plain_order(statement.text), "attribute")
        return replace(statement, topic=alone.topic, value=alone.value)
    return statement


def _is_small_talk(statement: Statement, verdict: ClauseVerdict) -> bool:
    is_chatty = statement.form in ("taste", "intention") and not statement.explicit
    return is_chatty and verdict.chance("nothing") >= _OVERRULED[verdict.judge]


def _in_plain_order(clause: str) -> str:
    when = WHEN_FIRST.match(clause)
    return with_subject(f"{clause[when.end() :]} {when['when']}" if when else clause)


def _what(match: re.Match[str]) -> dict[str, Any]:
    stated = {name: match.groupdict().get(name) for name in ("who", "what")}
    return {name: core(value) for name, value in stated.items() if value}
