"""What a memory is about, in single words. Memories that share one are related."""

import re

from engrain_core.foundation.ids import digest
from engrain_core.foundation.text.english import STOP_WORDS
from engrain_core.memories.extraction.statements import stems
from engrain_core.memories.extraction.vocabulary import (
    FILLERS,
    GENERAL_WORDS,
    NEGATIVE,
    POSITIVE,
    words,
)

_THEMED_KINDS = ("fact", "preference", "opinion")
# The first words after the verb say what a sentence is about, and each theme costs a write.
_MOST_THEMES = 3
_CHARACTERS_READ = 300
_WORD = re.compile(r"(?<![\w'/@.:-])[^\W\d_]{3,30}(?![\w'/@:-])")
# People put these around any subject: "lately I find myself drawn to jazz".
_FRAMING = words("""
    today yesterday tomorrow tonight morning afternoon evening lately speaking myself
    find found drawn noticed realized realised remembered thinking feeling felt seem seems
    went came took gave tried trying spent grown become became interested keen fan
""")
_NO_THEME = STOP_WORDS | GENERAL_WORDS | FILLERS | POSITIVE | NEGATIVE | _FRAMING


def themes_of(kind: str, content: str, speaker: str) -> dict[str, str]:
    """A key for each theme, with the word for it. Two speakers never share a theme."""
    if kind not in _THEMED_KINDS:
        return {}
    found = [w for w in _WORD.findall(content[:_CHARACTERS_READ]) if w.lower() not in _NO_THEME]
    return {digest(speaker, *stems(word)): word.lower() for word in found[:_MOST_THEMES]}
