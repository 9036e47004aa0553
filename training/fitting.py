"""Logistic regression over cues, with or without embeddings beside them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engrain_core.memories.extraction.classifier import LinearModel

Array = NDArray[Any]

# Their mean is taken. With one run, adding any sentence changes verdicts on unrelated ones.
_RUNS = 6
_PASSES = 14
_BATCH = 128
_STEP = 0.15
_DECAY = 1e-4


def fit(
    cues: Sequence[Sequence[str]],
    answers: Sequence[str],
    sources: Sequence[str],
    vectors: Array | None = None,
    *,
    dropout: float,
) -> LinearModel:
    """A cue counts if two `sources` have it. `dropout` hides cues, as new wordings will."""
    pairs = {(cue, source) for own, source in zip(cues, sources, strict=True) for cue in own}
    counts = Counter(cue for cue, _ in pairs)
    known = sorted(cue for cue, count in counts.items() if count > 1)
    row_of = {cue: row for row, cue in enumerate(known)}
    rows = [np.array([row_of[cue] for cue in own if cue in row_of], int) for own in cues]
    classes = sorted(set(answers))
    wanted = np.eye(len(classes))[[classes.index(answer) for answer in answers]]
    dense = np.ones((len(cues), 1))
    dense = dense if vectors is None else np.hstack([vectors, dense])
    runs = [_descend(rows, len(known), dense, wanted, dropout, seed) for seed in range(_RUNS)]
    return LinearModel(row_of, classes, np.mean(runs, axis=0))


def _descend(
    rows: Sequence[Array], cue_count: int, dense: Array, wanted: Array, dropout: float, seed: int
) -> Array:
    """Weights, by AdaGrad. An example has the cues in its `rows`, and its row of `dense`."""
    dense_rows = cue_count + np.arange(dense.shape[1])
    weights = np.zeros((dense_rows[-1] + 1, wanted.shape[1]))
    squares = np.full_like(weights, 1e-4)
    chance = np.random.default_rng(seed)
    for _ in range(_PASSES):
        for batch in np.array_split(chance.permutation(len(rows)), len(rows) // _BATCH + 1):
            used, columns = np.unique(np.concatenate([rows[n] for n in batch]), return_inverse=True)
            present = np.zeros((len(batch), len(used)))
            owners = np.repeat(np.arange(len(batch)), [len(rows[n]) for n in batch])
            present[owners, columns] = (chance.random(len(owners)) > dropout) / (1 - dropout)
            inputs, used = np.hstack([present, dense[batch]]), np.concatenate([used, dense_rows])
            scores = inputs @ weights[used]
            shares = np.exp(scores - scores.max(axis=1, keepdims=True))
            errors = shares / shares.sum(axis=1, keepdims=True) - wanted[batch]
            slope = inputs.T @ errors / len(batch) + _DECAY * weights[used]
            squares[used] += slope**2
            weights[used] -= _STEP * slope / np.sqrt(squares[used])
    return weights
