"""Connects a command to the running platform."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vandalwatch.domain.errors import UnavailableError

if TYPE_CHECKING:
    from vandalwatch.client import Client

PATIENCE_S = 120  # Long enough for a service or the database to restart.
_START_IT = "Start the platform with `vandalwatch run`, or set VANDALWATCH_GATEWAY_ADDRESS"
# By what gRPC says of the connection.
_ADVICE = {
    "CERTIFICATE_VERIFY_FAILED": "Set VANDALWATCH_TLS_CA to the authority that signed its certificate",
    "Socket closed": "If it has TLS, set VANDALWATCH_TLS=true, or VANDALWATCH_TLS_CA",
}


@contextmanager
def connected() -> Iterator["Client"]:
    from vandalwatch.client import Client

    try:
        with Client() as client:
            yield client
    except UnavailableError as error:
        advice = next((text for sign, text in _ADVICE.items() if sign in str(error)), _START_IT)
        raise UnavailableError(f"{error}. {advice}") from error
