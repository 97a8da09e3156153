"""The paper's groups: DBSCAN on embeddings alone, its three examples, and nearest users by cosine."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import DBSCAN
from sklearn.metrics.pairwise import cosine_similarity

# Each `eps` and `minPts`, with the number of groups that the paper found and of those of vandals only.
SETTINGS = {(0.05, 3): (211, 139), (0.0, 2): (701, 575)}
# By the dataset's `userid`.
EXAMPLES = (
    (4203021, 4203016, 4203009, 4203006, 4202998, 4203002, 4202988, 4202986),
    (4584127, 4597541, 4939865),
    (5063994, 5063996, 5063998, 5064002, 5064006),
)
_ROUNDING = 1e-6  # Equal histories in batches of other shapes give embeddings up to this far apart.

Embeddings = Mapping[str, Sequence[float] | NDArray[np.float32]]


def dbscan(embeddings: Embeddings, eps: float, min_points: int) -> list[list[str]]:
    """The tightest groups come first."""
    names, rows = np.array(list(embeddings), dtype=object), np.array(list(embeddings.values()), dtype=float)
    # DBSCAN lists the neighbours of each point, which for equal ones would take quadratic memory.
    points, of_row, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    found = DBSCAN(max(eps, _ROUNDING), min_samples=min_points).fit_predict(points, sample_weight=counts)
    labels = found[of_row]
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    members.sort(key=lambda own: (round(float(rows[own].std(axis=0).mean()), 5), len(own)))
    return [names[own].tolist() for own in members]


def nearest(embeddings: Embeddings, name: str, count: int) -> list[tuple[str, float]]:
    cosines = cosine_similarity([embeddings[name]], list(embeddings.values()))[0].tolist()
    others = (pair for pair in zip(embeddings, cosines, strict=True) if pair[0] != name)
    return sorted(others, key=lambda pair: -round(pair[1], 6))[:count]
