"""Knows a text again without keeping it. Pure functions."""

import re
import zlib

# How well a lesson is attested. It changes with every session, and says nothing of anyone.
_COUNT = re.compile(r"\b\d+(?=(?: of \d+)? (?:sessions?|runs?|times?)\b)")


def checksum(text: str) -> str:
    """Enough to tell the texts of one source apart."""
    return f"{zlib.crc32(text.encode()) & 0xFFFFFF:06x}"


def counted_checksum(lesson: str) -> tuple[str, ...]:
    """A checksum that stays the same while only the lesson's counts change, and then those."""
    return checksum(_COUNT.sub("0", lesson)), *_COUNT.findall(lesson)


def with_counts(lesson: str, *counts: str) -> str:
    left = iter(counts)
    return _COUNT.sub(lambda found: next(left, found[0]), lesson)
