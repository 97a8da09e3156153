"""The M-LSTM of Yuan et al. (2017): one LSTM for each aspect of a history, joined by attention."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vandalwatch.scoring.windows import COLUMNS, Window

# The columns that each aspect's LSTM reads.
ASPECTS = {
    "reverts": ("delay", "return"),
    "timing": ("kind", "gap"),
    "pages": ("kind", "namespace", "return"),
}
INPUT_SIZE = 16
HIDDEN_SIZE = 32  # As in the paper.


def padded(windows: Sequence[Window]) -> Tensor:
    """Padding follows the events, so it cannot change their outputs."""
    return nn.utils.rnn.pad_sequence([torch.from_numpy(window.rows) for window in windows], batch_first=True)


class _Aspect(nn.Module):
    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__()
        self._indices = [list(COLUMNS).index(column) for column in columns]
        self.inputs = nn.ModuleList(nn.Embedding(COLUMNS[column], INPUT_SIZE) for column in columns)
        self.lstm = nn.LSTM(INPUT_SIZE, HIDDEN_SIZE, batch_first=True)

    def forward(self, rows: Tensor) -> Tensor:
        inputs = sum(embed(rows[..., index]) for embed, index in zip(self.inputs, self._indices, strict=True))
        hidden: Tensor = self.lstm(inputs)[0]
        return hidden


class MLstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.aspects = nn.ModuleDict({name: _Aspect(columns) for name, columns in ASPECTS.items()})
        self.attention = nn.Sequential(
            nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE, bias=False), nn.Tanh(), nn.Linear(HIDDEN_SIZE, 1, bias=False)
        )
        self.output = nn.Linear(HIDDEN_SIZE, 1)

    def forward(self, rows: Tensor, wanted: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        """The logit and the user embedding at each `wanted` pair of window and step."""
        hidden = torch.stack([aspect(rows)[wanted] for aspect in self.aspects.values()], dim=1)
        embeddings = (self.attention(hidden).softmax(dim=1) * hidden).sum(dim=1)
        return self.output(embeddings).squeeze(1), embeddings

    def run(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """The outputs at every position that the windows cover, in order."""
        steps = [
            (i, position - window.start) for i, window in enumerate(windows) for position in window.positions
        ]
        which, when = torch.tensor(steps).T
        return self.forward(padded(windows), (which, when))
