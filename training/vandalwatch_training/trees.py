"""Fits the boosted trees."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import lightgbm
import numpy as np

from vandalwatch.labeling.features import Features
from vandalwatch.labeling.trees import Trees

_TREES = 400
_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 28,
    "max_depth": 8,  # Reasons take time by its square.
    "extra_trees": True,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.35,
    "lambda_l2": 10,
    "max_bin": 63,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
# Where there is less vandalism than this to learn from, small trees do better on later edits.
_FEW_VANDAL_EDITS, _SMALL_TREES = 500, {"num_leaves": 8, "learning_rate": 0.03}
# Whatever the data's quirks, more of these never makes an edit look better.
_RISING = frozenset(
    {
        *("crf_max", "crf_mean", "text_bag", "comment_bag", "share_removed", "unbalanced", "logged_out"),
        *("vulgar_words", "vulgar_words_share", "slang_words", "slang_words_share", "rude_gained"),
        *("bare_vulgar", "plain_vulgar", "crf_worst_sentence", "inserted_most_informal", "longest_repeat"),
        *("emptied", "repeated_sentences", "number_shift"),
    }
)
_GOOD_WEIGHT = 0.3  # More even classes give better splits. Calibration restores the base rate.
_COMMENTED_WEIGHT, _LOGGED_IN_WEIGHT, _ON_TALK_WEIGHT = 0.4, 0.3, 0.15


class Row(NamedTuple):
    features: Features
    vandalism: bool
    weight: float


def fit_trees(rows: Sequence[Row], seed: int) -> Trees:
    size = _SMALL_TREES if sum(row.vandalism for row in rows) < _FEW_VANDAL_EDITS else {}
    rows = [*rows, *_disguised(rows, random.Random(seed))]
    columns = list(rows[0].features)
    data = lightgbm.Dataset(
        np.array([[row.features[column] for column in columns] for row in rows], dtype=float),
        [row.vandalism for row in rows],
        weight=[row.weight * (1 if row.vandalism else _GOOD_WEIGHT) for row in rows],
        feature_name=columns,
    )
    parameters = {
        **_PARAMETERS,
        **size,
        "seed": seed,
        "monotone_constraints": [int(c in _RISING) for c in columns],
    }
    return Trees(lightgbm.train(parameters, data, _TREES).model_to_string())


def _disguised(rows: Sequence[Row], sampler: random.Random) -> Iterator[Row]:
    """Blatant vandalism again: under a good edit's comment, under an account's name, and on a talk page."""
    good = [row.features for row in rows if not row.vandalism]
    typed = [features for features in good if features["comment_chars"] and not features["comment_link"]]
    for features, _, weight in (row for row in rows if row.vandalism):
        abuse = features["plain_vulgar"] > 0 or features["share_removed"] > 0.9
        if (abuse or features["rude_gained"] > 0 or features["crf_mean"] > 0.9) and typed:
            comment = {name: v for name, v in sampler.choice(typed).items() if name.startswith("comment_")}
            yield Row(features | comment, True, weight * _COMMENTED_WEIGHT)
        if abuse and features["logged_out"]:
            yield Row(features | {"logged_out": 0}, True, weight * _LOGGED_IN_WEIGHT)
        if abuse or features["inserted_unknown"] == 1:
            yield Row(features | {"discussion": 1}, True, weight * _ON_TALK_WEIGHT)
