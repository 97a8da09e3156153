"""What happens around every request: the role check, the limits, statuses, metrics and logs.

Only this module is asynchronous. Handlers run in threads, as servicers do.
"""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Protocol, TypeVar
from urllib.parse import parse_qsl

import structlog
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from vandalwatch.domain.errors import (
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    OverloadedError,
    UnauthenticatedError,
    UnavailableError,
    VandalwatchError,
)
from vandalwatch.gateway.roles import ROLES
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.peers import caller_deadline
from vandalwatch.runtime.tokens import Caller, Role, authorised

log = structlog.get_logger(__name__)

DEADLINE_S = 20.0  # MediaWiki gives up after 25.
_MAX_BODY_BYTES = 2**16
_MAX_FIELDS = 50
STATUSES = {
    InvalidInputError: HTTPStatus.BAD_REQUEST,
    UnauthenticatedError: HTTPStatus.UNAUTHORIZED,
    ForbiddenError: HTTPStatus.FORBIDDEN,
    NotFoundError: HTTPStatus.NOT_FOUND,
    UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
    OverloadedError: HTTPStatus.SERVICE_UNAVAILABLE,
}
_FAILED = "the gateway failed; its log has the cause"

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Call:
    request: Request
    caller: Caller | None
    body: bytes = b""

    def query(self, model: type[M]) -> M:
        return parsed(model, {name: value for name, value in self.request.query_params.items() if value})

    def form(self, model: type[M]) -> M:
        try:
            return parsed(model, dict(parse_qsl(self.body.decode(), max_num_fields=_MAX_FIELDS)))
        except ValueError as error:
            raise InvalidInputError("the body is not a form") from error


def parsed(model: type[M], given: bytes | Mapping[str, object]) -> M:
    """Bytes are JSON."""
    try:
        return model.model_validate_json(given) if isinstance(given, bytes) else model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the body"
        raise InvalidInputError(f"{where[:100]}: {first['msg']}") from error


class Door(Protocol):
    """What the console and the routes for tools do differently."""

    def admit(self, request: Request) -> Caller | None:
        """Says who calls, or refuses the request. It must not block."""

    def refusal(self, call: Call, status: HTTPStatus, message: str) -> Response: ...


class Router:
    def __init__(self, door: Door, metrics: Metrics) -> None:
        self._door, self._metrics = door, metrics

    def route(
        self,
        verb: str,
        path: str,
        handler: Callable[[Call], Response],
        mirrors: str | None,
        max_bytes: int = _MAX_BODY_BYTES,
    ) -> Route:
        """It needs the role of the gRPC method that it `mirrors`, and with None it needs none."""
        name = handler.__name__

        async def endpoint(request: Request) -> Response:
            with self._metrics.http_seconds.labels(name).time():
                response = await self._answer(request, handler, mirrors, max_bytes)
            self._metrics.http_requests.labels(name, int(response.status_code)).inc()
            return response

        return Route(path, endpoint, methods=[verb])

    async def _answer(
        self, request: Request, handler: Callable[[Call], Response], mirrors: str | None, max_bytes: int
    ) -> Response:
        call = Call(request, None)
        caller_deadline.set(time.monotonic() + DEADLINE_S)
        try:
            call = Call(request, self._door.admit(request))
            if mirrors:
                authorised(call.caller, ROLES.get(mirrors, Role.ADMIN), mirrors)
            return await run_in_threadpool(
                handler, Call(request, call.caller, await _body(request, max_bytes))
            )
        except HTTPException as error:
            return _refused(self._door, call, error, error.detail)
        except Exception as error:
            status = STATUSES.get(type(error)) if isinstance(error, VandalwatchError) else None
            if status is None:
                log.exception("request failed", route=handler.__name__)
                return self._door.refusal(call, HTTPStatus.INTERNAL_SERVER_ERROR, _FAILED)
            if isinstance(error, UnavailableError):
                log.info("request refused", route=handler.__name__, cause=str(error))
            return self._door.refusal(call, status, str(error))


def application(routes: Sequence[BaseRoute], door: Door, tools: Door) -> Starlette:
    """A path with no route is refused in the tools' form if it looks like one of theirs."""

    async def unrouted(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        own = tools if {"v1", "v3"}.intersection(request.scope["path"].split("/")) else door
        return _refused(own, Call(request, None), error, HTTPStatus(error.status_code).description.lower())

    app = Starlette(routes=routes, exception_handlers={HTTPException: unrouted})
    app.router.redirect_slashes = False
    return app


def _refused(door: Door, call: Call, error: HTTPException, message: str) -> Response:
    response = door.refusal(call, HTTPStatus(error.status_code), message)
    response.headers.update(error.headers or {})
    return response


async def _body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(DEADLINE_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    limit = f"the request is larger than the limit of {max_bytes >> 10:,} KiB"
                    raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, limit)
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, "the request did not arrive whole") from error
    return bytes(body)
