"""What the network sees of an event. None of it depends on a language, a download or another detector."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from vandalwatch.domain.users import EventKind, UserEvent, page_owner

FEATURES = "users-2"

# A length of time is a ramp between each two of these, in seconds: from a bot's revert to a month away.
_KNOTS = np.log1p([0, 8, 30, 120, 600, 3600, 86_400, 30 * 86_400])
_RAMPS = len(_KNOTS) - 1
# Articles, talk, user, user talk, project and files. Then the user's own two pages, and all the rest.
_PLACES = {0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 6: 5}
_OWN_PLACES = {2: 6, 3: 7}
_ELSEWHERE = 8
_SCALE = 2.0  # Sparse inputs between 0 and 1 are too faint for an LSTM's usual first weights.

_WIDTHS = {
    "revert": 1,
    "delay": _RAMPS,  # From the edit to this revert.
    "gap": _RAMPS,  # Since the event before.
    "page_gap": _RAMPS,  # Since the last event on this page.
    "return": 2,  # That event was an edit, or a revert.
    "place": _ELSEWHERE + 1,
    "title": 6,
    "like_previous": 1,  # How like the title is to that of the event before.
}
_ENDS = dict(zip(_WIDTHS, accumulate(_WIDTHS.values()), strict=True))


def _columns(*names: str) -> list[int]:
    return [column for name in names for column in range(_ENDS[name] - _WIDTHS[name], _ENDS[name])]


ASPECTS = {
    "reverts": _columns("revert", "delay", "gap", "return", "place", "title"),
    "timing": _columns("revert", "gap", "page_gap"),
    "pages": _columns("revert", "place", "return"),
    "titles": _columns("title", "like_previous"),
}
# These tell of earlier events, so they are cleared where a window has not seen those.
OF_PREVIOUS_EVENT = _columns("gap", "like_previous")
OF_LAST_VISIT = _columns("page_gap", "return")


def encode(
    histories: Sequence[tuple[str, Sequence[UserEvent]]],
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """A row for each event of the named users in turn, and the row of the last event on its page, or -1."""
    visits, titles, likenesses = [], [], []
    places: list[int] = []
    for name, events in histories:
        visited: dict[str, int] = {}
        previous = ""
        for event in events:
            visits.append(visited.get(event.title, -1))
            visited[event.title] = len(places)
            places.append(_place(event, name))
            titles.append(_title(event.title, name))
            likenesses.append(fuzz.ratio(previous, event.title) / 100)
            previous = event.title
    everything = [event for _, events in histories for event in events]
    times = np.array([event.timestamp.timestamp() for event in everything])
    reverts = np.array([event.kind is EventKind.REVERT for event in everything])
    last_visits = np.array(visits, dtype=np.int64)
    columns = {
        "revert": reverts,
        "delay": _ramps(np.array([event.delay_s for event in everything])),
        "gap": _ramps(np.diff(times, prepend=0.0)),
        "page_gap": _ramps(times - times[last_visits]),
        "return": np.column_stack([~reverts[last_visits], reverts[last_visits]]),
        "place": np.eye(_WIDTHS["place"], dtype=np.float32)[places],
        "title": np.array(titles),
        "like_previous": np.array(likenesses),
    }
    return _SCALE * np.column_stack([columns[name].astype(np.float32) for name in _WIDTHS]), last_visits


def _ramps(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    ramps: NDArray[np.float64] = (np.log1p(seconds.clip(0))[:, None] - _KNOTS[:-1]) / np.diff(_KNOTS)
    return ramps.clip(0, 1)


def _place(event: UserEvent, name: str) -> int:
    if page_owner(event.title, event.namespace) == name:
        return _OWN_PLACES[event.namespace]
    return _PLACES.get(event.namespace, _ELSEWHERE)


def _title(title: str, name: str) -> tuple[float, ...]:
    """Its shape and not its words, which would be those of one language and of one year's news."""
    return (
        math.log((len(title) + 1) / 16) / 2,
        min(title.count(" "), 4) / 4,
        any(map(str.isdigit, title)),
        "(" in title,
        "/" in title,
        fuzz.partial_ratio(name.lower(), title.lower()) / 100,
    )
