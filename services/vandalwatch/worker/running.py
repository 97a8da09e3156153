"""The process that runs one job. It lives no longer than its lock on the job, nor than its worker."""

import os
import select
import sys
import threading
from contextlib import suppress
from datetime import timedelta

import structlog

from vandalwatch.domain.errors import UnavailableError, VandalwatchError
from vandalwatch.domain.jobs import Job, JobKind
from vandalwatch.runtime.interpreter import yield_to_live_edits
from vandalwatch.runtime.logs import configure_logs
from vandalwatch.runtime.settings import Settings, load_settings
from vandalwatch.store import jobs, registry, retention
from vandalwatch.store.database import Database, Transaction

log = structlog.get_logger(__name__)

MAX_ATTEMPTS = 5
_PING_S, _SILENCE_S = 1, 120  # A frozen process loses the job after the second.


def run(settings: Settings, job_id: int) -> None:
    assert settings.database_url
    with Database(settings.database_url.get_secret_value()) as database, database.session() as session:
        job = jobs.begin(session, job_id, _SILENCE_S)
        if job is None:
            return
        print("begun", flush=True)
        threading.Thread(target=_watch, args=(session,), daemon=True).start()
        problem = _attempt(database, settings, job)
        with database.transaction() as transaction:
            jobs.finish(transaction, job, problem)


def _attempt(database: Database, settings: Settings, job: Job) -> str:
    """Gives the problem that fails the job for good, if any."""
    if job.attempts > MAX_ATTEMPTS:
        return f"it was cut short {MAX_ATTEMPTS} times; does the worker run out of memory?"
    log.info("job begun", job=job.id, kind=job.kind, wiki=job.wiki, attempt=job.attempts)
    try:
        if job.kind is JobKind.RETENTION:
            _retain(database, settings, job)
        else:
            from vandalwatch.worker.retraining import Retraining  # It loads torch.

            Retraining(database, settings, job).run()
    except UnavailableError:
        raise
    except Exception as error:
        log.exception("job failed", job=job.id)
        return str(error) if isinstance(error, VandalwatchError) else "the worker's log has the cause"
    return ""


def _retain(database: Database, settings: Settings, job: Job) -> None:
    age = timedelta(days=settings.retention_days)
    while age and (expired := retention.expire(database, age)):
        with database.transaction() as transaction:
            jobs.update(transaction, job, "deleting old edits", expired=expired)
    with database.transaction() as transaction:
        registry.prune(transaction)
        jobs.prune(transaction)


def _watch(session: Transaction) -> None:
    with suppress(Exception):
        while not select.select([sys.stdin], [], [], _PING_S)[0]:
            session.connection.execute("select")
    os._exit(1)


if __name__ == "__main__":
    yield_to_live_edits()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    given = load_settings()
    configure_logs(given.log_level or "warning")
    try:
        run(given, int(sys.argv[1]))
    except UnavailableError as cause:
        log.warning("job interrupted", cause=str(cause))
