"""Edits with their truth, weight and score, and the figures of any slice of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.measures import Areas, recall_at, share

STRICT_FALSE_RATE = 0.0025  # Few enough good edits for a bot that reverts on its own.


@dataclass(frozen=True)
class Figures:
    """A figure is None if the slice lacks a class that it takes, or the detector has no threshold."""

    edits: int
    vandalism: int
    vandalism_rate: float | None  # Weighted, so it is the PR-AUC of guessing.
    roc_auc: float | None
    pr_auc: float | None
    recall: float | None
    false_alert_rate: float | None
    strict_recall: float | None  # At `STRICT_FALSE_RATE`.


@dataclass(frozen=True)
class Scored:
    labels: NDArray[np.bool_]
    scores: NDArray[np.float64]
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, examples: Sequence[Example], scores: ArrayLike) -> Self:
        return cls(
            np.array([example.vandalism for example in examples], dtype=bool),
            np.asarray(scores, dtype=float),
            np.array([example.weight for example in examples], dtype=float),
        )

    def where(self, wanted: ArrayLike) -> Self:
        mask = np.asarray(wanted, dtype=bool)
        return type(self)(self.labels[mask], self.scores[mask], self.weights[mask])

    def flagged_share(self, threshold: float | None) -> float | None:
        return None if threshold is None else share(self.scores >= threshold, self.weights)

    def vandalism_rate(self) -> float | None:
        return share(self.labels, self.weights)

    def figures(self, threshold: float | None) -> Figures:
        areas = Areas.of(self.labels, self.scores, self.weights)
        return Figures(
            edits=len(self.labels),
            vandalism=int(self.labels.sum()),
            vandalism_rate=self.vandalism_rate(),
            roc_auc=areas.roc_auc,
            pr_auc=areas.pr_auc,
            recall=self.where(self.labels).flagged_share(threshold),
            false_alert_rate=self.where(~self.labels).flagged_share(threshold),
            strict_recall=recall_at(STRICT_FALSE_RATE, self.labels, self.scores, self.weights),
        )
