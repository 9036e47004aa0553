"""What a person no longer has one of, told without its name: "I quit my job", "I sold my car".

These are rules, and each must match a whole clause. The classifier cannot tell "I sold my car" from
"I washed my car" surely enough to end a fact.
"""

import re
from dataclasses import replace

from engrain_core.foundation.meaning import Meaning
from engrain_core.memories.extraction import facts
from engrain_core.memories.extraction.keywords import plain_terms
from engrain_core.memories.extraction.qualifiers import is_long_ago
from engrain_core.memories.extraction.rules import SELF, WHEN, core
from engrain_core.memories.extraction.statements import Statement
from engrain_core.memories.extraction.vocabulary import any_of

_ADVERB = any_of("just finally recently officially actually all both now still currently happily")
_ADVERBS = rf"(?:{_ADVERB} ){{0,3}}"
_I = rf"(?:(?:I|we)(?:'ve| have)? )?{_ADVERBS}"  # chat drops its subject
_DISMISSED = any_of("laid_off fired sacked let_go made_redundant")
_HAS_NO_JOB = re.compile(
    rf"(?:I'm|I am|im|{_I}been) {_ADVERBS}"
    rf"(?:unemployed|jobless|retired|out of (?:work|a job)|(?:in )?between jobs){WHEN}",
    re.IGNORECASE,
)
_WORDINGS = {
    "employer": [
        _HAS_NO_JOB.pattern,
        rf"{_I}(?:quit|left|lost|gave up|resigned from) my job{WHEN}",
        rf"{_I}(?:got|was|were|been) {_ADVERBS}{_DISMISSED}(?: from (?:my job|work))?{WHEN}",
        rf"(?:they|my (?:boss|employer|company)) (?:fired me|laid me off|let me go){WHEN}",
        rf"I(?:'ve| have)? {_ADVERBS}(?:resigned|retired){WHEN}",
        rf"I (?:no longer|don't(?=.* any ?more)) have a job{WHEN}",
    ],
    "car": [
        rf"{_I}(?:sold|scrapped|got rid of|totall?ed) (?:my|our|the) car{WHEN}",
        rf"(?:my|our) car (?:got|was|has been) (?:totall?ed|written off|scrapped){WHEN}",
        rf"(?:I|we) (?:no longer|don't(?=.* any ?more)) (?:have|own) a car{WHEN}",
    ],
}
_PATTERNS = {
    attribute: re.compile("|".join(wordings), re.IGNORECASE)
    for attribute, wordings in _WORDINGS.items()
}
_AROUND_IT = re.compile(r"^(?:ugh|welp|damn|sigh),? | (?:so|along with) .*", re.IGNORECASE)
# More before it may make it a dream, a game, a story or somebody else's news.
_WORDS_BEFORE = re.compile(r"(?:\W*[^\W\d]+\b(?:'\w+)?){0,3}\W*")
_TAKEN_BACK = re.compile(r"\b(?:kidding|joking|jk|woke up)\b", re.IGNORECASE)


def loss_in(clause: str) -> Statement | None:
    said = _AROUND_IT.sub("", core(clause))
    attribute = next((name for name, known in _PATTERNS.items() if known.fullmatch(said)), None)
    if attribute is None or is_long_ago(clause):
        return None
    meaning = Meaning(
        label=attribute,
        judge="words",
        words=sorted(set(plain_terms(clause))),
        attribute=attribute,
        acts_as=[attribute],
        lost_days_ago=0,
    )
    statement = replace(facts.fact(clause, "attribute"), meaning=meaning)
    if _HAS_NO_JOB.fullmatch(said):  # unlike "I quit", it stops being true with any next job
        return replace(statement, topic=(SELF, attribute), value="none")
    return statement


def is_doubtful(statement: Statement, message: str) -> bool:
    """A loss counts only as the news that opens its message."""
    if not (statement.meaning and statement.meaning.is_loss):
        return False
    before, _, after = message.partition(statement.text)
    return not _WORDS_BEFORE.fullmatch(before) or bool(_TAKEN_BACK.search(after))
