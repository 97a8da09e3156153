"""Work that the Celery workers do. A job's row is the truth, and a message only wakes a worker."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from vandalwatch.domain.registry import Outcome

SCHEDULE = "(schedule)"  # Stands for whoever asked, in a job that nobody asked for.


class JobKind(StrEnum):
    RETRAIN = "retrain"
    COMPARE = "compare"  # Promotes a stored version if it is better.
    MEASURE = "measure"  # Finds what the thresholds of the models in use would do.
    RETENTION = "retention"


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    id: int
    kind: JobKind
    wiki: str
    version: str
    requested_by: str
    state: JobState
    attempts: int
    step: str  # What it is doing.
    progress: float
    queued_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    problem: str
    outcomes: tuple[Outcome, ...]
    expired_edits: int

    @property
    def ended(self) -> bool:
        return self.state in (JobState.DONE, JobState.FAILED)


@dataclass(frozen=True, slots=True)
class JobPage:
    jobs: tuple[Job, ...]
    next_page_token: str
