"""What the scores of a user's edits add to the log odds that the network gives them.

It is a mean and not a sum, since one person's edits are much alike and say the same thing again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from vandalwatch.domain.users import EventKind, UserEvent
from vandalwatch.domain.verdicts import SOUND_SCORE

ASPECT = "edit scores"
# So that a run of harmless edits does not cover for what follows it, nor an old offence taint it.
_HALF_LIFE_EVENTS = 4
_SUREST = 1e-3  # Scores nearer to 0 or 1 than this rest on too few cases to tell apart.


@dataclass(frozen=True)
class EditWeights:
    """An edit adds `offset + slope * logit(edit_score)`."""

    offset: float
    slope: float


class EditScores:
    """Of many histories whose events lie end to end. `places` are windows of them, as in a `Batch`."""

    def __init__(self, events: Sequence[UserEvent], weights: EditWeights) -> None:
        scores = np.array([event.edit_score for event in events], dtype=np.float64)
        self._repairs = np.array([event.repair for event in events])
        # A repair is not blamed for the text that it restores, and can only speak for its author.
        self._scored = np.where(self._repairs, scores < SOUND_SCORE, ~np.isnan(scores))
        self._said = np.nan_to_num(weights.offset + weights.slope * logit(scores.clip(_SUREST, 1 - _SUREST)))
        edits: dict[int, int] = {}
        self._edit_places = np.full(len(events), -1)
        for place, event in enumerate(events):
            if event.kind is EventKind.EDIT:
                edits[event.rev_id] = place
            self._edit_places[place] = edits.get(event.rev_id, -1)

    def shifts(self, places: NDArray[np.int64]) -> NDArray[np.float64]:
        """By window and step. It is 0 until an edit has a score."""
        _, said, counted = self._terms(places)
        shifts: NDArray[np.float64] = said.cumsum(axis=1) / counted.cumsum(axis=1).clip(1)
        return shifts

    def shares(self, places: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each edit's part in the shift at the end of one window."""
        (steps,), (said,), (counted,) = self._terms(places[None])
        return np.bincount(steps, said, len(places)) / max(counted.sum(), 1.0)

    def _terms(
        self, places: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64]]:
        """For each step: that of its edit, and what it adds to the sum and to the count of the mean."""
        # A revert stands in for an edit that has left the window. Else a bot whose old edits are undone
        # by the hundred would be judged on a window of nothing but reverts.
        edits = self._edit_places[places]
        edits = np.where(edits >= places[:, :1], edits, places)
        steps, said = edits - places[:, :1], self._said[places]
        weights = np.exp2(steps / _HALF_LIFE_EVENTS) * self._scored[places]
        # The wiki's verdict outranks the model's: a revert takes back what its edit said for the user.
        # But it is mostly the vandal who reverts a sound repair.
        undoing, taken_back = edits != places, np.maximum(-said, 0) * ~self._repairs[places]
        return steps, weights * np.where(undoing, taken_back, said), weights * ~undoing
