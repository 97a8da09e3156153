"""The boosted trees that weigh an edit's features."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter

import numpy as np

from vandalwatch.labeling.calibration import Floats
from vandalwatch.labeling.features import Features

# The most that being logged out adds to a margin: about eight times the odds. That lifts no edit to an
# alert unless it would look worse than the average edit under any name.
MAX_LOGGED_OUT_MARGIN = 2.2


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    """Unless it is loaded already."""
    sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules[module] is None:
            del sys.modules[module]


# LightGBM would spend most of a second on loading it, for wrappers that we do not use.
with _hidden("sklearn"):
    import lightgbm


class Trees:
    def __init__(self, text: str) -> None:
        self.text = text
        self._booster = lightgbm.Booster(model_str=text)
        self._columns = self._booster.feature_name()
        self._row = itemgetter(*self._columns)
        self._logged_out = self._columns.index("logged_out")

    def margins(self, edits: Sequence[Features]) -> Floats:
        """Log odds that are yet to be calibrated."""
        table = np.array([*map(self._row, edits)], dtype=float)
        logged_out = table[:, self._logged_out] > 0
        as_accounts = table[logged_out]
        as_accounts[:, self._logged_out] = 0
        both = np.asarray(
            self._booster.predict(np.vstack([table, as_accounts]), raw_score=True, num_threads=1)
        )
        margins, limits = both[: len(table)], both[len(table) :] + MAX_LOGGED_OUT_MARGIN
        margins[logged_out] = np.minimum(margins[logged_out], limits)
        return margins

    def shares(self, features: Features) -> Features:
        """What each feature adds to the margin: its SHAP value."""
        row = np.array([self._row(features)], dtype=float)
        values = np.asarray(self._booster.predict(row, pred_contrib=True, num_threads=1))
        return dict(zip(self._columns, values[0, :-1].tolist(), strict=True))
