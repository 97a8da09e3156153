"""The training loop that the shipped network and the paper's share."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vandalwatch.scoring.network import MLstm


@dataclass(frozen=True)
class Lesson:
    """A batch of histories, and the label and the weight at each of some pairs of history and step."""

    rows: Tensor
    histories: Tensor
    steps: Tensor
    labels: Tensor
    weights: Tensor

    def inputs(self) -> Tensor:
        return self.rows

    def loss(self, logits: Tensor) -> Tensor:
        # A sum, so that a step counts by its weight alone, whichever batch its length puts it in.
        return binary_cross_entropy_with_logits(logits, self.labels, self.weights, reduction="sum")


def fit(
    network: MLstm,
    lessons: Sequence[Lesson],
    optimizer: torch.optim.Optimizer,
    epochs: int,
    seed: int,
    schedule: torch.optim.lr_scheduler.LRScheduler | None = None,
) -> MLstm:
    shuffler = random.Random(seed)
    for _ in range(epochs):
        for lesson in shuffler.sample(lessons, len(lessons)):
            optimizer.zero_grad()
            logits = network.join(network(lesson.inputs())[lesson.histories, lesson.steps]).logits
            torch.autograd.backward(lesson.loss(logits))
            optimizer.step()
            if schedule:
                schedule.step()
    return network.eval()


def seeded(seed: int) -> None:
    """One thread gives the same weights on any machine, and more would be no faster."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
