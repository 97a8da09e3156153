"""Turns what the trees and the CRF say into probabilities."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

Floats = NDArray[np.float64]

_SUREST = 1e-4  # The CRF adds up a sentence's evidence, and gets surer than it has reason to be.


class Curve(NamedTuple):
    """A logistic curve over the trees' margin for the edit, and the CRF's log odds for a word."""

    slope: float
    crf_slope: float
    intercept: float

    def at(self, margins: Floats | float, odds: Floats | float = 0.0) -> Floats:
        return np.asarray(expit(self.slope * margins + self.crf_slope * odds + self.intercept))


class Calibration(NamedTuple):
    edit: Curve
    inserted_word: Curve
    kept_word: Curve

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, float]) -> Self:
        return cls(*(Curve(*(parameters[f"{c}_{name}"] for name in Curve._fields)) for c in cls._fields))

    def parameters(self) -> dict[str, float]:
        return {
            f"{c}_{name}": v for c, curve in self._asdict().items() for name, v in curve._asdict().items()
        }

    def word_scores(self, margin: float, marginals: Sequence[float], inserted: Sequence[bool]) -> list[float]:
        odds = crf_odds(marginals)
        scores = np.where(inserted, self.inserted_word.at(margin, odds), self.kept_word.at(margin, odds))
        return [*scores.tolist()]


def crf_odds(marginals: ArrayLike) -> Floats:
    return np.asarray(logit(np.clip(marginals, _SUREST, 1 - _SUREST)))
