"""Scores users' histories with a trained M-LSTM."""

from collections.abc import Sequence
from dataclasses import dataclass

import safetensors.torch
import torch

from vandalwatch.domain.users import UserEvent, UserScore
from vandalwatch.models.bundle import Bundle
from vandalwatch.scoring.network import MLstm
from vandalwatch.scoring.windows import FEATURES, windows

WEIGHTS = "mlstm.safetensors"
_BATCH_WINDOWS = 256  # Larger batches are no faster, and fall out of the cache.


@dataclass(frozen=True)
class History:
    """One user's sorted events, and the ascending positions whose scores are wanted."""

    events: Sequence[UserEvent]
    positions: Sequence[int]

    @classmethod
    def whole(cls, events: Sequence[UserEvent]) -> "History":
        return cls(events, range(len(events)))


@dataclass(frozen=True)
class Scored:
    """The score at each wanted position, and the embedding at the last one."""

    scores: list[UserScore]
    embedding: list[float]


class UserModel:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require_features(FEATURES)
        torch.set_num_threads(1)  # The matrices are tiny: more threads only spin.
        self._network = MLstm().eval()
        self._network.load_state_dict(safetensors.torch.load(bundle.files[WEIGHTS]))
        self._prior_shift = bundle.manifest.parameters["prior_shift"]
        self.threshold = bundle.manifest.parameters["threshold"]
        self.version = bundle.version

    @torch.inference_mode()
    def score(self, histories: Sequence[History]) -> list[Scored]:
        jobs = [
            (user, window) for user, h in enumerate(histories) for window in windows(h.events, h.positions)
        ]
        jobs.sort(key=lambda job: len(job[1].rows))  # Like lengths together need little padding.
        scores: dict[tuple[int, int], float] = {}
        embeddings: dict[int, list[float]] = {}
        for first in range(0, len(jobs), _BATCH_WINDOWS):
            batch = jobs[first : first + _BATCH_WINDOWS]
            logits, vectors = self._network.run([window for _, window in batch])
            places = [(user, position) for user, window in batch for position in window.positions]
            scores.update(zip(places, (logits + self._prior_shift).sigmoid().tolist(), strict=True))
            for row, (user, position) in enumerate(places):
                if position == histories[user].positions[-1]:
                    embeddings[user] = vectors[row].tolist()
        return [
            Scored(
                [self._verdict(history.events[p], scores[user, p]) for p in history.positions],
                embeddings[user],
            )
            for user, history in enumerate(histories)
        ]

    def _verdict(self, event: UserEvent, score: float) -> UserScore:
        return UserScore(event, score, score >= self.threshold)
