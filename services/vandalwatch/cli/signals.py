"""Turns Ctrl-C, SIGTERM and a closed terminal into one orderly stop."""

import signal
import time
from typing import NoReturn

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def stop_on_signals() -> None:
    """The first signal raises KeyboardInterrupt. Later ones are ignored, so that the drain can finish."""

    def stop(*_: object) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in _STOP_SIGNALS:
        # `nohup` asks for the closing of the terminal to be ignored.
        if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, stop)


def wait_for_stop() -> NoReturn:
    while True:
        time.sleep(0.2)  # A signal may land on another thread, and is handled only when this one wakes.
