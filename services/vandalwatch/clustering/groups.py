"""Joins linked suspects into groups.

Embeddings alone would lump together strangers who merely vandalise in the usual way, so a pair that shares
no clue is never compared. That also keeps the work linear, however many users behave alike.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from vandalwatch.clustering.evidence import Sharing, as_evidence, find_sharings
from vandalwatch.clustering.identity import with_ids
from vandalwatch.clustering.links import Links, find_links
from vandalwatch.clustering.meetings import NEXT_VISITS, Numbers, find_meetings
from vandalwatch.domain.groups import EvidenceKind, Group, Sighting

# A link this strong joins groups of any size, and raises an alert. Chance gives it about once in 1,000 times.
STRONG_WEIGHT = 7.0
WEAK_WEIGHT = 5.0  # As two suspects who are alone on a page, five days apart.
# Until a wiki has been seen this long, every page of it looks rare. So only strong links count.
_ACQUAINTANCE = timedelta(days=90)
# Larger groups have more ways to meet by chance, so a weaker link must be the stronger for it.
_CROWD_SLOPE = 1.5
_EVIDENCE_SHOWN = 20
_PAGES_SHOWN = 100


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
    meetings = find_meetings(seen, users, numbers)
    least_weight = WEAK_WEIGHT if seen[-1].timestamp - seen[0].timestamp >= _ACQUAINTANCE else STRONG_WEIGHT
    links = find_links(meetings, users, np.array([embeddings[name] for name in numbers]), least_weight)
    owners = _owners(links, len(numbers))
    own_links = defaultdict(list)
    for link, owner in enumerate(owners.tolist()):
        own_links[owner].append(link)
    groups = [
        _group(wiki, links.weight[own_links[owner]], links.cosine[own_links[owner]], sharings)
        for owner, sharings in find_sharings(seen, meetings, links, owners).items()
    ]
    return sorted(with_ids(groups, earlier), key=lambda group: (-group.score, group.id))


def _owners(links: Links, users: int) -> Numbers:
    """A number for the group that each link lies within, or -1 if it lies between two."""
    sets = DisjointSet(range(users))
    # Rounded, so that equal links are taken in the order of their names and not by the noise of a batch.
    order = np.argsort(-links.weight.round(2), kind="stable")
    for one, other, weight in zip(*(each[order].tolist() for each in links[:3]), strict=True):
        ways = 1 if weight >= STRONG_WEIGHT else sets.subset_size(one) * sets.subset_size(other)
        if weight >= WEAK_WEIGHT + _CROWD_SLOPE * math.log(ways):
            sets.merge(one, other)
    roots = np.array([sets[user] for user in range(users)])
    return np.where(roots[links.one] == roots[links.other], roots[links.one], -1)


def _group(
    wiki: str, weights: NDArray[np.float64], cosines: NDArray[np.float64], sharings: list[Sharing]
) -> Group:
    sightings = {sighting for sharing in sharings for sighting in sharing.sightings}
    users = sorted({sighting.user for sighting in sightings})
    # The mean over all pairs that could have been linked, so that a loose chain ranks under a tight ring.
    strength = float(weights.sum()) / max(
        min(math.comb(len(users), 2), NEXT_VISITS * len(users)), len(weights)
    )
    evidence = as_evidence(sharings)
    pages = [each.value for each in evidence if each.kind is EvidenceKind.PAGE]
    return Group(
        id="",
        wiki=wiki,
        users=tuple(users),
        score=strength / (strength + STRONG_WEIGHT),
        alert=bool(weights.max() >= STRONG_WEIGHT),
        pages=tuple(sorted(pages[:_PAGES_SHOWN])),
        first_time=min(sightings).timestamp,
        last_time=max(sightings).timestamp,
        last_rev_id=max(sightings).rev_id,
        likeness=float(cosines.mean()),
        evidence=tuple(evidence[:_EVIDENCE_SHOWN]),
    )
