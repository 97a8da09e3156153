"""Processes that take heavy work off this one. Threads would share one core, and wait for each other.

The standard library's pools cannot replace a process that dies, and warn of leaks when we are killed.
"""

import os
import queue
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection, Pipe
from typing import Any, Generic, Self, TypeVar

from vandalwatch.domain.errors import InternalError, UnavailableError, VandalwatchError
from vandalwatch.runtime.interpreter import tune_interpreter, yield_to_live_edits

T = TypeVar("T")
R = TypeVar("R")

# Below both, work takes some 50 ms at most, which is less than it could wait for a process.
_LIGHT_EDITS, _LIGHT_BYTES = 16, 2**19
_KEPT_TOOLS = 8  # The taggers, and the edit models of several wikis.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Tool(Generic[T]):
    """Something that is slow to load. A process is sent `load` only if it has no tool of that name."""

    name: str
    load: Callable[[], T]


class Pool:
    """Threads may share it. Each process starts when it is first needed, and ends when we do."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._processes = [_Process() for _ in range(size)]
        self._idle = queue.LifoQueue[_Process]()
        for process in self._processes:
            self._idle.put(process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.wanted = False
            process.end()

    def takes(self, edits: int, size_bytes: int) -> bool:
        return bool(self.size) and (edits > _LIGHT_EDITS or size_bytes > _LIGHT_BYTES)

    def call(self, tool: Tool[T], work: Callable[..., R], *arguments: object) -> R:
        """`work(tool, *arguments)` in one of the processes. It must be safe to repeat."""
        process = self._idle.get()
        try:
            result: R = process.call(tool, work, arguments)
            return result
        finally:
            self._idle.put(process)

    def load(self, tool: Tool[T]) -> None:
        """In every process, so that no later call waits for that. Nothing else may be calling."""
        with ThreadPoolExecutor(self.size or 1) as threads:
            list(threads.map(lambda process: process.call(tool, bool, ()), self._processes))


class _Process:
    def __init__(self) -> None:
        self.wanted = True
        self._running: tuple[subprocess.Popen[bytes], Connection[Any, Any]] | None = None

    def call(self, tool: Tool[Any], work: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        for _ in range(2):  # It may have been killed through no fault of this work.
            if not self.wanted:
                raise UnavailableError("the platform is shutting down")
            _, pipe = self._running = self._running or self._start()
            try:
                pipe.send((tool.name, work, arguments))
                while (answer := pipe.recv()) is None:
                    pipe.send(tool.load)
            except (EOFError, OSError):
                self.end()
                continue
            result, error = answer
            if error:
                raise error
            return result
        raise InternalError("a process for heavy work ended twice; does the machine run out of memory?")

    def end(self) -> None:
        """The pipe closes when nobody holds it, as another thread may still be reading."""
        if self._running:
            (child, _), self._running = self._running, None
            child.kill()
            child.wait()

    def _start(self) -> "tuple[subprocess.Popen[bytes], Connection[Any, Any]]":
        ours, theirs = Pipe()
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | _ONE_THREAD,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C must not reach it before the services have drained.
            )
        return child, ours


def _serve(pipe: "Connection[Any, Any]") -> None:
    """Answers with a result and an error, or with None to ask for the tool."""

    @lru_cache(_KEPT_TOOLS)
    def loaded(name: str) -> object:
        pipe.send(None)
        return pipe.recv()()

    while True:
        name, work, arguments = pipe.recv()
        try:
            pipe.send((work(loaded(name), *arguments), None))
        except VandalwatchError as error:
            pipe.send((None, error))
        except Exception:  # noqa: BLE001 - The caller raises it.
            pipe.send((None, RuntimeError(traceback.format_exc())))


if __name__ == "__main__":
    tune_interpreter()
    yield_to_live_edits()
    with suppress(EOFError, OSError):
        _serve(Connection(int(sys.argv[1])))
