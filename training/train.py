"""Trains the classifier of statements, and writes its weights into the package.

    python -m training.train            # about three minutes
    python -m training.train --compare  # scores designs on sentences that are held out

The same sentences give the same weights, but for how a processor rounds the embeddings.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from engrain_core.memories.extraction import classifier
from engrain_core.memories.extraction.cues import clause_cues, word_cue, word_cues
from engrain_core.memories.extraction.labels import ATTRIBUTES, NO_STATEMENT
from engrain_core.storage.adapters.models import load_embedder
from engrain_core.storage.embedder import Embedder
from engrain_core.storage.settings import SearchSettings
from training.examples import Example, examples, names
from training.fitting import Array, fit

# More is hidden where the embedding can stand in, so that the model learns to lean on it.
_DROPOUT, _DROPOUT_WITH_EMBEDDING = 0.3, 0.5
_FOLDS = 4
_COMMON = 6  # sentences
# Weights are rounded to this, which changes no verdict worth keeping and makes the file small.
_PRECISION = 1 / 64
# A name must be plainly nearer to places, or a product ends a home. The scale survives rounding.
_PLACE_MARGIN, _PLACE_SCALE = 1.6, 16


def labeller(known: Sequence[Example], vectors: Array | None) -> classifier.LinearModel:
    cues = [
        clause_cues(_disguised(each, n) if n % 2 else each.words) for n, each in enumerate(known)
    ]
    labels, sources = [each.label for each in known], [each.sentence for each in known]
    dropout = _DROPOUT if vectors is None else _DROPOUT_WITH_EMBEDDING
    return fit(cues, labels, sources, vectors, dropout=dropout)


def _disguised(example: Example, number: int) -> list[str]:
    """With what it names in words that the model does not know, as most will be in use."""
    pairs = zip(example.words, example.tags, strict=True)
    new = "".join(chr(ord("a") + int(digit)) for digit in str(number))
    is_filled = "{" in example.sentence and "[" not in example.sentence
    return [
        f"{word[0]}{new}{word}" if is_filled and tag != "other" and word.isalpha() else word
        for word, tag in pairs
    ]


def tagger(known: Sequence[Example]) -> classifier.LinearModel:
    known = [each for each in known if each.label not in NO_STATEMENT]
    framed = {
        (word_cue(word), each.sentence)
        for each in known
        for word, tag in zip(each.words, each.tags, strict=True)
        if tag == "other"
    }
    counts = Counter(cue for cue, _ in framed)
    # Read with the common words alone, a sentence shows how to tag a framing word that is new.
    vocabularies = [set(counts), {cue for cue, count in counts.items() if count >= _COMMON}]
    words = [
        (cues, tag, each.text)
        for place, each in enumerate(known)
        for cues, tag in zip(
            word_cues(each.words, each.label, vocabularies[place % 3 == 0]), each.tags, strict=True
        )
    ]
    cues, tags, sources = zip(*words, strict=True)
    return fit(cues, tags, sources, dropout=_DROPOUT)


def change_detector(known: Sequence[Example]) -> classifier.LinearModel:
    known = [each for each in known if each.label in ATTRIBUTES]
    answers = ["change" if each.is_change else "same" for each in known]
    cues = [clause_cues(each.words) for each in known]
    return fit(cues, answers, [each.sentence for each in known], dropout=_DROPOUT)


def place_detector(embedder: Embedder) -> classifier.LinearModel:
    """There are too few names to fit, so it compares with the mean of each side."""
    places, others = (
        _embedded(names(*kinds), embedder).mean(axis=0)
        for kinds in (["city"], ["product", "team", "firm", "tier"])
    )
    weights = np.append(places - others, -_PLACE_MARGIN) * _PLACE_SCALE
    return classifier.LinearModel({}, ["other", "place"], np.outer(weights, [0, 1]))


def _embedded(texts: Sequence[str], embedder: Embedder) -> Array:
    return np.array([classifier.as_input(vector) for vector in embedder.embed(texts)])


def train(known: Sequence[Example], vectors: Array, embedder: Embedder) -> None:
    models = {
        "words": labeller(known, None),
        "embedding": labeller(known, vectors),
        "tags": tagger(known),
        "change": change_detector(known),
        "place": place_detector(embedder),
    }
    arrays: dict[str, Array] = {}
    for name, model in models.items():
        rounded = np.round(model.weights / _PRECISION) * _PRECISION
        arrays[f"{name}.weights"] = rounded.astype(np.float16)
        for part, texts in (("cues", model.rows), ("classes", model.classes)):
            arrays[f"{name}.{part}"] = np.frombuffer("\n".join(texts).encode(), np.uint8)
    np.savez_compressed(classifier.WEIGHTS, allow_pickle=False, **arrays)


def compare(known: Sequence[Example], vectors: Array) -> None:
    """All fillings of a sentence are held out together, so each is a wording never seen."""
    folds = np.array([zlib.crc32(each.sentence.encode()) % _FOLDS for each in known])
    right: dict[str, int] = {}
    for fold in range(_FOLDS):
        places = np.flatnonzero(folds != fold).tolist()
        seen, nearby = [known[place] for place in places], vectors[places]
        words, both = labeller(seen, None), labeller(seen, nearby)
        labels = [each.label for each in seen]
        embedding = fit([[]] * len(seen), labels, labels, nearby, dropout=0)
        for place in np.flatnonzero(folds == fold).tolist():
            cues, vector = clause_cues(known[place].words), vectors[place]
            answers = {
                "words": words.best(cues),
                "nearest neighbour": labels[int((nearby @ vector).argmax())],
                "embedding": embedding.best([], vector),
                "words and embedding": both.best(cues, vector),
            }
            for name, answer in answers.items():
                right[name] = right.get(name, 0) + (answer == known[place].label)
    for name, count in right.items():
        print(f"{name}: {count / len(known):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare", action="store_true", help="Score designs; write nothing.")
    options = parser.parse_args()
    known, embedder = examples(), load_embedder(SearchSettings())
    assert embedder is not None
    vectors = _embedded([each.text for each in known], embedder)
    if options.compare:
        compare(known, vectors)
    else:
        train(known, vectors, embedder)


if __name__ == "__main__":
    main()
