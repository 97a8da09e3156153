"""The kinds of edit that get a row of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from vandalwatch.domain.diffs import Diff, Sentence
from vandalwatch.models.word_lists import word_kind
from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.scored import Figures, Scored

SNEAKY_WORDS = 5  # A name, a date or a short phrase: more than that catches a reader's eye.


@dataclass(frozen=True)
class Rows:
    all: Figures
    logged_out: Figures
    sneaky: Figures
    called_vandalism: Figures
    with_doubtful: Figures


class Slices:
    """Of examples that are trusted or doubtful. Each slice keeps the weights of the whole."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._trusted = np.array([example.trusted for example in examples], dtype=bool)
        self._logged_out = np.array([example.logged_out for example in examples], dtype=bool)
        self._sneaky = np.array([is_sneaky(example.diff) for example in examples], dtype=bool)
        self._called = np.array([example.called_vandalism for example in examples], dtype=bool)

    def rows(self, scores: ArrayLike, threshold: float | None = None) -> Rows:
        scored = Scored.of(self._examples, scores)
        return Rows(
            all=scored.where(self._trusted).figures(threshold),
            logged_out=scored.where(self._trusted & self._logged_out).figures(threshold),
            sneaky=scored.where(self._trusted & self._sneaky).figures(threshold),
            called_vandalism=scored.where(self._trusted & (self._called | ~scored.labels)).figures(threshold),
            with_doubtful=self._at_the_same_rate(scored).figures(threshold),
        )

    def _at_the_same_rate(self, scored: Scored) -> Scored:
        """Else PR-AUC would fall merely because the doubtful edits add weight to the good ones."""
        good = ~scored.labels
        if not (good & self._trusted).any():
            return scored
        factor = scored.weights[good & self._trusted].sum() / scored.weights[good].sum()
        return replace(scored, weights=np.where(good, factor * scored.weights, scored.weights))


def is_sneaky(diff: Diff) -> bool:
    """Whether the edit put in, took out or replaced a few words of one sentence, none of them rude."""
    if diff.truncated or len(diff.added) > 1 or len(diff.removed) > 1:
        return False
    sides = (*diff.added, *diff.removed)
    # The two sides are one sentence if the same words stayed in both.
    kept = {tuple(_kept_words(sentence)) for sentence in sides}
    changed = [_with_letters(sentence.changed_words()) for sentence in sides]
    return (
        len(kept) == 1
        and kept != {()}
        and 0 < max(map(len, changed)) <= SNEAKY_WORDS
        and not any(word_kind(word) == "vulgar" for words in changed for word in words)
    )


def _kept_words(sentence: Sentence) -> list[str]:
    inverse = replace(sentence, changed=tuple(not changed for changed in sentence.changed))
    return _with_letters(inverse.changed_words())


def _with_letters(tokens: Iterable[str]) -> list[str]:
    """Or digits. Punctuation is no word."""
    return [token for token in tokens if any(map(str.isalnum, token))]
