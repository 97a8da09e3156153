"""Fits the shipped network on every prefix of each history, through the windows that serve it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vandalwatch.domain.users import WINDOW_EVENTS
from vandalwatch.models.bundle import Bundle
from vandalwatch.scoring.aspects import ASPECTS
from vandalwatch.scoring.model import load_network
from vandalwatch.scoring.network import MLstm
from vandalwatch.scoring.windows import History, Windows
from vandalwatch_training.users.accounts import Account
from vandalwatch_training.users.fitting import Lesson, fit, seeded
from vandalwatch_training.users.umd import FIRST_EDITS

_EPOCHS = 20
_BATCH_WINDOWS = 128
_LEAST_STEPS = 60  # A small wiki has only a batch or two.
_LEARNING_RATE, _TUNING_RATE = 0.015, 0.004  # From nothing, and from a trained network.
_WEIGHT_DECAY = 0.3
_NOISE = 0.15  # Added to each input that is not 0, so that no exact delay or title is learnt by heart.
_PREFIXES_WEIGHT = 0.5  # Of all an account's prefixes together, however many they are.
_LAST_EDIT_WEIGHT = 2.0  # Added to that of the prefix that ends with its last edit.
_MID_CAREER_WEIGHT = 0.3  # Of the window after an account's first edits, met as if it had no past.

# An alert depends on an account's highest score alone, which is therefore taught too: a vandal's should
# pass about the logit at which alerts are raised before the block, and a benign user's never.
_ALERT_LOGIT = 3.5
_VANDAL_PEAK_WEIGHT, _BENIGN_PEAK_WEIGHT = 0.2, 0.8
_PEAK_SOFTNESS = 0.5


@dataclass(frozen=True)
class _PeakLesson(Lesson):
    in_time: Tensor  # Whether each step is one of an account's first, and before its block.

    def inputs(self) -> Tensor:
        return self.rows + _NOISE * torch.randn_like(self.rows) * (self.rows != 0)

    def loss(self, logits: Tensor) -> Tensor:
        accounts, owners = torch.unique(self.histories[self.in_time], return_inverse=True)
        powers = (logits[self.in_time].double() / _PEAK_SOFTNESS).exp()
        peaks = _PEAK_SOFTNESS * powers.new_zeros(len(accounts)).index_add(0, owners, powers).log().float()
        labels = torch.zeros(len(accounts)).index_put((owners,), self.labels[self.in_time])
        weights = torch.where(labels > 0, _VANDAL_PEAK_WEIGHT, _BENIGN_PEAK_WEIGHT)
        of_peaks = binary_cross_entropy_with_logits(peaks - _ALERT_LOGIT, labels, weights, reduction="sum")
        return super().loss(logits) + of_peaks


def fit_network(accounts: Sequence[Account], seed: int, start: Bundle | None) -> MLstm:
    seeded(seed)
    lessons, network = _lessons(accounts, seed), load_network(start).train() if start else MLstm(ASPECTS)
    rate = _TUNING_RATE if start else _LEARNING_RATE
    epochs = max(_EPOCHS, _LEAST_STEPS // len(lessons))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, total_steps=epochs * len(lessons), pct_start=0.15
    )
    return fit(network, lessons, optimizer, epochs, seed, schedule)


class _Part(NamedTuple):
    history: History
    vandal: bool
    weights: NDArray[np.float64]
    in_time: list[bool]


def _parts(account: Account) -> Iterator[_Part]:
    start = account.part(0, FIRST_EDITS)
    weights = np.full(len(start.events), _PREFIXES_WEIGHT / len(start.events))
    weights[start.edit_positions[-1]] += _LAST_EDIT_WEIGHT
    in_time = [account.blocked is None or event.timestamp < account.blocked for event in start.events]
    yield _Part(start.history, account.vandal, weights, in_time)
    if later := account.part(FIRST_EDITS, WINDOW_EVENTS).events[:WINDOW_EVENTS]:
        weights = np.full(len(later), _MID_CAREER_WEIGHT / len(later))
        yield _Part(History.whole(account.name, later), account.vandal, weights, [False] * len(later))


def _lessons(accounts: Sequence[Account], seed: int) -> list[Lesson]:
    parts = [part for account in accounts for part in _parts(account)]
    random.Random(seed).shuffle(parts)  # The files hold one class each.
    labels = torch.tensor([float(part.vandal) for part in parts for _ in part.weights])
    weights = torch.from_numpy(np.concatenate([part.weights for part in parts])).float()
    in_time = torch.tensor([step for part in parts for step in part.in_time])
    return [
        _PeakLesson(
            torch.from_numpy(batch.rows),
            torch.from_numpy(batch.windows),
            torch.from_numpy(batch.steps),
            labels[batch.wanted],
            weights[batch.wanted],
            in_time[batch.wanted],
        )
        for batch in Windows([part.history for part in parts]).batches(_BATCH_WINDOWS)
    ]
