"""What happens around every call: the token check, the gate, the deadline, status codes, metrics and logs."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import grpc
import structlog

from vandalwatch.domain.errors import (
    ForbiddenError,
    InvalidInputError,
    UnavailableError,
    VandalwatchError,
)
from vandalwatch.runtime.gate import LARGE_BYTES, TINY_BYTES, TINY_EDITS, Gate
from vandalwatch.runtime.peers import DEFAULT_TIMEOUT_S, caller_deadline
from vandalwatch.runtime.service import Context
from vandalwatch.runtime.statuses import code_of
from vandalwatch.runtime.tokens import Role, authorised, caller_name

log = structlog.get_logger(__name__)

_REFLECTION = {"ServerReflectionInfo": Role.READ}


class Interceptor(grpc.ServerInterceptor):
    def __init__(self, service: str, roles: Mapping[str, Role], context: Context) -> None:
        self._service, self._roles = service, {**roles, **_REFLECTION}
        self._keyring, self._metrics, self._gate = context.keyring, context.metrics, Gate()

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        path = handler_call_details.method
        handler = continuation(handler_call_details)
        # Kubernetes probes cannot send a token.
        if handler is None or path.startswith("/grpc.health."):
            return handler
        method = path.rpartition("/")[2]
        header = dict(handler_call_details.invocation_metadata).get("authorization", "")
        authorise = partial(self._authorise, method, header.removeprefix("Bearer "))
        # Served as if requests were streamed, which looks the same on the wire. Then gRPC takes a request
        # into memory only when we ask for it, and not from a stranger or a caller who has to wait.
        serve = self._streaming if handler.response_streaming else self._unary
        kind = "stream_stream" if handler.response_streaming else "stream_unary"
        return handler._replace(request_streaming=True, **{kind: partial(serve, handler, method, authorise)})

    def _authorise(self, method: str, token: str) -> None:
        caller, needed = self._keyring.caller(token), self._roles.get(method, Role.ADMIN)
        caller_name.set(authorised(caller, needed, method).name)

    def _unary(
        self,
        handler: Any,
        method: str,
        authorise: Callable[[], None],
        requests: Iterator[Any],
        context: grpc.ServicerContext,
    ) -> Any:
        # A call that comes with no deadline gets ours, and the calls that it makes inherit it.
        caller_deadline.set(time.monotonic() + min(context.time_remaining() or 0.0, DEFAULT_TIMEOUT_S))
        with self._answering(context, method):
            authorise()
            with (
                self._metrics.request_seconds.labels(self._service, method).time(),
                self._gate.admitted(method) as step_aside,
            ):
                request = _only(requests)
                size = request.ByteSize()
                if method == "SubmitEdits" and len(request.edits) <= TINY_EDITS and size <= TINY_BYTES:
                    step_aside()
                with self._gate.large() if size > LARGE_BYTES else nullcontext():
                    return handler.unary_unary(request, context)

    def _streaming(
        self,
        handler: Any,
        method: str,
        authorise: Callable[[], None],
        requests: Iterator[Any],
        context: grpc.ServicerContext,
    ) -> Iterator[Any]:
        with self._answering(context, method):
            authorise()
            if handler.request_streaming:
                responses = handler.stream_stream(requests, context)
            else:
                responses = handler.unary_stream(_only(requests), context)
            for response in responses:
                authorise()  # The token may have been withdrawn since.
                yield response

    @contextmanager
    def _answering(self, context: grpc.ServicerContext, method: str) -> Iterator[None]:
        code = grpc.StatusCode.OK
        try:
            yield
        except VandalwatchError as error:
            code = code_of(error)
            # Other errors may quote a name or a title, which is for the caller alone.
            cause = str(error) if isinstance(error, UnavailableError | ForbiddenError) else None
            log.info("call refused", service=self._service, method=method, code=code.name, cause=cause)
            context.abort(code, str(error))
        except grpc.RpcError:
            code = grpc.StatusCode.CANCELLED  # gRPC has ended the call before its request was in.
            raise
        except Exception:
            code = grpc.StatusCode.INTERNAL
            log.exception("call failed", service=self._service, method=method)
            context.abort(code, f"the {self._service} service failed; its log has the cause")
        finally:
            self._metrics.requests.labels(self._service, method, code.name).inc()


def _only(requests: Iterator[Any]) -> Any:
    request = next(requests, None)
    if request is None:
        raise InvalidInputError("the call brought no request")
    return request
