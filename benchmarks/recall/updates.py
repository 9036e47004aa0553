"""How often a pack tells a remark without the later one that made it stale."""

import argparse
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.recall.clients import InProcess
from benchmarks.recall.corpus import Json
from benchmarks.recall.question_sets import labelled, message, read_rows, small_talk
from engrain_core.app import embedded
from engrain_core.settings import Settings

USER = "user"


def remark(text: str, days_ago: int, number: int) -> Json:
    when = datetime.now(UTC) - timedelta(days=days_ago, minutes=number)
    return message(USER, f"{days_ago}-{number}", when.isoformat(), "user", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--people", type=Path, help="personas, for one's small talk to hide them in"
    )
    parser.add_argument("--mistakes", action="store_true", help="print each stale pack's query")
    options = parser.parse_args()
    cases = [line.split(" | ") for line in labelled("updates")]
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder))
        with embedded(settings) as (ports, _):
            client = InProcess(ports, settings)
            if options.people:
                client.capture_events(small_talk(read_rows(options.people)[0], USER))
            old = client.capture_events([remark(case[0], 40, n) for n, case in enumerate(cases)])
            new = client.capture_events([remark(case[1], 10, n) for n, case in enumerate(cases)])
            client.finish()
            for (*_, query), stale, update in zip(cases, old, new, strict=True):
                entries = client.post("/synthesize", {"query": query, "userId": USER})["entries"]
                cited = {source["sourceId"] for each in entries for source in each["provenance"]}
                outcome = "updated" if update in cited else "stale" if stale in cited else "neither"
                outcomes[outcome] += 1
                if options.mistakes and outcome == "stale":
                    print(query)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
