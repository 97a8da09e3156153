"""Ctrl-C, SIGTERM and a closed terminal.

Python's own KeyboardInterrupt strikes anywhere, and a library that is being imported may swallow it or
crash on it. So a command either ends at once, or says where it may be interrupted.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SHOW_CURSOR = b"\x1b[?25h\n"  # The progress bar hides it.
_ECHO_S = 1  # `make` and shells pass one Ctrl-C on more than once.


def exit_on_interrupt() -> None:
    """For commands that have nothing to drain."""
    signal.signal(signal.SIGINT, lambda number, _: _exit(number))


def _exit(number: int) -> None:
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR)
    os._exit(128 + number)


class Stop:
    """Turns the first signal into an orderly stop. A later Ctrl-C ends the process at once."""

    def __init__(self) -> None:
        self._asked_at: float | None = None
        self._interruptible = False
        for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # `nohup` asks for the closing of the terminal to be ignored.
            if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN:
                signal.signal(each, self._handle)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """The stop raises KeyboardInterrupt in this block, even if it was asked for before."""
        try:
            self._interruptible = True
            if self._asked_at is not None:
                raise KeyboardInterrupt
            yield
        finally:
            self._interruptible = False

    def wait(self) -> None:
        while self._asked_at is None:
            time.sleep(0.1)

    def _handle(self, number: int, _: object) -> None:
        if self._asked_at is None:
            self._asked_at = time.monotonic()
            if self._interruptible:
                raise KeyboardInterrupt
        elif number == signal.SIGINT and time.monotonic() > self._asked_at + _ECHO_S:
            _exit(number)
