"""Fits how far edit scores move the network's opinion, on the accounts of page histories."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from vandalwatch.domain.users import EventKind
from vandalwatch.scoring.edit_scores import EditWeights
from vandalwatch.scoring.windows import History
from vandalwatch_training.measures import require_both_classes
from vandalwatch_training.users.accounts import Account, base_rate_weights
from vandalwatch_training.users.draft import Draft

FIRST_EDITS = 10
MIN_ACCOUNTS = 20
_PENALTY = 1e-5  # Keeps the weights finite where edit scores alone tell every account apart.


def fit_edit_weights(draft: Draft, accounts: Sequence[Account]) -> EditWeights:
    """Only an account's edits before its first revert are used, as the reverts make its label."""
    starts = [
        (account, events)
        for account in accounts
        if (events := list(takewhile(lambda e: e.kind is EventKind.EDIT, account.events[:FIRST_EDITS])))
    ]
    labels = np.array([account.vandal for account, _ in starts], dtype=bool)
    require_both_classes(labels, MIN_ACCOUNTS, "accounts in the histories")
    histories = [History.whole(account.name, events) for account, events in starts]
    sizes = np.array([len(history.events) for history in histories])
    vandal, weights = labels.repeat(sizes), (base_rate_weights(labels) / sizes).repeat(sizes)

    def log_odds(edit_weights: EditWeights) -> NDArray[np.float64]:
        scored = draft.model(edit_weights).score(histories)
        return np.asarray(logit([each.score for own in scored for each in own.scores]))

    # Until a revert, the served score is linear in the two weights. So three runs of it give all others.
    alone = log_odds(EditWeights(0, 0))
    inputs = np.column_stack([log_odds(unit) - alone for unit in (EditWeights(1, 0), EditWeights(0, 1))])

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins = alone + inputs @ point
        value = weights @ np.logaddexp(0, np.where(vandal, -margins, margins)) + _PENALTY * point @ point
        return value, inputs.T @ (weights * (expit(margins) - vandal)) + 2 * _PENALTY * point

    return EditWeights(*minimize(loss, np.zeros(2), jac=True, tol=1e-8).x.round(4).tolist())
