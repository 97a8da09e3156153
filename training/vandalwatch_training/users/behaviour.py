"""Fits the shipped network on every prefix of each history, through the windows that serve it."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from vandalwatch.domain.users import WINDOW_EVENTS
from vandalwatch.scoring.aspects import ASPECTS
from vandalwatch.scoring.network import MLstm
from vandalwatch.scoring.windows import History, Windows
from vandalwatch_training.users.accounts import Account
from vandalwatch_training.users.fitting import Lesson, fit, seeded
from vandalwatch_training.users.umd import FIRST_EDITS

_EPOCHS = 24
_BATCH_WINDOWS = 128
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.2
# An account's prefixes weigh 1 together, however many they are. Its last edit weighs this much more.
_LAST_EDIT_WEIGHT = 1.0
_MID_CAREER_WEIGHT = 0.3  # Of the window after an account's first edits, met as if it had no past.


def fit_network(accounts: Sequence[Account], seed: int) -> MLstm:
    seeded(seed)
    lessons, network = _lessons(accounts, seed), MLstm(ASPECTS)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _LEARNING_RATE, total_steps=_EPOCHS * len(lessons), pct_start=0.15
    )
    return fit(network, lessons, optimizer, _EPOCHS, seed, schedule)


def _lessons(accounts: Sequence[Account], seed: int) -> list[Lesson]:
    parts: list[tuple[Account, NDArray[np.float64]]] = []
    for account in accounts:
        start = account.part(0, FIRST_EDITS)
        weights = np.full(len(start.events), 1 / len(start.events))
        weights[start.edit_positions[-1]] += _LAST_EDIT_WEIGHT
        parts.append((start, weights))
        later = account.part(FIRST_EDITS, WINDOW_EVENTS)
        if size := min(len(later.events), WINDOW_EVENTS):
            parts.append((later, np.full(size, _MID_CAREER_WEIGHT / size)))
    random.Random(seed).shuffle(parts)  # The files hold one class each.
    windows = Windows([History(part.name, part.events[: len(w)], range(len(w))) for part, w in parts])
    labels = torch.tensor([float(part.vandal) for part, weights in parts for _ in weights])
    all_weights = torch.from_numpy(np.concatenate([weights for _, weights in parts])).float()
    return [
        Lesson(
            torch.from_numpy(batch.rows),
            torch.from_numpy(batch.windows),
            torch.from_numpy(batch.steps),
            labels[batch.wanted],
            all_weights[batch.wanted],
        )
        for batch in windows.batches(_BATCH_WINDOWS)
    ]
