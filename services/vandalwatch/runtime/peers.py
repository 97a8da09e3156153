"""Calls to another service: each has a deadline and the token, and fails with a domain error."""

import time
from collections.abc import Callable, Generator
from contextvars import ContextVar
from typing import TypeVar

import grpc
from google.protobuf.message import Message

from vandalwatch.domain.edits import MAX_TEXT_BYTES
from vandalwatch.domain.errors import InvalidInputError, VandalwatchError
from vandalwatch.runtime.statuses import error_of

DEFAULT_TIMEOUT_S = 60.0
MAX_REQUEST_BYTES = 4 * MAX_TEXT_BYTES  # Two texts at the limit, with a batch around them.

# When, on the monotonic clock, the call that this thread serves must be answered.
caller_deadline: ContextVar[float] = ContextVar("caller_deadline", default=float("inf"))

PING_MS = 5000
# A frozen process or a lost machine closes no connection. Pings find that out, and calls go to the others.
KEEPALIVE = (
    ("grpc.keepalive_time_ms", 2 * PING_MS),
    ("grpc.keepalive_timeout_ms", 2 * PING_MS),
    ("grpc.http2.ping_timeout_ms", 2 * PING_MS),
    ("grpc.http2.max_pings_without_data", 0),
)
_OPTIONS = (
    *KEEPALIVE,
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),  # A proxy for the web must not see calls between our services.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),  # Its 30 s outlast a replica that is replaced.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),  # A new channel tries at once, whatever an old one met.
)

Request = TypeVar("Request", bound=Message)
Response = TypeVar("Response")


def connect(address: str, tls: grpc.ChannelCredentials | None) -> grpc.Channel:
    return grpc.secure_channel(address, tls, _OPTIONS) if tls else grpc.insecure_channel(address, _OPTIONS)


class Peer:
    def __init__(
        self,
        label: str,
        channel: grpc.Channel,
        token: Callable[[], str | None],
        timeout_s: float = DEFAULT_TIMEOUT_S,
    ) -> None:
        self._label, self.channel, self._token, self._timeout_s = label, channel, token, timeout_s

    def call(self, method: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request) -> Response:
        if (size := request.ByteSize()) > MAX_REQUEST_BYTES:
            raise InvalidInputError(
                f"the request has {size:,} bytes; the limit is {MAX_REQUEST_BYTES >> 20} MiB"
            )
        timeout_s = min(self._timeout_s, caller_deadline.get() - time.monotonic())
        try:
            return method(request, timeout=timeout_s, metadata=self._metadata())
        except grpc.RpcError as error:
            raise self._translated(error) from error

    def stream(
        self, method: "grpc.UnaryStreamMultiCallable[Request, Response]", request: Request
    ) -> Generator[Response]:
        """A stream has no deadline, and ends when the generator is closed."""
        responses = method(request, metadata=self._metadata())
        try:
            yield from responses
        except grpc.RpcError as error:
            raise self._translated(error) from error
        finally:
            responses.cancel()

    def close(self) -> None:
        self.channel.close()

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        token = self._token()
        return (("authorization", f"Bearer {token}"),) if token else ()

    def _translated(self, error: grpc.RpcError) -> VandalwatchError:
        return error_of(error.code(), error.details() or "", self._label)
