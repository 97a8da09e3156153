"""Trains and measures the M-LSTM, on every prefix of each history, through the windows that serve it."""

import copy
import math
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from vandalwatch.domain.users import EventKind, UserScore
from vandalwatch.models.bundle import USER_MODEL, Bundle, Manifest
from vandalwatch.scoring.model import WEIGHTS, History, UserModel
from vandalwatch.scoring.network import MLstm
from vandalwatch.scoring.windows import FEATURES, Window, windows
from vandalwatch_training.measures import require_both_classes, threshold_for_goal
from vandalwatch_training.user_corpus import DEVELOPMENT, FITTING, TEST, Account, read_accounts

BASE_RATE = 0.017  # The share of vandals among the new accounts of the dataset's months.
_EPOCHS = 20
_BATCH_WINDOWS = 64
_MIN_ACCOUNTS = 10

Batch = tuple[list[Window], torch.Tensor]


def train_users(path: Path, terms: str, seed: int, report: Callable[[str], None]) -> Bundle:
    fitting, development = read_accounts(path, FITTING), read_accounts(path, DEVELOPMENT)
    for accounts in (fitting, development):
        require_both_classes([account.vandal for account in accounts], _MIN_ACCOUNTS, "accounts")
    network = _fit(_batches(fitting), _batches(development), seed, report)
    files = {WEIGHTS: safetensors.torch.save(network.state_dict())}
    vandals = sum(account.vandal for account in fitting)
    # The data is about half vandals. Bayes' rule moves every logit to the real rate by one amount.
    prior_shift = math.log(BASE_RATE / (1 - BASE_RATE)) - math.log(vandals / (len(fitting) - vandals))

    def pack(threshold: float, metrics: dict[str, float]) -> Bundle:
        parameters = {
            "prior_shift": prior_shift,
            "threshold": threshold,
            "base_rate": BASE_RATE,
            "seed": seed,
        }
        manifest = Manifest(
            name=USER_MODEL,
            features=FEATURES,
            data=[path.name],
            terms=terms,
            parameters=parameters,
            metrics=metrics,
        )
        return Bundle.pack(manifest, files)

    benign = [account for account in development if not account.vandal]
    peaks = [max(score.score for score in scores) for scores in _scores(UserModel(pack(1.0, {})), benign)]
    threshold = threshold_for_goal(peaks)
    measured = _measure(UserModel(pack(threshold, {})), development)
    return pack(threshold, {f"development_{name}": value for name, value in measured.items()})


def evaluate_users(path: Path, model: UserModel) -> dict[str, float]:
    accounts = read_accounts(path, TEST)
    require_both_classes([account.vandal for account in accounts], 1, "accounts")
    return _measure(model, accounts)


def _scores(model: UserModel, accounts: Sequence[Account]) -> list[list[UserScore]]:
    return [scored.scores for scored in model.score([History.whole(account.events) for account in accounts])]


def _measure(model: UserModel, accounts: Sequence[Account]) -> dict[str, float]:
    """Accuracy is at the score that means even odds in data with as many vandals as benign users."""
    right, early, false_alerts = [], [], []
    for account, scores in zip(accounts, _scores(model, accounts), strict=True):
        at_last_edit = next(score for score in reversed(scores) if score.event.kind is EventKind.EDIT)
        right.append((at_last_edit.score >= BASE_RATE) == account.vandal)
        alerted = next((score.event.timestamp for score in scores if score.flagged), None)
        if account.vandal:
            early.append(alerted is not None and (account.blocked is None or alerted < account.blocked))
        else:
            false_alerts.append(alerted is not None)
    return {
        "users": len(accounts),
        "vandals": len(early),
        "accuracy_at_last_edit": float(np.mean(right)),
        "vandals_flagged_before_block": float(np.mean(early)),
        "benign_ever_flagged": float(np.mean(false_alerts)),
    }


def _batches(accounts: Sequence[Account]) -> list[Batch]:
    labelled = [(w, a.vandal) for a in accounts for w in windows(a.events, range(len(a.events)))]
    random.Random(0).shuffle(labelled)  # The files hold one class each.
    labelled.sort(key=lambda pair: len(pair[0].rows))
    chunks = (labelled[first : first + _BATCH_WINDOWS] for first in range(0, len(labelled), _BATCH_WINDOWS))
    return [
        ([w for w, _ in chunk], torch.tensor([float(vandal) for w, vandal in chunk for _ in w.positions]))
        for chunk in chunks
    ]


def _loss(network: MLstm, batch: Batch) -> torch.Tensor:
    """A sum, not a mean: every prefix counts once, whichever batch its history's length puts it in."""
    return binary_cross_entropy_with_logits(network.run(batch[0])[0], batch[1], reduction="sum")


def _fit(fitting: list[Batch], development: list[Batch], seed: int, report: Callable[[str], None]) -> MLstm:
    """The network after the epoch in which it fitted the development months best."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    shuffler, network = random.Random(seed), MLstm()
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _EPOCHS)
    best, best_loss = network, math.inf
    for epoch in range(1, _EPOCHS + 1):
        shuffler.shuffle(fitting)
        for batch in fitting:
            optimizer.zero_grad()
            torch.autograd.backward(_loss(network, batch))
            optimizer.step()
        schedule.step()
        with torch.no_grad():
            loss = sum(_loss(network, batch).item() for batch in development) / sum(
                len(b[1]) for b in development
            )
        report(f"epoch {epoch} of {_EPOCHS}: development loss {loss:.4f}")
        if loss < best_loss:
            best, best_loss = copy.deepcopy(network), loss
    return best
