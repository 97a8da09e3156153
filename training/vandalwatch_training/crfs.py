"""Fits a linear-chain CRF."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import pycrfsuite

from vandalwatch.models.crf import Attributes


def fit_crf(sequences: Iterable[tuple[Sequence[Attributes], Sequence[str]]], **parameters: float) -> bytes:
    """The weights that L-BFGS finds, under CRFsuite's own `parameters`."""
    trainer = pycrfsuite.Trainer(params=parameters, verbose=False)
    for items, labels in sequences:
        trainer.append(items, labels)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "weights"
        trainer.train(str(path))
        return path.read_bytes()
