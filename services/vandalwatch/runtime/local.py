"""A gRPC channel to a service in this process: the same stubs, messages, interceptor and servicer.

Through a socket, each call between two of our own threads would take as long as scoring its edit does.
"""

from collections.abc import Callable, Mapping
from contextvars import copy_context
from functools import partial
from typing import Any, NamedTuple, NoReturn

import grpc

from vandalwatch.runtime.interceptor import Interceptor


class _Call(NamedTuple):
    """As much of a call's details and of its context as the interceptor asks for."""

    method: str
    invocation_metadata: object
    timeout_s: float

    def time_remaining(self) -> float:
        return self.timeout_s

    def abort(self, code: grpc.StatusCode, details: str) -> NoReturn:
        raise _AbortedError(code, details)


class _AbortedError(grpc.RpcError):
    def code(self) -> Any:
        return self.args[0]

    def details(self) -> Any:
        return self.args[1]


class LocalChannel:
    """It is also the server that the servicer is added to. A call runs in its caller's thread."""

    def __init__(self, interceptor: Interceptor) -> None:
        self._interceptor, self._handlers = interceptor, dict[str, object]()

    def add_registered_method_handlers(self, service: str, handlers: Mapping[str, object]) -> None:
        self._handlers |= {f"/{service}/{method}": handler for method, handler in handlers.items()}

    def add_generic_rpc_handlers(self, _: object) -> None:
        """They are the registered ones again."""

    def unary_unary(self, path: str, **_: object) -> Callable[..., Any]:
        return partial(self._call, path)

    def _call(self, path: str, request: object, timeout: float, metadata: object) -> Any:
        call = _Call(path, metadata, timeout)
        if timeout <= 0:
            call.abort(grpc.StatusCode.DEADLINE_EXCEEDED, "Deadline Exceeded")
        handler = self._interceptor.intercept_service(lambda _: self._handlers[path], call)
        return copy_context().run(handler.stream_unary, iter([request]), call)
