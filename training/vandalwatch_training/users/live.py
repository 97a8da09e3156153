"""Measures user scores under the live protocol: each event is scored on what was known by then."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from vandalwatch.scoring.model import UserModel
from vandalwatch_training.measures import calibration_error, require_both_classes, threshold_for_goal
from vandalwatch_training.users.accounts import Account, base_rate_weights
from vandalwatch_training.users.umd import FIRST_EDITS

GOALS = (0.001, 0.01, 0.05)

Scores = NDArray[np.float64]  # One account's, after each event.


@dataclass(frozen=True)
class Alerting:
    """What one threshold does. The last three figures are of the vandals flagged before their block."""

    threshold: float
    vandals_flagged_before_block: float
    benign_ever_flagged: float
    mean_edits_at_alert: float | None
    median_minutes_gained: float | None
    mean_minutes_gained: float | None


@dataclass(frozen=True)
class LiveReport:
    model: str
    users: int
    vandals: int
    accuracy_at_last_edit: float
    calibration_error: float | None
    default: Alerting
    benign_ever_flagged_uncapped: float
    goals: dict[str, Alerting]  # By the share of these benign users that the threshold is set to flag.


def evaluate_live(accounts: Sequence[Account], model: UserModel) -> LiveReport:
    require_both_classes([account.vandal for account in accounts], 1, "accounts in the test months")
    starts = [account.part(0, FIRST_EDITS) for account in accounts]
    trial = Trial(starts, scores_of(model, starts))
    whole = scores_of(model, [account for account in accounts if not account.vandal])
    return LiveReport(
        model=model.version,
        users=len(accounts),
        vandals=int(trial.labels.sum()),
        accuracy_at_last_edit=trial.accuracy(model.balanced_threshold),
        calibration_error=calibration_error(*trial.events()),
        default=trial.alerting(model.threshold),
        benign_ever_flagged_uncapped=float(np.mean([own.max() >= model.threshold for own in whole])),
        goals={
            str(goal): trial.alerting(threshold_for_goal(trial.benign_peaks, rate=goal)) for goal in GOALS
        },
    )


def scores_of(model: UserModel, accounts: Sequence[Account]) -> list[Scores]:
    scored = model.score([account.history for account in accounts])
    return [np.array([each.score for each in own.scores]) for own in scored]


class Trial:
    def __init__(self, accounts: Sequence[Account], scores: Sequence[Scores]) -> None:
        self._pairs = list(zip(accounts, scores, strict=True))
        self.labels = np.array([account.vandal for account in accounts])
        self.at_last_edit = np.array([own[account.edit_positions[-1]] for account, own in self._pairs])
        self.benign_peaks = np.array([own.max() for account, own in self._pairs if not account.vandal])

    def events(self) -> tuple[NDArray[np.bool_], Scores, NDArray[np.float64]]:
        """Each event's label and score, and its weight among accounts at the real base rate."""
        sizes = [len(own) for _, own in self._pairs]
        scores = np.concatenate([own for _, own in self._pairs])
        return self.labels.repeat(sizes), scores, base_rate_weights(self.labels).repeat(sizes)

    def accuracy(self, threshold: float) -> float:
        return float(np.mean((self.at_last_edit >= threshold) == self.labels))

    def alerting(self, threshold: float) -> Alerting:
        edits, minutes = [], []
        for account, own in self._pairs:
            if account.vandal and own.max() >= threshold:
                position = int(np.argmax(own >= threshold))
                alerted = account.events[position].timestamp
                if account.blocked is None or alerted < account.blocked:
                    edits.append(sum(each <= position for each in account.edit_positions))
                    minutes += [(account.blocked - alerted) / timedelta(minutes=1)] if account.blocked else []
        return Alerting(
            threshold=threshold,
            vandals_flagged_before_block=len(edits) / int(self.labels.sum()),
            benign_ever_flagged=float(np.mean(self.benign_peaks >= threshold)),
            mean_edits_at_alert=float(np.mean(edits)) if edits else None,
            median_minutes_gained=float(np.median(minutes)) if minutes else None,
            mean_minutes_gained=float(np.mean(minutes)) if minutes else None,
        )
