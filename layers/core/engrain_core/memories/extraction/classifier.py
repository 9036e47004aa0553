"""A small model that says what kind of statement a clause is, and which words name its subject.

`training/` in the repository has the sentences that it learned from, and makes its weights.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from engrain_core.foundation.errors import UnavailableError
from engrain_core.foundation.meaning import Judge
from engrain_core.memories.extraction.cues import clause_cues, is_personal, tokens, word_cues
from engrain_core.storage.embedder import Embedder, Vector

WEIGHTS = Path(__file__).with_name("classifier.npz")
# The weights fit this model's vectors alone. With any other, a clause is judged by its words.
_EMBEDDING_MODEL = "/all-MiniLM-L6-v2"
# The length of a vector among the cues, each of which counts one. Chosen on held-out sentences.
_VECTOR_LENGTH = 4
# A clause that is this likely to be nothing by its words alone is spared the embedding, which would
# otherwise halve the rate of indexing. It takes less if the clause has no "I" or "my".
_NOTHING, _NOTHING_IF_PERSONAL = 0.55, 0.85


@dataclass(frozen=True)
class LinearModel:
    rows: Mapping[str, int]
    classes: Sequence[str]
    # An array with a row for each cue, then for each dimension of an embedding, then for the bias.
    weights: Any

    def chances(self, cues: Iterable[str], vector: Any = None) -> dict[str, float]:
        import numpy as np  # late, since capture must start without it

        rows = [-1, *(self.rows[cue] for cue in cues if cue in self.rows)]
        scores = self.weights[rows].sum(axis=0)
        if vector is not None:
            scores += vector @ self.weights[len(self.rows) : -1]
        shares = np.exp(scores - scores.max())
        return dict(zip(self.classes, (shares / shares.sum()).tolist(), strict=True))

    def best(self, cues: Iterable[str], vector: Any = None) -> str:
        chances = self.chances(cues, vector)
        return max(chances, key=chances.__getitem__)


@dataclass(frozen=True, slots=True)
class ClauseVerdict:
    text: str
    chances: Mapping[str, float]
    judge: Judge

    def chance(self, *labels: str) -> float:
        return sum(self.chances[label] for label in labels)

    def best(self, among: Iterable[str]) -> str:
        return max(among, key=self.chances.__getitem__)

    def certain_of(self, label: str) -> "ClauseVerdict":
        return replace(self, chances=dict.fromkeys(self.chances, 0.0) | {label: 1.0})


def classify(text: str, embedder: Embedder | None, *, thorough: bool = False) -> ClauseVerdict:
    """A `thorough` verdict uses the embedding whatever the words say."""
    words = tokens(text)
    cues = clause_cues(words)
    chances = _model("words").chances(cues)
    is_unclear = chances["nothing"] < (_NOTHING_IF_PERSONAL if is_personal(words) else _NOTHING)
    if (thorough or is_unclear) and embedder and embedder.model.endswith(_EMBEDDING_MODEL):
        with suppress(UnavailableError):  # the words serve until the model is back
            vector = as_input(embedder.embed([text])[0])
            return ClauseVerdict(text, _model("embedding").chances(cues, vector), "embedding")
    return ClauseVerdict(text, chances, "words")


def tagged(text: str, label: str) -> list[tuple[str, str]]:
    """Each word, with whether it names what the clause is `about`, its `value`, or is `other`."""
    words, model = tokens(text), _model("tags")
    return list(zip(words, map(model.best, word_cues(words, label, model.rows)), strict=True))


def tells_of_change(text: str) -> bool:
    """Whether a value is given as a new one: "I'm a chef now", and not "I'm a chef"."""
    return _model("change").best(clause_cues(tokens(text))) == "change"


def names_a_place(name: str, embedder: Embedder) -> bool:
    """Rather than a product, a firm or a team. A name that the model hardly knows is none."""
    try:
        return _model("place").best([], as_input(embedder.embed([name])[0])) == "place"
    except UnavailableError:
        return False


def as_input(vector: Vector) -> Any:
    import numpy as np

    values = np.frombuffer(vector, np.int8).astype(np.float32)
    return values * (_VECTOR_LENGTH / (np.linalg.norm(values) or 1))


@cache
def _model(name: str) -> LinearModel:
    import numpy as np

    with np.load(WEIGHTS) as stored:
        cues, classes = (
            stored[f"{name}.{part}"].tobytes().decode().split("\n") for part in ("cues", "classes")
        )
        weights = stored[f"{name}.weights"].astype(np.float32)
    return LinearModel({cue: row for row, cue in enumerate(cues) if cue}, classes, weights)
