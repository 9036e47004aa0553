"""OpenSearch's CPU for all the searches of one pack, and how many exact candidates it finds."""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from benchmarks.recall.clients import InProcess, on_opensearch
from benchmarks.recall.corpus import invented, read_locomo, spliced
from engrain_core.app import embedded
from engrain_core.settings import Settings
from engrain_core.storage.adapters.aws.opensearch import connect
from engrain_core.storage.index import Document, Found, Index, Search
from engrain_core.storage.ports import Ports

TURNS = 10_000
QUESTIONS = 100
ROUNDS = 12  # the first ones warm Java's compiler, so the median of the last three is reported
PUT_AT_ONCE = 2_000
BLEND = 0.8  # of another turn's vector, which puts a copy about as far off as a related turn


class Asker:
    """Asks for packs, and keeps what the index finds for them."""

    def __init__(self, ports: Ports, settings: Settings, questions: Sequence[str]) -> None:
        self._index = ports.index
        self._questions = questions
        self._found: list[Found] = []
        self.client = InProcess(replace(ports, index=cast(Index, self)), settings)

    def ask(self) -> list[list[Found]]:
        """For each question, the answers to its searches."""
        answers = []
        for question in self._questions:
            self._found = []
            self.client.post("/synthesize", {"query": question, "userId": "main"})
            answers.append(self._found)
        return answers

    def search(self, search: Search) -> Found:
        self._found.append(self._index.search(search))
        return self._found[-1]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._index, name)


def copies(documents: Sequence[Document], number: int) -> Iterator[Document]:
    """In sessions of their own. Blending vectors saves an hour of embedding."""
    vectors = np.array([np.frombuffer(each.vector, np.int8) for each in documents], np.float32)
    vectors += BLEND * np.random.default_rng(number).permutation(vectors)
    vectors = np.rint(vectors * 127 / np.abs(vectors).max(axis=1, keepdims=True))
    for each, vector in zip(documents, vectors.astype(np.int8), strict=True):
        thread = each.thread and f"{each.thread}-{number}"
        yield each._replace(id=f"{each.id}-{number}", thread=thread, vector=vector.tobytes())


def cpu_ms(url: str) -> float:
    time.sleep(1)  # the node keeps its figures that long
    with closing(connect(url)) as client:
        [node] = client.nodes.stats(metric="process")["nodes"].values()
    return float(node["process"]["cpu"]["total_in_millis"])


def report(url: str, asker: Asker) -> list[list[Found]]:
    costs = []
    for _ in range(ROUNDS):
        before, answers = cpu_ms(url), asker.ask()
        costs.append((cpu_ms(url) - before) / len(answers))
    cost, rounds = statistics.median(costs[-3:]), [round(each) for each in costs]
    print(f"{answers[0][0].corpus.documents:,} documents: {cost:.0f} ms a read {rounds}")
    print(f"  {sum(len(each) > 1 for each in answers)} of {len(answers)} search again", flush=True)
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a node that does nothing else")
    parser.add_argument("--locomo", type=Path, help="a LoCoMo file, in place of invented turns")
    parser.add_argument("--keep", type=Path, help="keeps the slow load here, for the next run")
    options = parser.parse_args()
    chats = read_locomo(options.locomo) if options.locomo else invented()
    asked = sorted({question for chat in chats for question, _ in chat.questions})
    questions = random.Random(0).sample(asked, QUESTIONS)
    with tempfile.TemporaryDirectory() as scratch:
        # A question that is repeated would be answered from the cache.
        settings = Settings(data_dir=options.keep or scratch, prefetch_packs=0)
        with embedded(settings) as (local, _), on_opensearch(local, options.url) as ports:
            exact, asker = Asker(local, settings, questions), Asker(ports, settings, questions)
            if not (loaded := settings.data_dir / "loaded").exists():
                exact.client.capture("main", list(spliced(chats, TURNS, "main")))
                exact.client.finish()
                loaded.touch()
            [organization] = local.index.organizations_unembedded("another model")
            documents = local.index.unembedded(organization, "another model", 10 * TURNS)
            documents.sort(key=lambda each: (each.thread, each.order))

            def put(some: Sequence[Document]) -> None:
                for start in range(0, len(some), PUT_AT_ONCE):
                    ports.index.put(organization, some[start : start + PUT_AT_ONCE])

            put(documents)
            shares = [
                len(set(ours.documents) & set(theirs.documents)) / len(theirs.documents)
                for (ours, *_), (theirs, *_) in zip(
                    report(options.url, asker), exact.ask(), strict=True
                )
            ]
            print(f"  with {statistics.mean(shares):.1%} of the embedded index's candidates")
            for number in range(1, 10):
                put(list(copies(documents, number)))
            report(options.url, asker)


if __name__ == "__main__":
    main()
