"""The paper's t-SNE picture of users' embeddings."""

import random
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from vandalwatch.domain.errors import InvalidInputError
from vandalwatch_training.users.paper.clusters import Embeddings

_USERS = 3000
_PERPLEXITY = 30
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_CLASSES = ((False, "Benign", "#0072b2"), (True, "Vandal", "#e69f00"))


def draw(panels: Mapping[str, Embeddings], vandals: Collection[str], path: Path) -> None:
    figure = Figure(figsize=(5.2 * len(panels), 5.2), dpi=90, layout="constrained")
    (row,) = figure.subplots(1, len(panels), squeeze=False)
    for axes, (title, embeddings) in zip(row, panels.items(), strict=True):
        names = random.Random(0).sample(sorted(embeddings), min(_USERS, len(embeddings)))
        if len(names) < 2:
            raise InvalidInputError("a picture takes at least two users")
        projection = TSNE(perplexity=min(_PERPLEXITY, len(names) - 1), init="random", random_state=0)
        points = projection.fit_transform(np.array([embeddings[name] for name in names]))
        for vandal, label, colour in _CLASSES:
            own = points[[(name in vandals) is vandal for name in names]]
            axes.scatter(*own.T, s=5, color=colour, label=label, alpha=0.6, linewidths=0)
        axes.set(title=f"{title}: t-SNE of {len(names):,} users", xticks=[], yticks=[])
        axes.legend(markerscale=3, loc="upper right")
    figure.savefig(path, format="png", metadata={"Software": None})
