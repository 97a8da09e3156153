"""Scores users' histories with a trained M-LSTM and the scores of their edits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from scipy.special import expit

from vandalwatch.domain.users import Influence, UserEvent, UserScore
from vandalwatch.models.bundle import Bundle
from vandalwatch.scoring import edit_scores
from vandalwatch.scoring.archive import WEIGHTS
from vandalwatch.scoring.aspects import ASPECTS, FEATURES
from vandalwatch.scoring.edit_scores import EditScores, EditWeights
from vandalwatch.scoring.network import Answer, MLstm
from vandalwatch.scoring.windows import History, Windows

_BATCH_WINDOWS = 128  # Larger batches are no faster, and each thread keeps their memory.
_EVENTS_SHOWN = 3
_FAINTEST = 0.05  # In log odds. An event that moved an aspect by less explains nothing.

Network = Callable[[NDArray[np.float32], NDArray[np.int64], NDArray[np.int64]], Answer]


@dataclass(frozen=True)
class Scored:
    """The score at each wanted position, and the embedding and the explanation at the last one."""

    scores: list[UserScore]
    embedding: list[float]
    explanation: tuple[Influence, ...]


def load_network(bundle: Bundle) -> MLstm:
    bundle.require_features(FEATURES)
    torch.set_num_threads(1)  # The matrices are tiny: more threads only spin.
    network = MLstm(ASPECTS).eval()
    with bundle.loading():
        network.load_state_dict(safetensors.torch.load(bundle.files[WEIGHTS]))
    return network


class UserModel:
    def __init__(self, bundle: Bundle, network: Network | None = None) -> None:
        """Without a `network`, the bundle's runs in this process."""
        self._network = network or load_network(bundle).answer
        with bundle.loading():
            parameters = bundle.manifest.parameters
            self._offset, self._slope = parameters["offset"], parameters["slope"]
            self.edit_weights = EditWeights(parameters["edit_offset"], parameters["edit_slope"])
            self.threshold = parameters["threshold"]
            self.balanced_threshold = parameters["balanced_threshold"]
        self.version = bundle.version

    def score(self, histories: Sequence[History]) -> list[Scored]:
        if not histories:
            return []
        windows = Windows(histories)
        edits = EditScores(windows.events, self.edit_weights)
        scores, lasts = np.zeros(len(windows.events)), np.zeros(len(windows.events), dtype=bool)
        lasts[[offset + h.positions[-1] for h, offset in zip(histories, windows.offsets, strict=True)]] = True
        states = {}
        for batch in windows.batches(_BATCH_WINDOWS):
            wanted = batch.wanted
            logits, embeddings, attention, opinions = self._network(batch.rows, batch.windows, batch.steps)
            shifts = edits.shifts(batch.places)[batch.windows, batch.steps]
            scores[wanted] = expit(self._offset + self._slope * logits + shifts)
            opinions = self._slope * opinions
            for row in np.flatnonzero(lasts[wanted]):
                window = batch.windows[row], slice(batch.steps[row] + 1)
                events = windows.events[batch.places[window][0] : wanted[row] + 1]
                explanation = _explain(
                    events, attention[row], opinions[window], edits.shares(batch.places[window])
                )
                states[wanted[row]] = embeddings[row].tolist(), explanation
        values = scores.tolist()
        return [
            Scored(
                [self._verdict(history.events[p], values[offset + p]) for p in history.positions],
                *states[offset + history.positions[-1]],
            )
            for history, offset in zip(histories, windows.offsets, strict=True)
        ]

    def _verdict(self, event: UserEvent, score: float) -> UserScore:
        return UserScore(event, score, score >= self.threshold)


def _explain(
    events: Sequence[UserEvent],
    attention: NDArray[np.float32],
    opinions: NDArray[np.float32],
    edit_shares: NDArray[np.float64],
) -> tuple[Influence, ...]:
    """The weights add up to the log odds, less a constant."""
    moves = opinions.copy()
    moves[1:] -= opinions[:-1]
    influences = [
        _influence(aspect, share, [share * move for move in own], events)
        for aspect, share, own in zip(ASPECTS, attention.tolist(), moves.T.tolist(), strict=True)
    ]
    if edit_shares.any():
        influences.append(_influence(edit_scores.ASPECT, None, edit_shares.tolist(), events))
    return tuple(influences)


def _influence(
    aspect: str, attention: float | None, moves: list[float], events: Sequence[UserEvent]
) -> Influence:
    weight = sum(moves)
    # Rounded, so that equal events are picked by their order and not by the noise of a batch.
    along = [
        (round(abs(move), 3), step)
        for step, move in enumerate(moves)
        if move * weight > 0 and abs(move) >= _FAINTEST
    ]
    steps = sorted(step for _, step in sorted(along)[-_EVENTS_SHOWN:])
    return Influence(aspect, attention, weight, tuple(events[step] for step in steps))
