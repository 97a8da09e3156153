"""Fits the curves that turn held-out margins into probabilities."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from vandalwatch.labeling.calibration import Calibration, Curve, Floats, crf_odds
from vandalwatch_training.evaluation.words import edit_limits
from vandalwatch_training.text_models import Read, word_truths

# An edit's words are nearly always repaired together, so the data says little of which is the worst.
# This much leaves them in the CRF's order.
_LEAST_CRF_SLOPE = 0.01
_NEVER = Curve(0.0, _LEAST_CRF_SLOPE, -10.0)


def fit_calibration(
    edits: Sequence[Read], weights: Floats, margins: Floats, marginals: Sequence[Sequence[float]]
) -> Calibration:
    labels = np.array([example.vandalism for example, _ in edits])
    counts = [len(own) for own in marginals]
    words = np.column_stack([np.repeat(margins, counts), crf_odds([*chain.from_iterable(marginals)])])
    truths = np.fromiter(chain.from_iterable(word_truths(*edit) for edit in edits), bool)
    inserted = np.fromiter(chain.from_iterable(reading.words.inserted for _, reading in edits), bool)
    word_weights = np.repeat(weights, counts) * edit_limits(counts)
    return Calibration(
        _fit(np.column_stack([margins, np.zeros(len(margins))]), labels, weights),
        *(_word_curve(words[part], truths[part], word_weights[part]) for part in (inserted, ~inserted)),
    )


def _word_curve(inputs: Floats, labels: NDArray[np.bool_], weights: Floats) -> Curve:
    if len(set(labels)) < 2:  # Given labels never blame a kept word.
        return _NEVER
    curve = _fit(inputs, labels, weights)
    return curve._replace(crf_slope=max(curve.crf_slope, _LEAST_CRF_SLOPE))


def _fit(inputs: Floats, labels: NDArray[np.bool_], weights: Floats) -> Curve:
    model = LogisticRegression().fit(inputs, labels, sample_weight=weights)
    slope, crf_slope = model.coef_[0].tolist()
    return Curve(slope, crf_slope, model.intercept_.item())
