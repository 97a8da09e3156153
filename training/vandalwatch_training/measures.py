"""Measures of a ranking, and the threshold that meets a goal."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from vandalwatch.domain.errors import InvalidInputError

FALSE_ALERT_RATE = 0.01  # What every default threshold aims at.


def require_both_classes(labels: ArrayLike, at_least: int, what: str) -> None:
    positives, total = int(np.sum(labels)), int(np.size(labels))
    if min(positives, total - positives) < at_least:
        raise InvalidInputError(
            f"too little data: {positives} vandal and {total - positives} good {what}; "
            f"it takes at least {at_least} of each"
        )


def threshold_for_goal(good_scores: ArrayLike, weights: NDArray[np.float64] | None = None) -> float:
    """A threshold that no more than `FALSE_ALERT_RATE` of the good scores reach."""
    limit = np.quantile(np.asarray(good_scores), 1 - FALSE_ALERT_RATE, weights=weights, method="inverted_cdf")
    # Clear of the score itself, which many users may share, by more than rounding can move it.
    return float(limit) + 1e-4


def ranking(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike, threshold: float) -> dict[str, float]:
    vandal, weight = np.asarray(labels, dtype=bool), np.asarray(weights)
    flagged = np.asarray(scores) >= threshold
    return {
        "roc_auc": float(roc_auc_score(vandal, scores, sample_weight=weight)),
        "pr_auc": float(average_precision_score(vandal, scores, sample_weight=weight)),
        "recall": float(np.average(flagged[vandal], weights=weight[vandal])),
        "false_alert_rate": float(np.average(flagged[~vandal], weights=weight[~vandal])),
    }
