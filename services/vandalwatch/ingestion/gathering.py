"""Lets calls that come at the same time share one piece of work, as a database shares a commit."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE_S = 0.25  # Work that takes longer is waiting for a lock, which the next may not need.


class Gathering(Generic[T, R]):
    """A lone call starts at once. Those that come meanwhile go together, and each gets its own results.

    The work gives one result for each item, and must be safe to repeat.
    """

    def __init__(self, work: Callable[[Sequence[T]], list[R]]) -> None:
        self._work = work
        self._changed, self._at_work = threading.Condition(), 0
        self._next: tuple[list[Sequence[T]], Future[list[R]]] | None = None

    def __call__(self, items: Sequence[T]) -> list[R]:
        with self._changed:
            leads = self._next is None
            calls, outcome = self._next = self._next or ([], Future())
            start = sum(map(len, calls))
            calls.append(items)
            if leads:
                self._changed.wait_for(lambda: not self._at_work, _PATIENCE_S)
                self._next, self._at_work = None, self._at_work + 1
        if leads:
            self._lead([item for call in calls for item in call], outcome)
        # One caller's bad item or short deadline must not fail the others.
        if len(calls) > 1 and outcome.exception():
            return self._work(items)
        return outcome.result()[start : start + len(items)]

    def _lead(self, items: list[T], outcome: Future[list[R]]) -> None:
        try:
            outcome.set_result(self._work(items))
        except Exception as error:  # noqa: BLE001 - Each caller raises it.
            outcome.set_exception(error)
        finally:
            with self._changed:
                self._at_work -= 1
                self._changed.notify()
