"""The M-LSTM of Yuan et al. (2017): one LSTM for each aspect of a history, joined by attention.

This file goes into the archive for TorchServe, so it imports nothing of ours, and runs on the official
image's Python 3.9 and torch 2.4.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

HIDDEN_SIZE = 32  # As in the paper.


class Joined(NamedTuple):
    logits: Tensor
    embeddings: Tensor
    attention: Tensor  # The aspects' shares of each embedding.


class Answer(NamedTuple):
    logits: NDArray[np.float32]
    embeddings: NDArray[np.float32]
    attention: NDArray[np.float32]
    opinions: NDArray[np.float32]  # At every step: what each aspect would add if it had all the attention.


class MLstm(nn.Module):
    """An event is a row of numbers, and `aspects` names the columns that each LSTM reads."""

    def __init__(self, aspects: Mapping[str, Sequence[int]]) -> None:
        super().__init__()
        self._columns = [torch.tensor(columns) for columns in aspects.values()]
        self.aspects = nn.ModuleDict(
            {name: nn.LSTM(len(columns), HIDDEN_SIZE, batch_first=True) for name, columns in aspects.items()}
        )
        self.attention = nn.Sequential(
            nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE, bias=False), nn.Tanh(), nn.Linear(HIDDEN_SIZE, 1, bias=False)
        )
        self.output = nn.Linear(HIDDEN_SIZE, 1)

    def forward(self, rows: Tensor) -> Tensor:
        """The hidden states by history, step and aspect. What pads a history cannot change its own."""
        lstms = zip(self.aspects.values(), self._columns)
        return torch.stack([lstm(rows.index_select(2, columns))[0] for lstm, columns in lstms], dim=2)

    def join(self, hidden: Tensor) -> Joined:
        attention = self.attention(hidden).softmax(dim=-2)
        embeddings = (attention * hidden).sum(dim=-2)
        return Joined(self.output(embeddings).squeeze(-1), embeddings, attention.squeeze(-1))

    @torch.inference_mode()
    def answer(self, rows: NDArray[Any], histories: NDArray[Any], steps: NDArray[Any]) -> Answer:
        """For the pairs of a history and a step. It is all that a server of the network has to do."""
        hidden = self(torch.from_numpy(rows))
        parts = *self.join(hidden[histories, steps]), hidden @ self.output.weight[0]
        return Answer(*(part.numpy() for part in parts))
