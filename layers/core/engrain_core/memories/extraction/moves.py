"""Whether "We moved to ..." gives a new home. One moves to a town, a team and a database alike.

The whole clause reads the same for each, so the name is judged alone.
"""

import re
from dataclasses import replace

from engrain_core.memories.extraction.classifier import ClauseVerdict, names_a_place
from engrain_core.memories.extraction.qualifiers import is_long_ago
from engrain_core.memories.extraction.regions import extent_of
from engrain_core.memories.extraction.rules import I_HAVE, NAME, WHEN, core
from engrain_core.storage.embedder import Embedder

_MOVE = re.compile(
    rf"(?:{I_HAVE}|just )?(?:moved|relocated)(?: back)?(?: from {NAME})? to "
    rf"(?P<name>{NAME})(?P<rest>.*)",
    re.IGNORECASE,
)
# Any more may make it a stay: "for a summer".
_FOR_GOOD = re.compile(rf"{WHEN}(?: with \w+ \w+| for (?:work|good|a (?:new )?job))?{WHEN}", re.I)


def with_destination(verdict: ClauseVerdict, embedder: Embedder | None) -> ClauseVerdict:
    move = _MOVE.fullmatch(core(verdict.text))
    if not (move and embedder and verdict.judge == "embedding"):
        return verdict
    if not (extent_of(f"to {move['name']}") or names_a_place(move["name"], embedder)):
        no_home = {"home": 0.0, "fact": verdict.chance("fact", "home")}
        return replace(verdict, chances={**verdict.chances, **no_home})
    is_for_good = _FOR_GOOD.fullmatch(move["rest"]) and not is_long_ago(verdict.text)
    return verdict.certain_of("home") if is_for_good else verdict
