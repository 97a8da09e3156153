"""What happens around every call: the token check, the deadline, status codes, metrics and logs."""

import hmac
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import structlog

from vandalwatch.domain.errors import UnavailableError, VandalwatchError
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.peers import DEFAULT_TIMEOUT_S, caller_deadline
from vandalwatch.runtime.statuses import code_of

log = structlog.get_logger(__name__)


class Interceptor(grpc.ServerInterceptor):
    def __init__(self, service: str, token: str | None, metrics: Metrics) -> None:
        self._service, self._metrics = service, metrics
        self._expected = f"Bearer {token}".encode() if token else None

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        path = handler_call_details.method
        handler = continuation(handler_call_details)
        # Kubernetes probes cannot send a token.
        if handler is None or path.startswith("/grpc.health."):
            return handler
        method = path.rpartition("/")[2]
        if not self._allows(dict(handler_call_details.invocation_metadata)):
            self._metrics.requests.labels(self._service, method, "UNAUTHENTICATED").inc()
            return grpc.stream_stream_rpc_method_handler(_refuse)
        if handler.unary_unary:
            return handler._replace(unary_unary=self._unary(handler.unary_unary, method))
        if handler.unary_stream:
            return handler._replace(unary_stream=self._streaming(handler.unary_stream, method))
        return handler

    def _allows(self, metadata: dict[str, str]) -> bool:
        return self._expected is None or hmac.compare_digest(
            metadata.get("authorization", "").encode(), self._expected
        )

    def _unary(self, behaviour: Callable[..., Any], method: str) -> Callable[..., Any]:
        def serve(request: Any, context: grpc.ServicerContext) -> Any:
            # A call that comes with no deadline gets ours, and the calls that it makes inherit it.
            caller_deadline.set(time.monotonic() + min(context.time_remaining() or 0.0, DEFAULT_TIMEOUT_S))
            with (
                self._metrics.request_seconds.labels(self._service, method).time(),
                self._answering(context, method),
            ):
                return behaviour(request, context)

        return serve

    def _streaming(self, behaviour: Callable[..., Any], method: str) -> Callable[..., Any]:
        def serve(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._answering(context, method):
                yield from behaviour(request, context)

        return serve

    @contextmanager
    def _answering(self, context: grpc.ServicerContext, method: str) -> Iterator[None]:
        code = grpc.StatusCode.OK
        try:
            yield
        except VandalwatchError as error:
            code = code_of(error)
            # Other errors may quote a name or a title, which is for the caller alone.
            cause = str(error) if isinstance(error, UnavailableError) else None
            log.info("call refused", service=self._service, method=method, code=code.name, cause=cause)
            context.abort(code, str(error))
        except Exception:
            code = grpc.StatusCode.INTERNAL
            log.exception("call failed", service=self._service, method=method)
            context.abort(code, f"the {self._service} service failed; its log has the cause")
        finally:
            self._metrics.requests.labels(self._service, method, code.name).inc()


def _refuse(_requests: object, context: grpc.ServicerContext) -> None:
    context.abort(grpc.StatusCode.UNAUTHENTICATED, "the token is missing or wrong; set VANDALWATCH_TOKEN")
