"""Measures of a ranking, and the threshold that meets a goal."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from vandalwatch.domain.errors import TooLittleDataError

FALSE_ALERT_RATE = 0.01  # What every default threshold aims at.

_CALIBRATION_BINS = 10  # The usual number, so that the error compares with published ones.


@dataclass(frozen=True)
class Areas:
    """The areas under the ROC and precision-recall curves, which take both classes."""

    roc_auc: float | None
    pr_auc: float | None

    @classmethod
    def of(cls, labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> Self:
        return cls(*areas(labels, scores, weights)) if has_both_classes(labels) else cls(None, None)


def has_both_classes(labels: ArrayLike) -> bool:
    return bool(0 < np.sum(labels) < np.size(labels))


def areas(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None) -> tuple[float, float]:
    """ROC-AUC, and PR-AUC as average precision: a trapezoid would flatter a score with many ties."""
    return (
        float(roc_auc_score(labels, scores, sample_weight=weights)),
        float(average_precision_score(labels, scores, sample_weight=weights)),
    )


def require_both_classes(labels: ArrayLike, at_least: int, what: str) -> None:
    positives, total = int(np.sum(labels)), int(np.size(labels))
    if min(positives, total - positives) < at_least:
        raise TooLittleDataError(
            f"too little data: {positives} vandal and {total - positives} good {what}; "
            f"it takes at least {at_least} of each"
        )


def threshold_for_goal(
    good_scores: ArrayLike, weights: NDArray[np.float64] | None = None, rate: float = FALSE_ALERT_RATE
) -> float:
    """A threshold that no more than `rate` of the good scores reach."""
    limit = np.quantile(np.asarray(good_scores), 1 - rate, weights=weights, method="inverted_cdf")
    # Clear of the score itself, which many users may share, by more than rounding can move it.
    return float(limit) + 1e-4


def ranking(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike, threshold: float) -> dict[str, float]:
    vandal, weight = np.asarray(labels, dtype=bool), np.asarray(weights)
    flagged = np.asarray(scores) >= threshold
    roc_auc, pr_auc = areas(vandal, scores, weight)
    return {
        "roc_auc": roc_auc,
        "pr_auc": pr_auc,
        "recall": float(np.average(flagged[vandal], weights=weight[vandal])),
        "false_alert_rate": float(np.average(flagged[~vandal], weights=weight[~vandal])),
    }


def share(flags: NDArray[np.bool_], weights: NDArray[np.float64]) -> float | None:
    return float(np.average(flags, weights=weights)) if len(flags) else None


def recall_at(rate: float, labels: ArrayLike, scores: ArrayLike, weights: ArrayLike) -> float | None:
    """The most that any threshold catches while it flags no more than `rate` of the good."""
    if not has_both_classes(labels):
        return None
    false_rates, recalls, _ = roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    # Summed weights may miss an exact 1 in 400 by a rounding error.
    return float(recalls[false_rates <= rate * (1 + 1e-9)].max())


def calibration_error(
    labels: NDArray[np.bool_], scores: NDArray[np.float64], weights: NDArray[np.float64]
) -> float | None:
    """The weighted mean gap between score and truth, over bins of equal width."""
    if not has_both_classes(labels):
        return None
    bins = np.minimum((scores * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, weights * (scores - labels))).sum() / weights.sum())
