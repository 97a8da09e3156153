"""A user's score depends only on a window of their latest events. This cuts histories into those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandalwatch.domain.users import WINDOW_EVENTS, UserEvent, window_span
from vandalwatch.scoring.aspects import OF_LAST_VISIT, OF_PREVIOUS_EVENT, encode


@dataclass(frozen=True)
class History:
    """One user's sorted events, and the ascending positions whose scores are wanted."""

    name: str
    events: Sequence[UserEvent]
    positions: Sequence[int]

    @classmethod
    def whole(cls, name: str, events: Sequence[UserEvent]) -> "History":
        return cls(name, events, range(len(events)))


class Batch(NamedTuple):
    """Windows side by side. Running each once gives the scores at all its wanted steps."""

    places: NDArray[np.int64]  # By window and step: which event it is, counting through all histories.
    rows: NDArray[np.float32]
    windows: NDArray[np.int64]  # With `steps`, the wanted ones.
    steps: NDArray[np.int64]

    @property
    def wanted(self) -> NDArray[np.int64]:
        return self.places[self.windows, self.steps]


class Windows:
    """The fewest windows that cover the wanted positions of many histories, whose events lie end to end."""

    def __init__(self, histories: Sequence[History]) -> None:
        self.events = [event for history in histories for event in history.events]
        self.offsets = list(accumulate((len(history.events) for history in histories[:-1]), initial=0))
        self._rows, self._last_visits = encode([(each.name, each.events) for each in histories])
        self._wanted: dict[int, list[int]] = {}  # The steps, by the place where their window starts.
        for history, offset in zip(histories, self.offsets, strict=True):
            events, span, start = history.events, window_span(history.name), 0
            for position in history.positions:
                start = max(start, position - WINDOW_EVENTS + 1)
                while events[position].timestamp - events[start].timestamp > span:
                    start += 1
                self._wanted.setdefault(offset + start, []).append(position - start)

    def batches(self, size: int) -> Iterator[Batch]:
        """Like lengths go together, and so need little padding."""
        starts = sorted(self._wanted, key=lambda start: self._wanted[start][-1])
        for first in range(0, len(starts), size):
            yield self._batch(starts[first : first + size])

    def _batch(self, starts: list[int]) -> Batch:
        lengths = np.array([self._wanted[start][-1] + 1 for start in starts])
        # A short window is padded with its last event.
        places = np.array(starts)[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        rows = self._rows[places]
        rows[:, 0, OF_PREVIOUS_EVENT] = 0
        rows[:, :, OF_LAST_VISIT] *= (self._last_visits[places] >= places[:, :1])[:, :, None]
        wanted = [(window, step) for window, start in enumerate(starts) for step in self._wanted[start]]
        windows, steps = np.array(wanted).T
        return Batch(places, rows, windows, steps)
