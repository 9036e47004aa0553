"""What a user said later about something that a pack tells.

Extraction ends a statement only when it is sure. Otherwise "Mia is 7" matches a query so well that
"Mia turned 8" has no chance beside it, and the agent would be handed the stale half.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from engrain_core.events.search.documents import is_later_passage, is_stored, source_events
from engrain_core.events.search.traits import Trait
from engrain_core.foundation.text.entities import possible_entities
from engrain_core.recall.ranking.pool import Mask, Pool, Scores
from engrain_core.storage.index import Document

_MOST_FOLLOWED = 8  # of the user's own words in a pack, the likeliest
_PROFILE_CHANCE = 0.02  # what a statement counts for that is told whatever was asked
# Cosines: for a turn that has a name of the earlier text, and for one with a word of a statement.
_WITH_ITS_NAME, _WITH_ITS_WORD = 0.35, 0.55
_MOST_FOR_EACH = 2
_SHARE_OF_CHANCE = 0.5  # so it comes just after what it updates
_LONGEST = 300  # characters; a longer turn is about other things
_CORRECTS = re.compile(
    r"\W*(?:(?:oh|hm+|ah|no)\W+)?(?:actually|wait|correction|sorry|oops|on second thoughts?"
    r"|i meant?|make (?:that|it)|scratch that|no(?=,))\b",
    re.IGNORECASE,
)
_CHANGES = re.compile(
    r"\b(?:no (?:longer|more)|any ?more|stop(?:ped)?|quit|out(?:grew|grown)|(?:switch|chang)ed"
    r"|(?:me|came|come) off|forget|ignore|enough|turn(?:s|ed) out|after all|from now on)\b",
    re.IGNORECASE,
)


def with_updates(pool: Pool, chance: Scores, eligible: Mask) -> Scores:
    """The chances, with a share of each told statement's for the turns that may update it."""
    by_user = eligible & ~pool.by_assistant & ~pool.has(Trait.CALL | Trait.OUTPUT)
    told = np.flatnonzero(by_user & (chance > 0))
    followed = told[np.argsort(-chance[told])[:_MOST_FOLLOWED]].tolist()
    profile = np.flatnonzero(by_user & pool.has(Trait.INSTRUCTION | Trait.DANGER)).tolist()
    rows = list({*followed, *profile})
    telling = by_user & ~pool.has(Trait.STORED | Trait.ASKS)
    likeness = pool.directions[rows] @ pool.directions.T
    likeness *= telling & (pool.time > pool.time[rows, None]) & (likeness >= _WITH_ITS_NAME)
    raised = chance.copy()
    for row, near in zip(rows, likeness, strict=True):
        for later in islice(_updates(pool, pool.documents[row], near, telling), _MOST_FOR_EACH):
            if row in followed:
                raised[later] = max(raised[later], _SHARE_OF_CHANCE * chance[row])
            elif _CHANGES.search(pool.documents[later].text):  # or every pack would have it
                raised[later] = max(raised[later], _PROFILE_CHANCE)
    return raised


def _updates(pool: Pool, said: Document, likeness: Scores, telling: Mask) -> Iterator[int]:
    """Rows, the likeliest first. `likeness` is 0 but for later turns that may be about it."""
    events = source_events(said)
    near = sorted(likeness.nonzero()[0].tolist(), key=likeness.__getitem__, reverse=True)
    alike = (row for row in near if _is_about(said, pool.documents[row], likeness[row]))
    for row in chain(filter(telling.__getitem__, _corrections(pool, events)), alike):
        turn = pool.documents[row]
        is_own = turn.owner == said.owner and said.speaker in ("", turn.speaker)
        is_remark = len(turn.text) <= _LONGEST and not is_later_passage(turn)
        if is_own and is_remark and turn.source not in events:
            yield row


def _is_about(said: Document, turn: Document, cosine: float) -> bool:
    if is_stored(said) and cosine >= _WITH_ITS_WORD:
        words = set(array("I", said.terms)) - {said.speaker_key}
        return not words.isdisjoint(array("I", turn.terms))
    names = set(array("I", said.entities))
    return bool(names) and not names.isdisjoint(possible_entities(turn.text[:_LONGEST]))


def _corrections(pool: Pool, events: list[str]) -> Iterator[int]:
    """ "Actually, make that 25k" has no word of what it corrects, and comes straight after it."""
    for row in (pool.turn_rows[event] for event in events if event in pool.turn_rows):
        after = pool.following[row]
        if after < pool.size and pool.by_assistant[after]:
            after = pool.following[after]
        if after < pool.size and _CORRECTS.match(pool.documents[after].text):
            yield int(after)
