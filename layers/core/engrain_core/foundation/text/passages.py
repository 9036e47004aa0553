"""Cutting long text: into passages to index, and down to the part that fits a budget."""

import re
from collections.abc import Set

from engrain_core.foundation.text.terms import terms
from engrain_core.foundation.text.tokens import estimate_tokens

_WHOLE_CHARACTERS = 800  # about 200 tokens; a turn up to this long is one passage
# Longer text is cut finer, since one sentence is lost in the embedding of many.
PASSAGE_CHARACTERS = 500
_BREAKS = ("\n\n", "\n", ". ", "\u3002", "? ", "! ", "; ", ", ", " ")  # the best place first
_PIECES_IN_EXCERPT = 4  # finer pieces centre an excerpt better, but cut more sentences
_SHORTEST_PIECE = 24
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+|(?<=[\u3002\uff01\uff1f])")
GAP = "\u2026"  # marks where text was left out


def passages_of(text: str) -> list[str]:
    """The pieces in which a text is indexed."""
    pieces = [text] if len(text) <= _WHOLE_CHARACTERS else split_passages(text, PASSAGE_CHARACTERS)
    return [stripped for piece in pieces if (stripped := piece.strip())]


def split_passages(text: str, size: int) -> list[str]:
    """Pieces of at most `size` characters, cut at natural breaks, that join to give `text`."""
    passages, start = [], 0
    while len(text) - start > size:
        end = _break_before(text, start + size // 3, start + size)
        passages.append(text[start:end])
        start = end
    return [*passages, text[start:]]


def sentences(text: str) -> list[str]:
    return list(filter(None, _SENTENCE_END.split(text)))


def excerpt(text: str, wanted: Set[int], max_tokens: int) -> str:
    """The stretch of `text` around the most `wanted` terms that fits in `max_tokens`."""
    if estimate_tokens(text) <= max_tokens:
        return text
    fitting_characters = len(text) * max_tokens // estimate_tokens(text)
    pieces = split_passages(text, max(_SHORTEST_PIECE, fitting_characters // _PIECES_IN_EXCERPT))
    start = max(range(len(pieces)), key=lambda n: len(wanted & set(terms(pieces[n]))))
    end = start + 1

    def stretch(first: int, last: int) -> str:
        middle = "".join(pieces[first:last]).strip()
        return GAP * (first > 0) + middle + GAP * (last < len(pieces))

    while True:
        before = (start, end)
        if end < len(pieces) and estimate_tokens(stretch(start, end + 1)) <= max_tokens:
            end += 1
        if start > 0 and estimate_tokens(stretch(start - 1, end)) <= max_tokens:
            start -= 1
        if (start, end) == before:
            break
    found = stretch(start, end)
    while found and estimate_tokens(found) > max_tokens:
        found = found[: len(found) * 9 // 10]
    return found


def _break_before(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        position = text.rfind(mark, earliest, latest)
        if position >= 0:
            return position + len(mark)
    return latest
