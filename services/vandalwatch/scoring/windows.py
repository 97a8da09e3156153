"""A user's score depends only on a window of their latest events. This is what the network sees of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vandalwatch.domain.users import WINDOW_DAYS, WINDOW_EVENTS, EventKind, UserEvent

FEATURES = "users-1"

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
# Where one class of delay or gap ends and the next begins, in seconds.
_TIME_STEPS = np.array(
    [10, 30, _MINUTE, 2 * _MINUTE, 5 * _MINUTE, 15 * _MINUTE, _HOUR, 6 * _HOUR, _DAY, 7 * _DAY, 30 * _DAY]
)
_NAMESPACE_CLASSES = {0: 0, 1: 1, 2: 2, 3: 3, 4: 4}  # Any other namespace is the next class.
_NEVER = np.iinfo(np.int64).max

# An event is one row of these columns. Each holds a class, below the number given here.
COLUMNS = {
    "kind": 2,
    "delay": len(_TIME_STEPS) + 2,  # Of a revert; 0 for an edit.
    "gap": len(_TIME_STEPS) + 2,  # Since the event before; 0 for the first.
    "namespace": len(_NAMESPACE_CLASSES) + 1,
    "return": 3,  # The page is new, or its last event was an edit, or a revert.
}
_GAP, _RETURN = list(COLUMNS).index("gap"), list(COLUMNS).index("return")


@dataclass(frozen=True)
class Window:
    """The rows from event `start` on. Running them once gives the score after each of `positions`."""

    start: int
    positions: list[int]
    rows: NDArray[np.int64]


def windows(events: Sequence[UserEvent], positions: Iterable[int]) -> list[Window]:
    """The fewest windows that cover the ascending `positions` of one user's sorted events."""
    times = np.array([event.timestamp.timestamp() for event in events])
    rows, distances = _encode(events, times)
    starts = np.searchsorted(times, times - WINDOW_DAYS * _DAY).tolist()
    by_start: dict[int, list[int]] = {}
    for position in positions:
        by_start.setdefault(max(starts[position], position - WINDOW_EVENTS + 1), []).append(position)
    result = []
    for start, covered in by_start.items():
        window = rows[start : covered[-1] + 1].copy()
        # Whatever reaches back before the window is forgotten.
        window[0, _GAP] = 0
        window[distances[start : covered[-1] + 1] > np.arange(len(window)), _RETURN] = 0
        result.append(Window(start, covered, window))
    return result


def _encode(
    events: Sequence[UserEvent], times: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows, and for each event how many events back the user last met its page."""
    reverts = np.array([event.kind is EventKind.REVERT for event in events], dtype=np.int64)
    distances = np.full(len(events), _NEVER)
    returns = np.zeros(len(events), dtype=np.int64)
    last_met: dict[str, int] = {}
    for position, event in enumerate(events):
        if (last := last_met.get(event.title)) is not None:
            distances[position], returns[position] = position - last, 1 + reverts[last]
        last_met[event.title] = position
    columns: dict[str, ArrayLike] = {
        "kind": reverts,
        "delay": reverts * (1 + np.searchsorted(_TIME_STEPS, [event.delay_s for event in events])),
        "gap": 1 + np.searchsorted(_TIME_STEPS, np.diff(times, prepend=0.0)),
        "namespace": [_NAMESPACE_CLASSES.get(event.namespace, len(_NAMESPACE_CLASSES)) for event in events],
        "return": returns,
    }
    return np.column_stack([columns[name] for name in COLUMNS]), distances
