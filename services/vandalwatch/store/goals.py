"""Each wiki's goals, and the measurements that turn them into thresholds."""

from vandalwatch.domain.goals import Goal, GoalKind, GoalState, Tradeoff
from vandalwatch.domain.jobs import JobKind
from vandalwatch.store import jobs
from vandalwatch.store.codecs import codec
from vandalwatch.store.database import Transaction, as_json


def save(transaction: Transaction, wiki: str, name: str, goal: Goal | None) -> None:
    if goal is None:
        transaction.run("goals.delete", wiki=wiki, name=name)
    else:
        transaction.run("goals.save", wiki=wiki, name=name, kind=goal.kind, value=goal.value)
        apply(transaction, wiki, name)


def state(transaction: Transaction, wiki: str, name: str) -> GoalState | None:
    for row in transaction.rows("goals.load", wiki=wiki, name=name):
        return GoalState.of(Goal(GoalKind(row["kind"]), row["value"]), tradeoff(transaction, wiki, name))
    return None


def apply(transaction: Transaction, wiki: str, name: str) -> None:
    """Call it whenever the goal, the model in use or its measurement has changed."""
    if now := state(transaction, wiki, name):
        transaction.run("goals.apply", wiki=wiki, name=name, threshold=now.result and now.result.threshold)


def tradeoff(transaction: Transaction, wiki: str, name: str, version: str | None = None) -> Tradeoff | None:
    """Of the model in use, unless a version is named."""
    rows = transaction.rows("goals.tradeoff", wiki=wiki, name=name, version=version)
    return codec(Tradeoff).validate_python(rows[0]["tradeoff"]) if rows else None


def save_tradeoff(transaction: Transaction, wiki: str, version: str, measured: Tradeoff) -> None:
    transaction.run("goals.save_tradeoff", wiki=wiki, version=version, tradeoff=as_json(measured))


def queue_measuring(transaction: Transaction, by: str) -> None:
    """For each goal whose model came into use with no comparison."""
    for row in transaction.rows("goals.unmeasured"):
        jobs.add(transaction, JobKind.MEASURE, row["wiki"], by)
