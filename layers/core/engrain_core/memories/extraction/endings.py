"""Whether a later statement ends an earlier one. In doubt it does not, and both are kept."""

from collections.abc import Iterable

from engrain_core.foundation.meaning import Judge, Meaning
from engrain_core.memories.extraction.labels import ATTRIBUTES, ENDINGS

# An ending is `implied` if no word of it denies or stops anything, as in "I sold the boat".
_ENDED_BY = {
    "likes": {"gone_off", "dislikes"},
    "dislikes": {"likes", "warmed_to"},
    "gone_off": {"likes"},
    "warmed_to": {"gone_off", "dislikes"},
    "task": {"done", "event", "ended", "implied"},
    "instruction": {"revoked"},
    "danger": {"ended"},
    "fact": {"ended", "implied"},
    **{label: {"ended", "implied"} for label in ATTRIBUTES},
    "language": {"revoked"},
}


def ends(later: Meaning, earlier: Meaning, others: Iterable[Meaning] = ()) -> bool:
    """`others` were also said before it. "The passport is sorted" may mean one of those."""
    if not could_end(later, earlier):
        return False
    if earlier.label not in ("task", "fact") or earlier.about <= set(later.words):
        return True
    return not any(
        could_end(later, other)
        and other.label == earlier.label
        and not (other.about <= set(earlier.words) or earlier.about <= set(other.words))
        and _share_named(later, other) >= _share_named(later, earlier)
        for other in others
    )


def ending_for(earlier: Meaning, judge: Judge) -> Meaning:
    """What ends this very statement, for a judge that has named it."""
    return Meaning(
        label="ended",
        judge=judge,
        things=earlier.things,
        words=sorted(earlier.about),
        whose=earlier.whose,
        acts_as=sorted(_ENDED_BY.get(earlier.label, set()).intersection(ENDINGS)),
    )


def could_end(later: Meaning, earlier: Meaning) -> bool:
    if later.whose != earlier.whose or not later.acts_as:
        return False
    if later.attribute and later.attribute == earlier.attribute:
        if later.is_loss != earlier.is_loss:
            return True
        if later.extent != earlier.extent and not later.is_move:
            return False  # the town may lie in the country
        new, old = set(later.value), set(earlier.value)
        return later.label in later.acts_as and not (new <= old or old <= new)
    labels = _ENDED_BY.get(earlier.label, set()).intersection(later.acts_as)
    return bool(earlier.things) and any(_names(label, later, earlier) for label in labels)


def _names(label: str, later: Meaning, earlier: Meaning) -> bool:
    said = set(later.words)
    says_it_all = earlier.about <= said
    # "Sugar in my coffee" adds to "coffee", and so is something else.
    adds_nothing = any(set(thing.words) <= set(earlier.words) for thing in later.things)
    names_each = all(said.intersection(thing.heads) for thing in earlier.things)
    if earlier.label == "task":
        is_whole = says_it_all and len(earlier.about) > 1
        return is_whole or (label == "done" and adds_nothing and names_each)
    if label in ("likes", "dislikes") or earlier.label == "danger":
        return adds_nothing and says_it_all
    return adds_nothing and names_each


def _share_named(later: Meaning, earlier: Meaning) -> float:
    return len(earlier.about.intersection(later.words)) / len(earlier.about)
