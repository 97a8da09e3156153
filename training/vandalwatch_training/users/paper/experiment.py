"""Fits the M-LSTM as the paper does, and scores each user after each edit."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.scoring.network import MLstm
from vandalwatch_training.measures import require_both_classes
from vandalwatch_training.users.fitting import Lesson, fit, seeded
from vandalwatch_training.users.paper.subjects import Subject
from vandalwatch_training.users.paper.vectors import mean_vectors

TITLE, CATEGORIES, REVERTS = "title", "categories", "reverts"
HINDSIGHT, CLUEBOT = "hindsight", "cluebot"

_EPOCHS = 25
# The paper gives none of these. Chosen on the training months, so that titles are not learnt by heart.
_BATCH_USERS = 64
_LEARNING_RATE = 0.5
_WEIGHT_DECAY = 3e-4
_VECTOR_SCALE = 0.5
_MIN_USERS = 10
_MIN_BATCHES = 40  # Adadelta starts slowly, so a small wiki's users go in smaller batches.


class Outcome(NamedTuple):
    scores: NDArray[np.float32]  # After each edit.
    embedding: NDArray[np.float32]  # After the last.


class Experiment:
    def __init__(
        self, subjects: Sequence[Subject], aspects: Sequence[str], reverts: str, glove: Path
    ) -> None:
        """With no `aspects` it takes all that the data has. `reverts` says which of them are known."""
        for for_testing, part in ((False, "training"), (True, "test")):
            labels = [subject.vandal for subject in subjects if subject.for_testing is for_testing]
            require_both_classes(labels, _MIN_USERS, f"{part} users")
        steps = [step for subject in subjects for step in subject.steps]
        self.subjects, self.reverts = subjects, reverts
        self.has_categories = any(step.categories for step in steps)
        if CATEGORIES in aspects and not self.has_categories:
            raise InvalidInputError("no page has a category; for UMDWikipedia, name its file with --pages")
        available = (TITLE, CATEGORIES, REVERTS) if self.has_categories else (TITLE, REVERTS)
        self.aspects = aspects = [aspect for aspect in available if aspect in (aspects or available)]
        # Each aspect is a table of vectors, and the row of it that each edit has.
        self._tables = []
        for aspect in aspects:
            if aspect == REVERTS:
                flags = [step.by_cluebot if reverts == CLUEBOT else step.reverted for step in steps]
                self._tables.append((np.eye(2, dtype=np.float32), np.array(flags, dtype=np.int64)))
            else:
                texts: dict[str, int] = {}
                rows = [texts.setdefault(getattr(step, aspect), len(texts)) for step in steps]
                self._tables.append((_VECTOR_SCALE * mean_vectors(list(texts), glove), np.array(rows)))
        ends = list(accumulate((table.shape[1] for table, _ in self._tables), initial=0))
        self._columns = {aspect: range(*ends[i : i + 2]) for i, aspect in enumerate(aspects)}
        self._lengths = np.array([len(subject.steps) for subject in subjects])
        self._starts = self._lengths.cumsum() - self._lengths

    def run(self, seed: int) -> list[Outcome]:
        """Fits on the training users, and gives the outcome of every user."""
        seeded(seed)
        network = MLstm(self._columns)
        training = [i for i, subject in enumerate(self.subjects) if not subject.for_testing]
        random.Random(seed).shuffle(training)  # The files hold one class each.
        labels = np.array([subject.vandal for subject in self.subjects])
        size = min(len(training) // _MIN_BATCHES + 1, _BATCH_USERS)
        lessons = [
            Lesson(
                rows,
                torch.arange(len(users)),
                torch.from_numpy(self._lengths[users] - 1),
                torch.from_numpy(labels[users]).float(),
                torch.full([len(users)], 1 / size),
            )
            for users, rows in self._batches(training, size)
        ]
        optimizer = torch.optim.Adadelta(
            network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, foreach=True
        )
        return self._outcomes(fit(network, lessons, optimizer, _EPOCHS, seed))

    @torch.inference_mode()
    def _outcomes(self, network: MLstm) -> list[Outcome]:
        outcomes = {}
        for users, rows in self._batches(range(len(self.subjects)), _BATCH_USERS):
            logits, embeddings, _ = network.join(network(rows))
            for user, scores, states in zip(users, logits.sigmoid().numpy(), embeddings.numpy(), strict=True):
                length = self._lengths[user]
                outcomes[user] = Outcome(scores[:length], states[length - 1].copy())
        return [outcomes[user] for user in range(len(self.subjects))]

    def _batches(self, users: Sequence[int], size: int) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Like lengths go together, and a shorter history is padded with its last edit."""
        users = sorted(users, key=self._lengths.__getitem__)
        for first in range(0, len(users), size):
            own = list(users[first : first + size])
            lengths = self._lengths[own, None]
            places = self._starts[own, None] + np.minimum(np.arange(lengths.max()), lengths - 1)
            parts = [table[rows[places]] for table, rows in self._tables]
            yield own, torch.from_numpy(np.concatenate(parts, axis=2))
