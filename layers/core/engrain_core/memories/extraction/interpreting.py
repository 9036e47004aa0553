"""From the classifier's verdict on a clause to its meaning."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, takewhile

from engrain_core.foundation.meaning import Judge, Meaning, Thing
from engrain_core.foundation.text.dates import periods
from engrain_core.foundation.text.terms import term_id
from engrain_core.memories.extraction.classifier import ClauseVerdict, tagged, tells_of_change
from engrain_core.memories.extraction.keywords import plain_terms
from engrain_core.memories.extraction.labels import ATTRIBUTES, ENDINGS, TASTES
from engrain_core.memories.extraction.qualifiers import is_former, is_long_ago, is_qualified
from engrain_core.memories.extraction.regions import extent_of
from engrain_core.memories.extraction.vocabulary import POINTS_AWAY, RELATIONS

# Wrongly retiring a fact is worse than missing a change, so it takes more than keeping one does.
SURE = 0.7
_SURE_OF_A_NAME = 0.8
_LIKELY = 0.5
PERHAPS = 0.4
# Labels that end the same statements, so that doubt between them is no doubt of the ending.
_PAIRS = [("event", "done"), ("dislikes", "gone_off"), ("likes", "warmed_to")]
_ALSO_ENDS = {one: [other] for pair in _PAIRS for one, other in (pair, pair[::-1])}
# Of the kinds of ending, which the classifier confuses, each that has this chance is tried.
_POSSIBLE = 0.2
# Missing an allergy costs more than a line too many in a profile. The second is with no "I".
_MAY_BE_DANGER, _DANGER = 0.45, 0.9
# Nobody has two of these. Of the rest, a second value replaces the first only if it is called new.
_NEVER_TWO = ("home", "plan", "relationship", "language", "value")
# An ending may say these of an attribute, though its statement did not.
_IMPLIED = {"home": "live", "employer": "work job", "role": "work job", "language": "answer reply"}
_SOMEONE_ELSE = re.compile(
    rf"^(?:my|our) (?:\w+ )?({RELATIONS})\b|\b(?:my|our) ({RELATIONS})'s"
    r"|^(?-i:([A-Z]\w+)'s) \w+ (?:is|was|has)\b",
    re.IGNORECASE,
)
# What follows these explains, and names nothing more.
_ASIDES = ("but", "because", "which", "since", "though", "when")
_EITHER_WAY = re.compile(
    r"\b(?:moved(?: \w+){0,3} to|work(?:s|ing)? for|also)\b|(?-i:\bI live in (?!the )[a-z]+ \w)",
    re.IGNORECASE,
)
_DID_NOT_HAPPEN = re.compile(
    r"(?:I|we)(?:'d|'ve|'ll)? (?:\w+ )?"
    r"(?:(?:have|did|could)(?:n't| not)|never|almost|nearly|tried to)\b",
    re.IGNORECASE,
)
# Only one of these takes back what is dangerous to miss. Two may cancel out.
_DENIES = re.compile(
    r"n't\b|\b(?:not|no|off|stopped|quit|used to|outgr[oe]wn?|(?:grew|grown) out"
    r"|gone|cured|cleared|finished|done with|wrong|mistake|false|misdiagnos\w+|negative)\b",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\d ?[ap]m\b|\d:\d\d|\bnoon\b|o ?'clock", re.IGNORECASE)
_ANY_DAY = date(2000, 1, 1)

TaggedWords = Sequence[tuple[str, str]]


def interpret(verdict: ClauseVerdict, label: str) -> Meaning:
    if label in ATTRIBUTES and verdict.chance(label) < _LIKELY:
        label = "fact"  # or the next home would end what may be none
    elif label in ATTRIBUTES and is_former(verdict.text):
        return meaning_of(verdict.text, tagged(verdict.text, label), "fact", [], verdict.judge)
    acts_as = (
        [] if did_not_happen(verdict.text) and label != "dislikes" else _acts_as(verdict, label)
    )
    is_own = re.search(r"(?i)\b(?:I|im|me|my)\b", verdict.text)
    if label not in ENDINGS and verdict.chance("danger") >= (_MAY_BE_DANGER if is_own else _DANGER):
        label, acts_as = "danger", []
    elif label == "danger":
        label = "fact"
    words = tagged(verdict.text, label)
    is_unnamed = all(tag == "other" for _, tag in words) and not POINTS_AWAY.search(verdict.text)
    if label in ("likes", "dislikes") and words and is_unnamed:
        words[-1] = words[-1][0], "about"  # "I love music" has only words that often frame others
    return meaning_of(verdict.text, words, label, acts_as, verdict.judge)


def _acts_as(verdict: ClauseVerdict, label: str) -> list[str]:
    if label in ("event", "done"):
        if is_long_ago(verdict.text):
            return []
    elif label not in ("revoked", "value") and is_qualified(verdict.text):
        return []
    if label in ENDINGS:
        is_sure = verdict.chance(*ENDINGS, *_ALSO_ENDS.get(label, ())) >= SURE
        possible = [each for each in ENDINGS if is_sure and verdict.chance(each) >= _POSSIBLE]
        is_plain = len(_DENIES.findall(verdict.text)) == 1
        return ["implied" if each == "ended" and not is_plain else each for each in possible]
    chance = verdict.chance(label, *_ALSO_ENDS.get(label, ()))
    if label == "event":  # it ends only a task that it names in full
        return [label] if chance >= PERHAPS else []
    may_be_second = label in ATTRIBUTES and not (
        label in _NEVER_TWO or tells_of_change(verdict.text)
    )
    return [] if chance < SURE or may_be_second or is_ambiguous(verdict, label) else [label]


def did_not_happen(text: str) -> bool:
    """The classifier can overlook the one small word of "I haven't given up"."""
    return bool(_DID_NOT_HAPPEN.match(text))


def could_be_either(text: str) -> bool:
    """One moves to a town or a team, works for a firm or a person, and lives in Bath or in hope."""
    return bool(_EITHER_WAY.search(text))


def is_ambiguous(verdict: ClauseVerdict, label: str) -> bool:
    """Only the embedding knows what kind of thing a name stands for."""
    if label not in ("home", "employer") or not could_be_either(verdict.text):
        return False
    return verdict.judge == "words" or verdict.chance(label) < _SURE_OF_A_NAME


def meaning_of(
    text: str, words: TaggedWords, label: str, acts_as: list[str], judge: Judge
) -> Meaning:
    before_aside = list(takewhile(lambda word: word[0].lower() not in _ASIDES, words))
    things = list(_things(before_aside, label)) or list(_things(words, label))
    about, value = (
        " ".join(word for word, tag in before_aside if tag == wanted)
        for wanted in ("about", "value")
    )
    someone = _SOMEONE_ELSE.search(text)
    if not someone and label not in TASTES:  # where "she" is the singer, and no subject
        someone = re.search(r"(?i)\b(he|she)\b", text)
    is_instruction = label in ("instruction", "language")
    return Meaning(
        label=label,
        judge=judge,
        things=things,
        words=sorted({*plain_terms(f"{text} {about} {_IMPLIED.get(label, '')}")}),
        whose=[term_id(someone[someone.lastindex or 0].lower())] if someone else [],
        attribute=_attribute(label, about, value),
        value=plain_terms(value),
        acts_as=acts_as,
        standing="instruction" if is_instruction else "danger" if label == "danger" else None,
        extent=extent_of(text) if label == "home" else None,
        is_move=label == "home" and tells_of_change(text),
    )


def _listed(words: TaggedWords) -> Iterator[TaggedWords]:
    """Splits at each "and" that adds a thing. The one in "Ann's wit and style" does not."""
    start = 0
    for place, (word, _) in enumerate(words):
        if word == "'s" and words[place - 1][0].istitle():
            break
        following = (tag for each, tag in words[place + 1 :] if plain_terms(each))
        if word.lower() in ("and", "or") and next(following, "other") != "other":
            yield words[start:place]
            start = place + 1
    yield words[start:]


def _things(words: TaggedWords, label: str) -> Iterator[Thing]:
    for part in _listed(words):
        runs = [
            [word for word, _ in run if plain_terms(word)]
            for is_named, run in groupby(part, lambda word: word[1] != "other")
            if is_named
        ]
        if not (runs := [run for run in runs if run]):
            continue
        named = [word for run in runs for word in run]
        if label in ATTRIBUTES or label == "instruction":
            heads = named
        elif label == "task":
            heads = named[1:] or named  # not its verb alone
        elif label == "fact":
            heads = runs[0][-1:]  # leaving a firm does not end "I shop at" it
        else:
            heads = [*(run[-1] for run in runs), *filter(str.istitle, named)]
        yield Thing(words=plain_terms(" ".join(named)), heads=plain_terms(" ".join(heads)))


def _attribute(label: str, about: str, value: str) -> str:
    """A name for what has this value. A release has a day and also a place."""
    subject = sorted(map(str, set(plain_terms(about))))
    if label not in ATTRIBUTES or not plain_terms(value) or (label == "value" and not subject):
        return ""
    if label == "value":
        return " ".join([_kind_of(value), *subject])
    return " ".join([label, *subject]) if label == "plan" else label


def _kind_of(value: str) -> str:
    if periods(f"on {value}", _ANY_DAY) or re.search(r"\d(?:st|nd|rd|th)$", value):
        return "day"
    if _CLOCK.search(value):
        return "time"
    return "amount" if any(map(str.isdigit, value)) else "name"
