"""HTTP to wikis: who we say we are, how often we ask, and what each status means."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from importlib.metadata import version

import httpx2

from vandalwatch.domain.errors import UnavailableError

_DEFAULT_PAUSE_S = 5.0
_LONGEST_PAUSE_S = 3600.0


class WikiError(UnavailableError):
    """The other side has failed or refused. It should be left alone for `pause_s`."""

    def __init__(self, message: str, pause_s: float = 0.0) -> None:
        super().__init__(message)
        self.pause_s = pause_s


class RequestError(WikiError):
    """Perhaps only because of what this request asked for."""


class ThrottledError(WikiError):
    """We have asked the host too often."""


class RefusedError(WikiError):
    """It takes the operator to mend this."""

    def __init__(self, message: str) -> None:
        # MediaWiki locks out a login that fails five times in five minutes.
        super().__init__(message, pause_s=120.0)


def open_client(contact: str | None, silence_s: float) -> httpx2.Client:
    """It follows no redirect, so it reaches no host but the one that it is given."""
    agent = f"Vandalwatch/{version('vandalwatch')}" + (f" ({contact})" if contact else "")
    timeout = httpx2.Timeout(silence_s, connect=10)
    return httpx2.Client(headers={"User-Agent": agent}, timeout=timeout, follow_redirects=False)


@contextmanager
def reaching(url: str) -> Iterator[None]:
    try:
        yield
    except httpx2.ReadTimeout as error:
        raise RequestError(f"{url} has gone silent") from error
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise WikiError(f"cannot read {url}: {str(error) or type(error).__name__}") from error


def check_status(url: str, response: httpx2.Response, hint: str) -> None:
    """`hint` says where to find the right address."""
    status = response.status_code
    message = f"{url} answers {status} {httpx2.codes.get_reason_phrase(status)}"
    if response.has_redirect_location:
        target = response.url.join(response.headers["location"]).copy_with(query=None)
        raise WikiError(f"{message}: if {target} is the right address, name that instead")
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        raise ThrottledError(message, asked_pause_s(response))
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        raise WikiError(message, asked_pause_s(response))
    if status == HTTPStatus.NOT_FOUND:
        raise WikiError(f"{message}: {hint}")
    if status != HTTPStatus.OK:
        raise RequestError(message)


def asked_pause_s(response: httpx2.Response) -> float:
    """`Retry-After` is a number of seconds, not always a whole one, or a date."""
    asked, seconds = response.headers.get("retry-after", ""), _DEFAULT_PAUSE_S
    with suppress(ValueError, TypeError):
        seconds = (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    with suppress(ValueError):
        seconds = float(asked)
    return min(max(0.0, seconds), _LONGEST_PAUSE_S)


class Pacer:
    """Lets one request at a time go to a host, evenly spaced."""

    def __init__(self, per_minute: int) -> None:
        self._interval_s, self._next_at, self._lock = 60 / per_minute, 0.0, threading.Lock()

    @contextmanager
    def turn(self, stop: threading.Event) -> Iterator[None]:
        with self._lock:
            if stop.wait(self._next_at - time.monotonic()):
                raise UnavailableError("this replica has stopped asking the wiki")
            self._next_at = time.monotonic() + self._interval_s
            try:
                yield
            except ThrottledError as error:
                self._next_at = max(self._next_at, time.monotonic() + error.pause_s)
                raise
