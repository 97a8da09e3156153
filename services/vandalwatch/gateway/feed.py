"""Follows the alert feed for watchers. Each reads at its own pace, so a slow one holds nobody up."""

import threading
from collections.abc import Callable, Iterator

from vandalwatch.domain.alerts import AlertChange, AlertFilter
from vandalwatch.domain.errors import InvalidInputError, OverloadedError, UnavailableError
from vandalwatch.gateway.lookups import parse_position
from vandalwatch.store import alerts
from vandalwatch.store.database import Database

MAX_WATCHERS = 64  # Each holds a thread of the server, and must leave some for other calls.
_POLL_S = 0.5  # For when the database's word of a change does not reach us.
LISTEN_PAUSE_S = 0.1
_READ_S = 0.003  # What a watcher takes to read. Many are woken less often, and so leave time for calls.
_STEP_CHANGES = 200


class Feed:
    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database, self._stopping = database, stopping
        self._places = threading.BoundedSemaphore(MAX_WATCHERS)
        self._bells: set[threading.Event] = set()  # One for each watcher.

    def listen(self) -> bool:
        """Wakes the watchers at each change, for as long as there are any."""
        if self._bells:
            with self._database.session() as session:
                alerts.listen(session)
                self.wake_watchers()
                while self._bells and not self._stopping.is_set():
                    if alerts.changed(session, LISTEN_PAUSE_S):
                        self.wake_watchers()
                        self._stopping.wait(_READ_S * len(self._bells))
        return False

    def wake_watchers(self) -> None:
        for bell in list(self._bells):
            bell.set()

    def watch(self, wanted: AlertFilter, cursor: str, listening: Callable[[], bool]) -> Iterator[AlertChange]:
        if not self._places.acquire(blocking=False):
            raise OverloadedError(f"this gateway already has its limit of {MAX_WATCHERS} watchers")
        self._bells.add(bell := threading.Event())
        try:
            yield from self._follow(wanted, self._start(cursor), listening, bell)
        finally:
            self._bells.remove(bell)
            self._places.release()

    def _start(self, cursor: str) -> int:
        with self._database.transaction() as transaction:
            head = alerts.head(transaction)
        position = parse_position(cursor, "cursor") if cursor else head
        if position > head:
            raise InvalidInputError("the cursor is ahead of the feed: is it from another database?")
        return position

    def _follow(
        self, wanted: AlertFilter, position: int, listening: Callable[[], bool], bell: threading.Event
    ) -> Iterator[AlertChange]:
        while listening():
            if self._stopping.is_set():
                raise UnavailableError("the gateway is shutting down; resume from your last cursor")
            bell.clear()
            with self._database.reading(rows=1) as transaction:
                head = alerts.head(transaction)
                until = min(head, position + _STEP_CHANGES)
                changes = alerts.changes(transaction, wanted, position, until) if until > position else []
            yield from changes
            if until == head:
                bell.wait(_POLL_S)
            position = max(position, until)
