"""Bounds the calls at work, and with them the memory. The rest wait their turn, or are turned away."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from vandalwatch.domain.errors import OverloadedError

AT_WORK = 8  # For each method, so that a flood of imports leaves live edits and lookups their places.
WAITING = 120  # For all methods together.


class Gate:
    def __init__(self) -> None:
        self._places: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(AT_WORK))
        self._queue, self._lock = threading.Semaphore(WAITING), threading.Lock()

    @contextmanager
    def admitted(self, method: str, patience_s: float) -> Iterator[None]:
        with self._lock:
            places = self._places[method]
        if not places.acquire(blocking=False):
            self._wait(places, patience_s)
        try:
            yield
        finally:
            places.release()

    def _wait(self, places: threading.Semaphore, patience_s: float) -> None:
        if not self._queue.acquire(blocking=False):
            raise OverloadedError(f"{WAITING} calls are already waiting; try again later")
        try:
            if not places.acquire(timeout=patience_s):
                raise OverloadedError("the call's deadline passed while it waited for its turn")
        finally:
            self._queue.release()
