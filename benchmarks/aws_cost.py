"""The deployment guide's cost of use, from the counts in docs/benchmarks.md.

    .venv/bin/python -m benchmarks.aws_cost

A test holds the guide to what this prints.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

MEASURED = Path(__file__).parents[1] / "docs" / "benchmarks.md"
PACKS_PER_EVENT = 0.1
GIGABYTES_OF_MEMORY = 1.73


class Step(NamedTuple):
    row: str  # of the table of calls
    events: float  # that share it
    invocations: int  # of all functions
    seconds: float  # a guess: nothing has been timed on AWS
    tasks: int = 0  # the invocations that come through the queue


class Column(NamedTuple):
    title: str
    millions: int
    idle_dollars: int
    steps: list[Step]


COLUMNS = (
    Column(
        "1 million, small",
        1,
        46,
        [
            Step("23 more, each with its stream and its jobs", 23, 46 + 66, 23 * 0.6, tasks=66),
            Step("POST /synthesize", 1 / PACKS_PER_EVENT, 1, 0.15),
            Step("jobs, for that pack", 1 / PACKS_PER_EVENT, 3, 0.3, tasks=3),
        ],
    ),
    Column(
        "100 million, production",
        100,
        630,
        [
            Step("23 events one by one, each with its stream", 23, 46, 23 * 0.15),
            Step("jobs, for those 23", 23, 3, 2, tasks=3),
            Step("POST /synthesize", 1 / PACKS_PER_EVENT, 1, 0.15),
            Step("jobs, for that pack", 1 / PACKS_PER_EVENT, 3, 0.3, tasks=3),
        ],
    ),
)
# Dollars for a million of each, in us-east-1.
PRICES = {
    "DynamoDB write units": 0.625,
    "DynamoDB read units": 0.125,
    "KB in the table and its backup": 0.25 + 0.20,
    "HTTP API requests": 1.0,
    "Lambda invocations, with 1.5 KB of logs": 0.20 + 1.5 * 0.50,
    "Lambda GB-seconds": 16.67,
    "tasks, at three SQS requests": 3 * 0.40,
    "S3 writes": 5.0,
}


def for_each_event(steps: list[Step], page: str) -> Mapping[str, float]:
    """In the order of `PRICES`."""
    rows = {cells[0]: cells[1:] for cells in map(_cells, page.splitlines()) if cells}
    [stored] = re.findall(r"([\d,]+) bytes in the table", page)
    counts = [
        sum(int(rows[step.row][1]) / step.events for step in steps),
        sum(int(rows[step.row][2]) / step.events for step in steps),
        int(stored.replace(",", "")) / 1000,
        1 + PACKS_PER_EVENT,
        sum(step.invocations / step.events for step in steps),
        sum(step.seconds / step.events for step in steps) * GIGABYTES_OF_MEMORY,
        sum(step.tasks / step.events for step in steps),
        sum(_s3_writes(rows[step.row][0]) / step.events for step in steps),
    ]
    return dict(zip(PRICES, counts, strict=True))


def table() -> Iterator[str]:
    page = MEASURED.read_text(encoding="utf-8")
    counted = [(column, for_each_event(column.steps, page)) for column in COLUMNS]
    yield _row("events a month", "a million cost", *(column.title for column in COLUMNS))
    yield "|---|---|---|---|"
    for name, price in PRICES.items():
        costs = (
            f"{n[name]:.1f} an event: ${n[name] * price * c.millions:,.0f}" for c, n in counted
        )
        yield _row(name, f"${price:g}", *costs)
    yield _row("idle", "", *(f"${column.idle_dollars}" for column in COLUMNS))
    totals = (
        c.idle_dollars + c.millions * sum(n[name] * price for name, price in PRICES.items())
        for c, n in counted
    )
    yield _row("**total**", "", *(f"**${total:,.0f}**" for total in totals))


def _s3_writes(calls: str) -> int:
    return sum(map(int, re.findall(r"(\d+) S3 PUT", calls)))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("\n".join(table()))
