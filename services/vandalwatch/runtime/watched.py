"""Secrets in files, read again when they change, so that rotating one needs no restart."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

import structlog

from vandalwatch.domain.errors import SetupError

log = structlog.get_logger(__name__)

T = TypeVar("T")


class Watched(Generic[T]):
    """Files that cannot be read fail the start. Later, what they last held stays in use."""

    def __init__(self, read: Callable[..., T], *paths: Path) -> None:
        self._read, self._paths, self._lock = read, paths, threading.Lock()
        self._stamp = self._stamp_now()
        self._value = self._load()

    def value(self) -> T:
        with self._lock:
            if (stamp := self._stamp_now()) != self._stamp:
                self._stamp = stamp
                try:
                    self._value = self._load()
                    log.info("file read again", file=str(self._paths[0]))
                except SetupError as error:
                    log.error("file unusable, so its last content stays in use", cause=str(error))
            return self._value

    def _load(self) -> T:
        try:
            return self._read(*self._paths)
        except OSError as error:
            names = " or ".join(map(str, self._paths))
            raise SetupError(f"cannot read {names}: {error.strerror}") from error

    def _stamp_now(self) -> list[tuple[int, int, int]]:
        try:
            return [(each.st_ino, each.st_size, each.st_ctime_ns) for each in map(Path.stat, self._paths)]
        except OSError:
            return []
