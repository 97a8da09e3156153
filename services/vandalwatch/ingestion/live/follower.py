"""Runs one feed in a thread until it is stopped, whatever fails, and says what holds it up."""

import threading
import time
from contextlib import closing, suppress

import structlog

from vandalwatch.domain.errors import VandalwatchError
from vandalwatch.ingestion.live.feed import Feed
from vandalwatch.ingestion.live.web import RefusedError, WikiError
from vandalwatch.store import following
from vandalwatch.store.database import Database

log = structlog.get_logger(__name__)

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 10.0
_PATIENCE_S = 60.0  # Being asked to wait is no problem until it has gone on this long.
_RESAVE_S = 5.0  # A replica that starts clears the stored problems.
_JOIN_S = 5.0


class Follower:
    def __init__(self, feed: Feed, database: Database) -> None:
        self._feed, self._database = feed, database
        self._problems: dict[str, str] = {}
        self._saved_at, self._worked_at = 0.0, time.monotonic()
        self._thread = threading.Thread(target=self._follow, name="follower", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._feed.stop.set()

    def join(self) -> None:
        """What is cut short is read again from the checkpoint."""
        self._thread.join(_JOIN_S)

    def _follow(self) -> None:
        pause_s = 0.0
        with closing(self._feed) as feed:
            while not feed.stop.wait(pause_s):
                try:
                    feed.step()
                except Exception as error:
                    if feed.stop.is_set():
                        return
                    if not isinstance(error, VandalwatchError):
                        log.exception("following failed")
                    pause_s = max(min(2 * pause_s or _FIRST_PAUSE_S, _LONGEST_PAUSE_S), self._failed(error))
                else:
                    self._report({source.address: feed.problem_of(source) for source in feed.sources})
                    pause_s, self._worked_at = 0.0, time.monotonic()

    def _failed(self, error: Exception) -> float:
        """Gives the pause that the error calls for."""
        self._feed.count_error()
        problem, asked_s = str(error), error.pause_s if isinstance(error, WikiError) else 0.0
        if not isinstance(error, VandalwatchError):
            problem = "the ingestion service failed; its log has the cause"
        if (
            asked_s
            and not isinstance(error, RefusedError)
            and time.monotonic() < self._worked_at + _PATIENCE_S
        ):
            log.warning("waiting as asked", cause=problem, seconds=asked_s)
        else:
            self._report({source.address: problem for source in self._feed.sources})
        return asked_s

    def _report(self, problems: dict[str, str]) -> None:
        for source, problem in problems.items():
            if problem and problem != self._problems.get(source):
                log.warning("a source is held up", source=source, cause=problem)
            elif not problem and self._problems.get(source):
                log.warning("a source goes on", source=source)
        if problems != self._problems or time.monotonic() > self._saved_at + _RESAVE_S:
            self._problems, self._saved_at = problems, time.monotonic()
            with suppress(VandalwatchError), self._database.transaction() as transaction:
                following.save_problems(transaction, problems)
