"""Runs one feed in a thread until it is stopped, whatever fails, and says what holds it up."""

import threading
import time
from contextlib import closing, suppress

import structlog

from vandalwatch.domain.errors import SetupError, VandalwatchError
from vandalwatch.ingestion.live.feed import Feed
from vandalwatch.ingestion.live.web import WikiError
from vandalwatch.store import following
from vandalwatch.store.database import Database

log = structlog.get_logger(__name__)

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 10.0
_REFUSED_PAUSE_S = 120.0  # MediaWiki locks out a login that fails five times in five minutes.
_RESAVE_S = 5.0  # A replica that starts clears the stored problems.
_JOIN_S = 5.0


class Follower:
    def __init__(self, feed: Feed, database: Database) -> None:
        self._feed, self._database = feed, database
        self._problems: dict[str, str] = {}
        self._saved_at = 0.0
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
                    foreseen = isinstance(error, VandalwatchError)
                    if not foreseen:
                        log.exception("following failed")
                    feed.count_error()
                    problem = (
                        str(error) if foreseen else "the ingestion service failed; its log has the cause"
                    )
                    self._report({source.address: problem for source in feed.sources})
                    pause_s = max(min(2 * pause_s or _FIRST_PAUSE_S, _LONGEST_PAUSE_S), _asked_pause_s(error))
                else:
                    self._report({source.address: feed.problem_of(source) for source in feed.sources})
                    pause_s = 0.0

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


def _asked_pause_s(error: Exception) -> float:
    if isinstance(error, WikiError):
        return error.pause_s
    return _REFUSED_PAUSE_S if isinstance(error, SetupError) else 0.0
