"""Bounds the calls at work, and with them the memory. The rest wait their turn, or are turned away."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vandalwatch.domain.errors import OverloadedError
from vandalwatch.runtime.peers import caller_deadline

AT_WORK = 8  # For each method, so that a flood of imports leaves live edits and lookups their places.
WAITING = 120  # For all methods together.
# Work on a request takes about ten times its size. So of those at work, only so many large ones go ahead.
_LARGE_AT_WORK, LARGE_BYTES = 2, 4 * 2**20
# Submits of an edit or two share their transactions, and catch up only if enough of them are let in.
_TINY_AT_WORK, TINY_EDITS, TINY_BYTES = 32, 2, 2**20


class Gate:
    def __init__(self) -> None:
        self._places: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(AT_WORK))
        self._large_places = threading.Semaphore(_LARGE_AT_WORK)
        self._tiny_places = threading.Semaphore(_TINY_AT_WORK)
        self._queue, self._lock = threading.Semaphore(WAITING), threading.Lock()

    @contextmanager
    def admitted(self, method: str) -> Iterator[Callable[[], None]]:
        """Gives a function for a call that turns out to be tiny, which frees its place if there is room."""
        with self._lock:
            places = self._places[method]
        if not places.acquire(blocking=False):
            if not self._queue.acquire(blocking=False):
                raise OverloadedError(f"{WAITING} calls are already waiting; try again later")
            try:
                _wait_for(places)
            finally:
                self._queue.release()

        def step_aside() -> None:
            nonlocal places
            if self._tiny_places.acquire(blocking=False):
                places.release()
                places = self._tiny_places

        try:
            yield step_aside
        finally:
            places.release()

    @contextmanager
    def large(self) -> Iterator[None]:
        _wait_for(self._large_places)
        try:
            yield
        finally:
            self._large_places.release()


def _wait_for(places: threading.Semaphore) -> None:
    if not places.acquire(timeout=max(caller_deadline.get() - time.monotonic(), 0)):
        raise OverloadedError("the call's deadline passed while it waited for its turn")
