"""Sums up the meetings within a group as the things that its members share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from vandalwatch.clustering.clues import Clue, shown
from vandalwatch.clustering.links import Links
from vandalwatch.clustering.meetings import Meetings, Numbers
from vandalwatch.domain.groups import Evidence, Sighting


class Sharing(NamedTuple):
    clue: Clue
    sightings: list[Sighting]
    weight: float  # Of the strongest meeting among them.


def find_sharings(
    sightings: Sequence[Sighting], meetings: Meetings, links: Links, owners: Numbers
) -> dict[int, list[Sharing]]:
    """By group. `owners` has the group of each link, or -1."""
    groups = owners[links.link_of_meeting]
    shown_meetings, groups = links.meetings[groups >= 0], groups[groups >= 0]
    keys, rows = np.unique(groups * len(meetings.clues) + meetings.clue[shown_meetings], return_inverse=True)
    weights = np.zeros(len(keys), dtype=np.float32)
    np.maximum.at(weights, rows, meetings.weight[shown_meetings])
    ends = np.r_[rows, rows], np.r_[meetings.first[shown_meetings], meetings.second[shown_meetings]]
    present = coo_array((np.ones(2 * len(rows), dtype=bool), ends), (len(keys), len(sightings))).tolil()
    sharings = defaultdict(list)
    for key, positions, weight in zip(keys.tolist(), present.rows, weights.tolist(), strict=True):
        group, clue = divmod(key, len(meetings.clues))
        sharings[group].append(Sharing(meetings.clues[clue], [sightings[p] for p in positions], weight))
    return sharings


def as_evidence(sharings: Iterable[Sharing]) -> list[Evidence]:
    """The pieces of one name or text become one. What most members share comes first, then the strongest."""
    by_value: dict[Clue, list[Sharing]] = defaultdict(list)
    for sharing in sharings:
        by_value[sharing.clue[0], shown(sharing.clue, sharing.sightings)].append(sharing)
    evidence = []
    for (kind, value), own in by_value.items():
        sightings = [sighting for sharing in own for sighting in sharing.sightings]
        evidence.append(
            Evidence(
                kind=kind,
                value=value,
                users=tuple(sorted({sighting.user for sighting in sightings})),
                first_time=min(sightings).timestamp,
                last_time=max(sightings).timestamp,
                weight=max(sharing.weight for sharing in own),
            )
        )
    return sorted(evidence, key=lambda each: (-len(each.users), -each.weight, each.kind, each.value))
