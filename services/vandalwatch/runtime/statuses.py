"""How domain errors and gRPC status codes stand for each other."""

from grpc import StatusCode

from vandalwatch.domain.errors import (
    ForbiddenError,
    InternalError,
    InvalidInputError,
    NotFoundError,
    OverloadedError,
    SetupError,
    UnauthenticatedError,
    UnavailableError,
    VandalwatchError,
)

_CODES: dict[type[VandalwatchError], StatusCode] = {
    InvalidInputError: StatusCode.INVALID_ARGUMENT,
    NotFoundError: StatusCode.NOT_FOUND,
    UnavailableError: StatusCode.UNAVAILABLE,
    UnauthenticatedError: StatusCode.UNAUTHENTICATED,
    OverloadedError: StatusCode.RESOURCE_EXHAUSTED,
    ForbiddenError: StatusCode.PERMISSION_DENIED,
    SetupError: StatusCode.FAILED_PRECONDITION,
    InternalError: StatusCode.INTERNAL,
}
_ERRORS = {code: error for error, code in _CODES.items()}


def code_of(error: VandalwatchError) -> StatusCode:
    return _CODES.get(type(error), StatusCode.INTERNAL)


def error_of(code: StatusCode, details: str, peer: str) -> VandalwatchError:
    if code is StatusCode.RESOURCE_EXHAUSTED:
        return OverloadedError(f"{peer} is too busy ({details})")
    if code in (StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED):
        return UnavailableError(f"{peer} is too busy or too slow ({details})")
    if code is StatusCode.UNAVAILABLE:
        return UnavailableError(f"{peer} is not available ({details})")
    if code is StatusCode.UNIMPLEMENTED:
        return SetupError(f"{peer} is some other service, or another release ({details})")
    return _ERRORS.get(code, InternalError)(details)
