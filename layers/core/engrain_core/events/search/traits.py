"""What kind of statement a passage is, worked out once at indexing for ranking to use."""

import re

from engrain_core.storage.index import ENDED_TRAIT


class Trait:
    """Bits of `Document.traits`. They are stored: never renumber one.

    Plain integers, because arithmetic on an enum is slow enough to show in a read.
    """

    ASKS = 1  # a question, or a call to a tool
    TELLS_TIME = 2
    FIRST_HAND = 4  # said in the first person, or returned by a tool
    NAMES_SOMETHING = 8
    STATES_ALIAS = 16
    CONSEQUENCE = 32  # of the turn before it: a result, an error, "that is why..."
    SUPERSEDED = ENDED_TRAIT
    STORED = 128
    WARM = 256  # unused for a while
    INSTRUCTION = 512  # its user's standing instruction
    DANGER = 1024  # in its user's profile, such as an allergy
    ASSISTANT = 1 << 12
    CALL = 1 << 13  # of a tool, or a command or an edit
    OUTPUT = 1 << 14
    REPORT = 1 << 15  # an assistant's reply that reads out what its tools gave


_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b")
_VAGUE_TIME = re.compile(r" (?:ago|recently|since|for \w+ (?:year|month|week)s?)\b")
# A capital or a quotation in mid-sentence, but not the name in a greeting.
_NAMES_SOMETHING = re.compile(r"[a-z](?<!Hey)(?<!Hi)(?<!Hello)(?<!Thanks) (?:[A-Z]\w|\"\w)")
_CONSEQUENCE = re.compile(r"(?:So|Because|Therefore|As a result|That(?:'s| is) (?:why|because))\b")


def traits_of_prose(text: str) -> int:
    return (
        Trait.ASKS * ("?" in text or "\uff1f" in text)
        | Trait.TELLS_TIME * bool(_VAGUE_TIME.search(text))
        | Trait.FIRST_HAND * bool(_FIRST_PERSON.search(text))
        | Trait.NAMES_SOMETHING * bool(_NAMES_SOMETHING.search(text))
        | Trait.CONSEQUENCE * bool(_CONSEQUENCE.match(text))
    )
