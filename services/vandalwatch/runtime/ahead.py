"""Keeps several pieces of work in flight, and gives their results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_ahead(executor: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """`Executor.map` would take in all the items at once."""
    sent: deque[Future[R]] = deque()
    try:
        for item in items:
            sent.append(executor.submit(work, item))
            if len(sent) >= ahead:
                yield sent.popleft().result()
        while sent:
            yield sent.popleft().result()
    finally:
        for future in sent:
            future.cancel()
