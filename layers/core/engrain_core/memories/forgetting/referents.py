"""Works out what a request to forget refers to, or that this is not clear. Pure."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from engrain_core.events import payloads
from engrain_core.events.models import Event
from engrain_core.events.sessions.turns import is_users, speaker_of, typed
from engrain_core.foundation.memory import Memory
from engrain_core.memories.extraction.clauses import Clause, clauses
from engrain_core.memories.extraction.forget_requests import (
    ParsedForgetRequest,
    is_aside,
    requests_in,
)
from engrain_core.memories.extraction.gate import is_trivia
from engrain_core.memories.extraction.keywords import GENERAL, keywords
from engrain_core.memories.extraction.sentences import CHARACTERS_READ
from engrain_core.memories.extraction.vocabulary import RELATIONS, TECHNICAL, any_of, mention
from engrain_core.memories.forgetting.traces import (
    RELATED,
    ComparedText,
    Embed,
    is_of_another,
    restates,
    similarity,
    trace_of,
)

_OPENING = r"\W*(?:(?:and|but|so|also|now|then|oh|ok|okay|well|anyway|btw|by the way)\b,? )*"
_NO_VERB = any_of("""
    i i'm i've i'd we he she it it's they that that's this there in on at for with about after
    before since just got had have lost left quit found met took saw started yesterday today
""")
_ORDER = re.compile(
    rf"{_OPENING}(?:(?:please|let's|can|could|would|what|what's|how|where|which|who|why|help)\b"
    rf"|(?!{_NO_VERB} )[a-z]+ (?:a|an|the|my|me|us|this|that|it|some|all)\b(?<!, my))",
    re.IGNORECASE,
)
_OF_SOMEONE = re.compile(rf"{_OPENING}(?:\w+ )??(?:he|she|his|her)\b", re.IGNORECASE)
_GOES_ON = re.compile(
    rf"{_OPENING}(?:it|its|that|they|their|which)\b(?!(?:'s| is) (?:rain|snow|sunny|cold|hot|late))"
    r"|.*\b(?:he|she|him|his|her)\b",
    re.IGNORECASE,
)
_WISH = mention("want need like_to add(?:ed)? put")
_ASKS_BACK = re.compile(
    rf"{_OPENING}(?:do you (?:know|remember)|what(?:'s| is| was| do you \w+ about)?"
    r"|remind me(?: of)?|(?=where|when|who|how)) ?(?P<about>.*\b(?:I|my)\b.*)",
    re.IGNORECASE,
)
_OFFER = re.compile(r"\b(?:shall I|should I|want me to|like me to|I could)\b", re.IGNORECASE)
# "I'll save it to disk", and not "I'll save that to your profile".
_PUTS_AWAY = re.compile(
    r"\b(?:(?:I|we)(?:'ll| will| can| could)?|me to|let's) (?:\w+ )?"
    r"(?:stor|sav|writ|wrot|log|put|cach|persist)\w* (?:\w+ ){1,4}?(?:in|into|to|on) "
    r"(?!memory|file\b|record|my |your |the record)",
    re.IGNORECASE,
)
_NAMED = re.compile(rf"\b(?i:{RELATIONS}|friend|boss),? (?:is (?:called |named )?)?([A-Z][a-z]+)")
# People name these subjects with words that what they said need not have had.
_BROAD = mention("""
    health medical conditions? diagnosis illness medications? meds finances? financial money debts?
    family relationship marriage religion faith politics sexuality legal diet pregnancy
""")
_VAGUE = keywords("thing stuff situation issue problem business info information details history")


@dataclass(frozen=True, slots=True)
class UserClause:
    """A clause of a user's turn, or of a fact that the client sent with one."""

    event: Event
    clause: Clause

    @property
    def key(self) -> tuple[str, Clause]:
        return self.event.id, self.clause


@dataclass(frozen=True, slots=True)
class Referent:
    """What a request refers to. If that is not clear, these are the candidates."""

    said: Sequence[UserClause] = ()
    records: Sequence[Memory] = ()
    is_clear: bool = True
    # Everything on this subject is to go, and not only certain statements.
    subject: str = ""

    @property
    def is_found(self) -> bool:
        return self.is_clear and bool(self.said or self.records)

    def of_owner(self, owner: str) -> "Referent":
        said = [each for each in self.said if each.event.scope.owner == owner]
        return replace(self, said=said, records=[r for r in self.records if r.scope.owner == owner])


