"""Trains the user model: the network, its calibration and thresholds, and the weight of edit scores."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import StratifiedKFold

from vandalwatch.models.bundle import Bundle
from vandalwatch_training.measures import require_both_classes, threshold_for_goal
from vandalwatch_training.users.accounts import BASE_RATE, Account
from vandalwatch_training.users.behaviour import fit_network
from vandalwatch_training.users.draft import Draft
from vandalwatch_training.users.live import Scores, Trial, scores_of
from vandalwatch_training.users.umd import FIRST_EDITS

_FOLDS = 3
_MIN_ACCOUNTS = 10


def train_behaviour(
    accounts: Sequence[Account], seed: int, report: Callable[[str], None], start: Bundle | None = None
) -> tuple[Draft, dict[str, float]]:
    """The calibration, the thresholds and the metrics come from networks that had not seen the account."""
    labels = [account.vandal for account in accounts]
    require_both_classes(labels, _MIN_ACCOUNTS, "accounts in the training months")
    starts = [account.part(0, FIRST_EDITS) for account in accounts]
    held_out: dict[int, Scores] = {}
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(labels, labels)
    for fold, (fitted, rest) in enumerate(folds, start=1):
        report(f"fitting the network, fold {fold} of {_FOLDS}")
        model = Draft(fit_network([accounts[i] for i in fitted], seed, start), {}).model()
        held_out.update(zip(rest, scores_of(model, [starts[i] for i in rest]), strict=True))
    logits = [logit(held_out[i]) for i in range(len(accounts))]

    # The data is half vandals and the loss weighs prefixes unevenly. One line corrects for both.
    vandal, margins, weights = Trial(starts, logits).events()
    line = LogisticRegression().fit(margins[:, None], vandal, weights * len(accounts))
    offset, slope = float(line.intercept_[0]), float(line.coef_[0, 0])
    trial = Trial(starts, [expit(offset + slope * own) for own in logits])

    report("fitting the network on everything")
    draft = Draft(fit_network(accounts, seed, start), {"offset": offset, "slope": slope})
    # This network is not those of the folds, and must meet the goal at least on the accounts that it saw.
    seen = Trial(starts, scores_of(draft.model(), starts))
    threshold = max(threshold_for_goal(each.benign_peaks) for each in (trial, seen))
    balanced, alerting = _balanced_threshold(trial), trial.alerting(threshold)
    parameters = {
        "threshold": threshold,
        "balanced_threshold": balanced,
        "base_rate": BASE_RATE,
        "seed": seed,
    }
    return Draft(draft.network, {**draft.parameters, **parameters}), {
        "training_users": len(accounts),
        "cv_accuracy_at_last_edit": trial.accuracy(balanced),
        "cv_vandals_flagged_before_block": alerting.vandals_flagged_before_block,
        "cv_benign_ever_flagged": alerting.benign_ever_flagged,
    }


def _balanced_threshold(trial: Trial) -> float:
    """Where the most accounts are right at their last edit, if there are as many vandals as others."""
    false_rates, recalls, thresholds = roc_curve(trial.labels, trial.at_last_edit, drop_intermediate=False)
    best = 1 + np.argmax((recalls - false_rates)[1:])  # The first threshold is infinite.
    return float(thresholds[best : best + 2].mean())
