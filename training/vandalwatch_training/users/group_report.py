"""Groups all users of UMDWikipedia in each way. No label and no block is an input of any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.offline import group_users, score_users
from vandalwatch.scoring.model import UserModel
from vandalwatch_training.users.groupings import Grouping, Socks, measure_groups
from vandalwatch_training.users.paper.clusters import EXAMPLES, SETTINGS, Embeddings, dbscan, nearest
from vandalwatch_training.users.paper.experiment import Experiment
from vandalwatch_training.users.umd import UmdUser

SHIPPED, PAPER = "shipped", "paper"
_NEIGHBOURS = 5


@dataclass(frozen=True)
class Row:
    model: str
    method: str
    found: Grouping
    published: tuple[int, int] | None = None  # Groups, and those of vandals only.


@dataclass(frozen=True)
class Neighbour:
    model: str
    of: str
    user: str
    cosine: float
    vandal: bool


class Comparison:
    def __init__(self, users: Sequence[UmdUser], socks: Socks, near: Sequence[str]) -> None:
        """Without names in `near`, the neighbours are those of the first user of each example."""
        if unknown := set(near).difference(user.name for user in users):
            raise InvalidInputError(f"the dataset has no user {min(unknown)[:60]!r}")
        self._users, self._socks = users, socks
        self._near = near or [user.name for ids in EXAMPLES for user in users if user.id == ids[0]]
        self.vandals = {user.name for user in users if user.vandal}
        self.embeddings: dict[str, Embeddings] = {}
        self.rows: list[Row] = []
        self.neighbours: list[Neighbour] = []

    def add_paper(self, experiment: Experiment) -> None:
        outcomes = zip(experiment.subjects, experiment.run(seed=0), strict=True)
        self._add(PAPER, {subject.name: outcome.embedding for subject, outcome in outcomes})

    def add_shipped(self, model: UserModel) -> None:
        records = [record for user in self._users for record in replace(user, blocked=None).records()]
        if not records:
            raise InvalidInputError("the dataset holds no edit")
        scored = score_users(records, model)
        self._add(SHIPPED, {user.name: own.embedding for user, own in scored.items()})
        groups = [group.users for group in group_users(records, scored)]
        self.rows.append(Row(SHIPPED, "evidence", measure_groups(groups, self._users, self._socks)))

    def _add(self, model: str, embeddings: Embeddings) -> None:
        self.embeddings[f"The {model} model"] = embeddings
        for (eps, min_points), published in SETTINGS.items():
            found = measure_groups(dbscan(embeddings, eps, min_points), self._users, self._socks)
            method = f"DBSCAN {eps:g}, {min_points}"
            self.rows.append(Row(model, method, found, published if model == PAPER else None))
        self.neighbours += [
            Neighbour(model, name, other, cosine, other in self.vandals)
            for name in self._near
            if name in embeddings
            for other, cosine in nearest(embeddings, name, _NEIGHBOURS)
        ]
