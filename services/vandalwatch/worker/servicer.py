"""The worker service: a Celery worker with a beat of its own, since planning twice does no harm."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import product

from celery.worker import state
from kombu.exceptions import OperationalError

from vandalwatch.domain.errors import NotFoundError, UnavailableError
from vandalwatch.domain.jobs import SCHEDULE, Job, JobKind, JobState
from vandalwatch.domain.registry import Decision
from vandalwatch.models.bundle import WIKI_MODELS
from vandalwatch.runtime.service import Chore, Context, Service
from vandalwatch.store import goals, jobs
from vandalwatch.worker.broker import Beat, celery_app
from vandalwatch_training.comments import RepairComments

_PLAN, _RUN_JOB = "vandalwatch.plan", "vandalwatch.run_job"
_INTERRUPTED = "interrupted"
_PAUSE_S = 0.5
_PLAN_PERIOD, _RETENTION_PERIOD = timedelta(minutes=1), timedelta(hours=1)
_MESSAGE_PATIENCE = timedelta(seconds=10)


class Worker:
    def __init__(self, context: Context) -> None:
        self._context, self._busy = context, threading.Event()
        self._retrain_period = timedelta(hours=context.settings.retrain_hours)
        self._app = celery_app(context.settings, context.database.url)
        for name, task in {_PLAN: self._plan, _RUN_JOB: self._run}.items():
            self._app.task(task, name=name, shared=False, lazy=False, typing=False)
        self._beat = Beat(self._app, lazy=True)
        period = min(_PLAN_PERIOD, self._retrain_period or _PLAN_PERIOD)
        self._beat.add(name=_PLAN, task=_PLAN, schedule=period, last_run_at=datetime.now(UTC) - period)
        state.should_stop = None
        # A series that began at 1 would show no increase.
        for labels in product(JobKind, (JobState.DONE, JobState.FAILED, _INTERRUPTED)):
            context.metrics.jobs.labels(*labels)
        for name, decision in product(WIKI_MODELS, Decision):
            context.metrics.decisions.labels(name, decision)

    def consume(self) -> bool:
        """Returns when the service stops, or on an error that Celery does not get over by itself."""
        self._app.set_current()  # For this thread alone.
        options = {"without_mingle": True, "without_gossip": True, "without_heartbeat": True}
        # On its event loop, Celery can miss that Redis has gone, and then never takes a message again.
        self._app.WorkController(pool_cls="solo", concurrency=1, use_eventloop=False, **options).start()
        return False

    def dispatch(self) -> bool:
        """Only an idle worker sends messages, so they never pile up in the broker."""
        if self._busy.is_set():
            return False
        try:
            self._beat.tick()
            with self._context.database.transaction() as transaction:
                if job_id := jobs.next_to_send(transaction, _MESSAGE_PATIENCE):
                    self._app.send_task(_RUN_JOB, [job_id])
        except OperationalError as error:
            raise UnavailableError(f"the broker is not available: {error}") from error
        return False

    def stop(self) -> None:
        state.should_stop = 0  # Celery takes it for the exit status.

    def _plan(self) -> None:
        with self._context.database.transaction() as transaction:
            jobs.plan(transaction, JobKind.RETENTION, _RETENTION_PERIOD)
            if self._retrain_period:
                jobs.plan(transaction, JobKind.RETRAIN, self._retrain_period)
            goals.queue_measuring(transaction, SCHEDULE)

    def _run(self, job_id: int) -> None:
        """A message may be a repeat, or older than the database."""
        with suppress(NotFoundError):
            before = self._load(job_id)
            if not before.ended and not self._context.stopping.is_set():
                self._busy.set()
                try:
                    ours = self._supervise(job_id)
                finally:
                    self._busy.clear()
                if ours:
                    self._count(before, self._load(job_id))

    def _supervise(self, job_id: int) -> bool:
        """A process of its own gives its memory back, and takes no time from this one. Says if it began."""
        settings = self._context.settings.model_dump(
            include={"survival_days", "retention_days", "patterns", "log_level"}, exclude_none=True
        )
        settings["database_url"] = self._context.database.url
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "vandalwatch.worker.running", str(job_id)],
            stdin=subprocess.PIPE,  # It ends when this closes, however we end.
            stdout=subprocess.PIPE,
            env=os.environ | {f"VANDALWATCH_{name.upper()}": str(value) for name, value in settings.items()},
            process_group=0,
        ) as child:
            while child.poll() is None:
                if self._context.stopping.wait(0.1):
                    child.kill()
            return bool(child.communicate()[0])

    def _load(self, job_id: int) -> Job:
        with self._context.database.transaction() as transaction:
            return jobs.load(transaction, job_id)

    def _count(self, before: Job, after: Job) -> None:
        metrics = self._context.metrics
        metrics.jobs.labels(after.kind, after.state if after.ended else _INTERRUPTED).inc()
        metrics.edits_expired.inc(after.expired_edits - before.expired_edits)
        for outcome in after.outcomes[len(before.outcomes) :]:
            metrics.decisions.labels(outcome.name, outcome.decision).inc()


def build(context: Context) -> Service:
    if context.settings.patterns:
        RepairComments([context.settings.patterns])  # A mistake in them stops the start, and not each job.
    worker = Worker(context)
    return Service(None, [Chore(worker.consume, _PAUSE_S), Chore(worker.dispatch, _PAUSE_S, worker.stop)])
