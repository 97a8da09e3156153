"""Connects a command to the running platform."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vandalwatch.domain.errors import UnavailableError

if TYPE_CHECKING:
    from vandalwatch.client import Client

PATIENCE_S = 120  # Long enough for a service or the database to restart.


@contextmanager
def connected() -> Iterator["Client"]:
    from vandalwatch.client import Client

    try:
        with Client() as client:
            yield client
    except UnavailableError as error:
        raise UnavailableError(
            f"{error}. Start the platform with `vandalwatch run`, or set VANDALWATCH_GATEWAY_ADDRESS"
        ) from error
