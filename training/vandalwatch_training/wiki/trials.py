"""A model's scores on labelled cases, and whether another's are better beyond noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from vandalwatch.domain.errors import TooLittleDataError
from vandalwatch.domain.goals import SCORE_CAP, GoalState, Step, Tradeoff, Yield, wilson_interval, yield_at
from vandalwatch.domain.registry import Comparison
from vandalwatch.labeling.calibration import Floats
from vandalwatch_training.measures import FALSE_ALERT_RATE

LEAST_CASES = 10  # Of each class, and each by another author.
_RESAMPLES = 1000
_CHANCE = 0.05  # That a candidate which is no better passes for it.


@dataclass(frozen=True, kw_only=True)
class Cases:
    since: datetime
    labels: NDArray[np.bool_]
    authors: Sequence[str]
    base_rate: float  # At which PR-AUC is measured.

    def __post_init__(self) -> None:
        authors = np.array(self.authors, dtype=object)
        vandals, others = len(set(authors[self.labels])), len(set(authors[~self.labels]))
        if min(vandals, others) < LEAST_CASES:
            raise TooLittleDataError(
                f"too little data: the cases that no model has learnt from are by {vandals} vandals and "
                f"{others} other editors; it takes at least {LEAST_CASES} of each"
            )


@dataclass(frozen=True, kw_only=True)
class Trial:
    cases: Cases
    scores: Floats  # What is compared.
    alert_scores: Floats  # What meets the threshold.
    threshold: float

    def tradeoff(self) -> Tradeoff:
        """Only the score of a vandal case can be the best threshold for a goal."""
        labels = self.cases.labels
        scores = np.unique(self.alert_scores[labels & (self.alert_scores > 0)])[::-1]
        return Tradeoff(
            vandalism=int(labels.sum()),
            good=int((~labels).sum()),
            steps=tuple(map(self._step, scores.tolist())),
            above_cap=_step(SCORE_CAP, labels[self.scores > SCORE_CAP]),
        )

    def alerts(self) -> Yield:
        labels = self.cases.labels
        return yield_at(self._step(self.threshold), int(labels.sum()), int((~labels).sum()))

    def _step(self, score: float) -> Step:
        return _step(score, self.cases.labels[self.alert_scores >= score])


def _step(score: float, labels: NDArray[np.bool_]) -> Step:
    return Step(score, int(labels.sum()), int((~labels).sum()))


def compare(current: Trial, candidate: Trial) -> Comparison:
    """By a paired bootstrap of authors, since one author's edits rise and fall together."""
    cases = current.cases
    both = resampled_pr_aucs(cases, [current.scores, candidate.scores])
    low, high = np.nanquantile(both[1:, 1] - both[1:, 0], [_CHANCE, 1 - _CHANCE])
    return Comparison(
        since=cases.since,
        vandalism=int(cases.labels.sum()),
        good=int((~cases.labels).sum()),
        current_pr_auc=float(both[0, 0]),
        candidate_pr_auc=float(both[0, 1]),
        low=float(low),
        high=float(high),
        current_alerts=current.alerts(),
        candidate_alerts=candidate.alerts(),
    )


def threshold_problem(found: Comparison, candidate: Tradeoff, goal: GoalState | None) -> str | None:
    """How a candidate's alerts would be worse beyond noise, however well it ranks."""
    if goal:
        then = GoalState.of(goal.goal, candidate)
        if then.result:
            return None
        if goal.result:
            return f"it cannot be shown to meet the wiki's goal: {then.problem}"
    old, new = found.current_alerts, found.candidate_alerts
    advice = "set a goal with `vandalwatch models goal`, and promote it"
    if wilson_interval(new.false_alert_rate, found.good)[0] > max(old.false_alert_rate, FALSE_ALERT_RATE):
        return f"its own threshold raises more false alerts: {advice}"
    if new.recall_high < old.recall and old.false_alert_rate <= FALSE_ALERT_RATE:
        return f"its own threshold catches less: {advice}"
    return None


def resampled_pr_aucs(cases: Cases, scores: Sequence[Floats]) -> Floats:
    """A column for each model. The first row is of the cases as they are, and each other of a resample."""
    authors, owners = np.unique(cases.authors, return_inverse=True)
    ranks = [np.unique(-each, return_inverse=True)[1] for each in scores]
    sampler, rows = np.random.default_rng(0), []
    for resample in range(_RESAMPLES + 1):
        drawn = np.bincount(sampler.integers(len(authors), size=len(authors)), minlength=len(authors))
        weights = drawn[owners] if resample else np.ones(len(owners))
        rows.append([_average_precision(cases, each, weights) for each in ranks])
    return np.array(rows)


def _average_precision(cases: Cases, ranks: NDArray[np.intp], weights: NDArray[np.number]) -> float:
    """scikit-learn's would sort the scores again for each resample."""
    vandal, good = (np.bincount(ranks, weights * wanted) for wanted in (cases.labels, ~cases.labels))
    if not (vandal.any() and good.any()):
        return np.nan
    hits, recall = vandal > 0, vandal / vandal.sum()
    right = cases.base_rate * recall.cumsum()[hits]
    wrong = (1 - cases.base_rate) * good.cumsum()[hits] / good.sum()
    return float(recall[hits] @ (right / (right + wrong)))
