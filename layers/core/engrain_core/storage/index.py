"""The search index. It proposes candidates; `recall.ranking` alone decides their order."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, Protocol

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.scope import Scope
from engrain_core.storage.embedder import Vector

# What both adapters do alike, so that they propose the same candidates.
SPEAKER_COSINE = 0.2  # the head start, by meaning, of what a speaker named in the query said
TURNS_AROUND = 2  # how far before and after a hit its session's turns are proposed with it
BM25_SATURATION = 1.2  # k1, at its usual value
BM25_LENGTH_EFFECT = 0.5  # b, below the usual 0.75: a longer turn usually says more
ENDED_TRAIT = 64  # of `Document.traits`: a statement that was replaced or taken back
EVERY_DAY = (date.min.toordinal(), date.max.toordinal())


class Document(NamedTuple):
    """A passage of a memory, or an artifact. Its key is (namespace, owner, id)."""

    namespace: str
    owner: str
    id: str
    source: str  # the event or artifact that it came from, and with which it is removed
    kind: str
    text: str
    time: float  # seconds since the epoch
    first_day: int  # the period it speaks of, or else its own day, as `date.toordinal` numbers
    last_day: int
    terms: bytes  # little-endian 32-bit keys, in order and with repeats
    entities: bytes  # likewise, without repeats
    agent: str = ""  # the keys of all that heard it, with spaces between
    speaker_key: int = 0  # the term by which a query names the speaker, if that is a person
    thread: str = ""  # documents of one thread are turns, which follow each other by `order`
    order: str = ""
    previous: str = ""  # the id of the turn before; the index keeps this true
    embedded_length: int = 0  # how many characters of `text` the vector stands for
    model: str = ""  # what made the vector
    vector: Vector = b""
    # The index stores the rest without searching it.
    speaker: str = ""
    traits: int = 0
    salience: float = 0.0
    confidence: float = 1.0
    details: str = ""
    evidence: str = ""
    # These are searched too. They come last because an older index lacks them.
    labels: str = ""  # of its tags and metadata, in hex, with spaces between
    expires: float = 0.0  # as `time`, or 0 for never
    utc_offset: int = 0  # of its speaker's zone, in seconds

    @property
    def day(self) -> int:
        """The day on which it was said, where it was said."""
        return day_of(self.time + self.utc_offset)

    def has_expired(self, now: float) -> bool:
        return 0 < self.expires <= now


@dataclass(frozen=True, slots=True)
class Group:
    """Kinds whose candidates are cut together, so that one group cannot crowd out another."""

    kinds: tuple[str, ...]
    limit: int  # by meaning, and again by meaning within the periods
    agent: str | None = None
    seeds: int = 0  # so many best hits of each way bring the turns around them
    keyword_limit: int | None = None  # if not `limit`
    is_dated: bool = True  # False if the search's periods say nothing of these kinds


@dataclass(frozen=True, slots=True)
class Search:
    scope: Scope
    groups: Sequence[Group]
    keys: Sequence[int]  # terms and entities
    vector: Vector = b""
    model: str = ""
    periods: Sequence[tuple[int, int]] = ()  # first and last days that the query asks about
    since: float = -math.inf  # admits `since <= time < until`
    until: float = math.inf
    all_owners: bool = False  # the whole namespace, not only `scope.visible_owners`
    shared_thread: str | None = None  # admits, of everyone's documents, this thread's turns alone
    days: tuple[int, int] = EVERY_DAY  # admits documents whose `day` is one of these or between
    labels: Sequence[str] = ()  # admits documents that have all of these
    now: float = 0.0  # admits documents that have not expired by then

    def admits(self, document: Document) -> bool:
        """The filters that an index applies, for a document of the owners searched."""
        agents = (None, *document.agent.split(" "))
        return (
            self.since <= document.time < self.until
            and self.days[0] <= document.day <= self.days[1]
            and set(self.labels) <= set(document.labels.split())
            and not document.has_expired(self.now)
            and any(document.kind in g.kinds and g.agent in agents for g in self.groups)
        )


@dataclass(frozen=True, slots=True)
class Corpus:
    """Counts over every document of the owners searched, which BM25 needs."""

    documents: int = 0
    terms: int = 0
    documents_with: Mapping[int, int] = field(default_factory=dict)  # for each of the search's keys


@dataclass(frozen=True, slots=True)
class Found:
    documents: Sequence[Document] = ()
    corpus: Corpus = Corpus()
    # For each entity of the searched owners' ended statements, how many have it. An index that is
    # far away says so where it can, to spare a reader the search for those that do not exist.
    ended_with: Mapping[int, int] | None = None


class Searcher(Protocol):
    def search(self, search: Search) -> Found:
        """Candidates, in no order. Raises `UnavailableError`."""


class Index(Searcher, Protocol):
    """Every method raises `UnavailableError` when the index is down. Writes show on return."""

    def put(self, organization: str, documents: Sequence[Document]) -> None:
        """Adds documents, replacing those with the same keys."""

    def remove(self, scope: Scope, sources: Sequence[str]) -> None:
        """Removes the documents of `scope.owner` that came from these sources."""

    def remove_organization(self, organization: str) -> None: ...

    def unembedded(self, organization: str, model: str, limit: int) -> list[Document]:
        """Some documents that should have a vector from `model` and have none."""

    def set_vectors(self, organization: str, documents: Sequence[Document]) -> None:
        """Stores each document's vector and model, unless it has since changed or gone."""

    def organizations_unembedded(self, model: str) -> list[str]:
        """Those for which `unembedded` has something."""

    def organizations_to_migrate(self) -> list[str]:
        """Those with documents in an older layout. These are searched and removed like any."""

    def migrate(self, organization: str, deadline: Deadline) -> bool:
        """Moves them to the current layout. False if the deadline came first."""

    def check(self) -> None:
        """Returns if the index answers."""


def day_of(time: float) -> int:
    """The `date.toordinal` number of a time's day in UTC."""
    return min(int(time // 86_400) + 719_163, EVERY_DAY[1])  # a float rounds the last moments up


def rarity(documents_with: int, documents: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (documents - documents_with + 0.5) / (documents_with + 0.5))
