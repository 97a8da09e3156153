"""Follows a job to its end, and prints it."""

import time
from typing import TYPE_CHECKING

from vandalwatch.cli import json_lines
from vandalwatch.cli.connecting import PATIENCE_S
from vandalwatch.cli.learning_views import print_job
from vandalwatch.cli.terminal import console, print_json, print_note
from vandalwatch.domain.errors import UnavailableError, VandalwatchError
from vandalwatch.domain.jobs import Job, JobState

if TYPE_CHECKING:
    from vandalwatch.client import Client

_POLL_S = 0.3
_QUEUED_NOTE_S = 10


def await_job(client: "Client", job: Job) -> Job:
    """Ctrl-C leaves the job running."""
    said, started = "", time.monotonic()
    answered, missed_since = started, None
    while not job.ended:
        note = f"job {job.id}: {job.step}" if job.step else ""
        if job.state is JobState.QUEUED and time.monotonic() > started + _QUEUED_NOTE_S:
            note = f"job {job.id} waits for a worker: each is busy, or no `vandalwatch serve worker` runs"
        if note and note != said:
            print_note(said := note)
        time.sleep(_POLL_S)
        try:
            job, answered = client.job(job.id), time.monotonic()
        except UnavailableError as error:
            if time.monotonic() > answered + PATIENCE_S:
                raise
            if answered != missed_since:
                print_note(f"Trying again for up to {PATIENCE_S} s: {error}")
                missed_since = answered
    return job


def show_job(job: Job, as_json: bool) -> None:
    if as_json:
        print_json([json_lines.job_line(job)])
    else:
        print_job(console(), job)
    require_success(job)


def require_success(job: Job) -> None:
    if job.state is JobState.FAILED:
        raise VandalwatchError(f"job {job.id} failed: {job.problem}")
