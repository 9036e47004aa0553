"""What the embedding model is given of a passage. Its cost grows with each token."""

import re

from engrain_core.events.search.traits import Trait
from engrain_core.foundation.text.entities import without_addressees
from engrain_core.storage.index import Document

# A record's id, such as #W2378156 or BK-1042. It has no meaning, and costs as much as six words.
_RECORD_ID = re.compile(
    r"(?<![\w.-])(?:[A-Za-z][\w-]{0,40}?\d{4}|\d{5}[1-9]|\d{7,}[1-9])[\w-]*", re.ASCII
)
_CHARACTERS_FOR_AN_ID = 1_000  # a reply with fewer ids names one in passing
# Punctuation, and words with a digit but for short ones: an exit code, 404, S3.
_MACHINE_VALUE = re.compile(r"\b(?=\w{4})\w*\d\w*|[!-/:-@\[-`{-~]", re.ASCII)


def recites_records(reply: str) -> bool:
    """Whether an assistant is reading out what its tools gave."""
    return len(_RECORD_ID.findall(reply)) * _CHARACTERS_FOR_AN_ID >= len(reply)


def embedded_text(document: Document) -> str:
    """Keywords find values best. Without them, like calls share a text, which is embedded once."""
    text = document.text[: document.embedded_length]
    if document.traits & (Trait.CALL | Trait.OUTPUT):
        return " ".join(_MACHINE_VALUE.sub(" ", _RECORD_ID.sub("", text)).split()) or text
    if document.traits & Trait.ASSISTANT and _RECORD_ID.search(text):
        text = _RECORD_ID.sub("", text).replace("*", "").replace("#", "")
    return without_addressees(text)
