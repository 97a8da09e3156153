"""The second transaction: scores marked users, and commits their states and alerts as it clears the marks."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.users import WINDOW_EVENTS, UserKey
from vandalwatch.models.bundle import USER_MODEL
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.scoring.model import Scored, UserModel
from vandalwatch.scoring.windows import History
from vandalwatch.store import alerts, events, groups, marks, replays, users
from vandalwatch.store.database import Database, Transaction
from vandalwatch.store.shelf import Shelf

# One transaction's share. Ingestion may be waiting for one of these users, so it is kept short.
CLAIM_EVENTS = 1000
_SWEEP_USERS = 200
_REPLAY_EVENTS = 500


class Scorer:
    def __init__(self, database: Database, shelf: Shelf[UserModel], metrics: Metrics) -> None:
        self._database, self._shelf, self._metrics = database, shelf, metrics

    def score_users(self, wanted: Collection[UserKey]) -> None:
        """Returns once none of the users is marked."""
        waiting = set(wanted)
        while waiting:
            with self._database.transaction(rows=len(waiting)) as transaction:
                locked = marks.lock_named(transaction, waiting)
                waiting = set(locked) - self._score(transaction, locked, live=True)

    def sweep(self, marked_by: datetime | None = None) -> bool:
        """Scores some users who are overdue or were marked by that time. False if there were none."""
        with self._database.transaction() as transaction:
            locked = marks.lock_due(transaction, marked_by, _SWEEP_USERS)
            self._score(transaction, locked)
        return bool(locked)

    def replay(self) -> bool:
        """Scores some events again for a new model. Nobody ever sees them without a score."""
        with self._database.transaction() as transaction:
            if step := replays.step(transaction, _REPLAY_EVENTS):
                self._score(transaction, step.users, unfinished=step.unfinished)
        return step is not None

    def backlog(self, marked_by: datetime | None) -> int:
        with self._database.transaction() as transaction:
            return marks.count_due(transaction, marked_by)

    def _score(
        self,
        transaction: Transaction,
        locked: Sequence[UserKey],
        live: bool = False,
        unfinished: UserKey | None = None,
    ) -> set[UserKey]:
        """Gives the users who are done."""
        if not locked:
            return set()
        claims = events.claim(transaction, locked, CLAIM_EVENTS)
        # Asked under the users' locks. A replay needs those too, and so comes after any old model's scores.
        models = self._shelf.in_use(transaction, {user.wiki for user in claims})
        for model in set(models.values()):
            own = {user: _history(user, each) for user, each in claims.items() if models[user.wiki] is model}
            results = dict(zip(own, model.score([*own.values()]), strict=True))
            self._save(transaction, results, model.version)
            for user, result in results.items() if live else ():
                self._metrics.user_scores.labels(self._metrics.wiki(user.wiki)).observe(
                    result.scores[-1].score
                )
        done = marks.clear(transaction, locked)
        groups.mark(transaction, (user.wiki for user in done))
        # A half-scored history could raise an alert only to withdraw it.
        raised = alerts.save_for_users(transaction, [user for user in done if user != unfinished])
        self._metrics.count_alerts(AlertKind.USER, (user.wiki for user in done), raised)
        return set(done)

    def _save(self, transaction: Transaction, results: Mapping[UserKey, Scored], model: str) -> None:
        scores = [(user, score) for user, result in results.items() for score in result.scores]
        events.save_scores(transaction, scores, model)
        states = (users.State(user, r.scores[-1], r.embedding, r.explanation) for user, r in results.items())
        users.save_states(transaction, states, model)
        self._metrics.count_scores(USER_MODEL, model, len(scores))


def _history(user: UserKey, stored: Sequence[events.StoredEvent]) -> History:
    """Wants the claimed events, and the scored ones whose window a claimed one has entered."""
    positions = []
    reach = 0
    for position, (_, scored, claimed) in enumerate(stored):
        if claimed:
            reach = position + WINDOW_EVENTS
        # An unscored event that is not claimed stays so, to have its own followers redone in its turn.
        if claimed or (scored and position < reach):
            positions.append(position)
    return History(user.name, [each.event for each in stored], positions)
