"""Jobs, their schedule, and the lock that lets only one process run each."""

from collections.abc import Sequence
from datetime import timedelta

from vandalwatch.domain.errors import NotFoundError, UnavailableError
from vandalwatch.domain.jobs import SCHEDULE, Job, JobKind, JobState
from vandalwatch.domain.registry import Outcome
from vandalwatch.store.codecs import codec
from vandalwatch.store.database import Transaction, as_json

_KEPT = timedelta(days=90)


def add(transaction: Transaction, kind: JobKind, wiki: str, by: str, version: str = "") -> Job:
    """Gives the same job again for as long as that has not ended."""
    (row,) = transaction.rows("jobs.add", kind=kind, wiki=wiki, version=version, by=by, schedule=SCHEDULE)
    return codec(Job).validate_python(row)


def load(transaction: Transaction, job_id: int) -> Job:
    for row in transaction.rows("jobs.load", id=job_id):
        return codec(Job).validate_python(row)
    raise NotFoundError(f"there is no job {job_id}")


def page(transaction: Transaction, wiki: str, before: int | None, limit: int) -> list[Job]:
    return [
        *map(codec(Job).validate_python, transaction.rows("jobs.list", wiki=wiki, before=before, limit=limit))
    ]


def plan(transaction: Transaction, kind: JobKind, period: timedelta) -> None:
    """Any number of workers may do this at any time."""
    transaction.lock("schedule")
    due = "jobs.due_retention" if kind is JobKind.RETENTION else "jobs.due_retraining"
    for row in transaction.rows(due, period=period):
        add(transaction, kind, row["wiki"], SCHEDULE)


def next_to_send(transaction: Transaction, patience: timedelta) -> int | None:
    """A job is offered again if nobody has begun it within `patience`, or if whoever did has gone."""
    rows = transaction.rows("jobs.next_to_send", patience=patience, schedule=SCHEDULE)
    return rows[0]["id"] if rows else None


def begin(session: Transaction, job_id: int, silence_s: int) -> Job | None:
    """None if it has ended or runs elsewhere. The lock ends with the session, or after that silence."""
    if not session.rows("jobs.lock", id=job_id, limit=f"{silence_s}s")[0]["locked"]:
        return None
    return next(map(codec(Job).validate_python, session.rows("jobs.begin", id=job_id)), None)


def update(
    transaction: Transaction,
    job: Job,
    step: str | None = None,
    progress: float | None = None,
    outcomes: Sequence[Outcome] = (),
    expired: int = 0,
) -> str:
    """Fails the transaction if another attempt has begun since. Names who asks for the job now."""
    changes = {"step": step, "progress": progress, "outcomes": as_json(outcomes), "expired": expired}
    for row in transaction.rows("jobs.update", id=job.id, attempt=job.attempts, **changes):
        return str(row["requested_by"])
    raise UnavailableError(f"another worker has taken job {job.id} over")


def finish(transaction: Transaction, job: Job, problem: str = "") -> None:
    state = JobState.FAILED if problem else JobState.DONE
    transaction.run("jobs.finish", id=job.id, attempt=job.attempts, state=state, problem=problem)


def prune(transaction: Transaction) -> None:
    transaction.run("jobs.prune", age=_KEPT)
    if transaction.rows("jobs.has_messages")[0]["found"]:
        transaction.run("jobs.prune_messages")
