"""Kinds of data to fit and score recall on, each as events and questions about them."""

import argparse
import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.recall.clients import InProcess, on_opensearch
from benchmarks.recall.corpus import Json, read_locomo
from engrain_core.app import embedded
from engrain_core.settings import Settings
from engrain_core.storage.ports import Ports

_LABELLED = Path(__file__).with_name("labelled")
_STORE_SIZES = (1, 2, 3, 3, 5, 5, 8, 8, 12, 12, 20, 30)
_UNANSWERED_IN_A_SET = 160
_CALLS_ASKED_ABOUT = 80
_IDENTIFIER = re.compile(r"[A-Za-z]+[-_]?\d{3,}")
_ABOUT_A_CALL = (
    "What did {tool} return for {value}?",
    "What happened when we tried to {action} {value}?",
    "{action} {value}: what was the result?",
)


class Asked(NamedTuple):
    scope: Json
    query: str
    # For each piece of evidence, the positions of the events that give it. Empty if none can.
    evidence: list[set[int]]


class QuestionSet(NamedTuple):
    name: str
    events: list[Json]
    questions: list[Asked]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("friends", type=Path, help="LoCoMo")
    parser.add_argument("--assistant", type=Path, help="chats with an assistant, in that format")
    parser.add_argument("--people", type=Path, help="personas whose tastes and to-dos change")
    parser.add_argument("--runs", type=Path, help="runs of an agent with tools")
    parser.add_argument("--folder", type=Path, help="keep the stores here, and use them again")


def read_sets(options: argparse.Namespace) -> list[QuestionSet]:
    personas = read_rows(options.people) if options.people else []
    sets = [_chats("friends", options.friends)]
    sets += [_chats("assistant", options.assistant)] if options.assistant else []
    sets += [_people(personas)] if personas else []
    sets += [_runs(read_rows(options.runs))] if options.runs else []
    return [_with_unanswered(each) for each in (*sets, _remarks(personas))]


@contextmanager
def loaded(
    data: QuestionSet, folder: Path, opensearch: str | None = None
) -> Iterator[tuple[Ports, Settings, list[str]]]:
    """A store that holds the set, and the id of each of its events."""
    settings, noted = Settings(data_dir=folder / data.name), folder / f"{data.name}.json"
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        ports, _ = stack.enter_context(embedded(settings))
        if opensearch:
            ports = stack.enter_context(on_opensearch(ports, opensearch))
        if not noted.exists():
            client = InProcess(ports, settings)
            ids = client.capture_events(data.events)
            client.finish()
            noted.write_text(json.dumps(ids))
        yield ports, settings, json.loads(noted.read_text())


def _chats(name: str, path: Path) -> QuestionSet:
    events: list[Json] = []
    questions = []
    for chat in read_locomo(path):
        place = {turn.id: len(events) + n for n, turn in enumerate(chat.turns)}
        events += [turn.event(chat.id, n) for n, turn in enumerate(chat.turns)]
        questions += [
            Asked({"userId": chat.id}, query, [{place[turn]} for turn in evidence])
            for query, evidence in chat.questions
        ]
    return QuestionSet(name, events, questions)


def _people(personas: Sequence[Json]) -> QuestionSet:
    """The evidence for what is true now is the user's turns that name it, where it was said."""
    events: list[Json] = []
    questions = []
    for persona in personas:
        said = defaultdict(list)
        for session, event in _persona_events(persona, persona["id"]):
            if event["payload"]["role"] == "user":
                said[session["id"]].append((len(events), _word_starts(event["payload"]["content"])))
            events.append(event)
        for question in persona["questions"]:
            evidence = [
                {
                    place
                    for place, words in said[each["session"]]
                    if _word_starts(each["item"]) <= words
                }
                for each in question["current"]
            ]
            if any(evidence):
                scope = {"userId": persona["id"]}
                questions.append(Asked(scope, question["question"], list(filter(None, evidence))))
    return QuestionSet("people", events, questions)


