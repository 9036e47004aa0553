"""What a rule is, and the pieces of pattern that the rules share."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from engrain_core.foundation.text.english import MONTHS, WEEKDAYS
from engrain_core.memories.extraction.statements import Statement
from engrain_core.memories.extraction.vocabulary import ADVERBS, any_of

Reader = Callable[[re.Match[str]], Iterable[Statement]]

ADV = rf"(?:{ADVERBS} )*"
# The subject of a clause: its writer or their team. Direct writes also speak of "the user".
I = rf"(?:I|we|(?:the )?user) {ADV}"  # noqa: E741
I_AM = rf"(?:I'm|I am|im|we're|we are|(?:the )?user is) {ADV}"
I_HAVE = rf"(?:I|we|(?:the )?user)(?:'ve| have| has)? {ADV}"
NO_MORE = r"(?: any ?more| any longer)"
NOT_NOW = rf"(?:no longer|used to|do(?:es)?(?:n't| not)(?=.*{NO_MORE}))"
NAME = r"(?-i:[A-Z][\w'-]+(?: [A-Z][\w'-]+)?)"
DAY_NAME = any_of(" ".join((*MONTHS, *WEEKDAYS)))
_SEASON = any_of("weekend spring summer autumn fall winter")
_LATELY = (
    r"today|yesterday|(?:right )?now|recently|these days|at the moment|any ?more|earlier"
    rf"|(?:this|last) (?:morning|afternoon|night|week|month|{_SEASON}|{DAY_NAME})"
    rf"|(?:on|in|back in|since) {DAY_NAME}|(?:over|in|since) the {_SEASON}"
    r"|(?:a|a few|a couple of|two|three|\d) (?:day|week|month)s? ago"
)
# What may close a clause and only say that it is recent: " last week", " on Friday", or nothing.
WHEN = rf"(?: (?:{_LATELY})){{0,2}}"
# In a topic, this stands for whoever is speaking.
SELF = "<self>"

_AFTERTHOUGHT = re.compile(
    r",| \(| (?:because|since|so that|as it|which|but|though|these days|nowadays|instead$)", re.I
)


class ExtractionRule(NamedTuple):
    pattern: re.Pattern[str]
    read: Reader


class ExtractionRules(list[ExtractionRule]):
    """Tried in order. A reader that gives nothing passes the clause on to the next rule."""

    def add(self, *patterns: str) -> Callable[[Reader], Reader]:
        def declare(read: Reader) -> Reader:
            self.extend(
                ExtractionRule(re.compile(pattern, re.IGNORECASE), read) for pattern in patterns
            )
            return read

        return declare


def core(phrase: str) -> str:
    """A phrase without its reason or afterthought."""
    return _AFTERTHOUGHT.split(phrase, maxsplit=1)[0]
