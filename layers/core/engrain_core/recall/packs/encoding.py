"""A pack's ids as short text. Every read stores them, and they can be hundreds."""

import base64
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import pydantic_core

from engrain_core.foundation.ids import event_id_of

# Stands for the event that a turn's own id is made from.
_OWN_EVENT = ""


def encode(entries: Iterable[Sequence[Any]], contenders: Sequence[object]) -> str:
    """An entry is its section and recipe, its own id, and then the ids of its events."""
    short = [_replaced(entry, _own_event(entry), _OWN_EVENT) for entry in entries]
    # This strategy suits random digits, among which short repeats are chance.
    deflate = zlib.compressobj(strategy=zlib.Z_FILTERED)
    compressed = deflate.compress(pydantic_core.to_json([short, contenders])) + deflate.flush()
    return base64.b64encode(compressed).decode()


def decode(text: str) -> tuple[list[list[Any]], list[Any]]:
    short, contenders = pydantic_core.from_json(zlib.decompress(base64.b64decode(text)))
    return [_replaced(entry, _OWN_EVENT, _own_event(entry)) for entry in short], contenders


def _own_event(entry: Sequence[Any]) -> str:
    return event_id_of(entry[1]) if len(entry) > 1 else _OWN_EVENT


def _replaced(entry: Sequence[Any], old: str, new: str) -> list[Any]:
    return [*entry[:2], *(new if event == old else event for event in entry[2:])]
