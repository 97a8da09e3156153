"""The paper's detectors: a CRF that sees tags alone, and a random forest that sees spelling alone."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from sklearn.ensemble import RandomForestClassifier

from vandalwatch.labeling.words import NORMAL, VANDAL
from vandalwatch.models.crf import Attributes, Crf
from vandalwatch_training.crfs import fit_crf
from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.words import of_words
from vandalwatch_training.paper.spelling_features import features

REACH = {"f": 0, "g": 1, "h": 2}  # How many neighbours on each side of a word each CRF sees.
FOREST = "forest"
METHODS = (*REACH, FOREST)

_EDGE = "-"  # The tag beyond a sentence's ends.
_ITERATIONS = 40  # Of L-BFGS. There are some 200 weights at most, and more rounds hardly move a figure.
_SENTENCES_PER_EDIT = 3  # In training. With all those of pasted pages, the CRFs come out worse.
_LEAF_EDITS = 5  # Leaves of one edit would give coarse scores, with many ties at 0 and 1.


class Guesses(NamedTuple):
    edits: list[float]
    words: list[list[float]]  # For each edit. The forest has none.


def tag_attributes(tags: Sequence[str], reach: int) -> list[Attributes]:
    padded = [_EDGE] * reach + list(tags) + [_EDGE] * reach
    columns = (
        [f"{shift - reach}{tag}" for tag in padded[shift : shift + len(tags)]]
        for shift in range(2 * reach + 1)
    )
    return list(zip(*columns, strict=True))


class TagCrf:
    def __init__(self, variant: str, examples: Sequence[Example]) -> None:
        self.variant = variant
        sequences = [
            (tag_attributes(sentence.tags, REACH[variant]), [VANDAL if v else NORMAL for v in labels])
            for example in examples
            for sentence, labels in zip(
                example.diff.added[:_SENTENCES_PER_EDIT], example.word_labels, strict=False
            )
        ]
        # CRFsuite cannot be asked about a label that it never saw.
        taught = any(VANDAL in labels for _, labels in sequences)
        self._crf = Crf(fit_crf(sequences, c2=1.0, max_iterations=_ITERATIONS)) if taught else None

    def guess(self, examples: Sequence[Example]) -> Guesses:
        """An edit scores as its likeliest word does, and 0 if it has none."""
        words = [
            of_words(example.diff, chain.from_iterable(self._scores(s.tags) for s in example.diff.added))
            for example in examples
        ]
        return Guesses([max(own, default=0.0) for own in words], words)

    def _scores(self, tags: Sequence[str]) -> list[float]:
        if self._crf is None:
            return [0.0] * len(tags)
        return self._crf.marginals(tag_attributes(tags, REACH[self.variant]), VANDAL, range(len(tags)))


class Forest:
    def __init__(self, examples: Sequence[Example], seed: int) -> None:
        self._forest = RandomForestClassifier(min_samples_leaf=_LEAF_EDITS, random_state=seed)
        self._forest.fit([features(e.diff) for e in examples], [e.vandalism for e in examples])

    def guess(self, examples: Sequence[Example]) -> Guesses:
        rows = [features(example.diff) for example in examples]
        return Guesses(self._forest.predict_proba(rows)[:, 1].tolist() if rows else [], [])


def fit(method: str, examples: Sequence[Example], seed: int) -> TagCrf | Forest:
    return Forest(examples, seed) if method == FOREST else TagCrf(method, examples)
