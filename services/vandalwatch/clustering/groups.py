"""DBSCAN over suspects, where two are near if they strike the same pages at the same time and behave alike.

Embeddings alone would lump together strangers who merely vandalise in the usual way, so a pair that
never met on a page is infinitely far apart. That also keeps the graph sparse.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from sklearn.cluster import DBSCAN

from vandalwatch.domain.groups import Group, Sighting

HALF_LIFE_S = 1800  # Two sightings on a page this far apart are half the evidence of two at once.
MAX_GAP_S = 8 * HALF_LIFE_S  # Beyond this the evidence is too faint to count.
NEXT_SIGHTINGS = 8  # How many later sightings each is paired with, which keeps a raid's pairs linear.
EPS = 0.5
MIN_USERS = 2

Pair = tuple[str, str]


class _Meeting(NamedTuple):
    closeness: float
    first: Sighting
    second: Sighting


class _Link(NamedTuple):
    strength: float
    meetings: list[_Meeting]  # The closest one on each page.


def find_groups(
    wiki: str, sightings: Iterable[Sighting], embeddings: Mapping[str, Sequence[float]]
) -> list[Group]:
    """The groups among the users that have an embedding, best first."""
    meetings = _meetings(sorted({sighting for sighting in sightings if sighting.user in embeddings}))
    links = {
        pair: _link(list(pages.values()), *map(embeddings.__getitem__, pair))
        for pair, pages in meetings.items()
    }
    links = {pair: link for pair, link in links.items() if 1 - link.strength <= EPS}
    groups = [_group(wiki, cluster) for cluster in _clusters(links)]
    return sorted(groups, key=lambda group: (-group.score, group.id))


def _meetings(sightings: list[Sighting]) -> dict[Pair, dict[str, _Meeting]]:
    meetings: dict[Pair, dict[str, _Meeting]] = defaultdict(dict)
    for position, first in enumerate(sightings):
        for second in sightings[position + 1 : position + 1 + NEXT_SIGHTINGS]:
            gap_s = (second.timestamp - first.timestamp).total_seconds()
            if second.title != first.title or gap_s > MAX_GAP_S:
                break
            if first.user != second.user:
                pages = meetings[min(first.user, second.user), max(first.user, second.user)]
                meeting = _Meeting(0.5 ** (gap_s / HALF_LIFE_S), first, second)
                pages[first.title] = max(meeting, pages.get(first.title, meeting))
    return meetings


def _link(meetings: list[_Meeting], one: Sequence[float], other: Sequence[float]) -> _Link:
    together = 1 - math.prod(1 - meeting.closeness for meeting in meetings)
    cosine = float(np.dot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other)))
    # Opposite behaviour halves the evidence and no more: a ring's newest account has no history yet.
    return _Link(together * min((3 + cosine) / 4, 1.0), meetings)


def _clusters(links: Mapping[Pair, _Link]) -> Iterator[list[_Link]]:
    if not links:
        return
    index = {user: i for i, user in enumerate(sorted({user for pair in links for user in pair}))}
    rows, columns = ([index[pair[side]] for pair in links] for side in (0, 1))
    # A sparse matrix cannot tell a distance of zero from no link.
    distances = [max(1 - link.strength, 1e-9) for link in links.values()]
    graph = coo_array((distances * 2, (rows + columns, columns + rows)), shape=(len(index),) * 2)
    labels = DBSCAN(eps=EPS, min_samples=MIN_USERS, metric="precomputed").fit_predict(graph.tocsr())
    clusters = defaultdict(list)
    for row, column, link in zip(rows, columns, links.values(), strict=True):
        if labels[row] == labels[column] >= 0:
            clusters[labels[row]].append(link)
    yield from clusters.values()


def _group(wiki: str, links: list[_Link]) -> Group:
    meetings = [meeting for link in links for meeting in link.meetings]
    sightings = [sighting for meeting in meetings for sighting in (meeting.first, meeting.second)]
    founder = min(sightings, key=lambda sighting: (sighting.timestamp, sighting.user))
    strength = sum(link.strength for link in links) / len(links)
    return Group(
        id=hashlib.sha256(f"{wiki}\0{founder.user}".encode()).hexdigest()[:12],
        wiki=wiki,
        users=tuple(sorted({sighting.user for sighting in sightings})),
        # One meeting may be chance, and each further one makes that less likely.
        score=strength * len(meetings) / (len(meetings) + 1),
        pages=tuple(sorted({sighting.title for sighting in sightings})),
        first_time=founder.timestamp,
        last_time=max(sighting.timestamp for sighting in sightings),
    )
