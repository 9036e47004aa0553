"""How a document is stored in OpenSearch.

The document itself is kept whole and unindexed. Beside it go the fields that searches read, and a
packed copy for them to fetch: a column gives that up for a third of what a `_source` costs, which
has to be decompressed with its neighbours.
"""

import json
import zlib
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from engrain_core.foundation.ids import digest
from engrain_core.storage.index import BM25_LENGTH_EFFECT, BM25_SATURATION, ENDED_TRAIT, Document

Json = dict[str, Any]
Hit = Mapping[str, Any]
FORMAT = 2  # part of the index's name, so that a new mapping is built beside the old one
# How long a deleted id refuses a copy from the older index. A request times out well before.
DELETIONS_KEPT = "2m"

_BINARY = ("terms", "entities", "vector")
_BINARY_PLACES = [Document._fields.index(name) for name in _BINARY]
_COPIED = ("namespace", "source", "kind", "thread", "order")
_KEYWORDS = (*_COPIED, "organization", "partition", "agent", "labels", "speaker", "embedder")


class Candidate(NamedTuple):
    document: Document
    windows: list[int]


def definition(alias: str, shards: int) -> Json:
    """The last release can search this too, while a deployment is under way.

    So a field that both know keeps its type, and one that would start its script has a new name.
    """
    return {
        # An older index stays behind the alias until it is empty, but takes no more writes.
        "aliases": {alias: {"is_write_index": True}},
        "settings": {
            "number_of_shards": shards,
            "auto_expand_replicas": "0-1",
            "gc_deletes": DELETIONS_KEPT,
            "codec": "best_compression",  # of `_source`, which only writes read
            "knn": True,
            # It would parse every hit, to put back a vector that is not wanted there.
            "knn.derived_source.enabled": False,
            "max_inner_result_window": 10_000,  # a group's candidates; 100 by default
            "similarity": {
                "default": {"type": "BM25", "k1": BM25_SATURATION, "b": BM25_LENGTH_EFFECT}
            },
        },
        "mappings": {
            "dynamic": "strict",
            "_routing": {"required": True},
            "_source": {"includes": ["document"]},
            "properties": {
                "document": {"type": "object", "enabled": False},
                "packed": {"type": "binary", "doc_values": True},
                **{name: {"type": "keyword"} for name in _KEYWORDS},
                "windows": {"type": "long"},
                "ended": {"type": "long", "index": False},
                "keys": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
                "time": {"type": "double"},
                "expires": {"type": "double"},
                "day": {"type": "integer"},
                "days": {"type": "integer_range"},
                "length": {"type": "integer", "index": False},
            },
        },
    }


def vector_field(width: int) -> str:
    """A field has one width, and the model can change. So each width gets a field on first use."""
    return f"vector{width}"


def vector_fields(widths: Iterable[int]) -> Json:
    method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
    field = {"type": "knn_vector", "data_type": "byte", "method": method}
    return {"properties": {vector_field(n): field | {"dimension": n} for n in widths if n}}


def partition_key(organization: str, namespace: str, owner: str) -> str:
    return digest(organization, namespace, owner)


def document_key(organization: str, document: Document) -> str:
    return digest(organization, document.namespace, document.owner, document.id)


def tokens(organization: str, namespace: str, keys: Iterable[int]) -> list[str]:
    """Keys as words that differ between tenants, whose word counts must not weigh on each other."""
    salt = zlib.crc32(f"{organization} {namespace}".encode())
    return [f"{key ^ salt:x}" for key in keys]


def window_of(turn_id: str) -> int:
    """Names the window that opens at a turn, and holds it and the turns just after it."""
    return int(digest(turn_id)[:15], 16)


def encode(organization: str, document: Document, windows: Iterable[int]) -> Json:
    whole: Json = document._asdict() | {"windows": list(windows)}
    whole |= {name: b64encode(whole[name]).decode() for name in _BINARY}
    keys = array("I", document.terms + document.entities)
    said = document.day
    fields = {name: whole[name] for name in (*_COPIED, "time", "windows")} | {
        "document": whole,
        "packed": _packed(document, whole["windows"]),
        "organization": organization,
        "partition": partition_key(organization, document.namespace, document.owner),
        "keys": " ".join(tokens(organization, document.namespace, keys)),
        "days": [{"gte": document.first_day, "lte": document.last_day}, {"gte": said, "lte": said}],
        "agent": document.agent.split(" "),
        "labels": document.labels.split(),
        "expires": document.expires or None,
        "day": said,
        "length": len(document.terms) // 4,
    }
    if document.traits & ENDED_TRAIT:
        fields["ended"] = array("I", document.entities).tolist()
    if document.speaker_key:
        fields["speaker"] = tokens(organization, document.namespace, [document.speaker_key])
    if document.embedded_length:
        fields["embedder"] = document.model
    if any(document.vector):  # zeros have no direction, and are refused
        fields[vector_field(len(document.vector))] = array("b", document.vector).tolist()
    return fields


def decode(hit: Hit) -> Document:
    whole = Document._field_defaults | hit["_source"]["document"]
    return Document._make(
        b64decode(whole[name]) if name in _BINARY else whole[name] for name in Document._fields
    )


def stored_windows(hit: Hit) -> list[int]:
    return list(hit["_source"]["document"]["windows"])


def unpacked(hit: Hit) -> Candidate:
    [text] = hit["fields"]["packed"]  # which comes without its padding
    line, _, rest = b64decode(f"{text}==").partition(b"\n")
    windows, *values = json.loads(line)
    for place in _BINARY_PLACES:
        values[place], rest = rest[: values[place]], rest[values[place] :]
    return Candidate(Document(*values), windows)


def _packed(document: Document, windows: list[int]) -> str:
    """A line of JSON with lengths in place of the binary fields, which follow it."""
    values = [len(value) if isinstance(value, bytes) else value for value in document]
    line = json.dumps([windows, *values], separators=(",", ":")).encode()
    return b64encode(b"".join([line, b"\n", *(getattr(document, n) for n in _BINARY)])).decode()
