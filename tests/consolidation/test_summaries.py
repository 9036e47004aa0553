from datetime import timedelta

import pytest

from engrain_core.memories.consolidation.chunks import MEETINGS
from engrain_core.memories.observations import trend
from tests.support.memories import START, contents, memories, said, tell, write

HIKES = ["I love hiking in the Alps.", "I enjoy hiking with Bo.", "I like hiking at dawn."]


def test_related_memories_become_an_observation_that_goes_with_its_evidence(app):
    app.clock.now = START + timedelta(days=3)
    ids = tell(app, *(said(text, day) for day, text in enumerate(HIKES)), "I like jazz.")

    [observation] = memories(app, "observation")
    assert (observation["evidenceCount"], observation["trend"]) == (3, "new")
    assert set(observation["sourceEventIds"]) == set(ids[:3])
    app.clock.advance(days=100)
    assert app.get(f"/memories/{observation['id']}")["trend"] == "stale"

    app.delete(f"/memories/{observation['details']['memoryIds'][0]}")
    assert app.recall("hiking", kinds=["observation"]) == memories(app, "observation") == []


def test_a_turn_of_phrase_is_no_theme(embedded_app):
    for subject in ("jazz", "deserts", "crime novels"):
        write(embedded_app, f"Lately I find myself drawn to {subject}.", "preference")

    assert memories(embedded_app, "observation") == []


@pytest.mark.parametrize(
    ("days_ago", "expected"),
    [
        ([20, 10, 1], "new"),
        ([120, 20, 10, 1], "strengthening"),
        ([100, 70, 40, 10], "stable"),
        ([60, 55, 50, 45, 10], "weakening"),
        ([120, 100, 60], "weakening"),
        ([200, 150, 91], "stale"),
    ],
)
def test_a_trend_comes_from_the_times_of_the_evidence(days_ago, expected):
    assert trend([START - timedelta(days=days) for days in days_ago], START) == expected


def test_memories_that_are_often_retrieved_together_form_a_chunk_node(embedded_app):
    app = embedded_app
    ids = [write(app, text)["id"] for text in ("Deploys need a green build.", "Bo signs deploys.")]
    for _ in range(MEETINGS):
        assert memories(app, "chunk_node") == []
        app.synthesize("How do deploys work?")
        app.run_job("consolidate")

    [chunk] = memories(app, "chunk_node")
    assert sorted(chunk["details"]["memoryIds"]) == sorted(ids)

    app.delete(f"/memories/{ids[0]}")
    assert contents(app, "chunk_node") == []