# The turns and memories that may bear on some words, all from before the request.
Find = Callable[[str], tuple[list[Event], list[Memory]]]


@dataclass(frozen=True)
class Referents:
    find: Find
    embed: Embed
    # The message that asks, and its session until then. A call of the API has neither.
    asking: Event | None = None
    history: Sequence[Event] = ()

    def of(self, request: ParsedForgetRequest) -> Referent:
        if request.about:
            return self._named(request)
        return self._pointed_at(request) if request.points else Referent(is_clear=False)

    def _pointed_at(self, request: ParsedForgetRequest) -> Referent:
        before, after = self._beside(request)
        if request.points_ahead:
            ahead = _matters(after)
            return self._chosen(request, ahead if request.breadth == "all" else ahead[:1], [])
        # "Whoops!" and "On reflection" lead up to the request, and are not what it means.
        if matters := _matters([each for each in before if self._says_something(each)]):
            return self._chosen(request, matters if request.breadth == "all" else matters[-1:], [])
        turns = [turn for turn in self._own_turns() if not _is_small_talk(turn)]
        if not turns and (ahead := _matters(after)) and request.force == "firm":
            return Referent(ahead[0])
        said = said_in(turns[-1]) if turns else []
        if not said or requests_in(typed(turns[-1].payload)):
            return Referent(is_clear=request.force != "firm")
        since = list(self.history[self.history.index(turns[-1]) + 1 :])
        if request.may_be_of_work and _PUTS_AWAY.search(_reply_in(since)):
            return Referent()
        if not (matters := _matters(said)):
            return self._asked_about(request, said)
        if request.breadth == "all":
            while len(turns) > 1 and _GOES_ON.match(matters[0][0].clause.text):
                turns.pop()
                matters = _matters(said_in(turns[-1]))[-1:] + matters
        return self._chosen(request, matters, since)

    def _chosen(
        self, request: ParsedForgetRequest, matters: list[list[UserClause]], since: list[Event]
    ) -> Referent:
        """Of several matters, "that" is the one that the assistant took up."""
        reply = _reply_in(since)
        heard = keywords(reply) - GENERAL
        echoed = [matter for matter in matters if heard & _words(matter)]
        if request.force == "doubtful":
            has_worked = any(event.type != "message" for event in since)
            if has_worked or not all(self._is_of_oneself(matter[0]) for matter in matters):
                return Referent()
        if request.force != "firm" and _OFFER.search(reply) and not echoed:
            return Referent(_flat(matters), is_clear=False)
        if request.breadth == "all" or len(matters) <= 1:
            return Referent(_flat(matters))
        return Referent(echoed[0]) if len(echoed) == 1 else Referent(_flat(matters), is_clear=False)

    def _asked_about(self, request: ParsedForgetRequest, said: list[UserClause]) -> Referent:
        """The turn stated nothing. After "Where do I live?", "that" is the answer."""
        if request.force == "doubtful":
            return Referent()
        if question := _ASKS_BACK.match(said[-1].clause.text):
            meaning = self._named(replace(request, about=question["about"], points=False))
            if meaning.records or any(each.event.id != said[0].event.id for each in meaning.said):
                return meaning
        telling = [each for each in said if self._worded(each).is_personal]
        return Referent(telling or said) if request.force == "firm" else Referent()

    def _named(self, request: ParsedForgetRequest) -> Referent:
        wanted = keywords(request.about) - _VAGUE
        if not wanted:
            return Referent(is_clear=False)
        events, found = self.find(request.about)
        pool = self._pool(events, request)
        about = ComparedText(request.about, self.embed)
        names_it = partial(_names_it, request, about, wanted)
        records = [record for record in found if names_it(ComparedText(record.content, self.embed))]
        said = [each for each in pool if names_it(self._worded(each))]
        records = [record for record in records if not _says_more(record, said)]
        # Asked for in its very words, it has no rival in what merely comes close.
        if request.restates and (same := [r for r in records if keywords(r.content) == wanted]):
            records = same
        if not (said or records):
            said = _flat(matter for matter in _matters(pool) if wanted <= _words(matter))
        if not (said or records):
            said = self._under_heading(about, wanted, pool)
        if not (said or records):
            related = [record for record in found if wanted & keywords(record.content)]
            return Referent((), related, is_clear=not related)
        here = [each for each in said if self._is_here(each.event)]
        if is_narrowed := request.points and bool(here):
            ids = {each.event.id for each in here}
            said, records = here, [r for r in records if not ids.isdisjoint(r.events)]
        if request.breadth != "all" and not self._is_one_matter(request, said, records):
            return Referent(said, records, is_clear=False)
        if request.breadth == "one":
            stated = {i for record in records for i in record.events}
            told = [each for each in said if is_statement(each.clause)] or said
            own = [each for each in told if each.event.id in stated or not records]
            return Referent(_with_sequels(own, pool), records)
        for name in _names(said):
            events, found = self.find(name)
            more = [
                e for e in self._pool(events, request) if not is_narrowed or self._is_here(e.event)
            ]
            said += [each for each in more if keywords(name) <= keywords(each.clause.text)]
            records += [r for r in found if name in r.content and not is_narrowed]
        subject = "" if is_narrowed or wanted <= GENERAL else request.about
        return Referent(_with_sequels(said, pool), records, subject=subject)

    def _is_one_matter(
        self, request: ParsedForgetRequest, said: list[UserClause], records: list[Memory]
    ) -> bool:
        # The topic of an intention is shared by other tasks.
        topics = {(r.topic or r.id, r.value if r.kind == "intention" else "") for r in records}
        if len(topics) > 1 or len(_names(said)) > 1:
            return False
        stated = [each for each in said if is_statement(each.clause)] or said
        if topics or len(_matters(stated)) == 1:
            return True
        if request.breadth == "told" and len({each.event.scope.session for each in stated}) == 1:
            return True
        shortest = min((self._worded(each) for each in stated), key=lambda w: len(w.words))
        return all(restates(trace_of(shortest), self._worded(each)) for each in stated)

    def _under_heading(
        self, about: ComparedText, wanted: frozenset[int], pool: list[UserClause]
    ) -> list[UserClause]:
        """What this session said that a subject such as "my health" covers."""
        if not wanted <= keywords(" ".join(_BROAD.findall(about.text))):
            return []
        here = [each for each in pool if self._is_here(each.event) and is_statement(each.clause)]
        scored = [(similarity(about.vector, self._worded(each).vector), each) for each in here]
        best = max((score for score, _ in scored), default=0)
        return [each for score, each in scored if score == best >= RELATED]

    def _pool(self, found: Iterable[Event], request: ParsedForgetRequest) -> list[UserClause]:
        turns = {event.id: event for event in (*found, *self.history)}.values()
        pool = [each for turn in sorted(turns, key=lambda e: e.order) for each in said_in(turn)]
        return [*pool, *self._beside(request)[0]]

    def _beside(self, request: ParsedForgetRequest) -> tuple[list[UserClause], list[UserClause]]:
        """What its own message says before it, and after it."""
        if self.asking is None:
            return [], []
        said, start = said_in(self.asking), request.wording[-1]
        order = {c: n for n, c in enumerate(clauses(typed(self.asking.payload)[:CHARACTERS_READ]))}
        before = [each for each in said if order.get(each.clause, len(order)) < order[start]]
        return before, said[len(before) :]

    def _own_turns(self) -> list[Event]:
        speaker = speaker_of(self.asking) if self.asking else ""
        turns = (e for e in self.history if is_users(e) and speaker_of(e) == speaker)
        return [turn for turn in turns if typed(turn.payload)]

    def _is_here(self, event: Event) -> bool:
        return self.asking is not None and event.scope.session == self.asking.scope.session

    def _is_of_oneself(self, said: UserClause) -> bool:
        is_work = _WISH.search(said.clause.text) or TECHNICAL.search(said.clause.text)
        return self._worded(said).is_personal and not is_work

    def _says_something(self, said: UserClause) -> bool:
        text = said.clause.whole
        return self._worded(said).is_personal or bool(re.search(r"\d|(?:\S+ ){3}| is ", text))

    def _worded(self, said: UserClause) -> ComparedText:
        return ComparedText(said.clause.whole, self.embed)


