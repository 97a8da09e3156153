"""Compares our score with another detector's, on the edits that have both."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import bootstrap

from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.scored import Scored
from vandalwatch_training.measures import areas

RESAMPLES = 1000  # Leaves 25 beyond each end of the 95% interval.


@dataclass(frozen=True)
class Gap:
    ours: float
    winner: float
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    edits: int
    vandalism: int
    roc_auc: Gap
    pr_auc: Gap


def against_winner(scored: Sequence[tuple[Example, float]], seed: int) -> Comparison | None:
    """None unless two edits of each class have a `winner_score`: one cannot be resampled."""
    both = [(example, score) for example, score in scored if example.winner_score is not None]
    ours = Scored.of([example for example, _ in both], [score for _, score in both])
    theirs = np.array([example.winner_score for example, _ in both], dtype=float)
    # Each class is resampled on its own, which holds the base rate still.
    classes = np.flatnonzero(ours.labels), np.flatnonzero(~ours.labels)
    if min(map(len, classes)) < 2:
        return None

    def measured(*drawn: NDArray[np.intp]) -> NDArray[np.float64]:
        at = np.concatenate(drawn)
        return np.array([areas(ours.labels[at], s[at], ours.weights[at]) for s in (ours.scores, theirs)])

    def difference(*drawn: NDArray[np.intp]) -> NDArray[np.float64]:
        return np.asarray(np.subtract(*measured(*(each.astype(np.intp) for each in drawn))))

    interval = bootstrap(
        classes, difference, n_resamples=RESAMPLES, vectorized=False, method="percentile", rng=seed
    ).confidence_interval
    columns = np.vstack([measured(*classes), difference(*classes), interval.low, interval.high])
    roc_auc, pr_auc = (Gap(*column) for column in columns.T.tolist())
    return Comparison(len(both), len(classes[0]), roc_auc, pr_auc)
