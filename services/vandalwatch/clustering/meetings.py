"""Finds the suspects who share a clue, and weighs each such meeting by how seldom chance would bring it.

If other suspects come to a page at some rate, one of them is expected within a gap of ours about
`2 * gap * rate` times. The weight is minus the logarithm of that. The rate is counted around the meeting
itself, so that a weight does not change with what happens elsewhere on the wiki or years later.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from vandalwatch.clustering.clues import Clue, clues, letters
from vandalwatch.domain.groups import EvidenceKind, Sighting

Numbers = NDArray[np.integer]

KINDS = list(EvidenceKind)

NEXT_VISITS = 8  # How many later visits each is paired with, which keeps a raid's pairs linear.
_SHORTEST_GAP_S = 600  # One person takes about this long to change accounts, so less says no more.
_FAINTEST = 1.0

_SEASON_S = 180 * 86_400
# A page in the news, or a wiki that is watched only since yesterday, is busier than its season shows.
_WEEK_S = 7 * 86_400
# Those who come this near may be of the same party, so only the logarithm of their number counts.
_RAID_S = 86_400
_UNSEEN_VISITORS = 0.25  # What Good-Turing expects of a page that one suspect alone has come to.

_TEXT_WEIGHT = -3.0  # Vandals write the same few things, so one short phrase should not be enough.
# Names that differ in a fifth of their letters say as much as a page. The weight grows from there.
_NAME_PAR, _NAME_SLOPE = 0.8, 12.0


@dataclass(frozen=True)
class Meetings:
    """Parallel arrays. `first` and `second` are positions of sightings, and `clue` is one in `clues`."""

    clues: list[Clue]
    clue: Numbers
    first: Numbers
    second: Numbers
    kind: Numbers  # The clue's, by its position in `KINDS`.
    weight: NDArray[np.float32]


def find_meetings(sightings: Sequence[Sighting], users: Numbers, numbers: Mapping[str, int]) -> Meetings:
    """The sightings are in order of time, and `users` has each one's author, as `numbers` counts them."""
    known: dict[Clue, int] = {}
    found = ((known.setdefault(clue, len(known)), position) for position, clue in clues(sightings))
    marks = np.fromiter(found, dtype=np.dtype((np.int64, 2)))
    clue, position = marks[np.argsort(marks[:, 0], kind="stable")].T

    # Of one user's run of edits only the two ends can be nearest to someone else's.
    changes = np.diff(clue * len(sightings) + users[position]) != 0
    ends = np.r_[True, changes] | np.r_[changes, True]
    clue, position = clue[ends], position[ends]
    user = users[position]
    times = np.array([int(sighting.timestamp.timestamp()) for sighting in sightings])
    # Each clue gets a stretch of one axis, so that one search counts the neighbours of all.
    places = clue * (np.ptp(times) + 2 * _SEASON_S) + times[position] - times[0]
    rates = _rates(places, clue * len(sightings) + user)

    kinds = np.array([KINDS.index(kind) for kind, _ in known], dtype=np.int8)[clue]
    hosts = np.array([numbers.get(value, -1) for _, value in known])[clue] == user
    guests = (kinds == KINDS.index(EvidenceKind.USER_PAGE)) & ~hosts
    spellings = np.array([letters(name) for name in numbers], dtype=object)

    parts = []
    for step in range(1, NEXT_VISITS + 1):
        (one,) = np.nonzero((clue[step:] == clue[:-step]) & (user[step:] != user[:-step]))
        other = one + step
        gaps = places[other] - places[one] + _SHORTEST_GAP_S
        weights = -np.log(2 * gaps * np.maximum(rates[one], rates[other]))
        weights[kinds[one] == KINDS.index(EvidenceKind.TEXT)] += _TEXT_WEIGHT
        named = kinds[one] == KINDS.index(EvidenceKind.NAME)
        pairs = (spellings[user[side[named]]] for side in (one, other))
        weights[named] += _NAME_SLOPE * (cpdist(*pairs, scorer=Indel.normalized_similarity) - _NAME_PAR)
        # Two guests on one user page have met on a page, which is counted already.
        kept = (weights >= _FAINTEST) & ~(guests[one] & guests[other])
        one, other = one[kept], other[kept]
        # A raid has millions of meetings, so they are kept small.
        small = (each.astype(np.int32) for each in (clue[one], position[one], position[other]))
        parts.append((*small, kinds[one], weights[kept].astype(np.float32)))
    return Meetings(list(known), *map(np.concatenate, zip(*parts, strict=True)))


def _rates(places: Numbers, visitors: Numbers) -> NDArray[np.float64]:
    """How many other suspects a second come to each place for the first time."""
    arrivals = np.sort(places[np.unique(visitors, return_index=True)[1]])

    def within(reach_s: int) -> Numbers:
        return arrivals.searchsorted(places + reach_s, "right") - arrivals.searchsorted(places - reach_s)

    # Neither of the two who meet counts as chance.
    near = within(_RAID_S).clip(2)
    season = (within(_SEASON_S) - near).clip(0) + np.log2(near - 1) + _UNSEEN_VISITORS
    return np.asarray(np.maximum(season / (2 * _SEASON_S), (within(_WEEK_S) - near) / (2 * _WEEK_S)))