def said_in(event: Event) -> list[UserClause]:
    """All but its requests to forget."""
    text = typed(event.payload)[:CHARACTERS_READ] if is_users(event) else ""
    asking = {clause for request in requests_in(text) for clause in request.wording}
    texts = text, *payloads.extracted_memories(event.metadata)
    found = (clause for each in texts if each != payloads.GAP for clause in clauses(each))
    return [UserClause(event, clause) for clause in found if clause not in asking]


def stating(content: str, said: Sequence[UserClause]) -> list[UserClause]:
    """The clauses of a turn that a memory's text was taken from."""
    words = keywords(content)
    within = [
        each
        for each in said
        for own in [keywords(each.clause.whole)]
        if own and (each.clause.text in content or own == words)
    ]
    around = [each for each in said if words and words <= keywords(each.clause.whole)]
    return within or sorted(around, key=lambda each: len(each.clause.text))[:1]


def _names_it(
    request: ParsedForgetRequest, about: ComparedText, wanted: frozenset[int], said: ComparedText
) -> bool:
    """ "My address" is not named by "my sister lives in Rome", nor by "bats live in caves"."""
    is_general = wanted <= GENERAL
    if is_general and about.is_personal and not said.is_personal:
        return False
    if wanted <= said.words:
        return not (is_general and is_of_another(said.text, wanted))
    return request.restates and restates(trace_of(about), said)


