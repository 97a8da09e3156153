"""Measures scores of words: the tokens of an edit's added sentences, markup aside."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vandalwatch.domain.diffs import Diff
from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.scored import Scored
from vandalwatch_training.measures import Areas

# A longer edit counts as this many words, about two sentences, so that a pasted page is still one case.
WORDS_PER_EDIT = 50

T = TypeVar("T")


@dataclass(frozen=True)
class WordFigures:
    words: int
    vandal_words: int
    roc_auc: float | None
    pr_auc: float | None
    # With no limit to what one edit counts for.
    pooled_roc_auc: float | None
    pooled_pr_auc: float | None


def of_words(diff: Diff, of_tokens: Iterable[T]) -> list[T]:
    """From one value for each token of the added sentences, those of the words."""
    return list(compress(of_tokens, (zone != "markup" for sentence in diff.added for zone in sentence.zones)))


def word_truth(example: Example) -> list[bool]:
    return of_words(example.diff, chain.from_iterable(example.word_labels))


def inserted_only(diff: Diff, score: float) -> list[float]:
    """One for each word: the score if the edit inserted it, and else 0."""
    return of_words(diff, (score * changed for sentence in diff.added for changed in sentence.changed))


def scored_words(examples: Sequence[Example], scores: Iterable[Sequence[float]]) -> Scored:
    """Each word weighs what its edit does."""
    truths = [word_truth(example) for example in examples]
    return Scored(
        np.fromiter(chain.from_iterable(truths), bool),
        np.fromiter(chain.from_iterable(scores), float),
        np.repeat([example.weight for example in examples], [len(truth) for truth in truths]),
    )


def edit_limits(counts: Sequence[int]) -> NDArray[np.float64]:
    """From each edit's number of words, what each word counts for."""
    return np.repeat(WORDS_PER_EDIT / np.maximum(counts, WORDS_PER_EDIT), counts)


def word_figures(examples: Sequence[Example], scores: Sequence[Sequence[float]]) -> WordFigures:
    words = scored_words(examples, scores)
    limits = edit_limits([len(own) for own in scores])
    limited = Areas.of(words.labels, words.scores, words.weights * limits)
    pooled = Areas.of(words.labels, words.scores, words.weights)
    return WordFigures(
        words=len(words.labels),
        vandal_words=int(words.labels.sum()),
        roc_auc=limited.roc_auc,
        pr_auc=limited.pr_auc,
        pooled_roc_auc=pooled.roc_auc,
        pooled_pr_auc=pooled.pr_auc,
    )
