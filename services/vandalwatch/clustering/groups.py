"""Joins linked suspects into groups, and gathers the evidence for each.

Embeddings alone would lump together strangers who merely vandalise in the usual way, so a pair that shares
no clue is never compared. That also keeps the work linear, however many users behave alike.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from vandalwatch.clustering.clues import Clue, shown
from vandalwatch.clustering.identity import with_ids
from vandalwatch.clustering.links import Links, find_links
from vandalwatch.clustering.meetings import NEXT_VISITS, find_meetings
from vandalwatch.domain.groups import Evidence, EvidenceKind, Group, Sighting

# A link this strong joins groups of any size, and raises an alert. Chance gives it about once in 1,000 times.
STRONG_WEIGHT = 7.0
WEAK_WEIGHT = 5.0  # As two suspects who are alone on a page, five days apart.
# Until a wiki has been seen this long, every page of it looks rare. So only strong links count.
_ACQUAINTANCE = timedelta(days=90)
# Larger groups have more ways to meet by chance, so a weaker link must be the stronger for it.
_CROWD_SLOPE = 1.5
_EVIDENCE_SHOWN = 20
_PAGES_SHOWN = 100


class _Meeting(NamedTuple):
    weight: float
    clue: Clue
    first: Sighting
    second: Sighting


def find_groups(
    wiki: str,
    sightings: Iterable[Sighting],
    embeddings: Mapping[str, Sequence[float]],
    earlier: Iterable[Group] = (),
) -> list[Group]:
    """The groups among the users that have an embedding, best first. They inherit the earlier ones' ids."""
    seen = sorted({sighting for sighting in sightings if sighting.user in embeddings})
    if not seen:
        return []
    numbers = {name: number for number, name in enumerate(sorted({sighting.user for sighting in seen}))}
    users = np.array([numbers[sighting.user] for sighting in seen])
    meetings = find_meetings(seen, users, list(numbers))
    least_weight = WEAK_WEIGHT if seen[-1].timestamp - seen[0].timestamp >= _ACQUAINTANCE else STRONG_WEIGHT
    links = find_links(meetings, users, np.array([embeddings[name] for name in numbers]), least_weight)
    groups = []
    for own, shown_meetings in _clusters(links, len(numbers)):
        columns = (meetings.weight, meetings.clue, meetings.first, meetings.second)
        rows = zip(*(column[shown_meetings].tolist() for column in columns), strict=True)
        met = [_Meeting(weight, meetings.clues[clue], seen[a], seen[b]) for weight, clue, a, b in rows]
        groups.append(_group(wiki, links.weight[own].tolist(), links.cosine[own].tolist(), met))
    return sorted(with_ids(groups, earlier), key=lambda group: (-group.score, group.id))


def _clusters(links: Links, users: int) -> Iterator[tuple[list[int], list[int]]]:
    """The links within each group, and their meetings."""
    sets = DisjointSet(range(users))
    # Rounded, so that equal links are taken in the order of their names and not by the noise of a batch.
    order = np.argsort(-links.weight.round(2), kind="stable")
    for one, other, weight in zip(*(each[order].tolist() for each in links[:3]), strict=True):
        ways = 1 if weight >= STRONG_WEIGHT else sets.subset_size(one) * sets.subset_size(other)
        if weight >= WEAK_WEIGHT + _CROWD_SLOPE * math.log(ways):
            sets.merge(one, other)
    roots = np.array([sets[user] for user in range(users)])
    owners = np.where(roots[links.one] == roots[links.other], roots[links.one], -1)
    own_links, own_meetings = defaultdict(list), defaultdict(list)
    for link, owner in enumerate(owners.tolist()):
        own_links[owner].append(link)
    for meeting, owner in zip(links.meetings.tolist(), owners[links.link_of_meeting].tolist(), strict=True):
        own_meetings[owner].append(meeting)
    return ((own, own_meetings[owner]) for owner, own in own_links.items() if owner >= 0)


def _group(wiki: str, weights: list[float], cosines: list[float], meetings: list[_Meeting]) -> Group:
    sightings = {sighting for meeting in meetings for sighting in (meeting.first, meeting.second)}
    users = sorted({sighting.user for sighting in sightings})
    # The mean over all pairs that could have been linked, so that a loose chain ranks under a tight ring.
    strength = sum(weights) / max(min(math.comb(len(users), 2), NEXT_VISITS * len(users)), len(weights))
    evidence = _evidence(meetings)
    pages = [each.value for each in evidence if each.kind is EvidenceKind.PAGE]
    return Group(
        id="",
        wiki=wiki,
        users=tuple(users),
        score=strength / (strength + STRONG_WEIGHT),
        alert=max(weights) >= STRONG_WEIGHT,
        pages=tuple(sorted(pages[:_PAGES_SHOWN])),
        first_time=min(sightings).timestamp,
        last_time=max(sightings).timestamp,
        last_rev_id=max(sightings).rev_id,
        likeness=sum(cosines) / len(cosines),
        evidence=tuple(evidence[:_EVIDENCE_SHOWN]),
    )


def _evidence(meetings: list[_Meeting]) -> list[Evidence]:
    """One for each thing that members share. Those of the most members come first, then the strongest."""
    by_clue: dict[Clue, list[_Meeting]] = defaultdict(list)
    for meeting in meetings:
        by_clue[meeting.clue].append(meeting)
    by_value: dict[Clue, list[_Meeting]] = defaultdict(list)
    for clue, own in by_clue.items():
        sharers = {sighting for meeting in own for sighting in (meeting.first, meeting.second)}
        by_value[clue[0], shown(clue, sharers)] += own
    evidence = [
        Evidence(
            kind=kind,
            value=value,
            users=tuple(sorted({sighting.user for each in own for sighting in (each.first, each.second)})),
            first_time=min(each.first.timestamp for each in own),
            last_time=max(each.second.timestamp for each in own),
            weight=max(each.weight for each in own),
        )
        for (kind, value), own in by_value.items()
    ]
    return sorted(evidence, key=lambda each: (-len(each.users), -each.weight, each.kind, each.value))
