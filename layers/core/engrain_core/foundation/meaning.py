"""What a statement means, as far as it takes to tell whether a later one ends it."""

from typing import Literal

from pydantic import Field

from engrain_core.foundation.ids import digest
from engrain_core.foundation.models import Model

# From the weakest. A stored judgment gives way only to a stronger judge's.
JUDGES = ("words", "embedding", "language model")
Judge = Literal["words", "embedding", "language model"]
# Of a place that holds others.
Extent = Literal["state", "country", "continent"]

# Each is an item to write and a query to make, and the first few name the thing.
_MOST_KEYS = 5


class Thing(Model):
    """Words are terms, as in the index."""

    words: list[int]
    # Naming one of these names the thing: "tea" in "green tea", but not "coffee" in "coffee table".
    heads: list[int]


class Meaning(Model):
    label: str
    judge: Judge
    things: list[Thing] = Field(default_factory=list)  # "tea and jazz" is two
    words: list[int] = Field(default_factory=list)  # all of its clause's
    whose: list[int] = Field(default_factory=list)  # "my son", if it is not about the speaker
    attribute: str = ""
    value: list[int] = Field(default_factory=list)
    # The labels under which it is sure enough to end other statements.
    acts_as: list[str] = Field(default_factory=list)
    standing: Literal["instruction", "danger"] | None = None
    extent: Extent | None = None
    # A home that is given as new: "I moved to Spain", and not "I live in Spain".
    is_move: bool = False
    # Set if the attribute has no value now, as in "I quit my job": since how many days at least.
    lost_days_ago: int | None = None

    @property
    def is_loss(self) -> bool:
        return self.lost_days_ago is not None

    @property
    def about(self) -> set[int]:
        return {word for thing in self.things for word in thing.words}

    def keys(self, speaker: str) -> list[str]:
        """Two statements can bear on each other only if they have one of these in common."""
        words = dict.fromkeys(str(word) for thing in self.things for word in thing.words)
        names = [self.attribute, *words] if self.attribute else list(words)
        return [digest(speaker.casefold(), "mention", name) for name in names[:_MOST_KEYS]]
