"""Adds up the meetings of each pair of suspects, and how alike the two behave."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandalwatch.clustering.meetings import KINDS, Meetings, Numbers
from vandalwatch.domain.groups import EvidenceKind

# The strongest meeting of a kind counts in full, and each other by this much. Pieces of one name or text
# overlap, and whoever follows a link from one page to the next has not met someone twice by chance.
_FURTHER_SHARES = {
    EvidenceKind.PAGE: 0.5,
    EvidenceKind.TEXT: 0.2,
    EvidenceKind.NAME: 0.0,
    EvidenceKind.NETWORK: 0.0,
    EvidenceKind.USER_PAGE: 0.5,
}
# Added for each unit that a cosine falls short of 1. Strangers vandalise alike too, so it only takes away.
_UNLIKENESS_WEIGHT = -1.0
_CHUNK_PAIRS = 100_000


class Links(NamedTuple):
    """The pairs whose weight is enough, as parallel arrays."""

    one: Numbers
    other: Numbers
    weight: NDArray[np.float64]
    cosine: NDArray[np.float64]
    meetings: Numbers  # Those that show a link: each shared page, and the best piece of a name or a text.
    link_of_meeting: Numbers


def find_links(
    meetings: Meetings, users: Numbers, embeddings: NDArray[np.float64], least_weight: float
) -> Links:
    """`users` numbers the author of each sighting, by their row of `embeddings`."""
    pairs = _pair_numbers(users[meetings.first], users[meetings.second], len(embeddings))
    kinds = meetings.kind

    order = np.lexsort((-meetings.weight, meetings.clue, pairs))
    order = order[_firsts(pairs[order], meetings.clue[order])]
    order = order[np.lexsort((-meetings.weight[order], kinds[order], pairs[order]))]
    strongest = _firsts(pairs[order], kinds[order])
    shares = np.where(strongest, 1, np.array([_FURTHER_SHARES[kind] for kind in KINDS])[kinds[order]])
    new_pair = _firsts(pairs[order])
    found, pair_of_meeting = pairs[order[new_pair]], new_pair.cumsum() - 1
    shared = np.bincount(pair_of_meeting, shares * meetings.weight[order], len(found))

    one, other = np.divmod(found, len(embeddings))
    cosines = _cosines(embeddings, one, other)
    weights = shared + _UNLIKENESS_WEIGHT * (1 - cosines)
    linked = weights >= least_weight
    telling = linked[pair_of_meeting] & (strongest | (kinds[order] == KINDS.index(EvidenceKind.PAGE)))
    return Links(
        one=one[linked],
        other=other[linked],
        weight=weights[linked],
        cosine=cosines[linked],
        meetings=order[telling],
        link_of_meeting=(linked.cumsum() - 1)[pair_of_meeting[telling]],
    )


def _pair_numbers(one: Numbers, other: Numbers, users: int) -> Numbers:
    return np.asarray(np.minimum(one, other) * users + np.maximum(one, other))


def _firsts(*keys: Numbers) -> NDArray[np.bool_]:
    """True where a run of equal keys begins. No key is negative."""
    return np.asarray(np.any([np.diff(key, prepend=-1) != 0 for key in keys], axis=0))


def _cosines(embeddings: NDArray[np.float64], one: Numbers, other: Numbers) -> NDArray[np.float64]:
    units = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-12)
    cosines = np.empty(len(one))
    for start in range(0, len(one), _CHUNK_PAIRS):
        chunk = slice(start, start + _CHUNK_PAIRS)
        cosines[chunk] = np.vecdot(units[one[chunk]], units[other[chunk]])
    return cosines
