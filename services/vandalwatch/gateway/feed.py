"""Follows the alert feed for watchers. Each reads at its own pace, so a slow one holds nobody up."""

import threading
from collections.abc import Callable, Iterator

from vandalwatch.domain.alerts import AlertChange, AlertFilter
from vandalwatch.domain.errors import InvalidInputError, OverloadedError, UnavailableError
from vandalwatch.gateway.lookups import parse_position
from vandalwatch.store import alerts
from vandalwatch.store.database import Database

MAX_WATCHERS = 64  # Each holds a thread of the server, and must leave some for other calls.
_POLL_S = 0.1
_STEP_CHANGES = 200


class Feed:
    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database, self._stopping = database, stopping
        self._places = threading.BoundedSemaphore(MAX_WATCHERS)

    def watch(self, wanted: AlertFilter, cursor: str, listening: Callable[[], bool]) -> Iterator[AlertChange]:
        if not self._places.acquire(blocking=False):
            raise OverloadedError(f"this gateway already has its limit of {MAX_WATCHERS} watchers")
        try:
            yield from self._follow(wanted, self._start(cursor), listening)
        finally:
            self._places.release()

    def _start(self, cursor: str) -> int:
        with self._database.transaction() as transaction:
            head = alerts.head(transaction)
        position = parse_position(cursor, "cursor") if cursor else head
        if position > head:
            raise InvalidInputError("the cursor is ahead of the feed: is it from another database?")
        return position

    def _follow(
        self, wanted: AlertFilter, position: int, listening: Callable[[], bool]
    ) -> Iterator[AlertChange]:
        while listening():
            if self._stopping.is_set():
                raise UnavailableError("the gateway is shutting down; resume from your last cursor")
            with self._database.transaction() as transaction:
                until = min(alerts.head(transaction), position + _STEP_CHANGES)
                changes = alerts.changes(transaction, wanted, position, until) if until > position else []
            yield from changes
            if until <= position:
                self._stopping.wait(_POLL_S)
            position = max(position, until)