def _persona_events(persona: Json, user: str) -> Iterator[tuple[Json, Json]]:
    """Its week ends yesterday, because its questions ask about "this week"."""
    shift = datetime.now(UTC).date() - date.fromisoformat(persona["sessions"][-1]["date"])
    for session in persona["sessions"]:
        start = datetime.fromisoformat(f"{session['date']}T08:00Z") + shift - timedelta(days=1)
        when = (start + timedelta(minutes=session["id"])).isoformat()
        for sequence, turn in enumerate(session["turns"]):
            event = message(user, f"{user}-{session['id']}", when, turn["role"], turn["text"])
            yield session, event | {"sequence": sequence}


def _runs(runs: Sequence[Json]) -> QuestionSet:
    """Questions are made up about calls that had an identifier, and their results answer them."""
    events = [event for run in runs for event in run["events"]]
    results = defaultdict(set)
    for place, event in enumerate(events[:-1]):
        if event["type"] == "tool_call" and events[place + 1]["type"] == "tool_result":
            for value in event["payload"]["args"].values():
                if isinstance(value, str) and _IDENTIFIER.fullmatch(value):
                    results[event["namespace"], event["payload"]["tool"], value].add(place + 1)
    chance, questions = random.Random(0), []
    for call in chance.sample(sorted(results), min(len(results), _CALLS_ASKED_ABOUT)):
        namespace, tool, value = call
        query = chance.choice(_ABOUT_A_CALL).format(
            tool=tool, value=value, action=tool.replace("_", " ")
        )
        questions.append(Asked({"namespace": namespace}, query, [results[call]]))
    return QuestionSet("runs", events, questions)


def _remarks(personas: Sequence[Json]) -> QuestionSet:
    """Users with a few remarks each, and one whose remarks lie among a persona's small talk."""
    remarks, chance = [line.split(" | ") for line in labelled("remarks")], random.Random(0)
    events: list[Json] = []
    questions = []
    for number, size in enumerate([*_STORE_SIZES, *[len(remarks)] * bool(personas)]):
        user = f"user-{number}"
        for day, (remark, *queries) in enumerate(chance.sample(remarks, size)):
            if day < 8 or size == len(remarks):
                questions += [Asked({"userId": user}, query, [{len(events)}]) for query in queries]
            when = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=day)).isoformat()
            events.append(message(user, f"{user}-remark-{day}", when, "user", remark))
    for persona in personas[:1]:
        events += small_talk(persona, f"user-{len(_STORE_SIZES)}")
    return QuestionSet("remarks", events, questions)


def small_talk(persona: Json, user: str) -> list[Json]:
    chats = _persona_events(persona, user)
    return [event for session, event in chats if session["about"] == "no_memory"]


def _with_unanswered(data: QuestionSet) -> QuestionSet:
    scopes = list({json.dumps(asked.scope): asked.scope for asked in data.questions}.values())
    names = {e.get("userId"): e["payload"]["name"] for e in data.events if "name" in e["payload"]}
    unanswered = [
        Asked(scope, query.format(name=name), [])
        for scope in scopes
        for query in labelled("unanswered")
        if (name := names.get(scope.get("userId"))) or "{name}" not in query
    ]
    chosen = random.Random(0).sample(unanswered, min(len(unanswered), _UNANSWERED_IN_A_SET))
    return data._replace(questions=data.questions + chosen)


def message(user: str, session: str, when: str, role: str, text: str) -> Json:
    where = {"userId": user, "sessionId": session, "timestamp": when}
    return {"type": "message", "payload": {"role": role, "content": text}, **where}


def _word_starts(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"\w{3,}", text.lower())} - {
        "the",
        "for",
        "and",
        "with",
    }


def labelled(name: str) -> list[str]:
    return (_LABELLED / f"{name}.txt").read_text().splitlines()[1:]


def read_rows(path: Path) -> list[Json]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))