def _says_more(record: Memory, named: Sequence[UserClause]) -> bool:
    """It runs on into another matter. It is then made again from what is left of its turn."""
    turns = [each.event for each in named if each.event.id in record.events]
    if record.origin != "extracted" or not turns:
        return False
    return len(_matters(stating(record.content, said_in(turns[0])))) > 1


def is_statement(clause: Clause) -> bool:
    text = clause.whole
    return not (clause.is_question or _ORDER.match(text) or is_aside(clause) or is_trivia(text))


def _reply_in(events: Iterable[Event]) -> str:
    texts = (payloads.content(event.payload) for event in events if event.type == "message")
    return " ".join(texts)[:CHARACTERS_READ]


def _is_small_talk(turn: Event) -> bool:
    text = typed(turn.payload)
    return text != payloads.GAP and is_trivia(text) and not requests_in(text)


def _goes_on(before: UserClause, said: UserClause) -> bool:
    if before.event.id != said.event.id:
        return False
    gives_reason = re.search(r"because|since", said.clause.joiner)
    return bool(gives_reason or _GOES_ON.match(said.clause.text))


def _matters(said: Sequence[UserClause]) -> list[list[UserClause]]:
    """The statements, each with those that only go on from it."""
    matters: list[list[UserClause]] = []
    for each in (each for each in said if is_statement(each.clause)):
        last = matters[-1] if matters and matters[-1][-1].event.id == each.event.id else []
        if last and (_goes_on(last[-1], each) or _words([each]) <= _words(last)):
            last.append(each)
        else:
            matters.append([each])
    return matters


def _with_sequels(chosen: Sequence[UserClause], pool: Sequence[UserClause]) -> list[UserClause]:
    """With "He relapsed", after "My brother is in rehab", in the same turn or the next."""
    found = {each.key: each for each in chosen}
    for before, each in pairwise(pool):
        is_same_session = before.event.scope.session == each.event.scope.session
        is_sequel = _goes_on(before, each) or _OF_SOMEONE.match(each.clause.text)
        if before.key in found and is_same_session and is_sequel:
            found[each.key] = each
    return list(found.values())


def _names(said: Iterable[UserClause]) -> set[str]:
    """Such as Teo, of "my brother Teo"."""
    return {name for each in said for name in _NAMED.findall(each.clause.text)}


def _words(said: Iterable[UserClause]) -> frozenset[int]:
    return keywords(" ".join(each.clause.whole for each in said))


def _flat(matters: Iterable[list[UserClause]]) -> list[UserClause]:
    return [each for matter in matters for each in matter]
