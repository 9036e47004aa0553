"""How to make an entry again from its sources, without keeping their words. Pure functions.

Most entries are a source's text after a date. Any other has a patch, which can only be read with
the very texts that it was made from. So what a source has lost, no pack can give back.
"""

import base64
import hashlib
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from engrain_core.foundation.text.checksums import checksum, counted_checksum
from engrain_core.foundation.text.passages import GAP
from engrain_core.recall.entries import Entry

_SPEAKER = "@"
_RAW_DEFLATE = -zlib.MAX_WBITS


class Recipe(NamedTuple):
    """Its fields are stored by position, without the last ones that have their defaults."""

    # For each text that it is made from: its checksum, and a lesson's counts.
    checksums: Sequence[Sequence[str]] = ()
    # What stood before the text, such as its date. The speaker's name is left to the source.
    prefix: str = ""
    # The sources of the texts after the first, which is the entry's own.
    other_source_ids: Sequence[str] = ()
    patch: str = ""
    # How long the text was with the reader's contact details in it, if it had any.
    filled_length: int = 0
    # If the budget had room for only a part: its start and end, and 1 if a gap was marked after it.
    cut: Sequence[int] = ()

    def trimmed(self) -> Sequence[object]:
        used = len(self)
        while used and not self[used - 1]:
            used -= 1
        return self[:used]


def recipe_of(entry: Entry, content: str, unfilled: str, pack_id: str) -> Recipe:
    """`content` is what was told. `unfilled` is the uncut text, with references for contacts."""
    scored = entry.scored
    cut: Sequence[int] = ()
    told = whole = scored.content
    if entry.text != whole and entry.text != GAP + whole:
        start = whole.index(told := entry.text.strip(GAP))
        cut = start, start + len(told), len(entry.text) - entry.text.index(told) - len(told)
    prefix = content[: content.rindex(told)]
    if speaker := scored.document.speaker:
        prefix = prefix.replace(speaker, _SPEAKER)
    sources = scored.made_from or [("", unfilled)]
    texts = [text for _, text in sources]
    return Recipe(
        [counted_checksum(text) if scored.artifact else (checksum(text),) for text in texts],
        prefix,
        [source_id for source_id, _ in sources[1:]],
        "" if texts == [unfilled] else _patch(unfilled, "\n".join(texts).encode(), pack_id),
        0 if whole == unfilled else len(whole),
        cut,
    )


def retold(
    recipe: Recipe, texts: Sequence[str], speaker: str, fill: Callable[[str], str], pack_id: str
) -> str | None:
    """The entry as it was told, from texts with its checksums. None if they do not give it."""
    joined = "\n".join(texts)
    text = _patched(recipe.patch, joined.encode(), pack_id) if recipe.patch else joined
    if text is None or (recipe.filled_length and len(text := fill(text)) != recipe.filled_length):
        return None
    if recipe.cut:
        start, end, gaps = recipe.cut
        text = text[start:end] + GAP * gaps
    return recipe.prefix.replace(_SPEAKER, speaker) + text


def _patch(text: str, source: bytes, pack_id: str) -> str:
    deflate = zlib.compressobj(wbits=_RAW_DEFLATE, memLevel=4, zdict=source)
    packed = deflate.compress((checksum(text) + text).encode()) + deflate.flush()
    return base64.b64encode(_masked(packed, source, pack_id)).decode()


def _patched(patch: str, source: bytes, pack_id: str) -> str | None:
    packed = _masked(base64.b64decode(patch), source, pack_id)
    try:
        found = zlib.decompressobj(_RAW_DEFLATE, source).decompress(packed).decode()
    except (zlib.error, UnicodeDecodeError):
        return None
    text = found[len(checksum("")) :]
    return text if found.startswith(checksum(text)) else None


def _masked(data: bytes, source: bytes, pack_id: str) -> bytes:
    """Its own inverse. Compression alone would leave a word here and there in the clear."""
    mask = hashlib.shake_256(pack_id.encode() + source).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))
